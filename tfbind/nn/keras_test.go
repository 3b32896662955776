//go:build interop

package nn_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// reference is what testdata/reference.py computed.
type reference map[string]*tf.Tensor

func (r reference) at(prefix string, i int) *tf.Tensor { return r[fmt.Sprint(prefix, "/", i)] }

func (r reference) assign(prefix string, weights []*tf.Tensor) {
	for i, w := range weights {
		w.Assign(r.at(prefix, i))
	}
}

func (r reference) want(t *testing.T, prefix string, got []*tf.Tensor) {
	t.Helper()
	for i, x := range append(slices.Clip(got), nil) { // Keras must have no more
		if want := r.at(prefix, i); want != nil || x != nil {
			wantClose(t, fmt.Sprint(prefix, " ", i), x, want)
		}
	}
}

func python(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(os.Getenv("TFREPL_TEST_PYTHON"), args...)
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("$TFREPL_TEST_PYTHON %s: %v\n%s", args[0], err, &problems)
	}
	return string(out)
}

// exportForPython saves a recurrent model of any length and a fine-tuned one.
func exportForPython(dir string) map[string]nn.Layer {
	recurrent := nn.Sequential(nn.Embedding(5, 4, nn.MaskZero()), nn.GRU(3, nn.Sequences()), nn.Bidirectional(nn.LSTM(2)))
	nn.Predict(recurrent, [][]int{{1}})
	tuned := nn.Sequential(must(nn.Pretrained(must(tf.LoadModel("../../testdata/tunable/keras_lstm")), "serving_default")), nn.Dense(1))
	must(nn.Trainer{Model: tuned, Loss: nn.MSE, Optimizer: nn.SGD(0.5)}.Fit(nn.Batches(tf.Ones(2, 3, 2), tf.Ones(2), 2)))
	models := map[string]nn.Layer{"recurrent": recurrent, "tuned": tuned}
	inputs := map[string]tf.Spec{"recurrent": tf.Input("x", tf.Int64, -1, -1), "tuned": tf.Input("x", tf.Float32, -1, -1, 2)}
	for name, model := range models {
		check(tf.SaveModel(filepath.Join(dir, name), tf.Function(func(x *tf.Tensor) *tf.Tensor { return nn.Predict(model, x) }), inputs[name]))
	}
	return models
}

func TestAgainstKeras(t *testing.T) {
	dir := t.TempDir()
	exported := exportForPython(dir)
	python(t, "testdata/reference.py", dir)
	r := reference(must(tfio.LoadNamed(filepath.Join(dir, "keras.npz"))))
	for name, model := range exported {
		wantClose(t, name+" in Python", r.at(name, 1), nn.Predict(model, r.at(name, 0)))
	}
	t.Run("layers", r.testLayers)
	t.Run("state", r.testState)
	t.Run("names", func(t *testing.T) { r.testNames(t, dir) })
	t.Run("metrics", r.testMetrics)
	t.Run("losses", r.testLosses)
	t.Run("optimizers", r.testOptimizers)
	t.Run("fit", r.testFit)
}

