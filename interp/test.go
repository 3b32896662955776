package interp

import (
	"fmt"
	"go/ast"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/celltest"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// withTests returns body followed, if the cell says %test, by its tests. They come
// last wherever that line stands, since they may need the cell's variables.
func (e *execution) withTests(cell *source.Cell, body func()) func() {
	return func() {
		body()
		for _, line := range cell.Commands {
			if line.Name != "%test" {
				continue
			}
			err := e.runTests(cell, line.Args)
			if machine.CurrentRun().IsInterrupted() {
				machine.Stop()
			}
			if err != nil {
				machine.Reject(err)
			}
		}
	}
}

func (e *execution) runTests(cell *source.Cell, args string) error {
	var suite celltest.Suite
	for _, decl := range cell.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		if !isFunc || fn.Recv != nil || !celltest.IsTest(fn.Name.Name) {
			continue
		}
		var value reflect.Value
		if symbol := e.scope.Lookup(fn.Name.Name).Symbol; fn.Type.TypeParams == nil {
			value = symbol.Function()
		}
		if err := suite.Add(fn.Name.Name, value); err != nil {
			return fmt.Errorf("%%test: %w", err)
		}
	}
	if err := suite.Run(args); err != nil {
		return fmt.Errorf("%%test: %w", err)
	}
	return nil
}
