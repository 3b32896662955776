package nn_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestFitLearnsAndReports(t *testing.T) {
	trainer, data := noisyTrainer()
	var reports []string
	trainer.Epochs = 12
	trainer.OnBatch = func(r nn.Report) error {
		reports = append(reports, fmt.Sprint(r.Epoch, r.Batch, len(r.Values)))
		return nil
	}
	trainer.OnEpoch = func(r nn.Report) error {
		reports = append(reports, fmt.Sprint(r.Epoch, "end", len(r.Values)))
		return nil
	}
	h := must(trainer.Fit(data))
	if h.Epochs() != 12 || h["val_accuracy"][11] < 0.9 || h["loss"][11] > h["loss"][0]/2 {
		t.Errorf("got\n%v", h)
	}
	if got := strings.Join(reports[3:6], ", "); got != "1 4 2, 1end4, 2 1 2" || len(reports) != 60 {
		t.Errorf("got %d reports, with %s", len(reports), got)
	}
	if got := must(trainer.Evaluate(trainer.Validation)); got["loss"] != h["val_loss"][11] {
		t.Errorf("Evaluate gave %v after\n%v", got, h)
	}
	if lines := strings.Split(h.String(), "\n"); len(lines) != 12 || fmt.Sprint(strings.Fields(lines[0])) != "[epoch loss accuracy val_loss val_accuracy]" {
		t.Errorf("the history shows as\n%v", h)
	}
}

func TestEveryWayToRunAStepGivesTheSameWeights(t *testing.T) {
	check(tf.SplitCPU(3))
	reference, data := noisyTrainer()
	reference.Optimizer = nn.SGD(0.1, nn.Momentum(0.5))
	want := must(reference.Fit(data))
	for name, change := range map[string]func(*nn.Trainer){
		"eager":            func(t *nn.Trainer) { t.Eager = true },
		"unvalidated":      func(t *nn.Trainer) { t.Validation = nil },
		"devices":          func(t *nn.Trainer) { t.Devices = []string{"CPU:0", "CPU:1", "CPU:2"} },
		"eager on devices": func(t *nn.Trainer) { t.Devices, t.Eager = []string{"CPU:2", "CPU:1"}, true },
	} {
		trainer, data := noisyTrainer()
		trainer.Optimizer = nn.SGD(0.1, nn.Momentum(0.5))
		change(&trainer)
		wantClose(t, name+" losses", must(trainer.Fit(data))["loss"], want["loss"])
		for i, w := range trainer.Model.Weights() {
			wantClose(t, fmt.Sprint(name, " weight ", i), w, reference.Model.Weights()[i])
		}
	}
}

// It has no Dropout, since XLA draws other random numbers from the same seed.
func TestCompiledStepGivesTheSameLosses(t *testing.T) {
	losses := func(xla bool) []float64 {
		tf.Seed(1)
		x, labels := blobs(16)
		net := nn.Sequential(nn.Dense(4, nn.NoBias()), nn.BatchNorm(), nn.Tanh(), nn.Dense(3))
		trainer := nn.Trainer{Model: net, Loss: nn.SparseCrossEntropy, Optimizer: nn.Adam(0.1), Epochs: 3, XLA: xla}
		return must(trainer.Fit(nn.Batches(x, labels.Cast(tf.Float32), 8)))["loss"]
	}
	wantClose(t, "losses", losses(true), losses(false))
}

func TestDevicesShareTheRows(t *testing.T) {
	check(tf.SplitCPU(3))
	var seen []string
	spy := nn.Lambda(func(x *tf.Tensor) *tf.Tensor {
		x = x.Mul(1)
		if x.HasValue() {
			seen = append(seen, fmt.Sprint(x.Shape()[0], x.Device()[strings.Index(x.Device(), "CPU"):]))
		}
		return x
	})
	trainer := nn.Trainer{Model: nn.Sequential(spy, nn.Dense(1)), Loss: nn.MSE, Optimizer: nn.SGD(0.1), Eager: true, Devices: []string{"CPU:1", "CPU:2"}}
	must(trainer.Fit(nn.Batches(tf.Ones(6, 1), tf.Ones(6), 5)))
	if got := fmt.Sprint(seen[len(seen)-3:]); got != "[2CPU:1 3CPU:2 1CPU:1]" {
		t.Errorf("got %s", got)
	}
	trainer.Devices = []string{"CPU:77"}
	_, err := trainer.Fit(nn.Batches(tf.Ones(6, 1), tf.Ones(6), 5))
	wantError(t, err, "CPU:77")
}

