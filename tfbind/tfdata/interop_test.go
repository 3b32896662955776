//go:build interop

package tfdata

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// One run of Python serves both directions, since TensorFlow is slow to import.
func TestInterop(t *testing.T) {
	script := must(filepath.Abs("testdata/peer.py"))
	t.Chdir(t.TempDir())
	writeFilesForPython()
	if out, err := exec.Command(os.Getenv("TFREPL_TEST_PYTHON"), script).CombinedOutput(); err != nil {
		t.Fatalf("$TFREPL_TEST_PYTHON %s: %v\n%s", script, err, out)
	}

	for _, path := range []string{"py.tfrecord", "pyGZIP.tfrecord", "pyZLIB.tfrecord"} {
		parsed := Records(path).Map(func(record *tf.Tensor) []*tf.Tensor {
			return ParseExample(record, tf.Input("label", tf.Int64, 2), tf.Input("point", tf.Float32, -1), tf.Input("word", tf.String))
		})
		wantElements(t, parsed, "[-3 1099511627776]:[1.5 1.5 1.5]:\xff\x00 [0 1099511627776]:[]:\xff\x00")
	}

	want := must(tfio.LoadNamed("py.npz"))
	images, _, err := ImageFolder("go-images", 9, 14, InOrder())
	check(err)
	check(images.Batch(32).Each(func(x, labels *tf.Tensor) bool {
		tf.AssertClose(x, want["images"], tf.Tolerance{})
		tf.AssertClose(labels, want["labels"])
		tf.AssertClose(rotate(x, tf.Full(float32(0.2*math.Pi), 4)), want["turned"], tf.Tolerance{Abs: 0.01})
		return true
	}))
}

func writeFilesForPython() {
	var records [][]byte
	for _, label := range []int{-3, 0} {
		features := map[string]any{"label": []int{label, 1 << 40}, "point": slices.Repeat([]float64{1.5}, -label), "word": []byte{255, 0}}
		records = append(records, must(tfio.Example(features)))
	}
	check(tfio.SaveRecords("go.tfrecord", records))
	check(tfio.SaveRecords("go.tfrecord.gz", records))

	text := nn.TextVectorization(8, 3)
	check(text.Adapt([]string{"Good, good film!", "a bad\tfilm", "GOOD École", "it's bad_ [UNK] ¿x?", ""}))
	check(tf.SaveModel("go-text", tf.Function(func(x *tf.Tensor) *tf.Tensor { return nn.Predict(text, x) }), tf.Input("text", tf.String, -1)))

	static := op("HashTableV2", tf.Attrs{"key_dtype": tf.String, "value_dtype": tf.Int64})
	dense := op("MutableDenseHashTableV2", tf.Attrs{"value_dtype": tf.Int64, "initial_num_buckets": 8}, "empty", "deleted")
	tf.Op("InitializeTableV2", []any{static, []string{"a", "b"}, []int{1, 2}}, nil)
	tf.Op("LookupTableInsertV2", []any{dense, []string{"b", "c"}, []int{10, 20}}, nil)
	check(tf.SaveModel("go-tables", tf.Function(func(records *tf.Tensor) *tf.Tensor {
		keys := ParseExample(records, tf.Input("key", tf.String))[0]
		return op("LookupTableFindV2", nil, static, keys, 0).Add(op("LookupTableFindV2", nil, dense, keys, 0))
	}), tf.Input("examples", tf.String, -1)))

	for path, channels := range map[string]int{"b/1.jpg": 3, "b/2.jpg": 1, "a/1.png": 4, "C/deep/1.png": 3} {
		path = filepath.Join("go-images", path)
		check(os.MkdirAll(filepath.Dir(path), 0o777))
		check(tfio.SaveImage(path, tf.RandomUniform(20, 11, channels)))
	}
}
