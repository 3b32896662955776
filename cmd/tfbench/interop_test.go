//go:build interop

package main

import (
	"os"
	"strings"
	"testing"
)

// TestEveryModeRuns checks that the work still runs, at sizes too small to time.
func TestEveryModeRuns(t *testing.T) {
	var out strings.Builder
	b := &bench{out: &out, python: os.Getenv("TFREPL_TEST_PYTHON"), samples: 1, scale: 0.001}
	if b.python == "" {
		t.Fatal("set TFREPL_TEST_PYTHON to a Python that has tensorflow and ipykernel")
	}
	err := b.run(func() error {
		runGoCells(t, b)
		runJobs(t, b)
		b.rows = []string{"add", "call"} // a row with each floor; every row costs an import of TensorFlow
		if err := b.speed(); err != nil {
			return err
		}
		b.rows = []string{"maze", "once"}
		if err := b.plain(); err != nil {
			return err
		}
		b.rows = nil
		if err := b.serve(); err != nil {
			return err
		}
		b.rows, b.scale = []string{"cells", "types", "stored-types", "resets", "attributes", "interrupts", "restarts"}, 0.01
		return b.soak()
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| add |", "(C) |", "(yaegi) |", "| maze |", "| once, from the cache |", "| Their 99th percentile |", "| 0 of ", "| 2 interrupts |", "| 2 engine restarts |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func mustLaunch(t *testing.T, b *bench) *kernel {
	k, err := b.launch(goCells)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func runGoCells(t *testing.T, b *bench) {
	for name, want := range map[string]float64{"matmul": 256, "to-tensor": 215, "to-slice": 215, "loop": 0, "traced": -1, "model": -1} {
		k := mustLaunch(t, b)
		_, err := k.run(strings.Join(cellsOf(name, goCells), "\n"))
		var s sample
		if err == nil {
			s, err = k.timer(goCells, 1)()
		}
		if err != nil || want >= 0 && s.result != want {
			t.Errorf("%s: got %v and %v, want %v", name, s.result, err, want)
		}
		k.stop()
	}
}

func runJobs(t *testing.T, b *bench) {
	k := mustLaunch(t, b)
	defer k.stop()
	if _, err := k.run(source("work/growth.cell")); err != nil {
		t.Fatal(err)
	}
	for _, j := range jobs() {
		if _, err := b.timeAt(j, k, max(b.scaled(j.size), 10)); err != nil {
			t.Errorf("%s: %v", j.name, err)
		}
	}
}
