package machine

import (
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A FailureKind says why a goroutine ended early.
type FailureKind int

// The kinds of failure. Only Panicked can be recovered.
const (
	Panicked    FailureKind = iota // Value is the panic's
	Interrupted                    // by the user
	Exited                         // by os.Exit; Value is the status
	Fatal                          // what would crash a compiled program, told in Message
	Rejected                       // by [Reject]; Value is the error
)

// A Failure is the early end of a goroutine.
type Failure struct {
	Kind       FailureKind
	Value      any
	Message    string
	Stack      []Entry   // innermost first
	Frames     []Frame   // for the debugger
	Earlier    *Failure  // for the debugger: the goroutine's last panic before this, or nil
	Callers    []uintptr // of a panic: the innermost calls, as runtime.Callers has them
	Background bool      // it was not the goroutine of a cell
}

// Fail ends the calling goroutine in a way that recover cannot stop.
func Fail(failure *Failure) { self().fail(failure) }

// Reject ends the calling cell with err as its error.
func Reject(err error) { Fail(&Failure{Kind: Rejected, Value: err}) }

func (g *goroutine) fail(failure *Failure) {
	if g.failure == nil {
		g.locate(failure)
		g.failure = failure
	}
	if !g.isSupervised() {
		g.run.strangerEnded(failure)
	}
	runtime.Goexit()
}

func (g *goroutine) locate(failure *Failure) {
	addresses := returnAddresses(g.ranCompiled)
	calls := g.callsAt(addresses)
	if failure.Kind == Panicked {
		failure.Callers = slices.Clone(addresses[:min(len(addresses), fewAddresses)])
	}
	failure.Stack, failure.Frames, failure.Earlier = entries(calls), innermost(calls), g.lastRecovered()
}

// caught describes a panic that has reached the frame fr. It must be called by a
// deferred function, while the calls that panicked are still on the stack.
func (g *goroutine) caught(fr *frame, value any) *Failure {
	if passing, ok := value.(disguised); ok {
		return passing.failure
	}
	if g.isPassing(fr, value) {
		return g.unwinding
	}
	if !fr.compiled && fr.currentSite().FollowsPointer {
		value = inGosWords(value)
	}
	failure := &Failure{Kind: Panicked, Value: value}
	g.locate(failure)
	tellDebugger(failure)
	return failure
}

// isPassing reports whether a panic has come to fr from a frame that has described it.
func (g *goroutine) isPassing(fr *frame, value any) bool {
	return g.unwinding != nil && g.unwindingFrom == fr.child && rtype.Same(g.unwinding.Value, value)
}

// inGosWords gives the run-time error for what package reflect tells yaegi.
func inGosWords(complaint any) any {
	switch complaint := complaint.(type) {
	case *reflect.ValueError:
		return ErrNilPointer
	case string:
		if strings.HasPrefix(complaint, "reflect: ") && strings.HasSuffix(complaint, " index out of range") {
			return RuntimeError("runtime error: index out of range")
		}
	}
	return complaint
}

// A RuntimeError is a runtime.Error that the runtime can't be made to raise itself.
type RuntimeError string

func (e RuntimeError) Error() string { return string(e) }

// RuntimeError makes it a runtime.Error.
func (RuntimeError) RuntimeError() {}

// ErrNilPointer is the panic for following a nil pointer.
const ErrNilPointer RuntimeError = "runtime error: invalid memory address or nil pointer dereference"