type residual struct{ nn.Layer }

func (r residual) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	return x.Add(r.Layer.Forward(x, training))
}

func TestUsersLayersGiveTheSameResultOnDevices(t *testing.T) {
	check(tf.SplitCPU(3))
	for name, layer := range map[string]func() nn.Layer{
		"BatchNorm inside": func() nn.Layer { return residual{nn.BatchNorm()} },
		"Dropout inside":   func() nn.Layer { return residual{nn.Dropout(0.5)} },
		"always random": func() nn.Layer {
			return nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return x.Add(tf.RandomNormalLike(x)) })
		},
		"mixes rows": func() nn.Layer { return nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return x.Sub(x.Mean(0)) }) },
	} {
		losses := func(devices ...string) []float64 {
			tf.Seed(1)
			x, labels := blobs(18)
			net := nn.Sequential(nn.Dense(4), layer(), nn.Dense(3))
			trainer := nn.Trainer{Model: net, Loss: nn.SparseCrossEntropy, Optimizer: nn.SGD(0.1), Epochs: 2, Devices: devices}
			return must(trainer.Fit(nn.Batches(x, labels, 9)))["loss"]
		}
		wantClose(t, name, losses("CPU:1", "CPU:2"), losses())
	}
}

func TestABatchWithNaNLeavesTheModelAsItWas(t *testing.T) {
	for _, eager := range []bool{false, true} {
		trainer, data := noisyTrainer()
		trainer.Epochs, trainer.Eager, trainer.Optimizer = 1, eager, nn.AdamW(0.1)
		must(trainer.Fit(data))
		before := fingerprint(trainer.Model)
		_, err := trainer.Fit(nn.Batches([][]float64{{1, math.NaN(), 1}, {2, 2, 2}}, []int{0, 1}, 2))
		wantError(t, err, "Fit: epoch 1: batch 1: the loss or a gradient is NaN", "the batch's inputs hold such values")
		if fingerprint(trainer.Model) != before || trainer.Optimizer.Steps() != 4 {
			t.Errorf("the weights changed, or the optimizer did: %v", trainer.Optimizer)
		}
		must(trainer.Fit(data))
	}

	// The slope of a square root at zero is infinite, though its value is not.
	k := tf.Variable(0.0)
	net := nn.Sequential(&scale{k}, nn.Lambda((*tf.Tensor).Sqrt))
	trainer, data := nn.Trainer{Model: net, Loss: nn.MSE, Optimizer: nn.SGD(1)}, nn.Batches([]int{1}, []int{1}, 1)
	_, err := trainer.Fit(data)
	wantError(t, err, "not taken", "%%checknan or tf.CheckNaN")
	for _, trainer.Eager = range []bool{false, true} {
		tf.CheckNaN(func() { _, err = trainer.Fit(data) })
		wantError(t, err, "batch 1: gradient of Sqrt: ", "made -Inf", "(at trainer_test.go:", ", in Lambda)")
	}
	if k.Item() != 0 {
		t.Errorf("got %v", k)
	}
}

func TestAFailedStepNamesTheLayer(t *testing.T) {
	trainer := nn.Trainer{Model: nn.Sequential(nn.Embedding(3, 2), nn.Dense(2)), Loss: nn.SparseCrossEntropy, Optimizer: nn.SGD(1)}
	_, err := trainer.Fit(nn.Batches([]int{0, 7}, []int{0, 1}, 1, nn.InOrder()))
	wantError(t, err, "batch 2: GatherV2: got float32[3,2]", "7 is not in [0, 3)", ", in Embedding(3, 2))")
	_, err = trainer.Fit(nn.Batches([]int{0}, []int{2}, 1))
	wantError(t, err, "label value of 2", ", in the loss)")
}

