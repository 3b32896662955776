package tf_test

import (
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func drawAll() string {
	return fmt.Sprint(tf.RandomUniform(2), tf.RandomNormal(2), tf.RandomTruncatedNormal(2), tf.RandomInt(0, 1000, 2),
		tf.RandomPermutation(9), tf.RandomCategorical(tf.Zeros(9, 5)), tf.RandomKey())
}

func TestSeedAndStateRepeatDraws(t *testing.T) {
	tf.Seed(7)
	first := drawAll()
	saved := tf.Const(tf.RandomState())
	second := drawAll()
	tf.Seed(8)
	if other := drawAll(); first == second || first == other {
		t.Errorf("draws repeat: %s", first)
	}
	tf.Seed(7)
	if drawAll() != first {
		t.Error("the same seed gave other draws")
	}
	tf.Seed(9)
	tf.RandomState().Assign(saved)
	if drawAll() != second {
		t.Error("the restored state gave other draws")
	}
}

func TestDistributions(t *testing.T) {
	const n = 40_000
	tf.Seed(1)
	for i, test := range []struct {
		draws     *tf.Tensor
		mean, std float64
	}{
		{tf.RandomUniform(n), 0.5, math.Sqrt(1.0 / 12)},
		{tf.RandomNormal(n), 0, 1},
		{tf.RandomNormalLike(tf.Full(0.0, n)), 0, 1},
		{tf.RandomTruncatedNormal(n), 0, 0.8796},
		{tf.RandomInt(-1, 2, n), 0, math.Sqrt(2.0 / 3)},
		{tf.RandomCategorical(tf.Const([]float32{0.2, 0.8, 0}).Log().BroadcastTo(n, 3)), 0.8, 0.4},
		{tf.RandomNormal(n).Mul(tf.RandomNormal(n)), 0, 1}, // draws are independent
	} {
		if mean, std := test.draws.Mean().Item(), test.draws.Std().Item(); math.Abs(mean-test.mean) > 0.02 || math.Abs(std-test.std) > 0.03 {
			t.Errorf("case %d: got %v ± %v, want %v ± %v", i, mean, std, test.mean, test.std)
		}
	}
	if p := tf.RandomPermutation(500); p.Sort().NotEqual(tf.Arange(500)).Any().Item() != 0 {
		t.Errorf("%v is no permutation", p)
	}
}

func TestGoroutinesDrawDifferently(t *testing.T) {
	var seen sync.Map
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 200 {
				if _, repeated := seen.Swap(tf.RandomUniform(4).String(), true); repeated {
					t.Error("two draws were the same")
				}
			}
		})
	}
	group.Wait()
}
