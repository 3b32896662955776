package machine

import (
	"fmt"
	"reflect"
	"runtime"
)

// MaxDepth is how deep calls of cells' functions may nest. Each takes about 3 KB
// of the 1 GB that Go allows a stack.
const MaxDepth = 100_000

// A frame is one active call that the machine has made, or that defers. Other calls of
// compiled code leave only a gap in the depths. A goroutine reuses its frames, which
// form a list whose first is a root that stands for no call.
type frame struct {
	*activation   // nil unless the call is in progress
	parent, child *frame
	depth         int
	deferred      []func()
	frameState

	// bare stands in for the activation of a call that compiled code has made.
	bare     activation
	bareSite int
}

type frameState struct {
	compiled  bool // its statements are running compiled, so Go's stack has their site
	stale     bool // they have done so, and the variables do not show it
	returning bool // they have ended without a failure, and deferred calls are running
	unwinds   bool // it is no call, but stands for a compiled one whose deferred call runs during a panic
}

// call is what a call through the function value leads to.
func (c *closure) call(args []reflect.Value) []reflect.Value {
	g := lookup()
	if g == nil {
		return c.callFromOutside(args)
	}
	code := c.f.code.Load()
	c.aimAtCompiled(code)
	a := code.activate()
	for i, arg := range args {
		a.variables[i].Set(arg)
	}
	if captured := c.variables(); captured.IsValid() {
		for i := range captured.NumField() {
			a.variables[len(args)+i].Set(captured.Field(i))
		}
	}
	results := Keep(g.perform(a)...)
	a.release()
	return results
}

// perform makes a call whose arguments are in place. The results are valid until a is released.
func (g *goroutine) perform(a *activation) []reflect.Value {
	if LoopFlag.isRaised() {
		g.atPoll()
		sampler.count(g, a.code, a.code.Size)
	}
	code := a.code
	results := a.variables[code.Params : code.Params+code.Results]
	if code.Defers {
		results = make([]reflect.Value, len(code.OwnedResults))
		for i, t := range code.OwnedResults {
			results[i] = reflect.New(t).Elem()
			a.variables[code.Params-len(results)+i].Set(results[i].Addr())
		}
	}
	if code.IsCompiled() {
		g.runInFrame(a, g.runEitherWay)
	} else {
		g.runInFrame(a, a.run)
	}
	return results
}

// runInFrame runs a's statements and then its deferred calls, one call deeper.
func (g *goroutine) runInFrame(a *activation, statements func()) {
	callersPlace := g.place
	fr := g.push(a)
	failure := g.execute(fr, statements)
	fr.compiled = false
	if LoopFlag.isRaised() {
		g.attend() // or a function without calls and loops would be in no profile
	}
	if len(fr.deferred) > 0 {
		fr.returning = failure == nil
		failure = g.runDeferred(fr, failure)
	}
	g.pop(fr)
	g.setPlace(callersPlace)
	if failure != nil {
		// Panicking afresh, outside any deferred function, keeps unwinding linear in
		// the depth. yaegi's own panics nest, and each scans all the frames before it.
		g.unwinding, g.unwindingFrom = failure, fr
		panic(failure.Value)
	}
}

func (g *goroutine) stopIfTooDeep() {
	if g.depth >= MaxDepth {
		g.fail(&Failure{Kind: Fatal, Message: fmt.Sprintf("stack overflow: recursion went more than %d calls deep", MaxDepth)})
	}
}

func (g *goroutine) push(a *activation) *frame {
	g.stopIfTooDeep()
	fr := g.nextFrame()
	fr.activation, fr.depth, fr.frameState = a, g.depth+1, frameState{}
	g.resume(fr)
	if a.code.Wrapper && fr.depth == g.recovering {
		g.recovering++
	}
	return fr
}

func (g *goroutine) nextFrame() *frame {
	if g.top.child == nil {
		g.top.child = &frame{parent: g.top}
	}
	return g.top.child
}

// resume notes that the code of fr is what runs.
func (g *goroutine) resume(fr *frame) {
	g.top, g.depth = fr, fr.depth
	g.setPlace(InCell)
}

func (g *goroutine) pop(fr *frame) { g.top, g.depth, fr.activation = fr.parent, fr.depth-1, nil }

// execute runs body in the frame fr, and turns a panic into a Failure.
func (g *goroutine) execute(fr *frame, body func()) (failure *Failure) {
	returned := false
	defer func() {
		if returned {
			return
		}
		g.resume(fr)
		if value := recover(); value != nil {
			failure = g.caught(fr, value)
			if !g.takeForInterrupt(failure) {
				return
			}
			defer runtime.Goexit()
		}
		// runtime.Goexit is passing, which ends any panic.
		g.recoverable, g.recovering = nil, 0
		if late := g.runDeferred(fr, nil); late != nil && g.failure == nil {
			g.failure = late
		}
		g.pop(fr)
	}()
	body()
	g.depth, returned = fr.depth, true
	return nil
}

// takeForInterrupt reports whether a panic is to be taken for the interrupt that has come, and
// then runtime.Goexit must follow. A cancelled op can only panic, which the cell could recover.
func (g *goroutine) takeForInterrupt(failure *Failure) bool {
	if g.failure != nil || !g.isInterrupted() {
		return false
	}
	g.startGrace()
	g.failure = &Failure{Kind: Interrupted, Stack: failure.Stack, Frames: failure.Frames}
	return true
}
