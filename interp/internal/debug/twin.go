package debug

import (
	"reflect"
	"slices"
	"sync"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// A twin is a function as it runs under the debugger. It has the statements and
// variables of the ordinary code, so it computes the same in the same order. Besides,
// it has a trap at each step, and copies each local to a variable of its own.
type twin struct {
	body  *ir.Function
	text  string // of its cell
	traps []*trap
}

// A trap is before one statement.
type trap struct {
	twin   *twin
	step   *ir.Step
	layout func() layout
	// armed is read plainly by the code, as a [machine.Flag] is.
	armed       bool
	breakpoints []*Breakpoint // of the client in charge
}

// Twin is for the machine.
func (d *Debugger) Twin(code *machine.Code) *machine.Code {
	original, ok := code.Body.(*ir.Function)
	if !ok || original.Annotations == nil {
		return code
	}
	annotations := *original.Annotations
	annotations.Blocks = nil
	body := &ir.Function{Params: original.Params, Results: original.Results, Variables: slices.Clone(original.Variables), Annotations: &annotations}
	body.Code = code.WithBody(body)
	w := twinWriter{Debugger: d, twin: &twin{body: body, text: d.textOf(annotations.Source)}, copies: map[*ir.Local]*ir.Register{}}
	for _, block := range original.Blocks {
		body.Blocks = append(body.Blocks, &ir.Block{Index: block.Index, Site: block.Site})
	}
	for i, statements := range original.Annotations.Blocks {
		for _, s := range statements {
			body.Blocks[i].Statements = append(body.Blocks[i].Statements, w.rewrite(s)...)
		}
	}
	body.SetAnnotationsAside()

	d.mu.Lock()
	defer d.mu.Unlock()
	d.twins = append(d.twins, weak.Make(w.twin))
	d.armTwin(w.twin)
	return body.Code
}

type twinWriter struct {
	*Debugger
	twin   *twin
	copies map[*ir.Local]*ir.Register
}

func (w twinWriter) rewrite(s ir.Statement) []ir.Statement {
	body := w.twin.body
	switch s := s.(type) {
	case *ir.Branch:
		return []ir.Statement{&ir.Branch{If: s.If, To: body.Blocks[s.To.Index]}}
	case *ir.Jump:
		return []ir.Statement{&ir.Jump{To: body.Blocks[s.To.Index]}}
	case *ir.Step:
		t := &trap{twin: w.twin, step: s}
		t.layout = sync.OnceValue(func() layout { return locate(body, func(other ir.Statement) bool { return other == s }) })
		w.twin.traps = append(w.twin.traps, t)
		return []ir.Statement{s, &ir.Trap{Armed: &t.armed, Spring: func() { w.spring(t) }}}
	case *ir.Bind:
		if s.Value == nil {
			break
		}
		if w.copies[s.Local] == nil {
			w.copies[s.Local] = &ir.Register{Of: s.Value.Type(), Variable: len(body.Variables)}
			body.Variables = append(body.Variables, s.Value.Type())
		}
		return []ir.Statement{assignment(w.copies[s.Local], s.Value), &ir.Bind{Local: s.Local, Value: w.copies[s.Local]}}
	}
	return []ir.Statement{s}
}

func assignment(to *ir.Register, value ir.Expr) ir.Statement {
	if address, ok := value.(*ir.Address); ok {
		// yaegi cannot take an address through a pointer to an array.
		if element, ok := address.Place.(*ir.Element); ok && element.Of.Type().Kind() == reflect.Pointer {
			op := operation.ElementAddress{From: element.Of.Type(), To: to.Of}
			return &ir.Call{Targets: []*ir.Register{to}, Callee: &ir.Constant{Value: op.Func(), Operation: op}, Args: element.Operands()}
		}
	}
	return &ir.Assign{Place: to, Value: value}
}

// arm has just those traps call the debugger at which it may stop.
func (d *Debugger) arm() {
	d.twins = slices.DeleteFunc(d.twins, func(pointer weak.Pointer[twin]) bool {
		t := pointer.Value()
		if t != nil {
			d.armTwin(t)
		}
		return t == nil
	})
}

//go:norace
func (d *Debugger) armTwin(tw *twin) {
	breakpoints := d.client().breakpoints
	for _, t := range tw.traps {
		t.breakpoints = nil
		for _, b := range breakpoints {
			if b.isAt(t) {
				t.breakpoints = append(t.breakpoints, b)
			}
		}
		t.armed = t.breakpoints != nil || d.stop != nil || d.goal.motion != Continue
	}
}
