package nn_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// kerasConv is Conv2D, BatchNormalization, SiLU, a global pool and Dense(2), as Keras 3 exported them.
func kerasConv(t *testing.T) *tf.Model {
	model := must(tf.LoadModel("../../testdata/tunable/keras_conv"))
	t.Cleanup(func() { check(model.Close()) })
	return model
}

func saved(t *testing.T, f any, inputs ...tf.SaveOption) *tf.Model {
	dir := filepath.Join(t.TempDir(), "model")
	check(tf.SaveModel(dir, tf.Function(f), inputs...))
	return must(tf.LoadModel(dir))
}

// trained returns the names of the weights that f changes.
func trained(model nn.Layer, f func()) (names []string) {
	before := map[string]string{}
	for name, w := range nn.NamedWeights(model) {
		before[name] = string(w.Bytes())
	}
	f()
	for name, w := range nn.NamedWeights(model) {
		if before[name] != string(w.Bytes()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestFreezeIfHoldsAVariableInABranch(t *testing.T) {
	a, b := tf.Variable(float32(2)), tf.Variable(float32(5))
	model := saved(t, func(x *tf.Tensor) *tf.Tensor {
		return tf.Cond(x.Sum().Greater(0), func() *tf.Tensor { return x.Mul(a).Mul(b) }, func() *tf.Tensor { return x })
	}, tf.Input("x", tf.Float32, -1, 1))
	held, free := model.Variables()[0].Name(), model.Variables()[1].Name()
	layer := must(nn.Pretrained(model, "serving_default", nn.FreezeIf(func(name string) bool { return name == held })))
	trainer := nn.Trainer{Model: layer, Loss: nn.MSE, Optimizer: nn.AdamW(0.1)}
	if got := trained(layer, func() { must(trainer.Fit(nn.Batches(tf.Ones(2, 1), tf.Ones(2, 1), 2))) }); !slices.Equal(got, []string{free}) {
		t.Errorf("trained %q, want %s", got, free)
	}
}

func TestAPretrainedLayerTakesNoWeightsByOrder(t *testing.T) {
	layer, path := must(nn.Pretrained(kerasConv(t), "serving_default")), filepath.Join(t.TempDir(), "w.npz")
	check(tfio.Save(path, layer.Weights()))
	wantError(t, nn.LoadWeights(path, layer), "by name")
}

func TestFineTuningChangesOnlyWhatIsNotHeld(t *testing.T) {
	tf.Seed(1)
	model, x := kerasConv(t), tf.RandomNormal(8, 6, 6, 2)
	pool := must(model.TensorNames("serving_default"))
	pool = slices.DeleteFunc(pool, func(name string) bool { return !strings.HasSuffix(name, "/Mean") })
	whole := must(nn.Pretrained(model, "serving_default"))
	upper := must(nn.Pretrained(model, "serving_default", nn.UpTo(pool...), nn.FreezeIf(func(name string) bool { return strings.Contains(name, "conv2d") })))
	for want, base := range map[string]nn.Layer{
		"[head/kernel]": nn.Frozen(whole),
		"[head/kernel net/batch_normalization/beta net/batch_normalization/gamma]":                                                                   upper,
		"[head/kernel net/batch_normalization/beta net/batch_normalization/gamma net/conv2d/bias net/conv2d/kernel net/dense/bias net/dense/kernel]": whole,
	} {
		net := nn.Sequential(base, nn.Dense(1, nn.NoBias(), nn.Name("head")))
		nn.Predict(net, x)
		trainer := nn.Trainer{Model: net, Loss: nn.MSE, Optimizer: nn.AdamW(0.01)}
		var changed []string
		told := notices(func() {
			changed = trained(net, func() { must(trainer.Fit(nn.Batches(x.Cast(tf.Float64), tf.Ones(8), 8))) })
		})
		if fmt.Sprint(changed) != want || told != "" {
			t.Errorf("got %v and the notices %q, want %s", changed, told, want)
		}
	}
	net := nn.Sequential(upper)
	nn.Predict(net, x)
	if !strings.Contains(net.String(), "39 parameters, 33 of them frozen") {
		t.Errorf("got\n%v", net)
	}
	inputs, _, _ := model.Signature("serving_default")
	for _, y := range must(model.Call("serving_default", tf.Feeds{inputs[0].Name: x})) {
		wantClose(t, "the model's own call", y, nn.Predict(whole, x))
	}
}

func TestAFineTunedModelResumesAndIsSavedAgain(t *testing.T) {
	checkpoint := filepath.Join(t.TempDir(), "run.npz")
	newTrainer := func(epochs int) (nn.Trainer, nn.Dataset) {
		tf.Seed(1)
		net := nn.Sequential(must(nn.Pretrained(kerasConv(t), "serving_default")), nn.Dense(1))
		return nn.Trainer{Model: net, Loss: nn.MSE, Optimizer: nn.Adam(0.01), Epochs: epochs, Checkpoint: checkpoint}, nn.Batches(tf.RandomNormal(4, 6, 6, 2), tf.Ones(4), 4)
	}
	whole, data := newTrainer(2)
	must(whole.Fit(data))
	resumed, data := newTrainer(2)
	must(resumed.Resume(data))
	if fingerprint(resumed.Model) != fingerprint(whole.Model) {
		t.Error("the checkpoint gave other weights")
	}
	again := saved(t, func(x *tf.Tensor) *tf.Tensor { return nn.Predict(whole.Model, x) }, tf.Input("x", tf.Float32, -1, 6, 6, 2))
	x := tf.RandomNormal(3, 6, 6, 2)
	wantClose(t, "saved again", nn.Predict(must(nn.Pretrained(again, "serving_default")), x), nn.Predict(whole.Model, x))
}

func TestPretrainedTakesWhatItsSignatureDoes(t *testing.T) {
	table := tf.Variable([][]float32{{0, 1}, {2, 0}})
	model := saved(t, func(ids, scale *tf.Tensor) *tf.Tensor { return table.Gather(ids).Mul(scale).Softmax() },
		tf.Input("ids", tf.Int32, -1), tf.Input("scale", tf.Float32, -1, 1))
	layer := must(nn.Pretrained(model, "serving_default"))
	inputs := []*tf.Tensor{tf.Const([]int{0, 1}), tf.Ones(2, 1).Cast(tf.Float64)}
	wantClose(t, "output", nn.Predict(layer, inputs), table.Softmax())

	_, err := nn.Trainer{Model: layer, Loss: nn.SparseCrossEntropy}.Evaluate(nn.Batches(inputs, inputs[0], 2))
	wantError(t, err, "ends in Pretrained(serving_default)", "UpTo")
	for want, x := range map[string]any{
		"want the inputs [ids int32[?] scale float32[?,1]]": inputs[0],
		"want the input scale float32[?,1]":                 []*tf.Tensor{inputs[0], tf.Ones(2)},
		"do not fit int32":                                  []*tf.Tensor{inputs[0].Add(1 << 32), inputs[1]},
	} {
		wantError(t, tf.Try(func() { nn.Predict(layer, x) }), "Pretrained(serving_default)", want)
	}
	for want, options := range map[string][]nn.Option{
		"nowhere": {nn.UpTo("nowhere")},
		"whose names are " + slices.Collect(maps.Keys(nn.NamedWeights(layer)))[0]: {nn.FreezeIf(func(string) bool { return false })},
	} {
		_, err := nn.Pretrained(model, "serving_default", options...)
		wantError(t, err, "Pretrained", want)
	}
	wantError(t, tf.Try(func() { must(nn.Pretrained(model, "serving_default", nn.Name("a"))) }), `does not take the option "Name"`)
	_, err = nn.Pretrained(nil, "serving_default")
	wantError(t, err, "the model is nil")
}

func TestStatisticsAreNeverTrained(t *testing.T) {
	tf.Seed(1)
	x, optimizer := tf.RandomNormal(8, 2), nn.Adam(0.1)
	net := nn.Sequential(nn.Normalization(), nn.BatchNorm())
	net.Forward(x.Add(3), true)
	step := func(x *tf.Tensor) *tf.Tensor {
		weights := net.Layers()[1].Weights()
		loss, grads := tf.Gradients(func() *tf.Tensor { return net.Forward(x, true).Mean() }, weights...)
		optimizer.Apply(weights, grads)
		return loss
	}
	input, predict := tf.Input("x", tf.Float32, -1, 2), func(x *tf.Tensor) *tf.Tensor { return net.Forward(x, false) }
	model := saved(t, predict, input, tf.Signature("train", tf.Function(step), input))
	if got := len(model.TrainableVariables()); got != 2 {
		t.Errorf("got %d trainable variables, want the scale and the shift", got)
	}
	wired := func(f func(*tf.Tensor) *tf.Tensor) nn.Layer {
		return nn.Model(func(in []*tf.Tensor, _ bool) []*tf.Tensor { return []*tf.Tensor{f(in[0])} }, net)
	}
	for name, layer := range map[string]nn.Layer{
		"loaded":           must(nn.Pretrained(model, "serving_default")),
		"outside training": wired(predict),
		"in a branch": wired(func(x *tf.Tensor) *tf.Tensor {
			return tf.Cond(x.IsFinite().All(), func() *tf.Tensor { return predict(x) }, x.Neg)
		}),
	} {
		trainer := nn.Trainer{Model: layer, Loss: nn.MSE, Optimizer: nn.AdamW(0.1)}
		if got := trained(layer, func() { must(trainer.Fit(nn.Batches(x, x.Mul(9), 8))) }); len(got) != 2 {
			t.Errorf("%s: trained %v, want the scale and the shift", name, got)
		}
	}
}
