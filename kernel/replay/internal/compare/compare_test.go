package compare

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

var usualRules = Rules{Tolerance: record.Tolerance{Rel: 1e-4, Abs: 1e-6}, PixelTolerance: 4}

type outputs = []ipynb.Output

func stream(name, text string) ipynb.Output {
	return ipynb.Output{Type: ipynb.Stream, Name: name, Text: text}
}

func shown(mime string, value any) ipynb.Output {
	return ipynb.Output{Type: ipynb.DisplayData, Data: map[string]any{mime: value}}
}

func tensor(dtype string, shape []int, values string) ipynb.Output {
	output := shown(record.MIME, record.Tensor{DType: dtype, Shape: shape, Values: values})
	output.Data["text/plain"] = values
	return output
}

func progress(text string) ipynb.Output {
	output := shown("text/plain", text)
	output.Metadata = record.NotCompared()
	return output
}

// picture is black but for one pixel.
func picture(width int, level uint8) string {
	pixels := image.NewGray(image.Rect(0, 0, width, 4))
	pixels.Set(1, 2, color.Gray{Y: level})
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, pixels)
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}

// check wants no difference if want is empty, and otherwise one that holds want.
func check(t *testing.T, rules Rules, recorded, got outputs, want string) {
	t.Helper()
	report := ""
	for _, difference := range rules.Outputs(recorded, got) {
		report += difference.Text + "\n"
	}
	if (report == "") != (want == "") || !strings.Contains(report, want) {
		t.Errorf("recorded %.200v\ngot %.200v\nreported %q, want %q", recorded, got, report, want)
	}
}

func TestTextThatMatches(t *testing.T) {
	for _, pair := range [][2]string{
		{"loss 0.6931472\n", "loss 0.69314724\n"},
		{"[1 2.5e+10]", "[0.99999994 2.5000002e+10]"},
		{"[ 0.000  1]\n[ 5.000  2]", "[-0.000  1]\n[ 5.000  2]"},
		{"1e-09 a\n7     b", "0 a\n7 b"},
		{"0 left", "-0 left"},
		{"{Loss:0.693147} map[1:12.34567] a=1.000001,2.000001.", "{Loss:0.693148} map[1:12.34568] a=1.000002,2.000002."},
		{"(1.000001-2.000001i) 99.00001%", "(1.000002-2.000002i) 99.00002%"},
		{"took 1.204817ms", "took 980.12µs"},
		{"took 870ns", "took 1.2µs"},
		{"took 2s", "took 1m3.00412s"},
		{"2026/01/02 03:04:05 started\n", "2027/11/12 13:14:15 started\n"},
		{"--- PASS: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\n", "--- PASS: TestA (0.12s)\n    --- SKIP: TestA/b (0.10s)\n"},
		{"goos: linux\ngoarch: amd64\ncpu: one\nBenchmarkA-2   \t 100\t 12.5 ns/op\nPASS", "BenchmarkA-16 \t9000\t 3 ns/op\nPASS"},
		{"10%\r50%\rdone\n", "30%\rdone\r\n"},
		{"\x1b[31mred\x1b[0m", "red"},
	} {
		check(t, usualRules, outputs{stream("stdout", pair[0])}, outputs{stream("stdout", pair[1])}, "")
	}
}

func TestAWidgetsViewIsNotCompared(t *testing.T) {
	recorded := shown("text/plain", "first")
	recorded.Data[widget.ViewMIME] = map[string]any{"model_id": "a"}
	check(t, usualRules, outputs{recorded}, outputs{shown("text/plain", "first")}, "")
	check(t, usualRules, outputs{recorded}, outputs{shown("text/plain", "second")}, "+second")
}

func TestTextThatDiffers(t *testing.T) {
	for _, pair := range [][2]string{
		{"cat", "dog"},
		{"loss 0.6931", "loss 0.6935"},
		{"0.5", "-0.5"},
		{"1000000 rows", "1000001 rows"},
		{"9007199254740992", "9007199254740993"},
		{"agent 007", "agent 7"},
		{"float32", "float64"},
		{"go 1.10", "go 1.1"},
		{"1.0", "1"},
		{"1e3", "1000"},
		{"0.0", "-0"},
		{"192.168.1.1", "192.170.1.1"},
		{"v1.100001", "v1.100002"},
		{"pkg@1.100001", "pkg@1.100002"},
		{"1.100001-rc1", "1.100002-rc1"},
		{"run-20260101.5", "run-20260102.5"},
		{"runs/20260101.5/log", "runs/20260102.5/log"},
		{"2026.01.02", "2026.02.02"},
		{"12:30:45.100001", "12:30:45.100002"},
		{"id 123456e7f", "id 123457e7f"},
		{"id 0123456.7", "id 0123457.7"},
		{"1.0", "NaN"},
		{"1e999", "2e999"},
		{"every 1.5s", "every 2.5s"},
		{"timeout 30s", "timeout 30ns"},
		{"a b", "a  b"},
		{"1.00001\n[a b]", "1.00002\n[ab]"},
		{"1 2", "12"},
		{"a", "a\nb"},
		{"a", "a\n"},
	} {
		check(t, usualRules, outputs{stream("stdout", pair[0])}, outputs{stream("stdout", pair[1])}, "stdout differs")
	}
}

