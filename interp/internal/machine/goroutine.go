package machine

import (
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
)

// A goroutine is the state of one that is running a cell's code. Only that
// goroutine uses it, but for place, limit and what is atomic.
type goroutine struct {
	Thread

	id        uintptr
	root, top *frame
	run       *Run // the cell that it runs, or descends from
	isCell    bool

	ranCompiled   bool // so Go's stack may hold calls that have no frame
	interpretsAll bool // it is in [Interpreted]
	summoned      atomic.Bool
	waitsIn       atomic.Pointer[[]Frame] // for the profiler, while the place is InWait
	seen          []*Code                 // for the next [Sample]
	pinned        *[16]unsafe.Pointer     // the last of as many as pins
	pins          int

	recoverable *Failure // the innermost panic for which a deferred call is running; nil once it is recovered
	// A panic leaves a frame with its own value, since compiled code between there and
	// the next frame may recover it. These let the next frame know it again.
	unwinding     *Failure
	unwindingFrom *frame
	failure       *Failure  // set once it is leaving by runtime.Goexit
	graceEnd      time.Time // until when deferred calls may run after an interrupt
}

var (
	goroutines sync.Map                       // by id
	recent     [256]atomic.Pointer[goroutine] // a cache of goroutines
	latestRun  atomic.Pointer[Run]
)

func cacheEntry(id uintptr) *atomic.Pointer[goroutine] { return &recent[id/64%uintptr(len(recent))] }

// lookup returns the calling goroutine, or nil if it is in no call of a cell's code.
func lookup() *goroutine {
	id := goid.Current()
	if g := cacheEntry(id).Load(); g != nil && g.id == id {
		return g
	}
	found, ok := goroutines.Load(id)
	if !ok {
		return nil
	}
	cacheEntry(id).Store(found.(*goroutine))
	return found.(*goroutine)
}

// self is lookup for callers that also work outside cells' code, as in
// time.AfterFunc(d, wg.Wait).
func self() *goroutine {
	if g := lookup(); g != nil {
		return g
	}
	return newGoroutine(latestRun.Load())
}

func newGoroutine(run *Run) *goroutine {
	root := new(frame)
	return &goroutine{Thread: Thread{limit: MaxDepth}, root: root, top: root, run: run}
}

// newCellGoroutine returns one that an interrupt of run stops.
func newCellGoroutine(run *Run) *goroutine {
	g := newGoroutine(run)
	g.isCell, g.interrupted = true, run.ctx.Done()
	return g
}

func (g *goroutine) isSupervised() bool { return g.id != 0 }

// supervise makes g the calling goroutine and runs body as its outermost call. It
// tells ended how that went, even if it went by runtime.Goexit.
func (g *goroutine) supervise(body func(), ended func(*Failure)) {
	g.id = goid.Current()
	goroutines.Store(g.id, g)
	defer func() {
		if value := recover(); value != nil && g.failure == nil {
			g.top = g.root
			g.failure = g.caught(g.root, value)
		}
		goroutines.Delete(g.id)
		cacheEntry(g.id).CompareAndSwap(g, nil)
		ended(g.failure)
	}()
	body()
}

// callFromOutside makes a call on a goroutine that compiled code started, as a
// server does. A panic there must not end the process, nor return made-up results.
func (c *closure) callFromOutside(args []reflect.Value) (results []reflect.Value) {
	run, returned := latestRun.Load(), false
	newGoroutine(run).supervise(func() { results, returned = c.call(args), true }, func(failure *Failure) {
		if failure != nil && failure.Kind == Panicked && isHandler(c.f.signature) {
			panic(failure.Value) // net/http promises to recover it, and handlers count on that
		}
		run.strangerEnded(failure)
	})
	if !returned {
		runtime.Goexit()
	}
	return results
}

func isHandler(signature reflect.Type) bool {
	return slices.Contains(slices.Collect(signature.Ins()), reflect.TypeFor[http.ResponseWriter]())
}

// AsChild returns f to be called on a new goroutine, which then counts as one that
// the caller started.
func AsChild(f func()) func() {
	run := self().run
	return func() { newGoroutine(run).supervise(f, run.childEnded) }
}

// RunCoroutine calls f on a goroutine of iter.Pull, which passes a panic or
// runtime.Goexit on to the goroutine that asked for the next value.
func RunCoroutine(f func()) {
	run := latestRun.Load()
	newGoroutine(run).supervise(f, func(failure *Failure) {
		if failure != nil && failure.Kind == Panicked {
			panic(failure.Value)
		}
		run.childEnded(failure)
	})
}