func (r reference) testLayers(t *testing.T) {
	masked := func(layers ...nn.Layer) nn.Layer {
		return nn.Sequential(nn.Embedding(5, 4, nn.MaskZero()), nn.Sequential(layers...))
	}
	adapted := nn.Normalization()
	check(adapted.Adapt(nn.Batches(r.at("adapted", 0), tf.Zeros(2), 1)))
	wantClose(t, "adapted mean", adapted.Weights()[0], r.at("adapted", 1))
	wantClose(t, "adapted variance", adapted.Weights()[1], r.at("adapted", 2))
	for name, layer := range map[string]nn.Layer{
		"transpose":         nn.Conv2DTranspose(4, 3, nn.Strides(2)),
		"transpose same":    nn.Conv2DTranspose(2, 3, nn.Strides(2), nn.SamePadding()),
		"transpose sparse":  nn.Conv2DTranspose(2, 2, nn.Strides(3)),
		"depthwise":         nn.DepthwiseConv2D(3, nn.Strides(2), nn.DepthMultiplier(2)),
		"depthwise dilated": nn.DepthwiseConv2D(2, nn.Dilation(3), nn.SamePadding()),
		"UpSampling2D":      nn.UpSampling2D(3),
		"bilinear":          nn.UpSampling2D(2, nn.Bilinear()),
		"GroupNorm":         nn.GroupNorm(2),
		"Normalization":     adapted,
		"Conv1D":            nn.Conv1D(3, 2, nn.Strides(2)),
		"Conv1D causal":     nn.Conv1D(3, 3, nn.Causal(), nn.Dilation(2)),
		"Conv1D dilated":    nn.Conv1D(3, 2, nn.SamePadding(), nn.Dilation(3)),
		"MaxPool1D":         nn.MaxPool1D(2),
		"AvgPool1D":         nn.AvgPool1D(3, nn.Strides(2), nn.SamePadding()),
		"GlobalAvgPool1D":   nn.GlobalAvgPool1D(),
		"GlobalMaxPool1D":   nn.GlobalMaxPool1D(),
		"LSTM":              nn.LSTM(3),
		"GRU":               nn.GRU(3, nn.Sequences()),
		"GRU without bias":  nn.GRU(3, nn.NoBias()),
		"Bidirectional":     nn.Bidirectional(nn.LSTM(3, nn.Sequences())),
		"masked LSTM":       masked(nn.LSTM(3, nn.Sequences())),
		"masked stack":      masked(nn.GRU(3, nn.Sequences()), nn.Dense(2), nn.LSTM(2)),
		"masked both ways":  masked(nn.Bidirectional(nn.GRU(3, nn.Sequences()))),
		"masked both ends":  masked(nn.Bidirectional(nn.LSTM(3))),
		"masked mean":       masked(nn.BatchNorm(), nn.GlobalAvgPool1D()),
		"Conv2D":            nn.Conv2D(4, 3),
		"Conv2D strided":    nn.Conv2D(4, 2, nn.Strides(2), nn.SamePadding(), nn.NoBias()),
		"Conv2D dilated":    nn.Conv2D(4, 2, nn.Dilation(2)),
		"MaxPool2D":         nn.MaxPool2D(2),
		"AvgPool2D":         nn.AvgPool2D(3, nn.Strides(2), nn.SamePadding()),
		"GlobalAvgPool2D":   nn.GlobalAvgPool2D(),
		"Flatten":           nn.Flatten(),
		"BatchNorm":         nn.BatchNorm(),
		"Dense":             nn.Dense(3),
		"LayerNorm":         nn.LayerNorm(),
		"GELU":              nn.GELU(),
		"Embedding":         nn.Embedding(5, 3),
		"attention":         nn.MultiHeadAttention(2, 3),
		"causal attention":  nn.MultiHeadAttention(2, 3, nn.NoBias(), nn.Causal()),
	} {
		x := r.at(name+"/x", 0)
		layer.Forward(x, false)
		pass := func(x *tf.Tensor) (results []*tf.Tensor) {
			sources := slices.DeleteFunc(append(layer.Weights(), x), func(t *tf.Tensor) bool { return !t.DType().IsFloat() })
			var y *tf.Tensor
			_, grads := tf.Gradients(func() *tf.Tensor { y = layer.Forward(x, true); return y.Sin().Sum() }, sources...)
			return append([]*tf.Tensor{y, layer.Forward(x, false)}, grads...)
		}
		for _, run := range []func(*tf.Tensor) []*tf.Tensor{pass, func(x *tf.Tensor) []*tf.Tensor { return tf.Function(pass).CallAll(x) }} {
			r.assign(name+"/weights", layer.Weights())
			r.want(t, name+"/weights", layer.Weights())
			results := run(x)
			r.want(t, name+"/y", results[:2])
			r.want(t, name+"/grads", results[2:])
		}
	}
}

func (r reference) testState(t *testing.T) {
	layer, x, mask := nn.Bidirectional(nn.LSTM(3, nn.Sequences())), r.at("state/in", 0), r.at("state/in", 1)
	state := []*tf.Tensor{r.at("state/in", 2), r.at("state/in", 3), r.at("state/in", 4), r.at("state/in", 5)}
	layer.Forward(x, false)
	r.assign("state/weights", layer.Weights())
	pass := func(state []*tf.Tensor) (outputs []*tf.Tensor) {
		_, grads := tf.Gradients(func() *tf.Tensor {
			y, final := layer.Run(x, mask, state...)
			outputs = append([]*tf.Tensor{y}, final...)
			return y.Sin().Sum().Add(tf.Stack(0, final...).Sin().Sum())
		}, state...)
		return append(outputs, grads...)
	}
	r.want(t, "state/out", pass(state))
	r.want(t, "state/out", tf.Function(pass).CallAll(state))
}