func TestCheckNaNFindsNoFaultInSoundTraining(t *testing.T) {
	fit := func() []float64 {
		tf.Seed(1)
		ids := tf.RandomInt(0, 3, 4, 3).Mul([][]int{{1}, {0}, {1}, {1}})
		net := nn.Sequential(nn.Embedding(3, 2, nn.MaskZero()), nn.GRU(2, nn.Sequences()), nn.MultiHeadAttention(1, 2), nn.Dropout(0.5), nn.GlobalMaxPool1D(), nn.Dense(1))
		trainer := nn.Trainer{Model: net, Loss: nn.BinaryCrossEntropy, Optimizer: nn.Adam(0.1), Epochs: 2, Metrics: nn.Metrics{"auc": nn.AUC, "f1": nn.F1}}
		return must(trainer.Fit(nn.Batches(ids, tf.Ones(4), 2)))["loss"]
	}
	want := fit()
	tf.CheckNaN(func() { wantClose(t, "losses", fit(), want) })
}

func TestInputsTakeTheModelsDType(t *testing.T) {
	wide := nn.Dense(1)
	wide.Forward(tf.Const([][]float64{{1}}), false)
	for _, c := range []struct {
		model nn.Layer
		x     any
		want  tf.DType
	}{
		{nn.Dense(1), [][]float64{{1}, {0}}, tf.Float32},
		{nn.Dense(1), [][]uint8{{1}, {0}}, tf.Float32},
		{nn.Dense(1), [][]bool{{true}, {false}}, tf.Float32},
		{wide, [][]float32{{1}, {0}}, tf.Float64},
		{&scale{tf.Variable(0.5)}, [][]int{{1}, {0}}, tf.Float64},
		{nn.Embedding(2, 1), []int{1, 0}, tf.Float32},
	} {
		must(nn.Trainer{Model: c.model, Loss: nn.MSE, Optimizer: nn.SGD(0.5), Epochs: 80}.Fit(nn.Batches(c.x, []int{3, 0}, 2)))
		wantClose(t, fmt.Sprintf("%v on %T", c.model, c.x), nn.Predict(c.model, c.x), tf.Const([][]int{{3}, {0}}, c.want))
	}
}

func TestPredictInBatches(t *testing.T) {
	net, x := nn.Dense(2), tf.RandomNormal(700, 3)
	wantClose(t, "many rows", nn.Predict(net, x.Cast(tf.Float64)), net.Forward(x, false))
	tf.AssertShape(nn.Predict(nn.Sequential(nn.Flatten(), net), tf.Zeros(0, 3)), 0, 2)
}

func TestBatchesCoverEveryRowInANewOrder(t *testing.T) {
	tf.Seed(1)
	pass := func(data nn.Dataset) (order []int64) {
		check(data.Each(func(x, y *tf.Tensor) bool {
			wantClose(t, "pairs", x.Neg(), y)
			order = append(order, x.Flat().([]int64)...)
			return true
		}))
		return order
	}
	x := tf.Arange(23)
	shuffled, plain := nn.Batches(x, x.Neg(), 5), pass(nn.Batches(x, x.Neg(), 5, nn.InOrder()))
	first, second := pass(shuffled), pass(shuffled)
	if slices.Equal(first, second) || !slices.Equal(slices.Sorted(slices.Values(first)), plain) || len(plain) != 23 {
		t.Errorf("got %v, %v and in order %v", first, second, plain)
	}
}

func TestMeansWeighBatchesByTheirRows(t *testing.T) {
	got := must(nn.Trainer{Model: nn.Flatten(), Loss: nn.MAE}.Evaluate(nn.Batches([]float32{1, 1, 1, 5}, tf.Zeros(4), 3)))
	if got["loss"] != 2 {
		t.Errorf("got %v, want a loss of 2", got)
	}
}

// overshooting trains k from 0 towards 8 in steps of 1, where validation wants 3.
func overshooting() (nn.Trainer, nn.Dataset, *tf.Tensor) {
	k := tf.Variable(0.0)
	trainer := nn.Trainer{Model: &scale{k}, Loss: nn.MAE, Optimizer: nn.SGD(1), Epochs: 7, Validation: nn.Batches([]int{1}, []int{3}, 1)}
	return trainer, nn.Batches([]int{1}, []int{8}, 1), k
}

