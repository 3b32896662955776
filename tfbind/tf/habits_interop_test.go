//go:build interop

package tf_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

func TestHabitsAreNumPys(t *testing.T) {
	t.Chdir(t.TempDir())
	x := habitInput()
	if err := tfio.Save("x.npy", []*tf.Tensor{x}); err != nil {
		t.Fatal(err)
	}
	program := "import numpy as np; x = np.load('x.npy'); np.savez('want.npz'"
	for _, h := range habits() {
		program += fmt.Sprint(", ", h.numpy)
	}
	command(t, os.Getenv("TFREPL_TEST_PYTHON"), "-c", program+")")
	wants, err := tfio.Load("want.npz")
	if err != nil {
		t.Fatal(err)
	}
	for i, h := range habits() {
		got := h.f(x)
		err := tf.Try(func() { tf.AssertClose(got, wants[i], tf.Tolerance{Rel: 1e-12, Abs: 1e-12}) })
		if err != nil || got.DType() != wants[i].DType() {
			t.Errorf("%s: got %v, want %v: %v", h.numpy, got.DType(), wants[i].DType(), err)
		}
	}
}
