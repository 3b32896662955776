package nn_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

func TestResumedRunEqualsAnUninterruptedOne(t *testing.T) {
	t.Chdir(t.TempDir())
	whole, data := noisyTrainer()
	want := must(whole.Fit(data))
	for _, path := range []string{"run.ckpt", "run.npz", "run.safetensors"} {
		cut, data := noisyTrainer()
		cut.Checkpoint = path
		cut.OnBatch = func(r nn.Report) error { return map[[2]int]error{{3, 2}: errors.New("cut")}[[2]int{r.Epoch, r.Batch}] }
		_, err := cut.Fit(data)
		wantError(t, err, "cut")

		resumed, data := noisyTrainer()
		resumed.Checkpoint = path
		tf.Seed(99)
		if got := must(resumed.Resume(data)); !maps.EqualFunc(got, want, slices.Equal) || fingerprint(resumed.Model) != fingerprint(whole.Model) {
			t.Errorf("%s: the weights differ, or\n%v\nfrom\n%v", path, got, want)
		}
	}
}

func TestResumeIsExactForAModelThatAlwaysDraws(t *testing.T) {
	t.Chdir(t.TempDir())
	data := nn.Batches(tf.Ones(4, 2), tf.Ones(4), 2)
	newTrainer := func(epochs int) nn.Trainer {
		tf.Seed(1)
		noise := nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return x.Add(tf.RandomNormalLike(x)) })
		ofAnotherDType := nn.Batches([][]float64{{1, 1}}, tf.Ones(1), 1)
		return nn.Trainer{Model: nn.Sequential(nn.Dense(1), noise), Loss: nn.MSE, Optimizer: nn.SGD(0.1), Epochs: epochs, Validation: ofAnotherDType, Checkpoint: "run.npz"}
	}
	want := must(newTrainer(3).Fit(data))
	must(newTrainer(1).Fit(data))
	if got := must(newTrainer(3).Resume(data)); !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func TestResumeKeepsPatienceAndTheBestWeights(t *testing.T) {
	t.Chdir(t.TempDir())
	first, data, _ := overshooting()
	first.Epochs, first.Patience, first.RestoreBest, first.Checkpoint = 4, 2, true, "run.npz"
	must(first.Fit(data))
	second, data, k := overshooting()
	second.Patience, second.RestoreBest, second.Checkpoint = 2, true, "run.npz"
	if h := must(second.Resume(data)); h.Epochs() != 5 || k.Item() != 3 {
		t.Errorf("got %v after\n%v", k, h)
	}
	second.Validation = nil
	_, err := second.Resume(data)
	wantError(t, err, "run.npz", `reported ["loss" "val_loss"]`)
}

func TestResumeWithAnotherWatchedValue(t *testing.T) {
	t.Chdir(t.TempDir())
	// The loss is highest in the first epoch. val_loss is lowest in the third, and highest in the last.
	for _, c := range []struct{ first, second, want string }{
		{"loss", "loss", "1 <nil>"}, {"", "val_loss", "7 <nil>"}, {"", "loss", "kept epoch 3"}, {"loss", "", "best is epoch 3"},
	} {
		newTrainer := func(maximize string) (nn.Trainer, nn.Dataset, *tf.Tensor) {
			trainer, data, k := overshooting()
			trainer.Epochs, trainer.RestoreBest, trainer.Maximize, trainer.Checkpoint = 7, true, maximize, "run.npz"
			return trainer, data, k
		}
		first, data, _ := newTrainer(c.first)
		must(first.Fit(data))
		second, data, k := newTrainer(c.second)
		_, err := second.Resume(data)
		if got := fmt.Sprint(k.Item(), err); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestLoadingRewindsAModelInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	trainer, data := noisyTrainer()
	nn.Predict(trainer.Model, tf.Zeros(1, 3))
	trainer.Epochs = 1
	for range 2 { // first from before the optimizer has state for any weight
		check(nn.SaveCheckpoint("a.ckpt", trainer.Model, trainer.Optimizer))
		must(trainer.Fit(data))
		want := fingerprint(trainer.Model)
		check(nn.LoadCheckpoint("a.ckpt", trainer.Model, trainer.Optimizer))
		must(trainer.Fit(data))
		if fingerprint(trainer.Model) != want {
			t.Error("the same epoch gave other weights")
		}
	}
}

// The names are the stored format, which later releases must read.
func TestCheckpointContentsAndMisfits(t *testing.T) {
	t.Chdir(t.TempDir())
	net := nn.Sequential(nn.Dense(2, nn.NoBias()))
	trainer := nn.Trainer{Model: net, Loss: nn.MSE, Optimizer: nn.SGD(0.1, nn.Momentum(0.9)), Checkpoint: "a.npz", RestoreBest: true}
	must(trainer.Fit(nn.Batches(tf.Ones(1, 3), tf.Ones(1, 2), 1)))
	const want = "[best/0 history/loss input optimizer/SGD/rate optimizer/SGD/steps optimizer/SGD/velocity/0 random weights/0]"
	if got := fmt.Sprint(slices.Sorted(maps.Keys(must(tfio.LoadNamed("a.npz"))))); got != want {
		t.Errorf("got %s", got)
	}

	fresh := nn.Sequential(nn.Dense(2, nn.NoBias()))
	check(nn.LoadCheckpoint("a.npz", fresh, nil))
	if fingerprint(fresh) != fingerprint(net) {
		t.Error("a fresh model got other weights")
	}
	fresh.Weights()[0].Assign(0)
	before := fingerprint(fresh)
	check(nn.SaveCheckpoint("weights.npz", net, nil))
	check(tfio.Save("list.npz", nil))
	wantError(t, nn.LoadCheckpoint("a.npz", fresh, nn.Adam(1)), "a.npz", "SGD, not Adam")
	wantError(t, nn.LoadCheckpoint("a.npz", fresh, nn.SGD(1)), "velocity")
	wantError(t, nn.LoadCheckpoint("weights.npz", fresh, nn.SGD(1)), "no optimizer's state")
	wantError(t, nn.LoadCheckpoint("list.npz", fresh, nil), "no model's weights")
	wantError(t, nn.LoadCheckpoint("a.npz", nn.Dense(2), nil), "1 weights and the model has 2")
	wantError(t, nn.LoadCheckpoint("a.npz", nn.Dense(5, nn.NoBias()), nil), "weights/0 is float32[3,2] in the file and float32[3,5]")
	wantError(t, nn.SaveCheckpoint("a.npz", nn.Dense(2), nil), "first Forward")
	if fingerprint(fresh) != before {
		t.Error("a refused load changed the weights")
	}
}
