package tfdata

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

func naturals(yield func(int) bool) {
	for n := 0; yield(n); n++ {
	}
}

func TestFromSeq(t *testing.T) {
	n, words := tf.Input("n", tf.Int32), tf.Input("words", tf.String, -1)
	wantElements(t, FromSeq(slices.All([][]string{{"a"}, {"b", "c"}}), n, words).PaddedBatch(2), "[0 1]:[[a ] [b c]]")
	wantElements(t, FromSeq(count(3).All(), tf.Input("n", tf.Int64)), "0 1 2")
	endless := FromSeq(naturals, n)
	wantElements(t, endless.Prefetch(4).Take(2).Repeat(20), strings.TrimSpace(strings.Repeat("0 1 ", 20)))
	wantElements(t, Zip(endless, endless.Skip(1)).Take(2), "0:1 1:2")
	wantElements(t, count(3).Interleave(func(*tf.Tensor) *Dataset { return endless.Take(2) }, 2), "0 0 1 1 0 1")

	got, err := listed(FromSeq(func(yield func(int, error) bool) { _ = yield(1, nil) && yield(0, io.ErrNoProgress) }, n).Repeat())
	if got != "1" || !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %s, %v", got, err)
	}
	wantFailure(t, FromSeq(slices.Values([]float64{1, 1.5}), n), "element 2", "n int32[]", "1.5")
	wantFailure(t, FromSeq(slices.Values([][]int{{1}}), n), "element 1", "shape [1]")
	wantFailure(t, FromSeq(naturals, n, n), "got 1 values")
	wantFailure(t, FromSeq(func(func(int) bool) { panic("no more") }, n), "panicked: no more")
	wantFailure(t, FromSeq(func(func(int) bool) { runtime.Goexit() }, n), "panicked")
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	check(os.Mkdir("c.txt", 0o777))
	for path, text := range map[string]string{"b.txt": "x", "a.txt": "1", ".a.txt": "", "[1].log": "2"} {
		write(path, text)
	}
	wantElements(t, Files([]string{"./*.txt", "[1].log", ".*"}), "a.txt b.txt [1].log .a.txt")
	for pattern, cause := range map[string]string{"*.png": "no file matches", "gone": "no such file", "c.txt": "is a folder", "**/a.txt": "each depth", "[": "syntax"} {
		wantFailure(t, Files(pattern), pattern, cause)
		wantFailure(t, Records([]string{"a.txt", pattern}), pattern, cause)
	}
	wantFailure(t, Lines([]string{}), "empty")
	number := func(path *tf.Tensor) *tf.Tensor { return op("StringToNumber", nil, op("ReadFile", nil, path)) }
	wantFailure(t, Files([]string{"*.log", "*.txt"}).Repeat(50).Shuffle(9).Map(number).Batch(4), "read b.txt: ", "convert")
}

func compressed(text string, newWriter func(io.Writer) io.WriteCloser) string {
	var file bytes.Buffer
	w := newWriter(&file)
	must(io.WriteString(w, text))
	check(w.Close())
	return file.String()
}

