package machine

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// An Accelerator gives hot functions their [Compiled] form.
type Accelerator interface {
	// Added is told of all new code, and Sampled of where the interpreter's time
	// goes. Neither may wait.
	Added(*Code)
	Sampled(Sample)
	// Retire takes every function's compiled form away, and keeps code that is still
	// running from calling others directly. It is called in a [Change].
	Retire()
	// Locate returns the call of a cell's function that a return address stands for,
	// or a Frame without Code, whose Site may be [Unwinding].
	Locate(pc uintptr) Frame
}

// Unwinding marks the start of a deferred call that Go makes on top of the calls that a panic ends.
const Unwinding = -1

var accelerator Accelerator

// Accelerate starts the sampling. It may be called once, before any code is made.
func Accelerate(a Accelerator) {
	accelerator = a
	sampler.start()
}

// Compiled is how a [Code] is entered once the Go compiler has compiled it.
type Compiled struct {
	// Run runs the statements on an activation's variables, from the block with the
	// index head, which is 0 or a loop's.
	Run func(g *Thread, depth int, variables *unsafe.Pointer, head int)
	// Direct and Invoke are function values by which compiled code calls a closure of
	// the function, or it as an interface's method. Either may be nil.
	Direct, Invoke unsafe.Pointer
	Entry          uintptr // the code of a closureEntry that leads to Direct
	Margin         int     // how far below the depth limit a call must be made
}

// A Thread is the part of a goroutine's state that compiled code uses too. The
// prelude of package hot repeats its layout, and the start of a Func's and a closure's.
type Thread struct {
	// limit is the depth from which calls must be made by the machine. It is 0 when
	// they all must, and compiled loops then poll.
	limit       int
	depth       int             // how many calls of cells' functions it is in, when it last left compiled code
	recovering  int             // the depth of the deferred function that may recover
	interrupted <-chan struct{} // nil in the background
	site        *int            // of the frame whose compiled statements are starting
	place       Place           // read by an interrupt
}

func (t *Thread) goroutine() *goroutine { return (*goroutine)(unsafe.Pointer(t)) }

// A closureEntry is a function value, made by hand, that captures its closure.
type closureEntry struct {
	code uintptr
	self *closure
}

// Services are what compiled code asks of the machine.
var Services = map[string]any{
	"Enter":       enter,
	"Interpreted": (*closure).interpreted,
	"Poll":        func(t *Thread) { t.goroutine().atPoll() },
	"Stop":        func(t *Thread) { t.goroutine().stop() },
	"Frame":       func(t *Thread, code *Code, body func()) { t.goroutine().runDeferring(code, body) },
	"Unwind":      func(t *Thread, recovered any, call func()) { t.goroutine().unwind(recovered, call) },
	"Check":       func(t *Thread) { t.goroutine().atPoll(); t.goroutine().stopIfTooDeep() },
	"Defer":       func(t *Thread, stack any, call func()) { t.goroutine().deferTo(stack, call) },
	"Pin":         func(t *Thread, p unsafe.Pointer) uintptr { return t.goroutine().pin(p) },
	"AsChild":     AsChild,
}

// enter returns the calling goroutine for compiled code, or nil if it has no state yet.
func enter() *goroutine {
	g := lookup()
	if g != nil {
		g.noteCompiled()
	}
	return g
}

// pin converts a pointer to a number, as for a system call. Go keeps what it points to
// in place only within one expression, which lowered code has taken apart.
func (g *goroutine) pin(p unsafe.Pointer) uintptr {
	if g.pinned == nil {
		g.pinned = new([16]unsafe.Pointer)
	}
	g.pinned[g.pins%len(g.pinned)], g.pins = p, g.pins+1
	return uintptr(p)
}

var compiledRan atomic.Bool

func (g *goroutine) noteCompiled() {
	g.ranCompiled = true
	if !compiledRan.Load() {
		compiledRan.Store(true)
	}
}

// WatchCompiled returns a function that reports whether compiled code has run since.
func WatchCompiled() (ran func() bool) {
	g := self()
	compiledRan.Store(g.top.compiled || g.depth > g.top.depth)
	return compiledRan.Load
}

// interpreted returns a function value that has the machine make a call of c.
func (c *closure) interpreted() unsafe.Pointer {
	if made := atomic.LoadPointer(&c.made); made != nil {
		return made
	}
	whole := c.f.signature // compiled code has made c, so it has captured the last parameters
	in := slices.Collect(whole.Ins())[:whole.NumIn()-c.f.Captures().NumField()]
	made := rtype.FuncValue(reflect.MakeFunc(reflect.FuncOf(in, slices.Collect(whole.Outs()), false), c.call))
	atomic.StorePointer(&c.made, made)
	return made
}

