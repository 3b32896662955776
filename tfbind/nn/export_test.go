package nn_test

import (
	"path/filepath"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestExportedModelsTakeOtherSizes(t *testing.T) {
	for name, c := range map[string]struct {
		model        nn.Layer
		input        tf.Spec
		first, other *tf.Tensor
	}{
		"images": {
			nn.Sequential(nn.Conv2D(2, 3), nn.BatchNorm(), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten(), nn.Dropout(0.5), nn.Dense(3)),
			tf.Input("x", tf.Float32, -1, 6, 6, 1), tf.RandomNormal(4, 6, 6, 1), tf.RandomNormal(7, 6, 6, 1),
		},
		"sequences": {
			nn.Sequential(nn.Embedding(10, 8), nn.MultiHeadAttention(2, 4, nn.Causal()), nn.LayerNorm(), nn.Frozen(nn.Dense(6)), nn.GELU()),
			tf.Input("x", tf.Int64, -1, -1), tf.RandomInt(0, 10, 4, 5), tf.RandomInt(0, 10, 3, 9),
		},
		"recurrent": {
			nn.Sequential(nn.Embedding(10, 4, nn.MaskZero()), nn.Residual(nn.LSTM(4, nn.Sequences())), nn.GroupNorm(2), nn.Bidirectional(nn.GRU(3)), nn.Dense(2)),
			tf.Input("x", tf.Int64, -1, -1), tf.RandomInt(0, 10, 4, 5), tf.RandomInt(0, 3, 3, 9),
		},
		"signals": {
			nn.Sequential(nn.Normalization(), nn.Conv1D(3, 2, nn.Causal(), nn.Dilation(2)), nn.MaxPool1D(2), nn.GlobalMaxPool1D()),
			tf.Input("x", tf.Float32, -1, -1, 2), tf.RandomNormal(4, 6, 2), tf.RandomNormal(3, 9, 2),
		},
		"pictures": {
			nn.Sequential(nn.DepthwiseConv2D(3, nn.Dilation(2), nn.SamePadding()), nn.Conv2DTranspose(2, 3, nn.Strides(2)), nn.UpSampling2D(2), nn.GroupNorm(1), nn.Conv2D(1, 1)),
			tf.Input("x", tf.Float32, -1, -1, -1, 2), tf.RandomNormal(4, 6, 6, 2), tf.RandomNormal(3, 5, 8, 2),
		},
	} {
		c.model.Forward(c.first, true)
		dir := filepath.Join(t.TempDir(), name)
		check(tf.SaveModel(dir, tf.Function(func(x *tf.Tensor) *tf.Tensor { return nn.Predict(c.model, x) }), c.input))
		loaded := must(tf.LoadModel(dir))
		wantClose(t, name, must(loaded.Call("serving_default", tf.Feeds{"x": c.other}))["output_0"], nn.Predict(c.model, c.other))
		check(loaded.Close())
	}
}
