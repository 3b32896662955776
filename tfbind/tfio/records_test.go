package tfio

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestExampleRoundTrip(t *testing.T) {
	record := must(Example(map[string]any{
		"int": -3, "ints": [][]int32{{1, 2}, {3, 4}}, "bool": true, "float": 0.5, "none": []float32{}, "no ints": []int{},
		"text": "é", "bytes": []byte{0, 255}, "list": [][]byte{{1}, {}}, "tensor": tf.Const([]uint8{7}), "half": tf.Const(2, tf.Float16),
	}))
	got := must(ParseExample(record))
	for name, want := range map[string]any{
		"int": []int{-3}, "ints": []int{1, 2, 3, 4}, "bool": []int{1}, "float": []float32{0.5}, "none": []float32{}, "no ints": []int{},
		"text": []string{"é"}, "bytes": []string{"\x00\xff"}, "list": []string{"\x01", ""}, "tensor": []int{7}, "half": []float32{2},
	} {
		wantSame(t, name, got[name], tf.Const(want))
	}
	for n := 1; n < len(record); n++ {
		_, err := ParseExample(record[:n])
		wantError(t, err, "cut short")
	}
	for cause, value := range map[string]any{"nil": nil, "complex": 1i, "fit": uint64(math.MaxUint64), "float32": 1e99, "ragged": [][]int{{1}, {}}} {
		_, err := Example(map[string]any{"x": value})
		wantError(t, err, `"x"`, cause)
	}
}

func FuzzParseExample(f *testing.F) {
	f.Add(must(Example(map[string]any{"a": 300, "b": []float32{1}, "c": "text"})))
	f.Fuzz(func(t *testing.T, record []byte) {
		features, _ := ParseExample(record)
		for name, x := range features {
			if x.Rank() != 1 || x.Size() > len(record) {
				t.Errorf("%s is %v", name, x)
			}
		}
	})
}

func TestSaveRecords(t *testing.T) {
	t.Chdir(t.TempDir())
	records := [][]byte{[]byte("a"), {}, make([]byte, 3<<20)}
	wantRecords := func(path string) {
		t.Helper()
		var got [][]byte
		check(tfrecord.Read(path, func(record []byte) bool { got = append(got, slices.Clone(record)); return true }))
		if !slices.EqualFunc(got, records, slices.Equal) {
			t.Errorf("%s: got %d other records", path, len(got))
		}
	}
	check(SaveRecords("a.tfrecord", records))
	check(SaveRecords("a.gz", slices.Values(records)))
	wantRecords("a.gz")

	err := SaveRecords("a.tfrecord", func(yield func([]byte, error) bool) {
		yield([]byte("b"), nil)
		yield(nil, io.ErrNoProgress)
		yield([]byte("c"), nil)
	})
	wantError(t, err, "a.tfrecord", "record 2")
	if !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("%v does not wrap the iterator's error", err)
	}
	wantError(t, SaveRecords("a.tfrecord", [][]byte{}), "no records")
	wantError(t, SaveRecords("a.tfrecord", []byte("one")), "[][]byte")
	wantError(t, SaveRecords("a.tfrecord", nil), "nil")
	wantRecords("a.tfrecord")
	if size := must(os.Stat("a.gz")).Size(); size > 1<<20 {
		t.Errorf("the .gz file has %d bytes", size)
	}
}
