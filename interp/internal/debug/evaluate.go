package debug

import (
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/install"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// Evaluate runs an expression, and returns its values, or runs statements. It sees the
// locals of frame, which may be nil, and the session's names, and it declares nothing.
// An interrupt ends it, as does ctx. No breakpoint stops it.
func (d *Debugger) Evaluate(ctx context.Context, frame *Frame, code string) ([]any, error) {
	var locals []Local
	if frame != nil && frame.body == nil {
		// Even the names of its locals are unknown, and a global must not pass for one.
		return nil, errors.New("this call ran as compiled code, so nothing can be evaluated in it; select an outer frame")
	} else if frame != nil {
		locals = frame.locals()
	}
	run, err := d.compile(code, locals)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	cellCtx := d.cell.ctx
	d.evaluated = run
	d.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(cellCtx, cancel)()

	// The code that has stopped may hold a local's value anywhere, unless the local is in memory.
	copies := slices.DeleteFunc(locals, func(local Local) bool { return local.Indirect || !local.value.IsValid() })
	before := make([]string, len(copies))
	for i, local := range copies {
		before[i] = bytesOf(local.value)
	}
	values, err := run(ctx)
	for i, local := range copies {
		if bytesOf(local.value) != before[i] {
			return nil, fmt.Errorf("%s keeps its value: the debugger can change globals, captured variables, and what a pointer, slice or map refers to", local.Name)
		}
	}
	return values, err
}

// Render returns the forms in which a cell would show the values.
func Render(ctx context.Context, values []any) (display.Bundle, error) {
	rendered := make(chan display.Bundle, 1)
	if machine.Aside(ctx, func() { rendered <- display.Render(values...) }) != nil {
		return display.Bundle{}, errors.New("the value could not be shown")
	}
	return <-rendered, nil
}

// Text returns the values as a cell would print them.
func Text(ctx context.Context, values []any) (string, error) {
	shown, err := Render(ctx, values)
	text, _ := shown.Data["text/plain"].(string)
	return strings.TrimRight(text, "\n"), err
}

func bytesOf(v reflect.Value) string {
	return string(unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size()))
}

const takeName = "take" + lower.Generated

// compile returns what runs code on the locals, whose values are addressable.
func (d *Debugger) compile(code string, locals []Local) (run func(context.Context) ([]any, error), err error) {
	defer d.Compiling()()
	installer := d.session.Installer()
	names := installer.Scope.Snapshot()
	bind := func(object types.Object, symbol *lower.Symbol) {
		b := installer.Scope.Detach(object)
		b.Symbol, names[object.Name()] = symbol, b
	}
	for _, local := range locals {
		// One that has no value still hides a global of its name.
		bind(types.NewVar(token.NoPos, nil, local.Name, local.Type), lower.VariableAt(local.value))
	}
	var taken []any
	anys := types.NewTuple(types.NewParam(token.NoPos, nil, "", types.NewSlice(types.Universe.Lookup("any").Type())))
	take := types.NewFunc(token.NoPos, nil, takeName, types.NewSignatureType(nil, nil, nil, anys, nil, true))
	bind(take, lower.Native(func(values ...any) { taken = values }))
	installer = installer.Within(names)

	cell, err := checkInFrame(installer.Scope, code)
	if err != nil {
		return nil, err
	}
	for _, local := range locals {
		if !local.value.IsValid() && slices.Contains(slices.Collect(maps.Values(cell.Info.Uses)), names[local.Name].Object) {
			return nil, fmt.Errorf("the value of %s was %s", local.Name, notKept)
		}
	}
	body, err := installer.Install(cell, install.Host{})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) ([]any, error) {
		taken = nil
		if failure := machine.Aside(ctx, body); failure != nil {
			return nil, errors.New(d.session.Describe(failure))
		}
		return taken, nil
	}, nil
}

// checkInFrame checks code as a cell that hands its values to takeName. Statements go
// into a block, so that what they declare is not the session's.
func checkInFrame(scope *check.Scope, code string) (*check.Cell, error) {
	checked := func(text string) (*check.Cell, error) {
		parsed, err := source.Parse("evaluation", text, func(int) bool { return false })
		if err != nil {
			return nil, err
		}
		if len(parsed.Stmts) != 1 || len(parsed.Decls)+len(parsed.Imports)+len(parsed.Commands) > 0 {
			return nil, errors.New("syntax error: unexpected }")
		}
		return scope.Check(parsed)
	}
	block := "{ " + code + "\n}"
	expression, err := parser.ParseExpr(code)
	if err != nil {
		return checked(block)
	}
	code = code[expression.Pos()-1 : expression.End()-1] // without a comment at its end
	cell, err := checked("(" + code + ")")
	if err != nil {
		return nil, err
	}
	if cell.Trailing == nil {
		return checked(block)
	}
	if results, shown, _ := cell.Results(); shown == 0 && len(results) > 1 { // what fmt.Println returns
		return checked(block)
	}
	return checked(takeName + "(" + code + ")")
}

func (d *Debugger) describe(t types.Type) *celltype.Type {
	defer d.Compiling()()
	return d.session.Installer().Describe(t)
}

// variable takes a value in storage form, or the zero Value.
func (d *Debugger) variable(name string, t types.Type, value reflect.Value) Variable {
	if !value.IsValid() {
		return Variable{Name: name, declared: types.TypeString(t, (*types.Package).Name), isLost: true}
	}
	return Variable{Name: name, value: rtype.Retype(value, d.describe(t).Public())}
}
