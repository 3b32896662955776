package nn_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

var halves = []tf.DType{tf.Float16, tf.BFloat16}

func TestNormLayersComputeHalvesInFloat32(t *testing.T) {
	x := tf.Const([][]float32{{-512, 0, 512, 1024}, {512, 256, 0, -1024}})
	for _, dtype := range halves {
		for _, layer := range []func() nn.Layer{
			func() nn.Layer { return nn.LayerNorm() }, func() nn.Layer { return nn.BatchNorm() }, func() nn.Layer { return nn.GroupNorm(2) },
		} {
			wantClose(t, fmt.Sprint(layer(), dtype), layer().Forward(x.Cast(dtype), true), layer().Forward(x, true).Cast(dtype))
		}
		layer, threes := nn.BatchNorm(), tf.Full(3, 2, 1).Cast(dtype)
		for range 300 {
			layer.Forward(threes, true)
		}
		wantClose(t, "moving mean", layer.Weights()[2].Item(), 3*(1-math.Pow(0.99, 300)))
	}
}

func TestSmallStepsMoveWeightsOfHalves(t *testing.T) {
	for _, optimizer := range []func(float64, ...nn.Option) *nn.Optimizer{nn.SGD, nn.Adam, nn.AdamW, nn.RMSprop} {
		moved := func(dtype tf.DType) *tf.Tensor {
			w, o := tf.Variable(tf.Const(5, dtype)), optimizer(1e-4)
			for step := range 201 {
				o.Apply([]*tf.Tensor{w}, []*tf.Tensor{tf.OnesLike(w)})
				if step == 0 {
					w.Assign(1)
				}
			}
			return w
		}
		want := moved(tf.Float32)
		for _, dtype := range halves {
			wantClose(t, fmt.Sprint(optimizer(1), dtype), moved(dtype), want.Cast(dtype))
		}
	}
}

func TestACheckpointWithAveragesInHalvesOpens(t *testing.T) {
	t.Chdir(t.TempDir())
	x := tf.Const([][]float32{{1}, {3}}, tf.BFloat16)
	trainer := nn.Trainer{Model: nn.BatchNorm(), Loss: nn.MSE, Optimizer: nn.Adam(0.1), Checkpoint: "a.safetensors"}
	trainer.Model.Forward(x, false)
	must(trainer.Fit(nn.Batches(x, x, 2)))
	old := map[string]*tf.Tensor{}
	for key, value := range must(tfio.LoadNamed("a.safetensors")) {
		if value.DType() == tf.Float32 {
			value = value.Cast(tf.BFloat16)
		}
		if !strings.Contains(key, "float32") {
			old[key] = value
		}
	}
	check(tfio.SaveNamed("a.safetensors", old))
	trainer.Model, trainer.Optimizer, trainer.Epochs = nn.BatchNorm(), nn.Adam(0.1), 2
	if h := must(trainer.Resume(nn.Batches(x, x, 2))); h["loss"][1] >= h["loss"][0] {
		t.Errorf("got\n%v", h)
	}
}

func TestBinaryCrossEntropyKeepsTheDigitsOfASmallLoss(t *testing.T) {
	for _, c := range [][2]float32{{1, 20}, {0, -20}} {
		logit := tf.Const(c[1:])
		loss, g := tf.Gradients(func() *tf.Tensor { return nn.BinaryCrossEntropy(tf.Const(c[:1]), logit) }, logit)
		wantClose(t, "loss and slope", []float64{loss.Item() * math.Exp(20), math.Abs(g[0].Item()) * math.Exp(20)}, []float64{1, 1})
	}
}

func TestLargeIntegersAreNotRoundedInSilence(t *testing.T) {
	digit := nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return x.Mod(10).Cast(tf.Int32) })
	net := nn.Sequential(digit, nn.Embedding(10, 1))
	ids := tf.Concat(0, tf.Arange(300), tf.Const([]int64{100000001, 1<<62 + 3}))
	want := net.Forward(ids, false)
	wantClose(t, "Predict", nn.Predict(net, ids), want)
	wantClose(t, "traced", tf.Function(func(x *tf.Tensor) *tf.Tensor { return nn.Predict(net, x) }).Call(ids), want)
	wantClose(t, "Evaluate", must(nn.Trainer{Model: net, Loss: nn.MAE}.Evaluate(nn.Batches(ids, want, 100)))["loss"]*1e6, 0.0)
	if told := notices(func() { nn.Predict(nn.Dense(1), ids.Reshape(-1, 1)) }); !strings.Contains(told, "int64 inputs are too large for float32") {
		t.Errorf("got the notices %q", told)
	}
}