func (r reference) testNames(t *testing.T, dir string) {
	for _, file := range []string{"named.safetensors", "ordered.npz"} {
		net := nn.Sequential(nn.Embedding(5, 4), nn.Conv1D(4, 2), nn.BatchNorm(), nn.GRU(3, nn.Sequences()), nn.LSTM(3, nn.Sequences()),
			nn.Bidirectional(nn.LSTM(2)), nn.Normalization(), nn.Dense(3), nn.LayerNorm(), nn.Dense(3, nn.Name("hidden")), nn.Dense(2))
		nn.Predict(net, r.at("named", 0))
		check(nn.LoadWeights(filepath.Join(dir, file), net))
		wantClose(t, file, nn.Predict(net, r.at("named", 0)), r.at("named", 1))
	}
}

// The answers are scikit-learn's, but for the top 2.
func (r reference) testMetrics(t *testing.T) {
	logits, labels := r.at("metrics/data", 0), r.at("metrics/data", 1)
	trainer := nn.Trainer{Model: nn.Flatten(), Loss: func(_, _ *tf.Tensor) *tf.Tensor { return tf.Const(0.0) }}
	trainer.Metrics = nn.Metrics{"0": nn.Precision, "1": nn.Recall, "2": nn.F1, "3": nn.AUC}
	for name, value := range must(trainer.Evaluate(nn.Batches(logits.Slice(":, :1"), labels.Mod(2), 7))) {
		if name != "loss" {
			wantClose(t, "two classes, metric "+name, value, r["metrics/two/"+name])
		}
	}
	trainer.Metrics["4"] = nn.TopKAccuracy(2)
	for name, value := range must(trainer.Evaluate(nn.Batches(logits, labels, 7))) {
		if name != "loss" {
			wantClose(t, "five classes, metric "+name, value, r["metrics/many/"+name].Item())
		}
	}
	wantClose(t, "confusion", must(trainer.ConfusionMatrix(nn.Batches(logits, labels, 7))), r.at("metrics/many", 5))
}

func (r reference) testLosses(t *testing.T) {
	for name, loss := range (nn.Metrics{
		"MSE": nn.MSE, "MAE": nn.MAE, "CrossEntropy": nn.CrossEntropy,
		"BinaryCrossEntropy": nn.BinaryCrossEntropy, "SparseCrossEntropy": nn.SparseCrossEntropy, "Huber": nn.Huber(0.7),
		"smooth": nn.LabelSmoothing(nn.CrossEntropy, 0.2), "smooth binary": nn.LabelSmoothing(nn.BinaryCrossEntropy, 0.2),
	}) {
		wantClose(t, name, loss(r.at(name, 0), r.at(name, 1)), r.at(name, 2))
	}
}

func (r reference) testOptimizers(t *testing.T) {
	for name, opt := range map[string]*nn.Optimizer{
		"SGD":              nn.SGD(0.1),
		"momentum":         nn.SGD(0.1, nn.Momentum(0.9), nn.WeightDecay(0.5)),
		"Nesterov":         nn.SGD(0.1, nn.Momentum(0.9), nn.Nesterov()),
		"Adam":             nn.Adam(0.1),
		"Adam tuned":       nn.Adam(0.1, nn.Betas(0.5, 0.8), nn.Epsilon(0.1)),
		"RMSprop":          nn.RMSprop(0.1),
		"RMSprop tuned":    nn.RMSprop(0.1, nn.Rho(0.5), nn.Momentum(0.8), nn.Epsilon(0.1)),
		"AdamW":            nn.AdamW(0.1),
		"ClipValue":        nn.SGD(0.1, nn.ClipValue(0.5)),
		"ClipNorm":         nn.SGD(0.1, nn.ClipNorm(0.5)),
		"GlobalClipNorm":   nn.SGD(0.1, nn.GlobalClipNorm(0.5)),
		"CosineDecay":      nn.AdamW(0.1, nn.Warmup(2), nn.CosineDecay(3, 0.1)),
		"ExponentialDecay": nn.SGD(0.1, nn.ExponentialDecay(2, 0.5)),
		"StepDecay":        nn.SGD(0.1, nn.StepDecay(2, 0.5)),
	} {
		w := []*tf.Tensor{tf.Variable(r.at("start", 0)), tf.Variable(r.at("start", 1))}
		for step := range 7 {
			opt.Apply(w, []*tf.Tensor{w[0].Add(step).Sin(), w[1].Add(step).Sin()})
		}
		r.want(t, name, w)
	}
}

