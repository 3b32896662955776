package interp

import (
	"context"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/engine"
)

// What a cell waits for may hear of the interrupt before the cell does. That is a
// race, so each cell is tried many times.
func TestNothingRunsAfterAnInterruptedWait(t *testing.T) {
	t.Parallel()
	s := startSession(t)
	s.run("went := false")
	for range 50 {
		if got := s.run("!echo ^C; exec sleep 1000\nwent = true"); !strings.Contains(got, engine.Interrupted) {
			t.Fatalf("an interrupted shell command gave %q", got)
		}
	}
	for range 10 {
		failure := s.Execute(t.Context(), engine.Cell{Code: "os.Stdin.Read(make([]byte, 1)); went = true"}, func(ctx context.Context) (string, error) {
			s.Interrupt()
			<-ctx.Done()
			return "", ctx.Err()
		})
		if failure == nil || failure.Name != engine.Interrupted {
			t.Fatalf("an interrupted read gave %v", failure)
		}
	}
	if got := s.run("went"); got != "false\n" {
		t.Errorf("went is %q", got)
	}
}

func TestAFailedGoroutineEndsTheCellsRead(t *testing.T) {
	t.Parallel()
	s := startSession(t)
	s.run("var line string")
	failure := s.Execute(t.Context(), engine.Cell{Code: `go func() { time.Sleep(50 * time.Millisecond); panic("lost") }(); fmt.Scanln(&line)`},
		func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	if failure == nil || !strings.Contains(failure.Message, "lost") {
		t.Fatalf("got %v, want the goroutine's panic", failure)
	}
	answer := func(context.Context) (string, error) { return "fresh\n", nil }
	if failure := s.Execute(t.Context(), engine.Cell{Code: "var next string; fmt.Scanln(&next)"}, answer); failure != nil {
		t.Fatal(failure)
	}
	if got := s.run(`line + "," + next`); !strings.Contains(got, `",fresh"`) {
		t.Errorf("the two reads got %s", got)
	}
}

func TestAnInterruptStopsACellsTests(t *testing.T) {
	t.Parallel()
	s := startSession(t)
	s.run("later := false")
	for _, wait := range []string{"for {}", "time.Sleep(time.Hour)", "r, w := io.Pipe(); defer w.Close(); r.Read(make([]byte, 1))"} {
		got := s.run(`%test
func TestWaits(t *testing.T) { t.Run("inner", func(*testing.T) { fmt.Println("^C"); ` + wait + ` }); later = true }
func TestLater(t *testing.T) { later = true }`)
		if !strings.Contains(got, engine.Interrupted) {
			t.Errorf("%s: got %q", wait, got)
		}
	}
	if got := s.run("%test\nfunc TestAfter(t *testing.T) { fmt.Println(later) }"); got != "false\nPASS\n" {
		t.Errorf("the next test gave %q", got)
	}
}
