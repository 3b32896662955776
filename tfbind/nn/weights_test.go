package nn_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfdata"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

type gain struct{ scale }

func (*gain) WeightNames() []string { return []string{"gain/factor"} }

// The names are a stored format, which later releases must keep.
func TestWeightNames(t *testing.T) {
	one, plain := func() scale { return scale{tf.Variable(tf.Ones())} }, nn.NoBias()
	net := nn.Sequential(residual{nn.Dense(2, plain)}, nn.Frozen(&gain{one()}), &gain{one()}, new(one()), nn.MultiHeadAttention(1, 1, plain),
		nn.Bidirectional(nn.GRU(1, plain)), nn.Dense(2, plain, nn.Name("dense_1")), nn.Dense(2))
	nn.Predict(net, tf.Ones(1, 3, 2))
	const want = "[bidirectional/backward_gru/gru_cell/kernel bidirectional/backward_gru/gru_cell/recurrent_kernel " +
		"bidirectional/forward_gru/gru_cell/kernel bidirectional/forward_gru/gru_cell/recurrent_kernel " +
		"dense/kernel dense_1/kernel dense_2/bias dense_2/kernel gain/factor gain_1/factor multi_head_attention/attention_output/kernel " +
		"multi_head_attention/key/kernel multi_head_attention/query/kernel multi_head_attention/value/kernel variable]"
	if got := fmt.Sprint(slices.Sorted(maps.Keys(nn.NamedWeights(net)))); got != want {
		t.Errorf("got %s", got)
	}
	twins := nn.Sequential(nn.Dense(1, nn.Name("a")), nn.Dense(1, nn.Name("a")))
	nn.Predict(twins, tf.Ones(1, 1))
	wantError(t, nn.SaveWeights("never.npz", twins), `two weights are called "a/kernel"`)
}

func TestLoadWeightsSetsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	net := nn.Sequential(nn.Dense(2, nn.NoBias()), nn.Dense(1, nn.NoBias()))
	load := func(file map[string]*tf.Tensor) error {
		check(tfio.SaveNamed("w.npz", file))
		return nn.LoadWeights("w.npz", net)
	}
	first, second := tf.Ones(3, 2), tf.Ones(2, 1)
	wantError(t, load(map[string]*tf.Tensor{"dense/kernel": first}), "first Forward")
	nn.Predict(net, tf.Ones(1, 3))
	before := fingerprint(net)
	check(nn.SaveWeights("own.safetensors", net))
	for want, file := range map[string]map[string]*tf.Tensor{
		"dense_1/kernel of Dense(1) is float32[3,2] in the file and float32[2,1]": {"dense/kernel": first, "dense_1/kernel": first},
		"is int64[2,1] in the file":                                  {"dense/kernel": first, "dense_1/kernel": second.Cast(tf.Int64)},
		"it lacks dense/kernel, and the model has no dense_2/kernel": {"dense_1/kernel": first, "dense_2/kernel": second},
		"both a/dense/kernel and b/dense/kernel":                     {"a/dense/kernel": first, "b/dense/kernel": first},
		"do not fit the model's float32":                             {"dense/kernel": first, "dense_1/kernel": second.Cast(tf.Float64).Mul(1e300)},
		"LoadCheckpoint":                                             {"weights/0": first},
	} {
		wantError(t, load(file), "load w.npz", want)
		if fingerprint(net) != before {
			t.Fatalf("%s: the weights changed", want)
		}
	}
	check(load(map[string]*tf.Tensor{"model/dense/kernel:0": first.Cast(tf.Float64), "dense_1/kernel": second.Cast(tf.Float16)}))
	wantClose(t, "output", nn.Predict(net, tf.Ones(1, 3)), [][]float32{{6}})
	check(nn.LoadWeights("own.safetensors", net))
	if fingerprint(net) != before {
		t.Error("the model's own file gave other weights")
	}
}

func TestNormalizationAdaptsAndIsNotTrained(t *testing.T) {
	layer, x := nn.Normalization(), [][]float64{{1e6 + 1, 5}, {1e6 + 3, 5}, {1e6 + 8, 5}}
	wantError(t, layer.Adapt([][]float64{{math.NaN(), 1, 1}}), "Normalization", "NaN")
	wantError(t, layer.Adapt(tf.Zeros(0, 3)), "no rows")
	check(layer.Adapt(nn.Batches(x, tf.Zeros(3), 2)))
	check(layer.Adapt(tfdata.Rows(x).Batch(2)))
	wantError(t, layer.Adapt(tf.Ones(2, 3)), "Normalization", "last axis of 2")
	must(nn.Trainer{Model: nn.Sequential(layer, nn.Dense(1)), Loss: nn.MSE, Optimizer: nn.AdamW(0.1)}.Fit(nn.Batches(x, tf.Ones(3), 2)))
	wantClose(t, "output", nn.Predict(layer, x).Mul(math.Sqrt(26.0/3)), [][]float32{{-3, 0}, {-1, 0}, {4, 0}})
}
