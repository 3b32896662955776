package nn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestPaddingChangesNothing(t *testing.T) {
	tf.Seed(1)
	for _, layers := range [][]nn.Layer{
		{nn.LSTM(3)},
		{nn.Dropout(0), nn.Residual(nn.GRU(4, nn.Sequences()), nn.Tanh()), nn.LayerNorm(), nn.Frozen(nn.Bidirectional(nn.LSTM(2)))},
		{nn.MultiHeadAttention(2, 2), nn.BatchNorm(), nn.GlobalAvgPool1D()},
		{nn.Dense(2), nn.GlobalMaxPool1D()},
		{nn.Normalization(), nn.GroupNorm(2), nn.Softmax(), nn.GlobalAvgPool1D()},
	} {
		net := nn.Sequential(nn.Sequential(nn.Embedding(5, 4, nn.MaskZero())), nn.Sequential(layers...))
		want := net.Forward(tf.Const([][]int{{3, 1, 4}}), true)
		traced := tf.Function(func(x *tf.Tensor) *tf.Tensor { return net.Forward(x, true) })
		wantClose(t, fmt.Sprint(layers), traced.Call([][]int{{0, 3, 0, 1, 4, 0}}), want)
		wantClose(t, fmt.Sprint(layers, " on nothing but padding"), net.Forward(tf.Const([][]int{{0, 0}}), false), tf.ZerosLike(want))
		if changed := trained(net, func() { net.Forward(tf.Const([][]int{{0, 0}}), true) }); changed != nil {
			t.Errorf("%v: nothing but padding changed %v", layers, changed)
		}
	}
}

func TestAStateCarriesASequenceOn(t *testing.T) {
	tf.Seed(1)
	x := tf.RandomNormal(2, 5, 3)
	for _, layer := range []*nn.Recurrent{nn.LSTM(4, nn.Sequences()), nn.GRU(4, nn.Sequences())} {
		first, state := layer.Run(x.Slice(":, :2"), nil)
		none, state := layer.Run(x.Slice(":, :0"), nil, state...)
		rest, _ := layer.Run(x.Slice(":, 2:"), nil, state...)
		wantClose(t, layer.String(), tf.Concat(1, first, none, rest), layer.Forward(x, false))
		recurrent := layer.Weights()[1]
		wantClose(t, "orthonormal rows", recurrent.MatMul(recurrent.Transpose()), tf.Eye(4))
	}
}

func TestEveryWayToTrainOnSequencesGivesTheSameLosses(t *testing.T) {
	check(tf.SplitCPU(3))
	losses := func(change func(*nn.Trainer)) []float64 {
		tf.Seed(1)
		ids := tf.RandomInt(0, 4, 8, 3)
		net := nn.Sequential(nn.Embedding(4, 3, nn.MaskZero()), nn.LSTM(3), nn.Dense(4, nn.L2(0.1)))
		trainer := nn.Trainer{Model: net, Loss: nn.SparseCrossEntropy, Optimizer: nn.SGD(0.5), Epochs: 3, Metrics: nn.Metrics{"f1": nn.F1, "auc": nn.AUC}}
		change(&trainer)
		h := must(trainer.Fit(nn.Batches(ids, ids.Slice(":, 0"), 4)))
		return append(h["loss"], h["f1"][2], h["auc"][2])
	}
	want := losses(func(*nn.Trainer) {})
	wantClose(t, "eager", losses(func(t *nn.Trainer) { t.Eager = true }), want)
	wantClose(t, "XLA", losses(func(t *nn.Trainer) { t.XLA = true }), want)
	wantClose(t, "devices", losses(func(t *nn.Trainer) { t.Devices = []string{"CPU:1", "CPU:2"} }), want)
}

