package debug

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// A Breakpoint is at a line, or at the start of a function.
type Breakpoint struct {
	Text      string // of the whole cell or file, so it holds each time that is run
	Line      int    // as [StatementLine] gives it
	Function  string // in place of those: "f" or "T.Method"
	Condition string // a Go expression, or empty

	mu       sync.Mutex
	compiled map[*trap]*condition
}

func (b *Breakpoint) isAt(t *trap) bool {
	if b.Function != "" {
		return t == t.twin.traps[0] && b.Function == t.twin.body.Code.Name && !t.twin.body.Annotations.IsLoopBody
	}
	return b.Line == t.step.Line && b.Text == t.twin.text
}

// HasFunction reports whether a cell has declared "f" or "T.Method".
func (d *Debugger) HasFunction(name string) bool {
	defer d.Compiling()()
	name, method, isMethod := strings.Cut(name, ".")
	b := d.session.Installer().Scope.Snapshot()[name]
	if b == nil {
		return false
	}
	object := b.Object
	if _, isType := object.(*types.TypeName); isType && isMethod {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, object.Pkg(), method)
	}
	_, isFunction := object.(*types.Func)
	return isFunction && isMethod == (object != b.Object)
}

// StatementLine returns the first line of text, from line on, at which the debugger
// can stop. It returns 0 if there is none.
func StatementLine(text string, line int) (found int) {
	cell, _ := source.Parse("", text, func(int) bool { return true }) // what could be parsed will do
	if cell == nil {
		return 0
	}
	offer := func(pos token.Pos) {
		if at := cell.File.PositionFor(pos, false).Line; at >= line && (found == 0 || at < found) {
			found = at
		}
	}
	offerEnd := func(body *ast.BlockStmt) {
		if body != nil && !endsInReturn(body) {
			offer(body.Rbrace)
		}
	}
	inHeader := map[ast.Stmt]bool{}
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			offerEnd(n.Body)
		case *ast.FuncLit:
			offerEnd(n.Body)
		case *ast.CommClause:
			inHeader[n.Comm] = true
		case ast.Stmt:
			if lower.IsStep(n) && !inHeader[n] {
				offer(n.Pos())
			}
		}
		return true
	}
	for _, decl := range cell.Decls {
		if general, ok := decl.(*ast.GenDecl); ok && general.Tok == token.VAR {
			for _, spec := range general.Specs {
				if spec.(*ast.ValueSpec).Values != nil {
					offer(spec.Pos())
				}
			}
		}
		ast.Inspect(decl, visit)
	}
	for _, s := range cell.Stmts {
		ast.Inspect(s, visit)
	}
	return found
}

func endsInReturn(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	_, isReturn := body.List[len(body.List)-1].(*ast.ReturnStmt)
	return isReturn
}

// A condition is compiled once for each trap, with variables of its own that take the
// values of the frame's.
type condition struct {
	locals []Local
	run    func(context.Context) ([]any, error)
	err    error
}

// hits reports whether one of the breakpoints at t stops the calling goroutine. One
// whose condition cannot be evaluated does, and fault then says why.
func (d *Debugger) hits(ctx context.Context, breakpoints []*Breakpoint, t *trap) (isHit bool, fault string) {
	for _, b := range breakpoints {
		if strings.TrimSpace(b.Condition) == "" {
			return true, ""
		}
		switch holds, err := b.holds(ctx, d, t); {
		case err != nil && !t.step.BeforeLoop: // where the loop's variables are still to come
			return true, fmt.Sprintf("the condition %s cannot be evaluated: %v", b.Condition, err)
		case holds:
			return true, ""
		}
	}
	return false, ""
}

func (b *Breakpoint) holds(ctx context.Context, d *Debugger, t *trap) (bool, error) {
	frame := d.frames(machine.Frames()[:1])[0]
	frame.standAt(t)
	locals := frame.locals()

	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.compiled[t]
	if c == nil {
		c = new(condition)
		for _, local := range locals {
			if local.value.IsValid() {
				local.value = reflect.New(local.value.Type()).Elem()
			}
			c.locals = append(c.locals, local)
		}
		c.run, c.err = d.compile(b.Condition, c.locals)
		if b.compiled == nil {
			b.compiled = map[*trap]*condition{}
		}
		b.compiled[t] = c
	}
	if c.err != nil {
		return false, c.err
	}
	for i, local := range locals {
		if local.value.IsValid() {
			c.locals[i].value.Set(local.value)
		}
	}
	values, err := c.run(ctx)
	if err != nil {
		return false, err
	}
	if len(values) != 1 || reflect.ValueOf(values[0]).Kind() != reflect.Bool {
		return false, errors.New("it is no bool")
	}
	return reflect.ValueOf(values[0]).Bool(), nil
}