func TestStoppingEarly(t *testing.T) {
	stopAt := func(epoch int, err error) func(nn.Report) error {
		return func(r nn.Report) error { return map[int]error{epoch: err}[r.Epoch] }
	}
	for want, change := range map[string]func(*nn.Trainer){
		"7 7 <nil>":                   func(*nn.Trainer) {},
		"5 5 <nil>":                   func(t *nn.Trainer) { t.Patience = 2 },
		"5 3 <nil>":                   func(t *nn.Trainer) { t.Patience, t.RestoreBest = 2, true },
		"7 3 <nil>":                   func(t *nn.Trainer) { t.RestoreBest = true },
		"2 2 <nil>":                   func(t *nn.Trainer) { t.OnEpoch = stopAt(2, nn.ErrStop) },
		"1 2 <nil>":                   func(t *nn.Trainer) { t.OnBatch = stopAt(2, nn.ErrStop) },
		"4 4 Fit: epoch 4: disk full": func(t *nn.Trainer) { t.OnEpoch = stopAt(4, errors.New("disk full")) },
	} {
		trainer, data, k := overshooting()
		change(&trainer)
		h, err := trainer.Fit(data)
		if got := fmt.Sprint(h.Epochs(), k.Item(), err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestInterruptKeepsWeightsAndHistory(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	caller.SetContext(func() context.Context { return ctx })
	defer caller.SetContext(context.Background)
	out := &screen{frontend: sink.Frontend{Notebook: true}}
	sink.Set(out)
	defer sink.Set(nil)
	trainer, data, k := overshooting()
	trainer.OnEpoch = func(r nn.Report) error {
		if r.Epoch == 2 {
			interrupt()
		}
		return nil
	}
	h, err := trainer.Fit(data)
	if !errors.Is(err, context.Canceled) || h.Epochs() != 2 || k.Item() != 2 {
		t.Errorf("got %v and %v after %d epochs", err, k, h.Epochs())
	}
	if text := out.shown[len(out.shown)-1].Data["text/plain"]; text != "interrupted in epoch 3/7; last finished: epoch 2/7 · loss 7.000 · val_loss 1.000" {
		t.Errorf("the bar ends as %q", text)
	}
}

func TestFitErrors(t *testing.T) {
	stream := func(f nn.Stream) func(*nn.Trainer, *nn.Dataset) { return func(_ *nn.Trainer, d *nn.Dataset) { *d = f } }
	one := tf.Ones(1)
	for want, change := range map[string]func(*nn.Trainer, *nn.Dataset){
		"no Model":                    func(t *nn.Trainer, _ *nn.Dataset) { t.Model = nil },
		"no Optimizer":                func(t *nn.Trainer, _ *nn.Dataset) { t.Optimizer = nil },
		`"loss" is reserved`:          func(t *nn.Trainer, _ *nn.Dataset) { t.Metrics = nn.Metrics{"loss": nn.MSE} },
		"no weight has a gradient":    func(t *nn.Trainer, _ *nn.Dataset) { t.Model = nn.Frozen(t.Model) },
		"validation: batch 1: MAE":    func(t *nn.Trainer, _ *nn.Dataset) { t.Validation = nn.Batches(one, tf.Ones(1, 2), 1) },
		"batch 1: the loss is NaN":    func(t *nn.Trainer, d *nn.Dataset) { t.XLA, *d = true, nn.Batches([]float64{math.NaN()}, one, 1) },
		"gave no batch":               stream(func(func(x, y *tf.Tensor) bool) error { return nil }),
		"epoch 1: unreadable":         stream(func(yield func(x, y *tf.Tensor) bool) error { yield(one, one); return errors.New("unreadable") }),
		"float32[1] and nil; want in": stream(func(yield func(x, y *tf.Tensor) bool) error { yield(one, nil); yield(one, one); return nil }),
	} {
		trainer, data, _ := overshooting()
		change(&trainer, &data)
		_, err := trainer.Fit(data)
		wantError(t, err, want)
	}
}

// screen is a front end that keeps what it is sent.
type screen struct {
	frontend sink.Frontend
	mu       sync.Mutex
	shown    []sink.Content
}

func (s *screen) Display(c sink.Content) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = append(s.shown, c)
}
func (s *screen) Update(c sink.Content)   { s.Display(c) }
func (s *screen) Clear(bool)              {}
func (s *screen) Frontend() sink.Frontend { return s.frontend }

func TestLiveOutput(t *testing.T) {
	defer sink.Set(nil)
	fit := func(to sink.Frontend, quiet bool) []sink.Content {
		out := &screen{frontend: to}
		sink.Set(out)
		trainer, data, _ := overshooting()
		trainer.Quiet = quiet
		must(trainer.Fit(data))
		return out.shown
	}
	if shown := append(fit(sink.Frontend{}, false), fit(sink.Frontend{Notebook: true}, true)...); len(shown) > 0 {
		t.Errorf("a pipe or a quiet run got %v", shown)
	}
	shown := fit(sink.Frontend{Notebook: true}, false)
	last := shown[len(shown)-1]
	for _, c := range shown {
		if c.ID == "" || c.ID != last.ID || record.IsCompared(c.Metadata) {
			t.Errorf("got the id %q and metadata %v, want one output that replays ignore", c.ID, c.Metadata)
		}
	}
	if page, _ := last.Data["text/html"].(string); !strings.Contains(page, "epoch 7/7 · loss 2.000 · val_loss 4.000") || !strings.Contains(page, "<img") {
		t.Errorf("the final output is %.300s", page)
	}
	if text := last.Data["text/plain"]; text != "epoch 7/7 · loss 2.000 · val_loss 4.000" {
		t.Errorf("the final text is %q", text)
	}
}

func TestMistakesAreRefusedBeforeTheFirstStep(t *testing.T) {
	for want, spoil := range map[string]func(*nn.Trainer){
		"ends in Softmax":     func(t *nn.Trainer) { t.Model = nn.Sequential(t.Model, nn.Softmax()) },
		"ends in Sigmoid":     func(t *nn.Trainer) { t.Model, t.Loss = nn.Sequential(nn.Dense(1), nn.Sigmoid()), nn.BinaryCrossEntropy },
		"reports only":        func(t *nn.Trainer) { t.Maximize = "val_auc" },
		"both Minimize and":   func(t *nn.Trainer) { t.Maximize, t.Minimize = "accuracy", "loss" },
		"got 3 for the class": func(t *nn.Trainer) { t.ClassWeights = map[int]float64{3: 2} },
		"belong in each":      func(t *nn.Trainer) { t.Outputs = []nn.Output{{Name: "a", Loss: nn.MSE}} },
		"not a directory":     func(t *nn.Trainer) { t.LogDir = "trainer_test.go" },
		"must end in .ckpt":   func(t *nn.Trainer) { t.Checkpoint = "run.h5" },
		"Checkpoint's folder": func(t *nn.Trainer) { t.Checkpoint = "no/such/run.npz" },
	} {
		trainer, data := noisyTrainer()
		spoil(&trainer)
		history, err := trainer.Fit(data)
		wantError(t, err, want)
		if trainer.Optimizer.Steps() != 0 || history.String() != "no finished epoch" {
			t.Errorf("%s: got %v and the history %q", want, trainer.Optimizer, history)
		}
	}
	trainer, data := noisyTrainer()
	trainer.Model, trainer.Loss = nn.Sequential(nn.Dense(1), nn.Sigmoid()), nn.MSE
	must(trainer.Fit(data))
}

func TestLayersOfOneNameCostOnlyTheHistograms(t *testing.T) {
	net := nn.Sequential(nn.Dense(2, nn.Name("proj")), nn.Dense(2, nn.Name("proj")))
	trainer := nn.Trainer{Model: net, Loss: nn.MSE, Optimizer: nn.SGD(0.1), LogDir: t.TempDir()}
	if told := notices(func() { must(trainer.Fit(nn.Batches(tf.Ones(2, 2), tf.Ones(2, 2), 2))) }); !strings.Contains(told, "no histograms") {
		t.Errorf("got the notices %q", told)
	}
}
