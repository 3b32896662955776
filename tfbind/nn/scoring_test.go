package nn_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Of these six, two are taken for positive rightly, one wrongly, and two are missed.
var (
	sixLogits = tf.Const([]float32{2, 0.3, 0.3, -0.2, -1, -3}).Reshape(-1, 1)
	sixLabels = tf.Const([]int{1, 0, 1, 1, 0, 1})
)

func TestMetricsCoverTheWholeDataset(t *testing.T) {
	metrics := nn.Metrics{
		"accuracy": nn.Accuracy, "precision": nn.Precision, "recall": nn.Recall, "f1": nn.F1, "auc": nn.AUC,
		"misses": func(y, outputs *tf.Tensor) *tf.Tensor { return nn.Recall(y, outputs).Neg().Add(1) },
	}
	want := map[string]float64{"accuracy": 0.5, "precision": 2.0 / 3, "recall": 0.5, "f1": 4.0 / 7, "auc": 4.5 / 8, "misses": 0.5}
	for name, trainer := range map[string]nn.Trainer{
		"logits":         {Model: nn.Flatten()},
		"Sigmoid":        {Model: nn.Sequential(nn.Frozen(nn.Sigmoid()), nn.Dropout(0.5), nn.Flatten())},
		"Sigmoid, eager": {Model: nn.Sequential(nn.Sigmoid(), nn.Flatten()), Eager: true},
		"Lambda":         {Model: nn.Lambda((*tf.Tensor).Sigmoid)},
		"Lambda, eager":  {Model: nn.Lambda((*tf.Tensor).Sigmoid), Eager: true},
	} {
		trainer.Loss, trainer.Metrics = nn.MSE, metrics
		got := must(trainer.Evaluate(nn.Batches(sixLogits, sixLabels, 4)))
		for metric := range metrics {
			wantClose(t, name+": "+metric, got[metric], want[metric])
		}
		wantClose(t, name, must(trainer.ConfusionMatrix(nn.Batches(sixLogits, sixLabels, 4))), [][]int{{1, 1}, {2, 2}})
	}
	many := nn.Predict(nn.Sigmoid(), sixLogits.Tile(50, 1))
	wantClose(t, "after Predict", nn.BinaryAccuracy(sixLabels.Tile(50), many), 0.5)
	wantClose(t, "a part of an op's result", nn.Precision(sixLabels, sixLogits.Sigmoid().Slice(":, 0")), 2.0/3)
	wantClose(t, "a traced function's result", nn.Recall(sixLabels, tf.Function((*tf.Tensor).Sigmoid).Call(sixLogits)), 0.5)
	wantClose(t, "logits from 0 to 1", nn.Recall(sixLabels, sixLogits.Sigmoid().Mul(1)), 1)
	wantClose(t, "top 2", nn.TopKAccuracy(2)(tf.Const([]int{0, 1, 2}), tf.Const([]float32{1, 2, 3}).Tile(3, 1)), 2.0/3)
	wantClose(t, "the AUC of confident logits", nn.AUC(tf.Const([]int{0, 0, 1, 1}), tf.Const([][]float32{{60, 0}, {50, 0}, {45, 0}, {40, 0}})), 1)
	if auc := nn.AUC(tf.Ones(6), sixLogits).Item(); !math.IsNaN(auc) {
		t.Errorf("got %v for one class", auc)
	}
}

func TestACrossEntropyOfProbabilitiesIsNoticed(t *testing.T) {
	trainer := nn.Trainer{Model: nn.Lambda((*tf.Tensor).Sigmoid), Loss: nn.LabelSmoothing(nn.BinaryCrossEntropy, 0.1)}
	for _, f := range []func(){
		func() { must(trainer.Evaluate(nn.Batches(sixLogits, sixLabels, 6))) },
		func() { nn.BinaryCrossEntropy(sixLabels, nn.Sigmoid().Forward(sixLogits, true)) },
	} {
		if told := notices(f); !strings.Contains(told, "BinaryCrossEntropy takes logits") {
			t.Errorf("got the notices %q", told)
		}
	}
}

