package tf

import (
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
)

// scope is what a goroutine's ops take from their surroundings. A variable read
// or a random op has no symbolic input, so only this tells it of the trace.
type scope struct {
	trace  *Graph
	device string
	site   *site // of all its ops, if they are not the caller's own

	eagerly bool // its ops are meant to run just once, whatever is being traced
	hold    *hold
}

// Under a hold, no gradient reaches a variable through its reads.
type hold struct {
	hadEffects bool // an op has drawn random numbers, or may have changed something
}

var (
	scopes     sync.Map // goroutine to *scope
	scopeCount atomic.Int32
)

func currentScope() scope {
	if scopeCount.Load() != 0 {
		if s, ok := scopes.Load(goid.Current()); ok {
			return *s.(*scope)
		}
	}
	return scope{}
}

// run calls f with s as the goroutine's scope.
func (s scope) run(f func()) {
	id := goid.Current()
	scopeCount.Add(1)
	outer, nested := scopes.Swap(id, &s)
	defer func() {
		if nested {
			scopes.Store(id, outer)
		} else {
			scopes.Delete(id)
		}
		scopeCount.Add(-1)
	}()
	f()
}

// Eagerly runs f outside any trace: its ops run at once, and only this once. A
// layer that makes its weights during its first call does so in here.
func Eagerly(f func()) { scope{device: currentScope().device, eagerly: true}.run(f) }

func init() {
	watch.HoldVariables = func(f func()) (mayRepeat bool) {
		outer := currentScope()
		s := outer
		s.hold = new(hold)
		s.run(f)
		if outer.hold != nil && s.hold.hadEffects {
			outer.hold.hadEffects = true
		}
		isInner := s.trace != nil && s.trace.trace != nil && s.trace.trace.outer != nil
		return !s.hold.hadEffects && !isInner
	}
}

// graphFor returns the graph that an op joins, or nil if it runs eagerly.
func (s scope) graphFor(op string, inputs []*Tensor) *Graph {
	g := s.trace
	for _, t := range inputs {
		switch {
		case t.graph == nil || t.graph == g:
		case t.graph.trace != nil && t.graph.trace.ended.Load():
			panic(errorf(op, inputs, "a tensor has outlived the trace that made it; return it from the traced function, or keep state in a variable"))
		case g == nil || t.graph.within(g) && s.trace == nil:
			g = t.graph
		case !g.within(t.graph):
			panic(errorf(op, inputs, "the tensors belong to different graphs or traces"))
		}
	}
	return g
}

// tracing reports whether the goroutine's ops are being traced.
func tracing() bool {
	g := currentScope().trace
	return g != nil && g.trace != nil
}

// markOpaque is for code that tells a tape what the traced ops do not say, such
// as a custom gradient. To differentiate a call, the Go function then runs again.
func markOpaque() {
	for g := currentScope().trace; g != nil && g.trace != nil; g = g.trace.outer {
		g.trace.opaque.Store(true)
	}
}
