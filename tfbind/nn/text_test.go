package nn_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfdata"
)

var reviews = []string{"Good, good film!", "a bad\tfilm", "GOOD", "it's bad"}

func TestTextVectorization(t *testing.T) {
	text := nn.TextVectorization(5, 3)
	wantError(t, tf.Try(func() { nn.Predict(text, reviews) }), "Adapt")
	check(text.Adapt(tfdata.Rows(reviews, []int{1, 0, 1, 0}).Batch(3)))
	if got := fmt.Sprintf("%q", text.Vocabulary()); got != `["" "[UNK]" "good" "film" "bad"]` {
		t.Errorf("got %s", got)
	}
	traced := tf.Function(func(x *tf.Tensor) *tf.Tensor { return text.Forward(x, false) })
	wantClose(t, "batch", traced.Call([]string{"Bad film? no good", "", "good"}), [][]int{{4, 3, 1}, {0, 0, 0}, {2, 0, 0}})
	wantClose(t, "column", traced.Call([][]string{{"..."}}), [][]int{{0, 0, 0}})
	wantClose(t, "scalar", traced.Call("film"), []int{3, 0, 0})
	if got := tfdata.Rows(reviews).Batch(2).Map(traced).String(); got != "dataset of 2 elements (int64[?,3])" {
		t.Errorf("got %s", got)
	}
	check(text.SetVocabulary([]string{"film"}))
	wantClose(t, "after a change", traced.Call("film"), []int{2, 0, 0})

	longest := nn.TextVectorization(0, 0)
	check(longest.SetVocabulary(text.Vocabulary()))
	wantClose(t, "longest", nn.Predict(longest, []string{"film", "a film"}), [][]int{{2, 0}, {1, 2}})
	tf.AssertShape(nn.Predict(longest, []string{"", "!"}), 2, 0)

	wantError(t, text.Adapt([]int{1}), "want strings")
	wantError(t, text.Adapt([]string{"?"}), "no word")
	wantError(t, text.Adapt(tfdata.Lines("gone.txt")), "gone.txt")
	wantError(t, text.SetVocabulary([]string{"a", "a"}), `"a"`, "twice")
	wantError(t, text.SetVocabulary([]string{"a", "b", "c", "d"}), "maxTokens")
	wantError(t, tf.Try(func() { nn.TextVectorization(2, 1) }), "maxTokens")
}

func TestStringLookup(t *testing.T) {
	kinds := nn.StringLookup(0)
	check(kinds.Adapt([]string{"Pear tree", "", "apple", "apple"}))
	wantClose(t, "ids", nn.Predict(kinds, [][]string{{"apple", "plum"}, {"", "Pear tree"}}), [][]int{{1, 0}, {3, 2}})
}

// textTrainer and its data are shuffled, augmented and dropped out at random.
func textTrainer() (nn.Trainer, nn.Dataset) {
	tf.Seed(3)
	text := nn.TextVectorization(0, 3)
	check(text.Adapt(nn.Batches(reviews, []int{1, 0, 1, 0}, 3)))
	noisy := func(x, y *tf.Tensor) (_, _ *tf.Tensor) { return x, y.Add(tf.RandomNormal().Mul(0.01)) }
	return nn.Trainer{
		Model: nn.Sequential(text, nn.Embedding(8, 4), nn.Dropout(0.1), nn.Flatten(), nn.Dense(1)), Loss: nn.MSE, Optimizer: nn.Adam(0.05), Epochs: 4, Quiet: true,
	}, tfdata.Rows(reviews, []float32{1, 0, 1, 0}).Cache().Shuffle(4).Map(noisy).Repeat(8).Batch(4).Prefetch()
}

func TestATextModelResumesAndIsSavedWithItsVocabulary(t *testing.T) {
	whole, data := textTrainer()
	must(whole.Fit(data))

	dir := t.TempDir()
	first, data := textTrainer()
	first.Epochs, first.Checkpoint = 2, filepath.Join(dir, "run.safetensors")
	must(first.Fit(data))
	second, data := textTrainer()
	second.Checkpoint = first.Checkpoint
	must(second.Resume(data))
	if fingerprint(second.Model) != fingerprint(whole.Model) {
		t.Error("the resumed run differs from the whole one")
	}

	fresh := nn.TextVectorization(0, 3)
	wantError(t, nn.LoadCheckpoint(first.Checkpoint, nn.Sequential(fresh, nn.Embedding(9, 4), nn.Flatten(), nn.Dense(1)), nil), "weights/0")
	if fresh.Vocabulary() != nil {
		t.Error("a load that failed has left its vocabulary")
	}
	wantError(t, nn.LoadCheckpoint(first.Checkpoint, nn.Sequential(nn.TextVectorization(4, 3)), nil), "maxTokens")
	wantError(t, nn.LoadCheckpoint(first.Checkpoint, nn.Sequential(nn.StringLookup(0)), nil), "another kind")
	net := nn.Sequential(fresh, nn.Embedding(8, 4), nn.Flatten(), nn.Dense(1))
	check(nn.LoadCheckpoint(first.Checkpoint, net, nil))
	wantClose(t, "loaded without Adapt", nn.Predict(net, reviews), nn.Predict(whole.Model, reviews))

	f := tf.Function(func(x *tf.Tensor) *tf.Tensor { return nn.Predict(whole.Model, x) })
	check(tf.SaveModel(filepath.Join(dir, "model"), f, tf.Input("text", tf.String, -1)))
	got := must(must(tf.LoadModel(filepath.Join(dir, "model"))).Call("serving_default", tf.Feeds{"text": reviews}))["output_0"]
	wantClose(t, "saved", got, nn.Predict(whole.Model, reviews))
	wantClose(t, "as a function", must(must(tf.LoadModel(filepath.Join(dir, "model"))).Func("serving_default")).Call(reviews), got)
	wantClose(t, "learnt", got.Round().Flatten(), []float32{1, 0, 1, 0})
}

func TestTextsOfNoFixedLengthInParts(t *testing.T) {
	check(tf.SplitCPU(3))
	text := nn.TextVectorization(0, 0)
	check(text.SetVocabulary([]string{"a", "b"}))
	texts := slices.Repeat([]string{"a"}, 300)
	texts[299] = "a b b"
	embedded := nn.Sequential(text, nn.Embedding(4, 1))
	for _, model := range []nn.Layer{text, embedded} {
		wantClose(t, "Predict", nn.Predict(model, texts), model.Forward(tf.Const(texts), false))
	}
	trainer, data := nn.Trainer{Model: nn.Sequential(embedded, nn.GlobalAvgPool1D()), Loss: nn.MSE}, nn.Batches(texts[296:], tf.Ones(4), 2)
	want := must(trainer.Evaluate(data))["loss"]
	trainer.Devices = []string{"CPU:0", "CPU:1"}
	wantClose(t, "devices", must(trainer.Evaluate(data))["loss"], want)
}
