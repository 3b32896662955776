package machine

import (
	"reflect"
	"sync"
	"time"
)

// A Flag tells lowered code to poll. The code reads Raised plainly, since an
// atomic load would be a call that costs thirty times as much.
type Flag struct {
	Raised  bool
	lock    sync.Mutex
	holders int
}

var (
	// LoopFlag is tested on every turn of a loop, and on every call.
	LoopFlag Flag
	// CallFlag is tested after every call that may have run compiled code.
	CallFlag Flag
)

//go:norace
func (f *Flag) hold(delta int) {
	f.lock.Lock()
	f.holders += delta
	f.Raised = f.holders > 0
	f.lock.Unlock()
}

//go:norace
func (f *Flag) isRaised() bool { return f.Raised }

func holdFlags(delta int) {
	LoopFlag.hold(delta)
	CallFlag.hold(delta)
}

// Poll returns the statement that lowered code runs at a site when it finds a flag raised.
func Poll(site int) func() { return func() { lookup().poll(site, 0) } }

// LoopPoll is [Poll] for the head of a loop, the block with that index, that has so many
// statements. If the function has been compiled meanwhile, it runs the rest of the call
// so and returns true.
func LoopPoll(site, head, statements int) func() (returned bool) {
	return func() bool {
		g := lookup()
		g.poll(site, statements)
		compiled := g.compiledForm()
		if compiled != nil {
			g.outsideYaegi(func(g *goroutine, _ []reflect.Value) { g.runCompiled(compiled, head) })
		}
		return compiled != nil
	}
}

func (g *goroutine) poll(site, statements int) {
	before := *g.top.site
	*g.top.site = site
	g.atPoll()
	*g.top.site = before
	sampler.count(g, g.top.code, statements)
}

// A Place is the kind of code that a goroutine is in, which decides what an
// interrupt can expect of it. Calls say where they go.
type Place uint8

// The places, from the one where an interrupt takes effect soonest.
const (
	InCell       Place = iota // it will poll
	InWait                    // it waits in a way that an interrupt ends
	InTensorFlow              // it will return, and must not be left changing variables
	InGo                      // other compiled code, which may never return
)

// The place is written plainly, as a flag is read: it changes on every call, and a
// stale value only makes an interrupt look again.

//go:norace
func (g *goroutine) setPlace(place Place) { g.place = place }

//go:norace
func (g *goroutine) peekPlace() Place { return g.place }

// patience is how long an interrupted cell gets before we look at where it is.
const patience = 50 * time.Millisecond

// interrupt waits for the cell's goroutine g to notice the interrupt. One that is
// held up in compiled Go, say reading a socket, is left behind: it stops when
// that call returns, before it runs another statement.
func (r *Run) interrupt(g *goroutine, ended <-chan *Failure) *Failure {
	holdFlags(1)
	r.dropLimits(g)
	r.cancel()
	r.dropLimits(g) // again, for a goroutine that has just put its own back
	r.Stopping()
	tellOfWaiting := sync.OnceFunc(r.Waiting)
	for wait := patience; ; wait = min(2*wait, 4*patience) {
		select {
		case failure := <-ended:
			holdFlags(-1)
			return failure
		case <-time.After(wait):
		}
		switch r.place(g) {
		case InTensorFlow:
			tellOfWaiting()
		case InGo:
			// Loops in the background should not stay slow for a call that never returns.
			time.AfterFunc(2*time.Second, func() { LoopFlag.hold(-1) })
			go func() {
				<-ended
				CallFlag.hold(-1)
			}()
			return &Failure{Kind: Interrupted}
		}
	}
}

// dropLimits makes the compiled code of the cell whose goroutine is g poll.
func (r *Run) dropLimits(g *goroutine) {
	r.lock.Lock()
	defer r.lock.Unlock()
	g.setLimit(0)
	for _, included := range r.included {
		included.setLimit(0)
	}
}

// Interruption returns a channel for a wait to select on. When it is closed, the
// waiter must call [Stop]. It is nil for goroutines in the background, which go on.
func Interruption() <-chan struct{} {
	g := lookup()
	if g == nil {
		return nil
	}
	g.noteWait()
	return g.interrupted
}

// Stop ends the calling cell as interrupted.
func Stop() { self().stop() }

// deferGrace is how long deferred calls may take after an interrupt.
const deferGrace = 40 * time.Millisecond

func (g *goroutine) isInterrupted() bool { return g.isCell && g.run.IsInterrupted() }

func (g *goroutine) stopIfInterrupted() {
	if g.isInterrupted() && time.Now().After(g.graceEnd) {
		g.stop()
	}
}

func (g *goroutine) stop() {
	g.startGrace()
	g.fail(&Failure{Kind: Interrupted})
}

func (g *goroutine) startGrace() {
	if g.graceEnd.IsZero() {
		g.graceEnd = time.Now().Add(deferGrace)
	}
}
