package debug

import (
	"cmp"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Frame is one call of the user's code.
type Frame struct {
	machine.Frame
	Function string // empty for the statements of a cell
	Source   string // the name of its cell or file
	Line     int

	debugger     *Debugger
	body         *ir.Function // nil for some calls of compiled code
	trap         *trap        // set if the call stands there; else only its site is known
	mayBePolling bool
}

// frames leaves out the calls of code that is not the user's.
func (d *Debugger) frames(calls []machine.Frame) (frames []*Frame) {
	for _, call := range calls {
		if call.Code.Wrapper || call.Site >= len(call.Code.Sites) || call.Code.Sites[call.Site].File == "" {
			continue
		}
		site := call.Code.Sites[call.Site]
		frame := &Frame{Frame: call, Function: call.Code.Name, Source: site.File, Line: site.Line, debugger: d}
		if body, ok := call.Code.Body.(*ir.Function); ok && body.Annotations != nil {
			frame.body = body
		}
		frames = append(frames, frame)
	}
	return frames
}

func (f *Frame) standAt(t *trap) { f.trap, f.Line = t, t.step.Line }

func (f *Frame) annotations() *ir.Annotations {
	if f.body == nil {
		return &ir.Annotations{Source: &ir.Source{Name: f.Source}}
	}
	return f.body.Annotations
}

func (f *Frame) isTwin() bool {
	if f.body == nil {
		return false
	}
	for s := range f.body.Statements() {
		if _, ok := s.(*ir.Trap); ok {
			return true
		}
	}
	return false
}

// Text returns the whole text of the frame's cell or file.
func (f *Frame) Text() string { return f.debugger.textOf(f.annotations().Source) }

// RanCompiled reports whether the call has run as compiled code, which keeps no variables.
func (f *Frame) RanCompiled() bool { return f.Variables == nil }

// A Local is a variable of a frame.
type Local struct {
	*ir.Local
	value reflect.Value // in storage form; the zero Value if it has not been kept
}

// locals returns the variables that the frame's line can name, in the order of their declarations.
func (f *Frame) locals() []Local {
	var l layout
	if f.trap != nil {
		l = f.trap.layout()
	} else if f.body != nil {
		l = locate(f.body, f.mayStandAt)
	}
	byPosition := func(a, b *ir.Local) int { return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Name, b.Name)) }
	var locals []Local
	for _, local := range slices.SortedFunc(maps.Keys(l), byPosition) {
		locals = slices.DeleteFunc(locals, func(outer Local) bool { return outer.Name == local.Name })
		locals = append(locals, Local{local, f.read(local, l[local])})
	}
	return locals
}

func (f *Frame) read(local *ir.Local, place ir.Expr) (value reflect.Value) {
	switch place := place.(type) {
	case *ir.Constant:
		value = place.Value
	case *ir.Register:
		if place.Variable < len(f.Variables) { // a call of compiled code keeps none
			value = f.Variables[place.Variable]
		}
	}
	switch {
	case !value.IsValid():
		return value
	case local.Indirect:
		return value.Elem()
	}
	return machine.Keep(value)[0]
}

// mayStandAt reports whether a call that is in another, or has failed, can be before s.
func (f *Frame) mayStandAt(s ir.Statement) bool {
	if _, isReturn := s.(*ir.Return); f.Returning {
		return isReturn
	}
	switch s := s.(type) {
	case *ir.Hazard:
		return s.Site == f.Site
	case *ir.CheckIndex:
		return s.Site == f.Site
	case *ir.Poll:
		return f.mayBePolling && s.Site == f.Site
	}
	return false
}

// Locals lists the variables that the frame has captured, and then its own.
func (f *Frame) Locals() (all []Variable) {
	for _, local := range f.locals() {
		all = append(all, f.debugger.variable(local.Name, local.Type, local.value))
	}
	return all
}

// Globals lists the variables that cells have declared.
func (d *Debugger) Globals() (all []Variable) {
	done := d.Compiling()
	names := d.session.Installer().Scope.Snapshot()
	done()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if v, ok := names[name].Object.(*types.Var); ok && names[name].Symbol != nil {
			value := names[name].Value()
			if !value.IsValid() { // no code has used it yet
				value = reflect.Zero(d.describe(v.Type()).Storage())
			}
			all = append(all, d.variable(name, v.Type(), value))
		}
	}
	return all
}
