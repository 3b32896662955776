package suite

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine/enginetest"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/compare"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	m.Run()
}

var (
	checking = Options{Rules: compare.Rules{Tolerance: record.Tolerance{Rel: 1e-4}}}
	updating = Options{Rules: checking.Rules, Update: true}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path string, nb *ipynb.Notebook) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), nb.Write(path)); err != nil {
		t.Fatal(err)
	}
	return path
}

// recorded returns a notebook that has been run, with a tag on its first cell.
func recorded(t *testing.T, tag string, sources ...string) string {
	t.Helper()
	nb := ipynb.New(sources...)
	nb.Cells[0].AddTag(tag)
	path := write(t, filepath.Join(t.TempDir(), "a.ipynb"), nb)
	if result := Replay(t.Context(), path, updating); result.Failed() {
		t.Fatal(result)
	}
	return path
}

func edit(t *testing.T, path string, cell int, source string) {
	nb := must(ipynb.Read(path))
	nb.Cells[cell].Source = source
	write(t, path, nb)
}

func TestWhatPassesAndWhatFails(t *testing.T) {
	for _, c := range []struct{ tag, before, after, want string }{
		{"plain", "out 1.0", "out 1.000001", ""},
		{"plain", "out a", "out b", "cell 1:\n        | out b\n        stdout differs:"},
		{"plain", "add 1", "out b", "new stdout was never recorded"},
		{"plain", "out a", "add 1", "recorded stdout is missing"},
		{"plain", "out a", " ", "recorded stdout is missing"},
		{"plain", "out a", "fail why", "Failure: why"},
		{"plain", "add 1", "exit 0", "exit status 0"},
		{"skip-execution", "out a", "fail why", ""},
		{"nbval-skip", "out a", "fail why", ""},
		{"nbval-ignore-output", "out a", "out b", ""},
		{"nbval-ignore-output", "out a", "fail why", "Failure: why"},
		{"raises-exception", "fail why", "fail why", ""},
		{"nbval-raises-exception", "fail why", "fail why", ""},
		{"raises-exception", "fail why", "fail otherwise", "error differs"},
		{"raises-exception", "fail why", "add 1", "recorded error is missing"},
		{"raises-exception", "fail why", "signal 9", "the engine died"},
		{"raises-exception", "fail why", "block", "timed out"},
	} {
		t.Run(c.tag+" "+c.after, func(t *testing.T) {
			t.Parallel()
			path, options := recorded(t, c.tag, c.before), checking
			edit(t, path, 0, c.after)
			if c.after == "block" {
				options.Timeout = 50 * time.Millisecond
			}
			if result := Replay(t.Context(), path, options); result.Failed() != (c.want != "") || !strings.Contains(result.String(), c.want) {
				t.Errorf("got\n%v\nwant %q", result, c.want)
			}
		})
	}
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	path := recorded(t, "plain", "out 1.0", "out old")
	edit(t, path, 0, "out 1.000001")
	// Not as Jupyter would write it, so any rewriting shows.
	before := bytes.ReplaceAll(must(os.ReadFile(path)), []byte("\n"), []byte("\r\n"))
	if err := os.WriteFile(path, before, 0o600); err != nil {
		t.Fatal(err)
	}
	if result := Replay(t.Context(), path, updating); result.Failed() || result.Updated || !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Errorf("an unchanged notebook was rewritten: %v", result)
	}

	edit(t, path, 1, "out new")
	result := Replay(t.Context(), path, updating)
	if cells := must(ipynb.Read(path)).Cells; !result.Updated || cells[0].Outputs[0].Text != "1.0" || cells[1].Outputs[0].Text != "new" {
		t.Errorf("%v: the outputs are %v and %v", result, cells[0].Outputs, cells[1].Outputs)
	}

	edit(t, path, 0, "out changed")
	edit(t, path, 1, "fail why")
	before = must(os.ReadFile(path))
	if result := Replay(t.Context(), path, updating); !result.Failed() || !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Errorf("a failing notebook was recorded: %v", result)
	}
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a/one.ipynb", "a/b/two.ipynb", "a/.ipynb_checkpoints/one.ipynb", "a/.~one.ipynb", "c/notes.txt"} {
		write(t, path, ipynb.New())
	}
	if got, want := must(ipynb.Find([]string{"./a/...", "a/one.ipynb"})), []string{"a/b/two.ipynb", "a/one.ipynb"}; !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
	if _, err := ipynb.Find([]string{"a", "c"}); !errors.Is(err, ipynb.ErrNoNotebook) {
		t.Errorf("a folder without notebooks gave %v", err)
	}
	if _, err := ipynb.Find([]string{"missing"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestReports(t *testing.T) {
	passing, failing := recorded(t, "plain", "add 1\nstate"), recorded(t, "plain", "state", "out a")
	edit(t, failing, 1, `out "<b>\x01 100%"`)
	var results []Result
	ReplayAll(t.Context(), []string{passing, failing, "missing.ipynb", passing}, checking, 2, func(r Result) { results = append(results, r) })

	if got := results[3].String(); !strings.HasPrefix(got, "ok  \t"+passing+"\t") {
		t.Errorf("a second run, in a fresh engine, reads %q", got)
	}
	if got := results[1].String(); !strings.HasPrefix(got, "--- FAIL: "+failing) || !strings.Contains(got, "\nFAIL\t"+failing+"\t") {
		t.Errorf("a failure reads %q", got)
	}

	var junit struct {
		Suite struct {
			Tests    int      `xml:"tests,attr"`
			Errors   int      `xml:"errors,attr"`
			Failures []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	err := xml.Unmarshal(JUnit(results), &junit)
	if s := junit.Suite; err != nil || s.Tests != 4 || s.Errors != 1 || len(s.Failures) != 1 || !strings.Contains(s.Failures[0], "+<b>") {
		t.Errorf("%v in\n%s", err, JUnit(results))
	}

	lines := strings.Split(string(must(os.ReadFile(failing))), "\n")
	source := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "100%") })
	got := results[1].Annotations(filepath.Dir(failing))
	if !strings.HasPrefix(got, fmt.Sprintf("::error file=a.ipynb,line=%d,title=cell 2::cell 2:%%0A", source)) ||
		strings.Count(got, "\n") != 1 || !strings.Contains(got, "100%25") {
		t.Errorf("the annotation is %q", got)
	}
}
