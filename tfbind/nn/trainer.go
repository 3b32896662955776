package nn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Trainer fits a model to data. Only its first three fields are required.
type Trainer struct {
	Model     Layer
	Loss      Metric
	Optimizer *Optimizer

	Epochs     int     // the passes over the data; 0 stands for 1
	Metrics    Metrics // reported beside the loss
	Validation Dataset // scored after each epoch

	// ClassWeights scales the training loss of each example by its class. A class
	// that is not in it weighs 1.
	ClassWeights map[int]float64
	// Outputs takes the place of Loss, Metrics and ClassWeights for a model with
	// several outputs. Each goes with the target in the same position.
	Outputs []Output

	// Patience ends training after that many epochs in a row without a new best
	// one. With 0 it never does.
	Patience int
	// RestoreBest ends training with the weights of the best epoch.
	RestoreBest bool
	// Minimize or Maximize names the value of the history that tells which epoch is
	// best, such as "val_auc". By default it is the lowest loss: the validation
	// loss, if there is one.
	Minimize, Maximize string

	// OnBatch and OnEpoch are called after each step and each epoch. An error ends
	// training and is returned, but for [ErrStop].
	OnBatch, OnEpoch func(Report) error
	// Quiet leaves out the progress bar and loss curve that a notebook or the REPL shows.
	Quiet bool

	// Checkpoint is a file to save after each epoch, for [Trainer.Resume] or [LoadCheckpoint].
	Checkpoint string
	// LogDir is a folder for TensorBoard, which gets the history, the learning rate
	// and histograms of the weights after each epoch.
	LogDir string

	// Devices share the rows of each batch, with the result that one would give. A
	// layer that needs the whole batch for that, as BatchNorm and Dropout do, gets it.
	Devices []string
	// XLA compiles the step. Eager runs it op by op, so that layers can look at values.
	XLA, Eager bool
}

// An Output says how to score one of a model's several outputs. Its loss and its
// metrics are reported after its name and an underscore, as "price_loss".
type Output struct {
	Name         string
	Loss         Metric
	Weight       float64 // of its loss in the total; if all outputs have 0, each weighs 1
	Metrics      Metrics
	ClassWeights map[int]float64
}

// A Report tells a callback how training stands.
type Report struct {
	Epoch int // counted from 1
	Batch int // within the epoch, counted from 1
	// Values holds those of the epoch so far, by the names of a [History]. A [Whole]
	// metric is among them only at the epoch's end.
	Values map[string]float64
}

// ErrStop is what a callback returns to end training without an error.
var ErrStop = errors.New("stop training")

// Fit trains the model, going on from the weights that it has. Numeric inputs are
// converted to the dtype of those weights, or float32 if there are none yet;
// integers stay as they are for a model that refuses floats, as [Embedding] does,
// if they would be rounded, and among several inputs.
//
// After an error or an interrupt the model keeps the weights of the last step. An
// error comes with the history of the finished epochs. An interrupt ends the cell
// before that is assigned; OnEpoch or a Checkpoint can keep it. A loss or gradient
// that is NaN or infinite is an error, and its step is not taken; tf.CheckNaN finds
// where it was made.
func (t Trainer) Fit(data Dataset) (History, error) { return t.fit("Fit", data, false) }

// Resume is like [Trainer.Fit], but first loads the trainer's Checkpoint and
// runs only the epochs that are left. The result is that of a run that was never
// interrupted, if the data's order depends on nothing but tf's randomness.
func (t Trainer) Resume(data Dataset) (History, error) { return t.fit("Resume", data, true) }