func (r reference) testFit(t *testing.T) {
	x, labels, prices, ids, weights, tags := r.at("data", 0), r.at("data", 1), r.at("data", 2), r.at("data", 3), r.at("data", 4), r.at("data", 5)
	fit := func(name string, trainer nn.Trainer, x, y any, options ...nn.Option) {
		if trainer.Outputs == nil {
			trainer.Loss, trainer.Metrics = nn.SparseCrossEntropy, nn.Metrics{"accuracy": nn.Accuracy}
		}
		trainer.Epochs, trainer.Validation = 3, nn.Batches(x, y, 10, append(options, nn.InOrder())...)
		nn.PredictAll(trainer.Model, x)
		r.assign(name+"/before", trainer.Model.Weights())
		for key, values := range must(trainer.Fit(trainer.Validation)) {
			wantClose(t, name+" "+key, values, r[name+"/history/"+key])
		}
		r.want(t, name+"/after", trainer.Model.Weights())
	}
	fit("plain", nn.Trainer{Model: nn.Sequential(nn.Dense(4), nn.Tanh(), nn.BatchNorm(), nn.Dense(3)), Optimizer: nn.Adam(0.01)}, x, labels)
	fit("classes", nn.Trainer{Model: nn.Dense(3, nn.L1(0.02), nn.L2(0.05)), Optimizer: nn.SGD(0.1), ClassWeights: map[int]float64{0: 3, 2: 0.5}}, x, labels)
	tagger := nn.Sequential(nn.Embedding(4, 3, nn.MaskZero()), nn.GRU(3, nn.Sequences()), nn.Dense(3))
	fit("tags", nn.Trainer{Model: tagger, Optimizer: nn.SGD(0.5)}, ids, tags)

	words, kind, price := nn.Sequential(nn.Embedding(4, 3), nn.GlobalAvgPool1D()), nn.Dense(3), nn.Dense(1)
	model := nn.Model(func(in []*tf.Tensor, training bool) []*tf.Tensor {
		both := in[0].Add(words.Forward(in[1], training))
		return []*tf.Tensor{kind.Forward(both, training), price.Forward(both, training)}
	}, words, kind, price)
	fit("several", nn.Trainer{Model: model, Optimizer: nn.SGD(0.1), Outputs: []nn.Output{
		{Name: "kind", Loss: nn.SparseCrossEntropy, Weight: 1, Metrics: nn.Metrics{"accuracy": nn.Accuracy}},
		{Name: "price", Loss: nn.Huber(1), Weight: 0.5, Metrics: nn.Metrics{"mae": nn.MAE}},
	}}, []*tf.Tensor{x, ids}, []*tf.Tensor{labels, prices}, nn.SampleWeights(weights))
}

func TestTensorBoardReadsTheLogs(t *testing.T) {
	dir := t.TempDir()
	trainer, data, _ := overshooting()
	trainer.Epochs, trainer.LogDir = 2, dir
	must(trainer.Fit(data))
	own := must(nn.NewSummaryWriter(filepath.Join(dir, "own")))
	check(own.Image("ramp", [][][]float64{{{0.2}, {0.4}, {7}}}, 5))
	check(own.Histogram("counts", []int{1, 2, 6}, 6))
	// It is not closed: TensorBoard is to see a run while it goes on.
	const want = `own histogram counts 6 3 9
own image ramp/image 5 [[51, 102, 255]]
train scalar epoch_learning_rate [(1, 1.0), (2, 1.0)]
train scalar epoch_loss [(1, 8.0), (2, 7.0)]
train histogram variable 2 1 2
validation scalar epoch_loss [(1, 2.0), (2, 1.0)]
`
	if got := python(t, "testdata/read_logs.py", dir); got != want {
		t.Errorf("got\n%s", got)
	}
	check(own.Close())
}
