package machine

import (
	"reflect"
	"slices"
	"sync/atomic"
)

// A Debugger has its own copy of each function run in place of the function.
type Debugger interface {
	// Twin returns that copy of code, or code itself. It is asked once for each.
	Twin(code *Code) *Code
	// Panicked is called on the goroutine of a panic, before any deferred call.
	Panicked(*Failure)
	// Polled is called by a goroutine after [Summon].
	Polled()
}

var debugger atomic.Pointer[Debugger]

// Debug has calls run d's twins until stop is called. A process has one Debugger,
// since the twins are kept.
func Debug(d Debugger) (stop func()) {
	debugger.Store(&d)
	RetireCompiled()
	return func() { debugger.Store(nil) }
}

// WithBody returns a twin of c, which is never compiled.
func (c *Code) WithBody(body Body) *Code {
	return &Code{
		Name: c.Name, Body: body, Sites: c.Sites, Params: c.Params, Results: c.Results,
		Defers: c.Defers, OwnedResults: c.OwnedResults, Keeps: c.Keeps,
	}
}

// orTwin returns the code that a call of c is to run.
func (c *Code) orTwin() *Code {
	d := debugger.Load()
	if d == nil {
		return c
	}
	if c.twin.Load() == nil {
		c.twin.CompareAndSwap(nil, (*d).Twin(c))
	}
	return c.twin.Load()
}

func tellDebugger(failure *Failure) {
	if d := debugger.Load(); d != nil {
		(*d).Panicked(failure)
	}
}

// A Frame is a call of the user's code, with the variables that it works on. Those
// of a call that has failed stay as they were, since its activation is not used again.
type Frame struct {
	Code      *Code
	Site      int // index into Code.Sites
	Depth     int
	Variables []reflect.Value // nil if the call has run compiled
	Returning bool            // its statements have ended, and its deferred calls are running
}

// maxFrames bounds what the failure of an endless recursion keeps alive.
const maxFrames = 1000

// Frames lists the innermost calls that the calling goroutine is in, innermost first.
func Frames() []Frame { return innermost(self().calls()) }

func innermost(calls []Frame) []Frame {
	if len(calls) > maxFrames {
		return slices.Clone(calls[:maxFrames])
	}
	return calls
}

// lastRecovered returns the last panic that left a call on g, with just the frames that
// it left. Compiled code may have recovered it and made it an error, as Fit does.
func (g *goroutine) lastRecovered() *Failure {
	if g.unwinding == nil {
		return nil
	}
	frames := g.unwinding.Frames
	for len(frames) > 0 && frames[len(frames)-1].Depth < g.unwindingFrom.depth {
		frames = frames[:len(frames)-1]
	}
	return &Failure{Value: g.unwinding.Value, Frames: frames}
}

// StopIfInterrupted is a poll.
func StopIfInterrupted() { self().stopIfInterrupted() }

// Whereabouts identifies the calling goroutine, and says how many calls deep it is.
func Whereabouts() (id any, depth int) {
	g := self()
	return g, g.depth
}
