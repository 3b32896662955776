package machine

import (
	"cmp"
	"runtime"
)

// DeferStack identifies the calling function to [Defer].
func DeferStack() any { return self().top }

// Defer has call made when a function returns: the one that stack, a [DeferStack],
// identifies, or the calling one if that is nil.
func Defer(stack any, call func()) { self().deferTo(stack, call) }

func (g *goroutine) deferTo(stack any, call func()) {
	fr, _ := stack.(*frame)
	if fr == nil {
		fr = g.top
	}
	fr.deferred = append(fr.deferred, call)
}

// runDeferred makes fr's deferred calls, and returns the panic that is left.
func (g *goroutine) runDeferred(fr *frame, failure *Failure) *Failure {
	for len(fr.deferred) > 0 {
		last := len(fr.deferred) - 1
		call := fr.deferred[last]
		fr.deferred[last], fr.deferred = nil, fr.deferred[:last]
		failure = g.callDeferred(fr, failure, call)
	}
	return failure
}

func (g *goroutine) callDeferred(fr *frame, failure *Failure, call func()) *Failure {
	if g.failure != nil && g.failure.Kind == Exited {
		return failure
	}
	outer, outerDepth := g.recoverable, g.recovering
	if failure != nil {
		g.recoverable, g.recovering = failure, fr.depth+1
	}
	g.setPlace(InGo) // if the callee is a cell's, it says so itself
	raised := g.execute(fr, call)
	if failure != nil {
		failure, g.recoverable, g.recovering = g.recoverable, outer, outerDepth
	}
	return cmp.Or(raised, failure)
}

// unwind makes a call that compiled code has deferred with Go's own statement, while a
// panic or runtime.Goexit passes. recovered is the panic's value if the callee may want
// it; otherwise that panic goes on by itself.
func (g *goroutine) unwind(recovered any, call func()) {
	var failure, unplaced *Failure
	switch isInterrupted := g.isInterrupted(); {
	case recovered == nil && isInterrupted:
		g.startGrace()
	case recovered == nil:
	case isInterrupted || g.isPassing(g.top, recovered):
		failure = g.caught(g.top, recovered)
		if g.takeForInterrupt(failure) {
			failure = nil
			defer runtime.Goexit()
		}
	default: // reading the stack costs ten times the panic, and the callee will most likely recover
		unplaced = &Failure{Kind: Panicked, Value: recovered}
		failure = unplaced
	}
	passing, from := g.unwinding, g.unwindingFrom
	fr := g.nextFrame()
	fr.bare.code, fr.bare.site = unwindingCode, &fr.bareSite
	g.depth--
	g.push(&fr.bare).unwinds = true
	failure = g.callDeferred(fr, failure, call)
	g.pop(fr)
	g.depth++
	g.setPlace(InCell)
	switch {
	case failure != nil && g.failure == nil:
		if failure == unplaced {
			g.locate(failure)
		}
		g.unwinding, g.unwindingFrom = failure, fr
		panic(failure.Value)
	case recovered == nil:
		g.unwinding, g.unwindingFrom = passing, from
	}
}

var unwindingCode = new(Code)

// Recover is the built-in recover.
func Recover() any {
	g := lookup()
	if g == nil || g.depth != g.recovering || g.recoverable == nil {
		return nil
	}
	value := g.recoverable.Value
	g.recoverable, g.unwinding = nil, nil
	return value
}