func TestWeightsScaleAnyLoss(t *testing.T) {
	for name, loss := range (nn.Metrics{
		"built in":    nn.MAE,
		"for a row":   func(y, outputs *tf.Tensor) *tf.Tensor { return outputs.Sub(y).Abs() },
		"only a mean": func(y, outputs *tf.Tensor) *tf.Tensor { return nn.MAE(y, outputs).Mul(1) },
	}) {
		k := tf.Variable(0.0)
		trainer := nn.Trainer{Model: &scale{k}, Loss: loss, Optimizer: nn.SGD(1), Metrics: nn.Metrics{"mae": nn.MAE}}
		h := must(trainer.Fit(nn.Batches(tf.Ones(2, 2), [][]float64{{1, 3}, {5, 7}}, 2, nn.SampleWeights([]int{3, 0}))))
		wantClose(t, name+", by row", []float64{h["loss"][0], h["mae"][0], k.Item()}, []float64{3, 4, 1.5})
		k.Assign(0)
		byStep := nn.SampleWeights([][]int{{4, 0}, {0, 4}})
		wantClose(t, name+", by step", must(trainer.Evaluate(nn.Batches(tf.Ones(2, 2), [][]float64{{1, 3}, {5, 7}}, 2, byStep)))["loss"], 8.0)
	}
	data := nn.Batches([]float64{0, 0}, []int{0, 1}, 2)
	trainer := nn.Trainer{Model: &scale{tf.Variable(0.0)}, Loss: nn.BinaryCrossEntropy, Optimizer: nn.SGD(0), ClassWeights: map[int]float64{1: 5}, Validation: data}
	h := must(trainer.Fit(data))
	wantClose(t, "by class, in training only", []float64{h["loss"][0], h["val_loss"][0]}, []float64{3 * math.Ln2, math.Ln2})
}

// active has a loss of the size of its input.
type active struct{ size *tf.Tensor }

func (a *active) Forward(x *tf.Tensor, _ bool) *tf.Tensor { a.size = x.Abs().Mean(); return x }
func (a *active) Weights() []*tf.Tensor                   { return nil }
func (a *active) ExtraLoss() *tf.Tensor                   { return a.size }

func TestExtraLosses(t *testing.T) {
	ones := nn.Initializer(tf.Ones)
	hidden := residual{nn.Dense(2, ones, nn.L1(1), nn.L2(10))}
	net := nn.Sequential(hidden, hidden, residual{nn.Frozen(nn.Dense(2, ones, nn.L2(1000)))}, nn.Sequential(&active{}))
	x := tf.Ones(1, 2)
	wantClose(t, "in a loop of one's own", nn.ExtraLoss(net, func() { net.Forward(x, true) }), 4+40+27)
	trainer := nn.Trainer{Model: net, Loss: nn.MAE, Optimizer: nn.SGD(0.001)}
	wantClose(t, "in Fit", must(trainer.Fit(nn.Batches(x, x.Mul(27), 1)))["loss"], []float64{71})
	wantClose(t, "the frozen kernel", net.Weights()[2], tf.Ones(2, 2))
}

func TestWhatWeightsLeavesOutIsNoticed(t *testing.T) {
	inner, fixed, gain := nn.Dense(3), nn.Frozen(nn.Dense(3)), tf.Variable(tf.Ones(3))
	for _, eager := range []bool{false, true} {
		hiding := nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return fixed.Forward(inner.Forward(x, true), true).Mul(gain) })
		trainer := nn.Trainer{Model: nn.Sequential(hiding, nn.Dropout(0.5), nn.Dense(1)), Loss: nn.MSE, Optimizer: nn.SGD(0.01), Eager: eager}
		told := notices(func() { must(trainer.Fit(nn.Batches(tf.Ones(4, 3), tf.Ones(4), 2))) })
		if !strings.Contains(told, "uses Dense(3), which the model's Weights") || !strings.Contains(told, "variable (float32[3])") || strings.Count(told, "\n") != 2 {
			t.Errorf("got the notices %q", told)
		}
	}
	trainer, data := noisyTrainer()
	if told := notices(func() { must(trainer.Fit(data)) }); told != "" {
		t.Errorf("got the notices %q", told)
	}
}

