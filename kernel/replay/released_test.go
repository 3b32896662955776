package replay_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay"
)

// The first release recorded this notebook, whose views have since gained
// captions, notes and a chequered ground. It must never be updated.
const released = "testdata/released_views.ipynb"

func TestAdditionsToAViewAreNoDifference(t *testing.T) {
	t.Parallel()
	nb, err := ipynb.Read(released)
	if err != nil {
		t.Fatal(err)
	}
	if report, err := test(t, released); err != nil {
		t.Errorf("%v\n%s", err, report)
	}
	if _, err := test(t, released, replay.Exact(true)); err == nil {
		t.Error("an exact replay overlooked the additions")
	}
	// Every cell after the first shows v.
	nb.Cells[0].Source = "v := 0.75"
	report, _ := test(t, save(t, nb))
	if got := strings.Count(report, "\n    cell "); got != len(nb.Cells)-1 {
		t.Errorf("%d of %d changed cells failed:\n%s", got, len(nb.Cells)-1, report)
	}
}

func TestANoticeIsNoDifference(t *testing.T) {
	t.Parallel()
	nb := ipynb.New(`fmt.Print("a"); display.Show(display.Bundle{Data: map[string]any{"text/plain": "notice: x"},
		Metadata: map[string]any{"tfrepl": map[string]any{"compare": false}}}); fmt.Print("b")`)
	nb.Cells[0].Outputs = []ipynb.Output{{Type: ipynb.Stream, Name: "stdout", Text: "ab"}}
	if report, err := test(t, save(t, nb), replay.Exact(true)); err != nil {
		t.Errorf("%v\n%s", err, report)
	}
}

func TestGoTestDoesNotCacheAReplay(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a test")
	}
	t.Parallel()
	for range 2 {
		out, err := exec.Command("go", "test", "./testdata/uncached").CombinedOutput()
		if err != nil || strings.Contains(string(out), "(cached)") {
			t.Fatalf("%v\n%s", err, out)
		}
	}
}
