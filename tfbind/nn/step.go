package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A stepper runs a trainer's model on batches.
type stepper struct {
	Trainer
	scores  []score
	methods []method // for the scores; a step's ops settle them
	inputs  []spec   // of the first batch, after conversion

	float  tf.DType                              // of the model's weights
	dtypes map[inputKind]tf.DType                // what inputs are converted to
	traced *tf.Func                              // of score
	run    func(in signal, training bool) signal // the model, on one device or several

	checked *tf.Tensor // see applyIfFinite
	resumed bool
}

type inputKind struct {
	dtype tf.DType
	large bool // see wouldRound
}

func newStepper(t Trainer) *stepper {
	s := &stepper{Trainer: t, scores: t.scores(), float: floatType(t.Model), dtypes: map[inputKind]tf.DType{}}
	s.methods, s.checked = make([]method, len(s.scores)), tf.Variable(0.0)
	s.run = func(in signal, training bool) signal { return forward(t.Model, in, training) }
	var options []tf.FuncOption
	if t.XLA {
		options = append(options, tf.XLA)
	}
	s.traced = tf.Function(func(inputs, targets []*tf.Tensor, weights *tf.Tensor, dtype tf.DType, training bool) []*tf.Tensor {
		return s.score(Batch{inputs, targets, weights}, dtype, training)
	}, options...)
	return s
}

func (s *stepper) weights() []*tf.Tensor { return distinct(s.Model.Weights()) }

func (s *stepper) evaluate(data Dataset) (map[string]float64, error) {
	return s.pass(inOrder(data), false, func(float64, *totals) error { return nil })
}

// pass takes a step on each batch, calls after, and returns the values to report.
func (s *stepper) pass(data Dataset, training bool, after func(loss float64, so *totals) error) (map[string]float64, error) {
	interrupt := caller.Context()
	so := newTotals(s.scores, s.methods)
	var failed error
	err := EachBatch(data, func(b Batch) bool {
		if failed == nil {
			failed = catching(func() error {
				r, err := result{}, interrupt.Err()
				if err == nil {
					r, err = s.step(b, training)
				}
				switch {
				case err != nil && interrupt.Err() != nil:
					return fmt.Errorf("interrupted: %w", interrupt.Err())
				case err != nil:
					return fmt.Errorf("batch %d: %w", so.batches+1, err)
				}
				so.add(r, b.rows())
				return after(r.values[0], so)
			})
		}
		return failed == nil
	})
	switch {
	case err != nil && (failed == nil || errors.Is(failed, ErrStop)):
		return nil, err
	case failed != nil:
		return nil, failed
	case so.batches == 0:
		return nil, errors.New("the dataset gave no batch; it must start again for each pass")
	}
	return so.final(), nil
}

// notFinite names the cause if it came with the data or the weights, where CheckNaN sees no fault.
func (s *stepper) notFinite(b Batch) error {
	advice := "a lower learning rate or clipped gradients may help"
	names := []string{"the batch's inputs", "the batch's targets", "the batch's sample weights", "the model's weights"}
	for i, tensors := range [][]*tf.Tensor{b.Inputs, b.Targets, {b.Weights}, s.weights()} {
		if slices.ContainsFunc(tensors, func(t *tf.Tensor) bool { return isFloat(t) && t.IsFinite().All().Item() == 0 }) {
			advice = names[i] + " hold such values"
			break
		}
	}
	return errors.New("the loss or a gradient is NaN or infinite, so the step was not taken; " + advice + "; %%checknan or tf.CheckNaN finds an op that makes one")
}

func (s *stepper) step(b Batch, training bool) (result, error) {
	var dtype tf.DType
	if err := tf.Try(func() { b.mustBeWhole("Dataset"); dtype = s.dtypeFor(b.Inputs) }); err != nil {
		return result{}, err
	}
	var results []*tf.Tensor
	e, failed := errors.AsType[*tf.Error](tf.Try(func() {
		if s.Eager {
			results = s.score(b, dtype, training)
		} else {
			results = s.traced.CallAll(b.Inputs, b.Targets, b.Weights, dtype, training)
		}
	}))
	switch {
	case !failed:
		return result{results[0].Flat().([]float64), results[1:]}, nil
	case !s.XLA && s.checked.IsFinite().Item() == 0:
		return result{}, s.notFinite(b)
	}
	return result{}, e
}

// dtypeFor returns what to convert the inputs to. For the first of their kind it
// calls the model eagerly, which also makes the weights, as a trace could not.
func (s *stepper) dtypeFor(inputs []*tf.Tensor) tf.DType {
	kind := inputKind{dtype: inputs[0].DType()}
	if s.dtypes[kind] == kind.dtype {
		return kind.dtype
	}
	kind.large = wouldRound(inputs, s.float)
	if s.dtypes[kind] != 0 {
		return s.dtypes[kind]
	}
	if s.resumed || len(s.dtypes) > 0 {
		// A run that is resumed makes these calls at other points than one that never
		// stopped. Only the first of all may keep its draws, which make the weights.
		defer keepRandomState()()
	}
	_, dtype := tryInputs(s.Model, inputs, kind.large)
	in := converted(inputs, dtype)
	s.dtypes[kind], s.inputs, s.float = dtype, mapped(in.tensors, specOf), floatType(s.Model)
	if len(s.Devices) > 0 {
		s.run = newSpread(s.Devices, s.Model, in).forward
	}
	return dtype
}