// aimAtCompiled spares compiled packages the way through package reflect when they next call c.
func (c *closure) aimAtCompiled(code *Code) {
	if compiled := code.compiled.Load(); compiled != nil && compiled.Entry != 0 && rtype.FuncValue(c.Target()) == atomic.LoadPointer(&c.made) {
		c.Aim(rtype.FuncAt(unsafe.Pointer(&closureEntry{compiled.Entry, c}), c.f.signature))
	}
}

// InvokeEntry returns where f has the Invoke of its compiled form, or nil while it has none.
func (f *Func) InvokeEntry() *unsafe.Pointer { return &f.invoke }

// Func returns the function whose code c is or was, or nil.
func (c *Code) Func() *Func { return c.owner }

// IsCompiled reports whether c has a compiled form.
func (c *Code) IsCompiled() bool { return c.compiled.Load() != nil }

// SetCompiled gives the code a compiled form, or with nil takes it away. It must be
// called in a [Change].
func (c *Code) SetCompiled(compiled *Compiled) {
	c.compiled.Store(compiled)
	if compiled == nil {
		compiled = new(Compiled)
	}
	atomic.StorePointer(&c.owner.direct, compiled.Direct)
	atomic.StorePointer(&c.owner.invoke, compiled.Invoke)
}

var (
	changing     sync.Mutex
	codeReplaced atomic.Bool
)

// Change calls change, which may give functions code and types methods, while no
// other such call does. If that outdates compiled code, it is all retired: what is
// still hot comes back from the cache within moments.
func Change(change func()) {
	changing.Lock()
	defer changing.Unlock()
	methods := celltype.MethodChanges()
	change()
	if (codeReplaced.Swap(false) || methods != celltype.MethodChanges()) && accelerator != nil {
		accelerator.Retire()
	}
}

// RetireCompiled has all code run interpreted until it is found to be hot again.
func RetireCompiled() { Change(func() { codeReplaced.Store(true) }) }

// IsDebugging reports whether code must stay interpreted for the debugger.
func IsDebugging() bool { return debugger.Load() != nil }

// Interpreted calls f, in which the calling goroutine runs no compiled code.
func Interpreted(f func()) {
	g := self()
	outer := g.interpretsAll
	g.interpretsAll = true
	g.setLimit(0)
	defer func() {
		g.interpretsAll = outer
		g.restoreLimit()
	}()
	f()
}

// restoreLimit lets compiled code run again, unless there is still a reason not to.
func (g *goroutine) restoreLimit() {
	if g.interpretsAll {
		return
	}
	g.setLimit(MaxDepth)
	if g.isInterrupted() {
		g.setLimit(0)
	}
}

//go:norace
func (g *goroutine) setLimit(limit int) { g.limit = limit }

//go:norace
func (g *goroutine) peekLimit() int { return g.limit }

// compiledForm returns how the innermost frame can go on compiled, or nil.
func (g *goroutine) compiledForm() *Compiled {
	if compiled := g.top.code.compiled.Load(); compiled != nil && g.depth+compiled.Margin <= g.peekLimit() {
		return compiled
	}
	return nil
}

// runEitherWay runs the innermost frame's statements.
func (g *goroutine) runEitherWay() {
	if compiled := g.compiledForm(); compiled != nil {
		g.runCompiled(compiled, 0)
	} else {
		g.top.run()
	}
}

// runCompiled runs the innermost frame's statements to their end, from a block.
func (g *goroutine) runCompiled(compiled *Compiled, head int) {
	fr := g.top
	g.startCompiled(fr)
	compiled.Run(&g.Thread, g.depth, unsafe.SliceData(fr.addresses), head)
}

func (g *goroutine) startCompiled(fr *frame) {
	g.noteCompiled()
	fr.compiled, fr.stale, g.site = true, true, fr.site
}

// runDeferring gives the compiled statements of a function that defers the frame that they need.
func (g *goroutine) runDeferring(code *Code, statements func()) {
	fr := g.nextFrame()
	fr.bare.code, fr.bare.site, fr.bareSite = code, &fr.bareSite, 0
	g.runInFrame(&fr.bare, func() {
		g.startCompiled(fr)
		statements()
	})
}