// Evaluate returns the loss and the metrics over data, outside training. It
// needs no Optimizer.
func (t Trainer) Evaluate(data Dataset) (values map[string]float64, err error) {
	err = catching(func() error {
		if err := t.check(data); err != nil {
			return err
		}
		s := newStepper(t)
		values, err = s.evaluate(data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("Evaluate: %w", err)
	}
	return values, nil
}

// ConfusionMatrix returns the [ConfusionMatrix] of the model over all of data.
func (t Trainer) ConfusionMatrix(data Dataset) (matrix *tf.Tensor, err error) {
	keep := func(total *tf.Tensor) *tf.Tensor {
		matrix = total
		return tf.Const(0.0)
	}
	counter := Trainer{Model: t.Model, Devices: t.Devices, Eager: t.Eager}
	counter.Loss = func(_, _ *tf.Tensor) *tf.Tensor { return tf.Const(0.0) }
	counter.Metrics = Metrics{"matrix": func(y, outputs *tf.Tensor) *tf.Tensor { return counted(ConfusionMatrix(y, outputs), keep) }}
	if _, err := counter.Evaluate(data); err != nil {
		return nil, fmt.Errorf("ConfusionMatrix: %w", errors.Unwrap(err))
	}
	return matrix, nil
}

func (t Trainer) check(data Dataset) error {
	switch {
	case t.Model == nil:
		return errors.New("the trainer has no Model")
	case t.Loss == nil && len(t.Outputs) == 0:
		return errors.New("the trainer has no Loss")
	case len(t.Outputs) > 0 && (t.Loss != nil || len(t.Metrics) > 0 || len(t.ClassWeights) > 0):
		return errors.New("with Outputs, the Loss, Metrics and ClassWeights belong in each Output")
	case data == nil:
		return errors.New("the dataset is nil")
	case t.Epochs < 0 || t.Patience < 0:
		return fmt.Errorf("got Epochs %d and Patience %d; neither may be negative", t.Epochs, t.Patience)
	case t.XLA && (t.Eager || len(t.Devices) > 0):
		return errors.New("XLA compiles a traced step for one device, so it excludes Eager and Devices")
	}
	for i, o := range t.Outputs {
		if o.Name == "" || o.Loss == nil || !(o.Weight >= 0) {
			return fmt.Errorf("output %d wants a Name, a Loss and a Weight that is not negative", i)
		}
	}
	var names []string
	for _, s := range t.scores() {
		switch {
		case s.name == lossName || strings.HasPrefix(s.name, validationPrefix):
			return fmt.Errorf("the metric name %q is reserved", s.name)
		case slices.Contains(names, s.name):
			return fmt.Errorf("two values would be reported as %q", s.name)
		case s.metric == nil && !s.isLoss:
			return fmt.Errorf("the metric %q is nil", s.name)
		}
		names = append(names, s.name)
	}
	return nil
}

// reported returns the names in the history.
func (t Trainer) reported() map[string]bool {
	names := map[string]bool{}
	for _, s := range append(t.scores(), score{name: lossName}) {
		names[s.name] = true
		if t.Validation != nil {
			names[validationPrefix+s.name] = true
		}
	}
	return names
}

// checkTraining is for what Evaluate has no use for.
func (t Trainer) checkTraining() error {
	switch watched := t.Minimize + t.Maximize; {
	case t.Optimizer == nil:
		return errors.New("the trainer has no Optimizer")
	case t.Minimize != "" && t.Maximize != "":
		return errors.New("the trainer has both Minimize and Maximize; only one value can tell the best epoch")
	case watched != "" && !t.reported()[watched]:
		return fmt.Errorf("the trainer is to watch %q, but reports only %q", watched, reportOrder(t.reported()))
	case t.Checkpoint != "":
		return checkDestination(t.Checkpoint)
	}
	return nil
}

// A run is one call of Fit or Resume.
type run struct {
	Trainer
	progress
	stepper  *stepper
	view     *liveView
	logs     *runLogs
	current  int  // the epoch that runs, or ran last
	complete bool // it ended as planned, or as a callback asked
}

// progress is what a run has come to, beyond the model and the optimizer.
type progress struct {
	history   History
	best      []*tf.Tensor // the values for RestoreBest
	bestEpoch int          // after which they were taken
}

func (t Trainer) fit(action string, data Dataset, resume bool) (History, error) {
	r := &run{Trainer: t, progress: progress{history: History{}}}
	err := catching(func() error {
		if err := t.check(data); err != nil {
			return err
		}
		if err := t.checkTraining(); err != nil {
			return err
		}
		r.Epochs = max(t.Epochs, 1)
		r.stepper = newStepper(t)
		r.stepper.resumed = resume
		if resume {
			if err := r.resume(); err != nil {
				return err
			}
		}
		return r.train(data)
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", action, err)
	}
	return r.history, err
}

func (r *run) train(data Dataset) (err error) {
	r.logs, err = openLogs(r.Trainer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.logs.close()) }()
	r.view = newLiveView(r, data)
	defer r.view.finish() // deferred, since an interrupt ends a callback's goroutine
	for r.history.Epochs() < r.Epochs && (r.Patience == 0 || r.sinceBest() < r.Patience) {
		epoch := r.history.Epochs() + 1
		r.current = epoch
		err := catching(func() error { return r.epoch(epoch, data) })
		if errors.Is(err, ErrStop) {
			break
		} else if err != nil {
			return fmt.Errorf("epoch %d: %w", epoch, err)
		}
	}
	for i, value := range r.best {
		r.stepper.weights()[i].Assign(value)
	}
	r.complete = true
	return nil
}

func (r *run) sinceBest() int {
	return max(r.history.Epochs()-r.history.bestEpoch(r.Minimize, r.Maximize), 0)
}

func (r *run) keepIfBest() {
	if r.RestoreBest && r.sinceBest() == 0 {
		r.best = mapped(r.stepper.weights(), func(w *tf.Tensor) *tf.Tensor { return tf.Const(w) })
		r.bestEpoch = r.history.Epochs()
	}
}

func (r *run) epoch(epoch int, data Dataset) error {
	report := Report{Epoch: epoch}
	values, err := r.stepper.pass(data, true, func(loss float64, so *totals) error {
		report.Batch = so.batches
		if math.IsNaN(loss) || math.IsInf(loss, 0) { // only XLA gets this far
			return fmt.Errorf("batch %d: the loss is %v, and the weights may be too, since XLA skips checks; %%%%checknan or tf.CheckNaN finds the op that made it", report.Batch, loss)
		}
		r.view.stepped(epoch, loss, so)
		if r.OnBatch == nil {
			return nil
		}
		report.Values = so.soFar()
		return r.OnBatch(report)
	})
	if err != nil {
		return err
	}
	report.Values = values
	if r.Validation != nil {
		validation, err := r.stepper.evaluate(r.Validation)
		if err != nil {
			return fmt.Errorf("validation: %w", err)
		}
		for name, v := range validation {
			report.Values[validationPrefix+name] = v
		}
	}
	return r.endEpoch(report)
}

func (r *run) endEpoch(report Report) (err error) {
	for name, v := range report.Values {
		r.history[name] = append(r.history[name], v)
	}
	r.keepIfBest()
	r.view.endedEpoch(report)
	logging := r.logs.write(report, r.Trainer)
	if r.OnEpoch != nil {
		report.Values = maps.Clone(report.Values)
		err = r.OnEpoch(report)
	}
	if r.Checkpoint != "" { // after the callback, which may set the learning rate
		if saving := saveCheckpoint(r.Checkpoint, r.Model, r.Optimizer, r.stepper.inputs, &r.progress); saving != nil {
			return saving
		}
	}
	return cmp.Or(logging, err)
}

func (r *run) resume() error {
	if r.Checkpoint == "" {
		return errors.New("the trainer has no Checkpoint")
	}
	err := loadCheckpoint(r.Checkpoint, r.Model, r.Optimizer, func(saved progress) error {
		want, best := r.reported(), saved.history.bestEpoch(r.Minimize, r.Maximize)
		switch {
		case saved.history.Epochs() == 0:
			return errors.New("it has no history, so Fit did not save it; use LoadCheckpoint, then Fit")
		case !maps.EqualFunc(saved.history, want, func(values []float64, _ bool) bool { return len(values) == saved.history.Epochs() }):
			return fmt.Errorf("its run reported %q, and this trainer reports %q", reportOrder(saved.history), reportOrder(want))
		case r.RestoreBest && saved.best == nil:
			return errors.New("its run did not keep the weights for RestoreBest")
		case !r.RestoreBest:
			saved.best = nil
		case best != saved.bestEpoch && best != saved.history.Epochs():
			return fmt.Errorf("its run watched another value and kept epoch %d for RestoreBest, but this trainer's best is epoch %d; give it that run's Minimize or Maximize, or leave out RestoreBest", saved.bestEpoch, best)
		}
		r.progress = saved
		return nil
	})
	if err == nil && r.bestEpoch != r.history.Epochs() {
		r.keepIfBest()
	}
	return err
}