func TestLossAndMetricsSkipPadding(t *testing.T) {
	net := nn.Embedding(3, 1, nn.MaskZero(), nn.Initializer(tf.Zeros))
	largest := nn.Whole(func(y, _ *tf.Tensor) *tf.Tensor { return y.Max() })
	trainer := nn.Trainer{Model: net, Loss: nn.MAE, Metrics: nn.Metrics{"mae": nn.MAE, "largest": largest}}
	ids, y := [][]int{{1, 2, 0}, {1, 0, 0}, {0, 0, 0}}, [][]float32{{1, 2, 99}, {6, 99, 99}, {99, 99, 99}}
	if got := fmt.Sprint(must(trainer.Evaluate(nn.Batches(ids, y, 1)))); got != "map[largest:6 loss:2.5 mae:3]" {
		t.Errorf("got %s", got)
	}
	weighed := must(trainer.Evaluate(nn.Batches(ids, y, 3, nn.SampleWeights([]int{1, 2, 5}))))
	wantClose(t, "weighed", weighed["loss"], 5.0)
}

// doubled embeds an exported layer, whose methods must not pass over its own Forward.
type doubled struct{ *nn.Network }

func (d doubled) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	return d.Network.Forward(x, training).Mul(2)
}

func TestALayerThatLosesAMaskIsNamed(t *testing.T) {
	net := nn.Sequential(nn.Embedding(2, 1, nn.MaskZero(), nn.Initializer(tf.Ones)), doubled{nn.Sequential()}, nn.GlobalAvgPool1D())
	told := notices(func() { wantClose(t, "output", nn.Predict(net, [][]int{{1, 0}}), [][]float32{{2}}) })
	if !strings.Contains(told, "takes no mask") || strings.Count(told, "\n") != 1 {
		t.Errorf("got the notices %q", told)
	}
}

func TestAnEmbeddingCalledDirectlyTellsOfItsLostMask(t *testing.T) {
	layer := nn.Embedding(2, 1, nn.MaskZero())
	if told := notices(func() { layer.Forward(tf.Const([][]int{{1, 1}}), false); nn.Predict(layer, [][]int{{1, 0}}) }); told != "" {
		t.Errorf("got the notices %q", told)
	}
	if told := notices(func() { layer.Forward(tf.Const([][]int{{1, 0}}), false) }); !strings.Contains(told, "nn.ForwardMasked") {
		t.Errorf("got the notices %q", told)
	}
}

func TestAMisusedLayerMakesNoWeights(t *testing.T) {
	x, mask := tf.Ones(2, 4, 3), tf.Ones(2, 5).Cast(tf.Bool)
	masked := func(l nn.Layer) { nn.ForwardMasked(l, x, mask, true) }
	plain := func(l nn.Layer) { l.Forward(x, true) }
	for _, c := range []struct {
		layer nn.Layer
		use   func(nn.Layer)
		want  string
	}{
		{nn.LSTM(2), masked, "want a mask"},
		{nn.BatchNorm(), masked, "want a mask"},
		{nn.MultiHeadAttention(1, 1), masked, "want a mask"},
		{nn.GlobalAvgPool1D(), masked, "want a mask"},
		{nn.GRU(2), func(l nn.Layer) { l.Forward(tf.Ones(2, 4), true) }, "want [batch, positions, features]"},
		{nn.LSTM(2), func(l nn.Layer) { l.(*nn.Recurrent).Run(x, nil, tf.Ones(2, 2)) }, "initial state of 2"},
		{nn.GRU(2), func(l nn.Layer) { l.(*nn.Recurrent).Run(x, nil, tf.Ones(1, 2)) }, "float32 [batch, 2]"},
		{nn.Conv1D(2, 5), plain, "smaller than the window"},
		{nn.Conv2DTranspose(2, 5), plain, "want [batch, height"},
		{nn.DepthwiseConv2D(2), plain, "want [batch, height"},
		{nn.UpSampling2D(2), plain, "want [batch, height"},
		{nn.GroupNorm(2), plain, "does not divide"},
	} {
		wantError(t, tf.Try(func() { c.use(c.layer) }), fmt.Sprint(c.layer, ": "), c.want)
		if len(c.layer.Weights()) > 0 {
			t.Errorf("%v made weights", c.layer)
		}
	}
}
