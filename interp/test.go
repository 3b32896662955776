package interp

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/celltest"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// cellTests is what all the parts of a cell have for %test.
type cellTests struct {
	runs  []string // the options of each %test line
	names []string // of the tests and benchmarks
}

func (t *cellTests) add(part *source.Cell) {
	for _, line := range part.Commands {
		if line.Name == "%test" {
			t.runs = append(t.runs, line.Args)
		}
	}
	for _, decl := range part.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		if isFunc && fn.Recv == nil && celltest.IsTest(fn.Name.Name) && !slices.Contains(t.names, fn.Name.Name) {
			t.names = append(t.names, fn.Name.Name)
		}
	}
}

// withTests returns body followed, if the cell says %test, by its tests. They come
// last wherever that line stands, since they may need the cell's variables.
func (e *execution) withTests(body func()) func() {
	return func() {
		body()
		for _, args := range e.tests.runs {
			err := e.runTests(args)
			if machine.CurrentRun().IsInterrupted() {
				machine.Stop()
			}
			if err != nil {
				machine.Reject(fmt.Errorf("%%test: %w", err))
			}
		}
	}
}

func (e *execution) runTests(args string) error {
	var suite celltest.Suite
	for _, name := range e.tests.names {
		binding := e.scope.Lookup(name)
		if binding == nil { // a later %reset has forgotten it
			continue
		}
		var value reflect.Value
		if fn, isFunc := binding.Object.(*types.Func); isFunc && fn.Signature().TypeParams() == nil {
			value = binding.Symbol.Function()
		}
		if err := suite.Add(name, value); err != nil {
			return err
		}
	}
	return suite.Run(args)
}
