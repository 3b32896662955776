package hot

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/install"
	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

var update = flag.Bool("update", false, "write the golden file")

var collector = &Compiler{always: true}

func init() { machine.Accelerate(collector) }

// batchOf lowers a cell in a new session, and gathers its function of that name.
func batchOf(t *testing.T, cellName, text, function string) *batch {
	t.Helper()
	parsed, err := source.Parse(cellName, text, func(int) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	installer := install.New()
	cell, err := installer.Scope.Check(parsed)
	if err != nil {
		t.Fatal(err)
	}
	collector.waiting = nil
	if _, err := installer.Install(cell, install.Host{}); err != nil {
		t.Fatal(err)
	}
	defer installer.Close()
	codes := slices.DeleteFunc(alive(collector.waiting), func(code *machine.Code) bool { return code.Name != function })
	return gather(codes, math.MaxInt)
}

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/sample.txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWhatIsPrinted(t *testing.T) {
	const golden = "testdata/sample.golden"
	_, got := printBatch(batchOf(t, "cell 1", sample(t), "sum"))
	got = strings.Replace(got, prelude, "// the prelude\n", 1)
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(golden); got != string(want) {
		t.Errorf("%s differs; if that is meant, run this test with -update. Got:\n%s", golden, got)
	}
}

func TestTheTextDependsOnTheCodeAlone(t *testing.T) {
	_, first := printBatch(batchOf(t, "cell 1", sample(t), "sum"))
	if _, again := printBatch(batchOf(t, "cell 9", sample(t)+"\ntype other []string; var more other", "sum")); again != first {
		t.Errorf("another session printed\n%s\nand the first\n%s", again, first)
	}
	if _, edited := printBatch(batchOf(t, "cell 1", strings.Replace(sample(t), "/= 2", "/= 3", 1), "sum")); edited == first {
		t.Error("an edit did not change the text")
	}
}

func TestUsersTextIsOnlyAStringLiteral(t *testing.T) {
	_, text := printBatch(batchOf(t, "*/ cell", "func naïve() string { return `*/\n\"+evil()+\"` } // */ evil()", "naïve"))
	if rest := strings.ReplaceAll(text, `string("*/\n\"+evil()+\"")`, ""); rest == text || strings.Contains(rest, "evil") || strings.Contains(rest, "naïve") {
		t.Errorf("got\n%s", text)
	}
}

func TestOnlyWhatEndsSoonIsBrief(t *testing.T) {
	const cell = `import ("math"; "time")
		func leaf(x float64) float64 { return math.Sqrt(x) }
		func caller(x float64) float64 { return leaf(x) + leaf(2) }
		func loops(n int) { for range n {} }
		func recurses(n int) { if n > 0 { recurses(n - 1) } }
		func sleeps() { time.Sleep(1) }
		func receives(c chan int) { <-c }
		func unknown(f func()) { f() }
		func all() { caller(1); loops(1); recurses(1); sleeps(); receives(nil); unknown(nil) }`
	var brief []string
	for _, m := range batchOf(t, "cell", cell, "all").members {
		if m.brief {
			brief = append(brief, m.Code.Name+strings.Repeat("+", m.margin))
		}
	}
	if want := []string{"caller+", "leaf"}; !slices.Equal(brief, want) {
		t.Errorf("got %v, want %v", brief, want)
	}
}

func TestFunctionValuesAreFollowedToTheirCalls(t *testing.T) {
	const cell = `type box struct{ F func() int }
		func passed() int { return 1 }
		func stored() int { return 2 }
		func captured() int { return 3 }
		func listed() int { return 4 }
		func ofParameter(f func() int) int { return f() }
		func ofField(b *box) int { return b.F() }
		func wrap(f func() int) func() { return func() { f() } }
		func ofElement(list []func() int) int { return list[0]() }
		func all() { ofParameter(passed); ofField(&box{stored}); wrap(captured)(); ofElement([]func() int{listed}) }`
	b := batchOf(t, "cell", cell, "all")
	flows := followFunctions(b)
	var got []string
	for _, m := range b.members {
		for s := range m.Statements() {
			if call, ok := s.(*ir.Call); ok && b.callee(call.Callee) == nil && call.Operation() == nil {
				for _, callee := range flows.candidates(call.Callee) {
					got = append(got, m.Code.Name+" calls "+callee.Code.Name)
				}
			}
		}
	}
	slices.Sort(got)
	want := []string{"a function literal in wrap calls captured", "all calls a function literal in wrap", "ofField calls stored", "ofParameter calls passed"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
