package nn_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/install"
	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestMain(m *testing.M) {
	must(install.Ensure(context.Background(), os.Stderr))
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantClose(t *testing.T, what string, got, want any) {
	t.Helper()
	if err := tf.Try(func() { tf.AssertClose(got, want, tf.Tolerance{Rel: 1e-4, Abs: 1e-5}) }); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// notices returns those that f gives, one a line.
func notices(f func()) (text string) {
	notice.Forget()
	notice.SetPrinter(func(line string) { text += line + "\n" })
	defer notice.SetPrinter(notice.ToStderr)
	f()
	return text
}

// fingerprint is equal for two models only if their weights are, bit for bit.
func fingerprint(model nn.Layer) (text string) {
	for _, w := range model.Weights() {
		text += fmt.Sprintf("%x ", w.Bytes())
	}
	return text
}

// blobs returns points of three classes that a line can tell apart.
func blobs(n int) (x, labels *tf.Tensor) {
	labels = tf.Arange(n).Mod(3)
	return labels.OneHot(3).Mul(4).Add(tf.RandomNormal(n, 3)), labels
}

// noisyTrainer has every kind of state: random, moving and the optimizer's.
func noisyTrainer() (nn.Trainer, nn.Dataset) {
	tf.Seed(7)
	x, labels := blobs(44)
	return nn.Trainer{
		Model:      nn.Sequential(nn.Dense(8, nn.NoBias()), nn.BatchNorm(), nn.Tanh(), nn.Dropout(0.25), nn.Dense(3)),
		Loss:       nn.SparseCrossEntropy,
		Optimizer:  nn.Adam(0.02, nn.CosineDecay(20, 0.1)),
		Metrics:    nn.Metrics{"accuracy": nn.Accuracy},
		Validation: nn.Batches(x, labels, 44),
		Epochs:     4,
	}, nn.Batches(x, labels, 11)
}
