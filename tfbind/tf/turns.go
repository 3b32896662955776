package tf

import (
	"context"
	"runtime"
)

// turns lets only so many runs into TensorFlow at once. The others wait in Go, where
// they hold no thread and can be dropped. An abandoned run keeps its turn until it
// has stopped, which bounds such work.
type turns struct {
	all  []*turn
	free chan *turn
}

// A turn has the flag that stops its run, which the interrupt of its last taker raises.
// That stays so between runs, since arranging it takes a tenth of a small model's call.
type turn struct {
	flag      stopFlag
	interrupt context.Context
	unwatch   func()
}

func newTurns(threads int) turns {
	// Twice the threads, so that they have work while a run's results are handed over.
	ts := turns{free: make(chan *turn, 2*max(threads, runtime.NumCPU(), 2))}
	for range cap(ts.free) {
		t := &turn{flag: newStopFlag(), interrupt: context.Background(), unwatch: func() {}}
		ts.all = append(ts.all, t)
		ts.free <- t
	}
	return ts
}

func (ts turns) take(l limits, op string) *turn {
	t, received := receiveWithin(l, ts.free)
	if err := l.err(); err != nil {
		if received {
			ts.free <- t
		}
		panic(wrapError(op, err))
	}
	if t.interrupt.Done() != l.interrupt.Done() {
		t.unwatch()
		if t.interrupt.Err() != nil {
			t.flag.lower()
		}
		t.interrupt, t.unwatch = l.interrupt, whenDone(l.interrupt, t.flag.raise)
	}
	return t
}

func (ts turns) stopAll() {
	for _, t := range ts.all {
		t.flag.raise()
	}
}
