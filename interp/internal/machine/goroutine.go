package machine

import (
	"bytes"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
)

// A goroutine is the state of one that is running interpreted code.
type goroutine struct {
	id     uintptr
	top    *frame
	run    *Run // the cell that it runs, or descends from
	isCell bool

	unwinding     *Failure // the panic that last left a frame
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

// lookup returns the calling goroutine, or nil if it is in no interpreted call.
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

// self is lookup for callers that also work outside interpreted calls, as in
// time.AfterFunc(d, wg.Wait).
func self() *goroutine {
	if g := lookup(); g != nil {
		return g
	}
	return &goroutine{top: new(frame), run: latestRun.Load()}
}

// supervise runs body as the outermost call of the calling goroutine, and tells
// ended how that went, even if it went by runtime.Goexit.
func supervise(run *Run, isCell bool, body func(), ended func(*Failure)) {
	g := &goroutine{id: goid.Current(), top: new(frame), run: run, isCell: isCell}
	root := g.top
	goroutines.Store(g.id, g)
	defer func() {
		if value := recover(); value != nil && g.failure == nil {
			g.top = root
			g.failure = g.caught(root, value)
		}
		goroutines.Delete(g.id)
		cacheEntry(g.id).CompareAndSwap(g, nil)
		ended(g.failure)
	}()
	body()
}

// callFromOutside runs f for a goroutine that compiled code started, as a server
// does. A panic there must not end the process, nor return made-up results.
func (f *Func) callFromOutside(args, bound []reflect.Value) (results []reflect.Value) {
	run, returned := latestRun.Load(), false
	supervise(run, false, func() { results, returned = f.callWith(args, bound), true }, func(failure *Failure) {
		switch {
		case failure == nil:
		case failure.Kind == Panicked && (isStartedBy("iter.Pull") || isStartedBy("net/http.")):
			panic(failure.Value) // these recover it, and pass it on or log it
		case isStartedBy("iter.Pull"):
			run.childEnded(failure) // the goroutine that asked for the next value ends too
		default:
			run.strangerEnded(failure)
		}
	})
	if !returned {
		runtime.Goexit()
	}
	return results
}

// isStartedBy reports whether the calling goroutine was started by a function with that prefix.
func isStartedBy(prefix string) bool {
	return bytes.Contains(debug.Stack(), []byte("\ncreated by "+prefix))
}

// asChild returns f for compiled code to call on a new goroutine, which then
// counts as one that the caller started.
func asChild(f func()) func() {
	run := self().run
	return func() { supervise(run, false, f, run.childEnded) }
}

// Go returns a function that calls its first argument, of type callee, with
// the others, on a new goroutine.
func Go(callee reflect.Type) reflect.Value {
	return operation(append([]reflect.Type{callee}, slices.Collect(callee.Ins())...), nil, func(args []reflect.Value) []reflect.Value {
		g := self()
		if args[0].IsNil() {
			g.fail(&Failure{Kind: Fatal, Message: "go of nil func value"})
		}
		run, args := g.run, keep(args)
		go supervise(run, false, func() { callPacked(args[0], args[1:]) }, run.childEnded)
		return nil
	})
}

// fail ends the goroutine in a way that recover cannot stop.
func (g *goroutine) fail(failure *Failure) {
	if g.failure == nil {
		failure.Stack = g.stack()
		g.failure = failure
	}
	if g.id == 0 {
		g.run.strangerEnded(failure)
	}
	runtime.Goexit()
}

// Reject ends the calling cell with err as its error.
func Reject(err error) { self().fail(&Failure{Kind: Rejected, Value: err}) }