func TestTheDiffShowsOnlyWhatCounts(t *testing.T) {
	check(t, usualRules, outputs{stream("stdout", "0.30000001\nold\n")}, outputs{stream("stdout", "0.3\nnew\n")}, "\n 0.30000001\n-old\n+new")
	check(t, usualRules, nil, outputs{stream("stdout", strings.Repeat("x\n", 100))}, "… and 60 more lines")
}

func TestEachKindOfOutput(t *testing.T) {
	pair, failure := []int{2}, func(name, value, trace string) ipynb.Output {
		return ipynb.Output{Type: ipynb.Error, ErrorName: name, ErrorValue: value, Traceback: []string{trace}}
	}
	page := func(level uint8) ipynb.Output {
		return shown("text/html", `<img src="data:image/png;base64,`+picture(4, level)+`">`)
	}
	chart := func(values string, width int, level uint8) ipynb.Output {
		output := tensor("float64", pair, values)
		output.Data["image/png"] = picture(width, level)
		return output
	}
	for _, c := range []struct {
		recorded, got ipynb.Output
		want          string
	}{
		{tensor("float32", pair, "1 2"), tensor("float32", pair, "1.00001 2"), ""},
		{tensor("float32", pair, "1 2"), tensor("float32", pair, "1 2.01"), "at [1] got 2.01, recorded 2"},
		{tensor("float32", pair, "1 2"), tensor("float64", pair, "1 2"), "got float64[2], recorded float32[2]"},
		{tensor("float32", pair, "1 2"), tensor("float32", []int{2, 1}, "1 2"), "got float32[2,1]"},
		{tensor("float32", pair, "1 2"), shown("text/plain", "1 2"), "got text/plain; recorded " + record.MIME},
		{shown("image/png", picture(4, 100)), shown("image/png", picture(4, 104)), ""},
		{shown("image/png", picture(4, 100)), shown("image/png", picture(4, 105)), "1 of 16 pixels differ, by up to 5 levels of 255, within (1,2)-(2,3)"},
		{shown("image/png", picture(4, 100)), shown("image/png", picture(5, 100)), "got 5x4 pixels, recorded 4x4"},
		{shown("image/png", "AAAA"), shown("image/png", picture(4, 100)), "recorded image is damaged"},
		{shown("image/png", picture(30, 0)), shown("image/png", picture(30, 200)), "1 of 120 pixels"},
		{chart("1 2", 30, 0), chart("1 2", 30, 200), ""},
		{chart("1 2", 20, 0), chart("1 2", 20, 200), "1 of 80 pixels"},
		{chart("1 2", 30, 0), chart("1 3", 30, 0), "at [1] got 3, recorded 2"},
		{page(100), page(101), ""},
		{page(100), page(200), "embedded image 1: 1 of 16 pixels"},
		{shown("text/html", "<b>a</b>"), shown("text/html", "<i>a</i>"), "+<i>a</i>"},
		{shown("image/svg+xml", `<path d="M10.00001 5"/>`), shown("image/svg+xml", `<path d="M10.0 5"/>`), ""},
		{shown("image/svg+xml", `<path d="M10 5"/>`), shown("image/svg+xml", `<path d="M12 5"/>`), "image/svg+xml"},
		{shown("application/json", []float64{1}), shown("application/json", []float64{1.000001}), ""},
		{shown("application/json", []float64{1}), shown("application/json", []float64{2}), "application/json"},
		{shown("audio/wav", "AAAA\n"), shown("audio/wav", "AAAA"), ""},
		{shown("audio/wav", "AAAA"), shown("audio/wav", "AAAB"), "the bytes are not the same"},
		{failure("panic", "a", "line 1"), failure("panic", "a", "line 2"), ""},
		{failure("panic", "a", ""), failure("panic", "b", ""), "+panic: b"},
		{failure("panic", "a", ""), failure("CompileError", "a", ""), "+CompileError: a"},
		{stream("stdout", "a"), stream("stderr", "a"), "new stderr was never recorded"},
		{stream("stdout", "a"), progress("a"), "recorded stdout is missing:\n-a"},
		{progress("3 s left"), progress("done"), ""},
	} {
		check(t, usualRules, outputs{c.recorded}, outputs{c.got}, c.want)
	}
}