func TestTheBestEpochMayGoByAnyValue(t *testing.T) {
	nearFive := func(_, outputs *tf.Tensor) *tf.Tensor { return outputs.Sub(5).Abs() }
	for _, watch := range [][2]string{{"val_gap", ""}, {"", "val_score"}} {
		trainer, data, k := overshooting()
		trainer.Metrics = nn.Metrics{"gap": nearFive, "score": func(y, outputs *tf.Tensor) *tf.Tensor { return nearFive(y, outputs).Neg() }}
		trainer.Patience, trainer.RestoreBest, trainer.Minimize, trainer.Maximize = 1, true, watch[0], watch[1]
		if h := must(trainer.Fit(data)); h.Epochs() != 6 || k.Item() != 5 {
			t.Errorf("%q: got %v after\n%v", watch, k, h)
		}
	}
}

func TestSeveralInputsAndOutputsResume(t *testing.T) {
	t.Chdir(t.TempDir())
	newTrainer := func(epochs int) (nn.Trainer, nn.Dataset) {
		tf.Seed(1)
		x, labels := blobs(300)
		words, kind, size := nn.Embedding(4, 3), nn.Dense(3), nn.Dense(1)
		model := nn.Model(func(in []*tf.Tensor, training bool) []*tf.Tensor {
			both := in[0].Add(words.Forward(tf.Op("StringLength", []any{in[1]}, nil)[0], training))
			return []*tf.Tensor{kind.Forward(both, training), size.Forward(both, training)}
		}, words, kind, size)
		outputs := []nn.Output{{Name: "kind", Loss: nn.SparseCrossEntropy, Weight: 1, Metrics: nn.Metrics{"f1": nn.F1}}, {Name: "size", Loss: nn.MSE, Weight: 0.5}}
		inputs := []*tf.Tensor{x.Cast(tf.Float64), tf.Const([]string{"a", "bb", "ccc"}).Gather(labels)}
		return nn.Trainer{Model: model, Outputs: outputs, Optimizer: nn.RMSprop(0.05), Epochs: epochs, Checkpoint: "run.safetensors"},
			nn.Batches(inputs, []*tf.Tensor{labels, x.Sum(1)}, 100)
	}
	whole, data := newTrainer(4)
	want := must(whole.Fit(data))
	wantClose(t, "total", want["loss"][3], want["kind_loss"][3]+want["size_loss"][3]/2)
	cut, data := newTrainer(2)
	must(cut.Fit(data))
	resumed, data := newTrainer(4)
	if got := must(resumed.Resume(data)); fmt.Sprint(got) != fmt.Sprint(want) || fingerprint(resumed.Model) != fingerprint(whole.Model) {
		t.Errorf("the weights differ, or\n%v\nfrom\n%v", got, want)
	}

	inputs := []*tf.Tensor{tf.Ones(300, 3), tf.Full("a", 300)}
	wantClose(t, "second output", nn.PredictAll(whole.Model, inputs)[1], nn.ForwardAll(whole.Model, inputs, false)[1])
	wantError(t, tf.Try(func() { nn.Predict(whole.Model, inputs) }), "Model: returns 2 tensors")
	wantError(t, data.Each(func(_, _ *tf.Tensor) bool { return true }), "use nn.EachBatch")
	whole.Outputs = whole.Outputs[:1]
	_, err := whole.Fit(data)
	wantError(t, err, "2 outputs, 2 targets and 1 losses")
}

func TestAnOutputOfNoWeightIsNotTrained(t *testing.T) {
	for weight, want := range map[float64][]float64{0: {1, 1}, 3: {0, 3}} {
		a, b := &scale{tf.Variable(0.0)}, &scale{tf.Variable(0.0)}
		model := nn.Model(func(in []*tf.Tensor, _ bool) []*tf.Tensor {
			return []*tf.Tensor{a.Forward(in[0], true), b.Forward(in[0], true)}
		}, a, b)
		trainer := nn.Trainer{Model: model, Optimizer: nn.SGD(1), Outputs: []nn.Output{{Name: "a", Loss: nn.MAE}, {Name: "b", Loss: nn.MAE, Weight: weight}}}
		told := notices(func() { must(trainer.Fit(nn.Batches(tf.Ones(1), []*tf.Tensor{tf.Ones(1), tf.Ones(1)}, 1))) })
		wantClose(t, "weights", tf.Stack(0, model.Weights()...), want)
		if strings.Contains(told, `"a" has a Weight of 0`) != (weight != 0) {
			t.Errorf("got the notices %q", told)
		}
	}
}

