package celltest

import (
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Supervise returns f for package testing to call, on a goroutine of that package's,
// as a part of the calling cell. A panic then fails the test, where it would end
// the process, and an interrupt stops the test.
func Supervise[T testing.TB](f func(T)) func(T) {
	run := machine.CurrentRun()
	return func(t T) {
		if run.IsInterrupted() {
			t.SkipNow()
		}
		include(run, t, func() { f(t) })
	}
}

// SuperviseCleanup is [Supervise] for what t calls when it has ended.
func SuperviseCleanup(t Failer, f func()) func() {
	run := machine.CurrentRun()
	return func() { include(run, t, f) }
}

// SuperviseParallel is [Supervise] for the body of b.RunParallel.
func SuperviseParallel(b *testing.B, body func(*testing.PB)) func(*testing.PB) {
	run := machine.CurrentRun()
	return func(pb *testing.PB) { include(run, b, func() { body(pb) }) }
}

// InBubble has a failure of f, which ends its goroutine, fail the test. f is no part of the
// cell, since synctest's clock stands still while a wait also heeds the cell's interrupt.
func InBubble(f func(*testing.T)) func(*testing.T) {
	return func(t *testing.T) {
		returned := false
		defer func() {
			if !returned && !t.Skipped() {
				t.FailNow()
			}
		}()
		f(t)
		returned = true
	}
}

// A Failer is a test or a benchmark.
type Failer interface {
	FailNow()
	Skipped() bool
}

func include(run *machine.Run, t Failer, f func()) {
	returned := false
	run.Include(func() { f(); returned = true }, func(failure *machine.Failure) {
		// Package testing ends the process for a runtime.Goexit that is not its own.
		if returned || failure == nil && t.Skipped() {
			return
		}
		if failure != nil && failure.Kind != machine.Interrupted {
			run.Background(failure)
		}
		t.FailNow()
	})
}
