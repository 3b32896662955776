package machine

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Code is one lowered function.
type Code struct {
	Name  string // for tracebacks
	Body  Body
	Sites []Site
	// An activation's first variables take the arguments, and the next hold the results.
	Params, Results int
	// Defers is set if the function has a defer statement. The machine then owns its
	// results, since deferred calls may change them after it returns: they have the
	// types OwnedResults, the last parameters point to them, and Results is 0.
	Defers       bool
	OwnedResults []reflect.Type
	Wrapper      bool // it was generated to forward a call, so tracebacks and recover look through it
	Method       bool // its first parameter is a receiver
	Size         int  // its statements
	TopLevel     bool // it is a cell's statements, which only the engine calls
	Accesses     []Access
	// Keeps has what must live for as long as the code can run. The machine only holds it.
	Keeps []any

	owner    *Func
	compiled atomic.Pointer[Compiled]
	program  atomic.Pointer[program] // nil until the first call
	loading  sync.Mutex
	twin     atomic.Pointer[Code] // the debugger's copy, once it has asked for one
}

// A Body is the statements of a function.
type Body interface {
	// Script writes them for yaegi.
	Script() Script
}

// A Site is a place in the source where a panic can start or pass.
type Site struct {
	File string // empty for code that is not the user's
	Line int
	Text string // of that line
	// FollowsPointer is set where yaegi itself follows a pointer, so that a
	// complaint of package reflect there means a nil pointer.
	FollowsPointer bool
}

// A Func is what callers of a function hold. Its code can be replaced.
type Func struct {
	direct, invoke unsafe.Pointer // of the code's compiled form
	plain          closure        // f as a function value that takes all its parameters
	code           atomic.Pointer[Code]
	signature      reflect.Type
	captures       reflect.Type // a pointer to a struct of the captured variables
}

// NewFunc returns a function without code. Its signature is in storage form, and
// has the receiver first. Its last parameters, as many as captures, are the
// variables that a function literal captures.
func NewFunc(signature reflect.Type, captures int) *Func {
	fields := make([]rtype.Field, captures)
	for i := range fields {
		fields[i].Type = signature.In(signature.NumIn() - captures + i)
	}
	f := &Func{signature: signature, captures: reflect.PointerTo(rtype.Layout(fields))}
	f.plain = closure{Forwarder: rtype.Forwarder{Code: rtype.NewForwardingCode()}, f: f}
	f.plain.aimAtMachine(signature)
	return f
}

var keyed = struct {
	sync.Mutex
	funcs map[string]weak.Pointer[Func]
}{funcs: map[string]weak.Pointer[Func]{}}

// KeyedFunc is [NewFunc], but returns the same function for a key for as long as
// anything holds it.
func KeyedFunc(key string, signature reflect.Type, captures int) *Func {
	keyed.Lock()
	defer keyed.Unlock()
	if f := keyed.funcs[key].Value(); f != nil {
		return f
	}
	f := NewFunc(signature, captures)
	keyed.funcs[key] = weak.Make(f)
	runtime.AddCleanup(f, func(key string) {
		keyed.Lock()
		defer keyed.Unlock()
		if keyed.funcs[key].Value() == nil {
			delete(keyed.funcs, key)
		}
	}, key)
	return f
}

// SetCode makes all later calls run code. It must be called in a [Change].
func (f *Func) SetCode(code *Code) {
	code.owner = f
	if f.code.Swap(code) != nil {
		codeReplaced.Store(true)
	}
	if accelerator != nil {
		accelerator.Added(code)
	}
}

// Code returns what calls run now.
func (f *Func) Code() *Code { return f.code.Load() }

// Value returns f as a Go function value.
func (f *Func) Value() reflect.Value { return f.plain.Value(f.signature) }

// Signature returns the type of [Func.Value].
func (f *Func) Signature() reflect.Type { return f.signature }

// Captures returns a struct type with a field for each captured variable.
func (f *Func) Captures() reflect.Type { return f.captures.Elem() }

// Call calls f with arguments whose variadic part is already a slice.
func (f *Func) Call(args []reflect.Value) []reflect.Value { return f.plain.call(args) }

// A closure is what every function value made from a cell's code points to.
type closure struct {
	rtype.Forwarder
	f        *Func
	weak     weak.Pointer[Func] // in place of f, for [Func.WeakValue]
	captured unsafe.Pointer     // of the type f.captures; nil if the caller passes all parameters
	made     unsafe.Pointer     // see [closure.interpreted]
}

func (c *closure) aimAtMachine(signature reflect.Type) {
	made := reflect.MakeFunc(signature, c.call)
	c.made = rtype.FuncValue(made)
	c.Aim(made)
}

// Bind returns f as a function value of the given type, with its last parameters
// set to the captured variables.
func (f *Func) Bind(signature reflect.Type, captured []reflect.Value) reflect.Value {
	variables := reflect.New(f.Captures())
	for i, v := range captured {
		variables.Elem().Field(i).Set(v)
	}
	c := &closure{Forwarder: rtype.Forwarder{Code: f.plain.Code}, f: f, captured: variables.UnsafePointer()}
	c.aimAtMachine(signature)
	return c.Value(signature)
}

// closureOf returns nil if the function value fn is nil or compiled.
func closureOf(fn reflect.Value) *closure { return (*closure)(unsafe.Pointer(rtype.ForwarderOf(fn))) }

// FuncOf returns the function that the value fn calls, or nil if that is compiled.
func FuncOf(fn reflect.Value) *Func {
	if c := closureOf(fn); c != nil {
		return c.function()
	}
	return nil
}

// WeakValue is [Func.Value], but does not keep f alive. It is for the method tables of
// types, which are never freed; lowered code must not get it as a function value.
func (f *Func) WeakValue() reflect.Value {
	c := &closure{Forwarder: rtype.Forwarder{Code: f.plain.Code}, weak: weak.Make(f)}
	c.Aim(reflect.MakeFunc(f.signature, func(args []reflect.Value) []reflect.Value { return c.function().Call(args) }))
	return c.Value(f.signature)
}

func (c *closure) function() *Func {
	if c.f != nil {
		return c.f
	}
	f := c.weak.Value()
	if f == nil {
		Fail(&Failure{Kind: Fatal, Message: "a method was called whose type was declared again or reset, and whose code has been freed"})
	}
	return f
}

// Captured returns the variables that the function value fn has captured, as an
// addressable struct, or the zero Value if it is no closure of a cell's.
func Captured(fn reflect.Value) reflect.Value { return closureOf(fn).variables() }

func (c *closure) variables() reflect.Value {
	if c == nil || c.captured == nil {
		return reflect.Value{}
	}
	return rtype.Retype(reflect.ValueOf((*byte)(c.captured)), c.f.captures).Elem()
}
