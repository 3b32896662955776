package machine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// A Run is the execution of one cell.
type Run struct {
	// Background is told of a goroutine's failure that is not the cell's result,
	// which may come long after the cell.
	Background func(*Failure)
	// Waiting is told when an interrupt has to wait for native code.
	Waiting func()
	// Stopping is told when the cell will run no further statement, so that what it
	// waits for can be ended without the cell going on from there.
	Stopping func()
	// Program makes any goroutine's failure end the cell at once, without its
	// deferred calls, as it ends a program.
	Program bool
	// Unseen is set for [Aside], whose code no debugger stops.
	Unseen bool

	profiler *profiler // that was on when the cell began

	askToStop context.CancelFunc
	// ctx is what the cell's waits heed. It is cancelled only once the flags are
	// raised, since a wait that ended sooner would let the cell go on.
	ctx    context.Context
	cancel context.CancelFunc

	lock     sync.Mutex
	finished bool
	first    *Failure     // of the goroutines that failed during the cell
	included []*goroutine // those in a call of Include
}

var connectHook = sync.OnceFunc(func() {
	caller.SetContext(func() context.Context {
		if g := lookup(); g != nil && g.isCell {
			return g.run.ctx
		}
		return context.Background()
	})
	caller.SetLine(currentLine)
})

// Do runs body on a goroutine of its own and returns how it failed, or nil.
// Cancelling ctx interrupts it.
func (r *Run) Do(ctx context.Context, body func()) *Failure {
	connectHook()
	asked := r.prepare(ctx)
	r.profiler = profiling.Load()
	latestRun.Store(r)
	return r.run(asked, body)
}

// prepare returns a channel that is closed when the cell is asked to stop.
func (r *Run) prepare(ctx context.Context) <-chan struct{} {
	r.ctx, r.cancel = context.WithCancel(context.Background())
	ctx, r.askToStop = context.WithCancel(ctx)
	return ctx.Done()
}

func (r *Run) run(asked <-chan struct{}, body func()) *Failure {
	g, ended := newCellGoroutine(r), make(chan *Failure, 1)
	go g.supervise(body, func(failure *Failure) { ended <- failure })

	var failure *Failure
	select {
	case failure = <-ended:
	case <-asked:
		if !r.Program || r.firstFailure() == nil {
			failure = r.interrupt(g, ended)
		}
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.finished = true
	return cmp.Or(r.first, failure)
}

func (r *Run) firstFailure() *Failure {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.first
}

// childEnded takes the end of a goroutine that descends from the cell. A failure
// stops the cell, which may be waiting for that goroutine.
func (r *Run) childEnded(failure *Failure) {
	if failure == nil {
		return
	}
	failure.Background = true
	r.lock.Lock()
	stops := !r.finished && r.first == nil
	if stops {
		r.first = failure
	}
	r.lock.Unlock()
	if stops {
		r.askToStop()
	} else {
		r.Background(failure)
	}
}

// strangerEnded takes the end of a goroutine that compiled code started. It may
// stem from any cell, so it must not cost the running one its work.
func (r *Run) strangerEnded(failure *Failure) {
	if r.Program {
		r.childEnded(failure)
	} else if failure != nil {
		failure.Background = true
		r.Background(failure)
	}
}

// Include calls f as a part of the cell, on a goroutine that compiled code started
// and that the cell waits for, as for a test. An interrupt stops f too. It tells
// ended how f went, even if that was by runtime.Goexit.
func (r *Run) Include(f func(), ended func(*Failure)) {
	g := newCellGoroutine(r)
	r.lock.Lock()
	if r.IsInterrupted() {
		g.limit = 0
	}
	r.included = append(r.included, g)
	r.lock.Unlock()
	g.supervise(f, func(failure *Failure) {
		r.lock.Lock()
		r.included = slices.DeleteFunc(r.included, func(other *goroutine) bool { return other == g })
		r.lock.Unlock()
		ended(failure)
	})
}

// IsInterrupted reports whether the cell has been told to stop.
func (r *Run) IsInterrupted() bool { return r.ctx.Err() != nil }

// place returns where the cell whose goroutine is g has got to. While it waits for
// included goroutines, that is the place of the one most likely to stop.
func (r *Run) place(g *goroutine) Place {
	r.lock.Lock()
	defer r.lock.Unlock()
	if len(r.included) == 0 {
		return g.peekPlace()
	}
	place := InGo
	for _, included := range r.included {
		place = min(place, included.peekPlace())
	}
	return place
}

// CurrentRun returns the cell that the calling goroutine runs or descends from.
func CurrentRun() *Run { return self().run }

// Aside runs body as a cell is run, but unseen: only the caller learns of a failure.
func Aside(ctx context.Context, body func()) *Failure {
	r := &Run{Unseen: true, Background: func(*Failure) {}, Waiting: func() {}, Stopping: func() {}}
	return r.run(r.prepare(ctx), body)
}
