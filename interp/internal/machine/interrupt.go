package machine

import (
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

// Poll returns the statement that lowered code runs at a site when it finds a flag raised.
func Poll(site int) func() {
	return func() {
		g := lookup()
		before := *g.top.site
		*g.top.site = site
		g.stopIfInterrupted()
		*g.top.site = before
	}
}

// A Place is the kind of code that a goroutine is in, which decides what an
// interrupt can expect of it. Calls say where they go.
type Place uint8

// The places, from the one where an interrupt takes effect soonest.
const (
	InCell       Place = iota // it will poll, or waits in a way that an interrupt ends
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
	LoopFlag.hold(1)
	CallFlag.hold(1)
	r.cancel()
	r.Stopping()
	tellOfWaiting := sync.OnceFunc(r.Waiting)
	for wait := patience; ; wait = min(2*wait, 4*patience) {
		select {
		case failure := <-ended:
			LoopFlag.hold(-1)
			CallFlag.hold(-1)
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

// Interruption returns a channel for a wait to select on. When it is closed, the
// waiter must call [Stop]. It is nil for goroutines in the background, which go on.
func Interruption() <-chan struct{} {
	g := lookup()
	if g == nil || !g.isCell {
		return nil
	}
	g.setPlace(InCell)
	return g.run.ctx.Done()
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
