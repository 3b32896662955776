package interp

import (
	"fmt"
	"go/ast"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/celltest"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// cellTests is what all the parts of a cell have for %test.
type cellTests struct {
	runs      []string // the options of each %test line
	functions []testFunction
}

type testFunction struct {
	name   string
	symbol *lower.Symbol // nil if it is generic
}

// add takes a part whose names scope has just been given.
func (t *cellTests) add(part *source.Cell, scope *check.Scope) {
	for _, line := range part.Commands {
		if line.Name == "%test" {
			t.runs = append(t.runs, line.Args)
		}
	}
	for _, decl := range part.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		if !isFunc || fn.Recv != nil || !celltest.IsTest(fn.Name.Name) {
			continue
		}
		added := testFunction{name: fn.Name.Name}
		if fn.Type.TypeParams == nil {
			added.symbol = scope.Lookup(added.name).Symbol
		}
		t.functions = append(slices.DeleteFunc(t.functions, func(f testFunction) bool { return f.name == added.name }), added)
	}
}

// withTests returns body followed, if the cell says %test, by its tests. They come
// last wherever that line stands, since they may need the cell's variables.
func (e *execution) withTests(body func()) func() {
	return func() {
		body()
		for _, args := range e.tests.runs {
			err := e.tests.run(args)
			if machine.CurrentRun().IsInterrupted() {
				machine.Stop()
			}
			if err != nil {
				machine.Reject(fmt.Errorf("%%test: %w", err))
			}
		}
	}
}

func (t *cellTests) run(args string) error {
	var suite celltest.Suite
	for _, f := range t.functions {
		var value reflect.Value
		if f.symbol != nil {
			value = f.symbol.Function()
		}
		if err := suite.Add(f.name, value); err != nil {
			return err
		}
	}
	return suite.Run(args)
}