func gzipped(text string) string {
	return compressed(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func TestLines(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"lf": "é\n\nb\n", "crlf": "\ufeffé\r\n\r\nb", "cr": "é\r\rb\r", "utf16": "\xff\xfe\xe9\x00\n\x00\n\x00b\x00", "two.gz": gzipped("é\n") + gzipped("\nb"),
	} {
		write(path, text)
		wantElements(t, Lines(path).Batch(9), "[é  b]")
	}
	cut := gzipped("one\ntwo\n")
	for path, c := range map[string][2]string{
		"empty": {"", "is empty"}, "latin": {"a\n\xe9\n", "line 2 is not UTF-8"}, "zipped": {cut, ".gz"}, "cut.gz": {cut[:len(cut)-9], "cut short"}, "plain.gz": {"text", "not gzipped"},
	} {
		write(path, c[0])
		wantFailure(t, Lines([]string{"lf", path}), "read "+path, c[1])
	}

	var numbers []string
	for i := range 3*blockRows + 1 {
		numbers = append(numbers, fmt.Sprint(i))
	}
	write("long", strings.Join(numbers, "\n"))
	wantElements(t, Lines("long"), strings.Join(numbers, " "))
	wantElements(t, Files([]string{"long", "lf"}).Interleave(Lines, 2).Take(5), "0 é 1  2")
	wantFailure(t, Files([]string{"long", "latin"}).Interleave(Lines, 2), "read latin: line 2")
}

func TestRecords(t *testing.T) {
	t.Chdir(t.TempDir())
	check(tfio.SaveRecords("plain", [][]byte{[]byte("a"), []byte("bc")}))
	plain := string(must(os.ReadFile("plain")))
	const firstRecord = 17
	for path, whole := range map[string]string{
		"plain": plain, "gzip": gzipped(plain), "zlib": compressed(plain, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
	} {
		write(path, whole)
		wantElements(t, Records(path), "a bc")
		d := Records("cut")
		for n := 0; n < len(whole); n += 3 {
			write("cut", whole[:n])
			if path != "plain" || n != firstRecord {
				wantFailure(t, d, "read cut: ", "record")
			}
		}
	}
	write("changed", strings.Replace(plain, "bc", "bd", 1))
	got, err := listed(Records([]string{"plain", "changed"}))
	if want := "read changed: record 2: corrupt: its checksum is wrong"; got != "a bc a" || fmt.Sprint(err) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	wantElements(t, Records([]string{"plain", "changed"}).Take(3), "a bc a")
}

func TestCSV(t *testing.T) {
	t.Chdir(t.TempDir())
	write("a.csv", "length,mass,kind\n1.5,2,pear\n")
	write("b.csv.gz", gzipped("\ufeffFruit;;\r\nKind;Mass;Length\r\napple;NA;2,5\r\n"))
	fields := []Field{Floats("length", "mass"), Classes("kind", "apple", "pear"), Column(tf.String, "kind")}
	wantElements(t, CSV("*.csv*", fields, tfio.FillMissing(-1)), "[1.5 2]:1:pear [2.5 -1]:0:apple")
	wantFailure(t, CSV("*.csv*", fields), "b.csv.gz", "row 3, column 2", "FillMissing")
	write("a.csv", "length,mass,kind\n")
	wantFailure(t, CSV("a.csv", fields), "a.csv", "no rows")
	write("a.csv", "length,mass,kind\n"+strings.Repeat("1,2,pear\n", 3*blockRows)+"1,2")
	wantFailure(t, CSV("a.csv", fields), "a.csv", fmt.Sprint("row ", 3*blockRows+2), "cut short")
}

func TestParseExample(t *testing.T) {
	records := tf.Const([][]byte{
		must(tfio.Example(map[string]any{"label": 3, "point": []float32{1, 2}, "words": []string{"a", "b"}})),
		must(tfio.Example(map[string]any{"label": 4, "point": []float32{3, 4}})),
	}, tf.String)
	parse := func(records *tf.Tensor) []*tf.Tensor {
		return ParseExample(records, tf.Input("words", tf.String, -1), tf.Input("label", tf.Int64), tf.Input("point", tf.Float32, 2))
	}
	wantElements(t, Rows(records).Map(parse), "[a b]:3:[1 2] []:4:[3 4]")
	batched := Rows(records).Batch(2).Map(parse)
	wantElements(t, batched, "[[a b] [ ]]:[3 4]:[[1 2] [3 4]]")
	if got := describe(batched.Specs()); got != "(string[?,?], int64[?], float32[?,2])" {
		t.Errorf("got %s", got)
	}
	wantFailure(t, Rows(records).Map(func(r *tf.Tensor) []*tf.Tensor { return ParseExample(r, tf.Input("words", tf.String, 2)) }), "element 2", "words")
	wantError(t, tf.Try(func() { ParseExample(records, tf.Input("label", tf.Int32)) }), "label", "Cast")
	wantError(t, tf.Try(func() { ParseExample(records, tf.Input("label", tf.Float32)) }), "ParseExample", "label")

	// A model whose input is serialized examples, as an Estimator's is.
	dir := t.TempDir() + "/model"
	check(tf.SaveModel(dir, tf.Function(func(r *tf.Tensor) *tf.Tensor { return parse(r)[2].Sum(1) }), tf.Input("examples", tf.String, -1)))
	record := must(tfio.Example(map[string]any{"label": 0, "point": []float64{5, 6}}))
	tf.AssertClose(must(must(tf.LoadModel(dir)).Call("serving_default", tf.Feeds{"examples": [][]byte{record}}))["output_0"], []float32{11})
}