func keepRandomState() (restore func()) {
	state := tf.Const(tf.RandomState())
	return func() { tf.RandomState().Assign(state) }
}

// A scored batch has been through the model and the losses.
type scored struct {
	examples []examples   // of each output
	losses   []*tf.Tensor // of each output
	total    *tf.Tensor
	count    *tf.Tensor   // of the examples: rows, or steps that are no padding
	used     []*tf.Tensor // variables
}

// score is a step in ops. It returns the values of a [result] in one tensor, so
// that one copy fetches them, and then its parts.
func (s *stepper) score(b Batch, dtype tf.DType, training bool) []*tf.Tensor {
	in := converted(b.Inputs, dtype)
	if !training {
		return s.measure(s.losses(in, b, false))
	}
	var sc scored
	all := s.weights()
	weights := slices.DeleteFunc(slices.Clone(all), func(w *tf.Tensor) bool { return w != nil && !isFloat(w) })
	_, grads := tf.Gradients(func() *tf.Tensor { sc = s.losses(in, b, true); return sc.total }, weights...)
	if len(s.weights()) != len(all) {
		panic(misuse(nameOf(s.Model), "made weights after its first Forward, which is not in training; make them all in that one"))
	}
	noteUnlisted(sc.used, weights)
	results := s.measure(sc)
	inPart("the optimizer", func() { s.Optimizer.applyIfFinite(sc.total, weights, grads, s.checked) })
	return results
}

func (s *stepper) losses(in signal, b Batch, training bool) (sc scored) {
	var terms []*tf.Tensor
	sc.used = variablesUsedBy(func() {
		out, outputs := s.run(in, training), s.outputs()
		if len(out.tensors) != len(outputs) || len(b.Targets) != len(outputs) {
			panic(misuse(nameOf(s.Model), fmt.Sprintf("got %d outputs, %d targets and %d losses, want equally many; the trainer's Outputs holds a loss for each", len(out.tensors), len(b.Targets), len(outputs))))
		}
		sc.count = tf.Const(float64(b.rows()))
		if out.mask != nil {
			sc.count = out.mask.Cast(tf.Float64).Sum()
		}
		weighted := slices.ContainsFunc(outputs, func(o Output) bool { return o.Weight != 0 })
		for i, o := range outputs {
			e := s.examplesOf(b, out, i)
			weighed := e
			if training && len(o.ClassWeights) > 0 {
				weighed = e.weighedByClass(o.ClassWeights)
			}
			var loss *tf.Tensor
			inPart("the loss", func() { loss = weighed.loss(lossName, o.Loss, s.checkLogits) })
			if out.mask != nil {
				loss = tf.Where(sc.count.Greater(0), loss, 0)
			}
			sc.examples, sc.losses = append(sc.examples, e), append(sc.losses, loss)
			if weighted && o.Weight == 0 && training {
				notice.Give("the output %q has a Weight of 0 while another has one, so its loss trains nothing; if it should, give it a Weight", o.Name)
			}
			if weighted && o.Weight != 1 {
				loss = loss.Mul(o.Weight)
			}
			terms = append(terms, loss)
		}
	})
	sc.total = sumOf(append(terms, extraLosses(s.Model, sc.used)...))
	return sc
}

func (s *stepper) examplesOf(b Batch, out signal, i int) examples {
	e := examples{b.Targets[i], out.tensors[i], b.Weights}
	if e.weights != nil {
		if e.weights.Rank() > 1 && lastDim(e.weights) == 1 {
			e.weights = e.weights.Squeeze(-1)
		}
		e.mustStartWith(e.weights, "sample weights")
	}
	if out.mask != nil {
		return e.unmasked(out.mask)
	}
	return e
}

// checkLogits refuses a cross-entropy on a model that says it gives probabilities.
func (s *stepper) checkLogits(a account) {
	if a.tookProbabilities == "" {
		return
	}
	if last := probabilityLayer(s.Model); last != nil {
		cure := "leave that layer out, and apply it to what Predict returns"
		if _, loaded := last.(*pretrained); loaded {
			cure = "end it before its Softmax or Sigmoid, with the option UpTo"
		}
		panic(misuse(a.tookProbabilities, fmt.Sprintf("the model ends in %s, but the cross-entropies take logits; %s", nameOf(last), cure)))
	}
	noteProbabilities(a.tookProbabilities)
}

func (s *stepper) measure(sc scored) []*tf.Tensor {
	values := []*tf.Tensor{sc.total.Cast(tf.Float64)}
	var parts []*tf.Tensor
	for i, score := range s.scores {
		e, a := sc.examples[score.output], account{result: sc.losses[score.output]}
		if !score.isLoss {
			inPart("the metric "+score.name, func() { a = examine(score.name, score.metric, e.y, e.outputs) })
			s.checkLogits(a)
		}
		switch {
		case a.whole:
			s.methods[i] = method{whole: true}
			parts, a.result = append(parts, e.y, e.outputs), tf.Const(0.0)
		case a.counts != nil:
			s.methods[i] = method{finish: a.finish}
			parts, a.result = append(parts, a.counts), tf.Const(0.0)
		}
		values = append(values, a.result.Cast(tf.Float64))
	}
	return append([]*tf.Tensor{apply("Pack", nil, append(values, sc.count))}, parts...)
}