func TestHowStreamsWereCutDoesNotCount(t *testing.T) {
	a, b, c, display := stream("stdout", "a"), stream("stderr", "b"), stream("stdout", "c"), shown("text/plain", "x")
	check(t, usualRules, outputs{a, b, progress("1"), c, display}, outputs{b, stream("stdout", "ac"), display}, "")
	check(t, usualRules, outputs{a, display}, outputs{display, a}, "never recorded")
}

func TestMetadataChangesTheRules(t *testing.T) {
	rules, err := usualRules.With(map[string]any{"tfrepl": map[string]any{"rtol": 0.1, "sanitize": []any{`0x\w+`}}})
	if err != nil {
		t.Fatal(err)
	}
	recorded := outputs{stream("stdout", "1.0 at 0xc01")}
	check(t, rules, recorded, outputs{stream("stdout", "1.05 at 0xfe")}, "")
	check(t, rules, recorded, outputs{stream("stdout", "1.2 at 0xfe")}, "differs")
	for _, bad := range []map[string]any{{"rtoll": 1}, {"rtol": "1"}, {"atol": -1}, {"sanitize": []any{"("}}} {
		if _, err := usualRules.With(map[string]any{"tfrepl": bad}); err == nil {
			t.Errorf("took %v", bad)
		}
	}
}

func TestSanitizersInNbvalsFormat(t *testing.T) {
	read := func(text string) ([]Sanitizer, error) {
		path := filepath.Join(t.TempDir(), "sanitize.cfg")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return ReadSanitizers(path)
	}
	sanitizers, err := read("\uFEFF[paths]\r\n# comment\r\nregex: /tmp/\\w+/(\\w+)\r\nreplace: $TMP/\\1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	recorded := outputs{stream("stdout", "/tmp/abc/model")}
	check(t, Rules{Sanitizers: sanitizers}, recorded, outputs{stream("stdout", "/tmp/xyz/model")}, "")
	check(t, Rules{Sanitizers: sanitizers}, recorded, outputs{stream("stdout", "/tmp/xyz/other")}, "+$TMP/other")
	for _, bad := range []string{"[a]\nregex: (", "[a]\nreplace: x", "[a]\nregx: x"} {
		if _, err := read(bad); !strings.Contains(fmt.Sprint(err), "sanitize.cfg:2:") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

func TestALongLineShowsTheNeighbourhoodOfItsChange(t *testing.T) {
	line := func(drift, middle string) string {
		return drift + strings.Repeat(" 0.25", 5000) + middle + strings.Repeat(" 0.75", 5000)
	}
	text := func(line string) ipynb.Output { return stream("stdout", line) }
	element := func(line string) ipynb.Output { return tensor("string", []int{}, strconv.Quote(line)) }
	for drifted, output := range map[string]func(string) ipynb.Output{"0.1000001": text, "0.1": element} {
		report := usualRules.Outputs(outputs{output(line("0.1", " old"))}, outputs{output(line(drifted, " new"))})[0].Text
		if len(report) > 1200 || !strings.Contains(report, "0.25 old 0.75") || !strings.Contains(report, "0.25 new 0.75") {
			t.Errorf("the report is %.2000s", report)
		}
	}
}

func TestExactAllowsNothing(t *testing.T) {
	exact, err := usualRules.With(map[string]any{"tfrepl": map[string]any{"exact": true}})
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range [][2]ipynb.Output{
		{stream("stdout", "0.6931472"), stream("stdout", "0.6931473")},
		{stream("stdout", "1.204817ms"), stream("stdout", "1.204818ms")},
		{tensor("float32", []int{}, "1"), tensor("float32", []int{}, "1.0000001")},
		{shown("image/png", picture(4, 0)), shown("image/png", picture(4, 1))},
	} {
		check(t, usualRules, pair[:1], pair[1:], "")
		check(t, exact, pair[:1], pair[1:], "differs")
		check(t, exact, pair[:1], pair[:1], "")
	}
}

func TestJSONMayBeRespelt(t *testing.T) {
	check(t, usualRules, outputs{shown("application/json", []any{json.Number("1.0"), json.Number("1e-07")})},
		outputs{shown("application/json", []any{json.Number("1"), json.Number("1e-7")})}, "")
}
