//go:build interop

package tfio

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/internal/foreign"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// One run of Python serves both directions, since TensorFlow is slow to import.
func TestInterop(t *testing.T) {
	script := must(filepath.Abs("testdata/peer.py"))
	t.Chdir(t.TempDir())
	writeFilesForPython()
	if out, err := exec.Command(os.Getenv("TFREPL_TEST_PYTHON"), script).CombinedOutput(); err != nil {
		t.Fatalf("$TFREPL_TEST_PYTHON %s: %v\n%s", script, err, out)
	}

	for _, path := range []string{"py.npz", "py-compressed.npz", "py-fortran-big-endian.npz", "py.safetensors", "py.ckpt"} {
		wantSameNamed(t, path, samples(filepath.Ext(path)))
	}
	wantSame(t, "positional arrays", must(Load("py-list.npz"))[11], tf.Const(11))
	if got := must(Load("py-zeros.npz"))[0].Shape(); got[0] != 1<<24 {
		t.Errorf("highly compressed array: got shape %v", got)
	}

	var cube [2][3][4]int16
	for i := range 24 {
		cube[i/12][i/4%3][i%4] = int16(i)
	}
	for path, name := range map[string]string{
		"py-v1.npy": "arr_0", "py-v2.npy": "arr_0", "py-v3.npy": "arr_0",
		"py-object-1": "w/.ATTRIBUTES/VARIABLE_VALUE", "py-sharded.ckpt": "w",
	} {
		wantSame(t, path, must(LoadNamed(path))[name], tf.Const(cube))
	}
	if n := len(must(Load("py-many.ckpt"))); n != 2000 {
		t.Errorf("large index: got %d tensors", n)
	}
	for _, cause := range []string{"pickled", "structured"} {
		_, err := Load("py-" + cause + ".npy")
		wantError(t, err, " "+cause+" ")
	}
	check(Save("py-sharded.ckpt", nil))
	if files := must(filepath.Glob("py-sharded.ckpt*")); len(files) != 2 {
		t.Errorf("saving over a sharded checkpoint left %v", files)
	}

	for _, channels := range []int{1, 3, 4} {
		wantSame(t, "PNG", must(LoadImage(fmt.Sprintf("py%d.png", channels))), gradient(tf.Uint8, channels))
	}
	wantSame(t, "palette", must(LoadImage("py-palette.png")), must(Load("py-palette.npy"))[0])
	if pixel := must(LoadImage("py.jpg")).Value().([][][]uint8)[3][8]; pixel[0] < 197 || pixel[0] > 203 || pixel[2] > 53 {
		t.Errorf("JPEG: got %v, want about [200 100 50]", pixel)
	}
	for name, want := range must(LoadNamed("py-decoded.npz")) {
		wantSame(t, name, must(DecodeImage(must(os.ReadFile(name)))), want)
	}

	wantSame(t, "latest", must(LoadNamed("py-run"))["w/.ATTRIBUTES/VARIABLE_VALUE"], tf.Const(int32(2)))
	for _, advice := range []string{"py-v1.ckpt", "py-session.meta", "py.tflite"} {
		_, err := Load(advice)
		wantError(t, err, advice, string(must(os.ReadFile(advice+".advice"))))
	}
}

func writeFilesForPython() {
	withNil := []*tf.Tensor{nil, tf.Const(1)}
	for _, ext := range listFormats {
		check(Save("go"+ext, withNil)) // so that the next save replaces a file
		check(SaveNamed("go"+ext, samples(ext)))
		check(Save("go-nil"+ext, withNil))
	}
	check(Save("go.npy", []*tf.Tensor{samples(".npz")["float32"]}))
	for _, channels := range []int{1, 3, 4} {
		check(SaveImage(fmt.Sprintf("go%d.png", channels), gradient(tf.Uint8, channels)))
	}
	check(SaveImage("go.jpg", gradient(tf.Uint8, 3)))
	for name, advice := range map[string]string{"py-v1.ckpt": foreign.ConvertV1, "py-session.meta": foreign.ConvertMeta, "py.tflite": foreign.ConvertLite} {
		check(os.WriteFile(name+".advice", []byte(advice), 0o666))
	}

	// What a kill leaves halfway through replacing a checkpoint.
	index := must(readIndex("go-nil.ckpt"))
	index.shards = 2
	check(os.WriteFile(indexPath("go-detour.ckpt"), index.encode(), 0o666))
	check(os.Link(shardPath("go-nil.ckpt", 0, 1), shardPath("go-detour.ckpt", 0, 2)))
}