func TestSummaryWriterRefusesWhatItCannotLog(t *testing.T) {
	dir := t.TempDir()
	first, second := must(nn.NewSummaryWriter(dir)), must(nn.NewSummaryWriter(dir))
	wantError(t, first.Scalar("a", []int{1, 2}, 1), "log a to", "want one number")
	wantError(t, first.Histogram("a", []float64{math.NaN()}, 1), "Nan in summary histogram")
	wantError(t, first.Image("a", tf.Ones(2, 2), 1), "want floats or uint8")
	check(first.Close())
	check(first.Close())
	wantError(t, first.Scalar("a", 1, 1), "closed")
	check(second.Scalar("a", 1, 1))
	check(second.Close())
	if len(must(os.ReadDir(dir))) != 2 {
		t.Error("the writers share a file")
	}
}

// declared gives probabilities by ops that do not tell so.
type declared struct{ nn.Layer }

func (declared) Forward(x *tf.Tensor, _ bool) *tf.Tensor { return x.Tanh().Add(1).Div(2) }
func (declared) Probabilities() bool                     { return true }

func TestProbabilitiesStayKnown(t *testing.T) {
	check(tf.SplitCPU(3))
	type T = *tf.Tensor
	for name, f := range map[string]func(p T) T{
		"Split":   func(p T) T { return p.Tile(1, 2).Split(2, 1)[1] },
		"Unstack": func(p T) T { return tf.Stack(0, p, p).Unstack()[1] },
		"Index":   func(p T) T { return p.Index(nil, 0) },
		"Mask":    func(p T) T { return p.Mask(tf.Ones(6).Greater(0)) },
		"Concat":  func(p T) T { return tf.Concat(0, p.Slice(":2"), p.Slice("2:")) },
		"Flip":    func(p T) T { return p.Flip(1).Roll(1, 1).BroadcastTo(6, 1) },
		"Mean":    func(p T) T { return tf.Stack(0, p, p).Mean(0).Max(1).Clip(-9, 9) },
		"Where":   func(p T) T { return tf.Where(p.Greater(0), p, p) },
		"Cond":    func(p T) T { return tf.Cond(p.IsFinite().All(), p.Flatten, p.Flatten) },
		"Scan": func(p T) T {
			_, all := tf.Scan((*tf.Tensor).Flatten, []T{p})
			return all[0]
		},
		"Dropout": func(p T) T { return nn.Dropout(1e-9).Forward(p, true) },
	} {
		traced, metric := tf.Function(f), tf.Function(func(p T) T { return nn.Recall(sixLabels, f(p)) })
		for _, p := range []T{sixLogits, sixLogits.Sigmoid(), sixLogits, nn.Predict(declared{nn.Flatten()}, sixLogits)} {
			wantClose(t, name, tf.Stack(0, nn.Recall(sixLabels, f(p)), nn.Recall(sixLabels, traced.Call(p)), metric.Call(p)), 0.5)
		}
	}
	for _, model := range []nn.Layer{nn.Lambda((*tf.Tensor).Sigmoid), nn.Frozen(declared{nn.Flatten()})} {
		trainer := nn.Trainer{Model: model, Loss: nn.MSE, Metrics: nn.Metrics{"recall": nn.Recall, "whole": nn.Whole(nn.Recall)}, Devices: []string{"CPU:0", "CPU:1"}}
		got := must(trainer.Evaluate(nn.Batches(sixLogits, sixLabels, 4)))
		wantClose(t, "devices", []float64{got["recall"], got["whole"]}, 0.5)
	}
	wantClose(t, "joined with logits", nn.Recall(sixLabels, tf.Concat(0, sixLogits.Slice(":1").Sigmoid(), sixLogits.Slice("1:"))), 0.5)

	indifferent := tf.Function((*tf.Tensor).Neg)
	indifferent.Call(sixLogits)
	indifferent.Call(sixLogits.Sigmoid())
	if n := len(indifferent.Graphs()); n != 1 {
		t.Errorf("got %d traces of a function that does not ask", n)
	}
}
