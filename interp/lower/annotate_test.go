package lower

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

const annotatedSource = `package main
type body struct{ x, v float64 }
var bodies [5]body
func advance(dt float64) {
	for i := range bodies {
		b := &bodies[i]
		b.x += dt * b.v
	}
}
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for i := range len(a) {
		previous := row[0]
		for j := range len(b) {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			previous, row[j+1] = row[j+1], min(row[j]+1, previous+cost)
		}
	}
	return row[len(b)]
}
func fib(n int) int {
	a, b := 0, 1
	for ; n > 0; n-- {
		a, b = b, a+b
	}
	return a
}
func mean(xs []body) (m body) {
	count := 0
	add := func(b body) { m.x += b.x; count++ }
	for _, x := range xs {
		unused, twice := 3, body{2 * x.x, x.v}
		_ = unused
		twice.v++
		add(twice)
	}
	m.x /= float64(count)
	return m
}`

// statementCounts compiles the source, and counts what each function runs. Marks are
// left out, since a unit without a file, which gets no annotations, has no lines either.
func statementCounts(t *testing.T, annotated bool) map[string]int {
	fset := token.NewFileSet()
	fset.AddFile("", 1<<39, 0) // above the positions of imported packages
	file, err := parser.ParseFile(fset, "source", annotatedSource, 0)
	if err != nil {
		t.Fatal(err)
	}
	unit := &Unit{Info: symbols.NewInfo(), Symbols: map[types.Object]*Symbol{}}
	if unit.Package, err = new(types.Config).Check("main", fset, []*ast.File{file}, unit.Info); err != nil {
		t.Fatal(err)
	}
	if annotated {
		unit.File, unit.Lines = fset.File(file.Pos()), strings.Split(annotatedSource, "\n")
	}
	unit.Symbols[unit.Package.Scope().Lookup("bodies")] = new(Symbol)
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			unit.Funcs, unit.Symbols[unit.Info.Defs[fn.Name]] = append(unit.Funcs, fn), new(Symbol)
		}
	}
	var functions []*ir.Function
	linker := NewLinker()
	linker.afterPass = func(pass string, f *function) {
		if pass == "registers" {
			functions = append(functions, f.lowered)
		}
	}
	if _, err := linker.Compile(unit); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, f := range functions {
		if (f.Annotations != nil) != annotated {
			t.Errorf("%s has the annotations %v", f.Code.Name, f.Annotations)
		}
		for s := range f.Statements() {
			if _, isMark := s.(*ir.Mark); !isMark && !f.IsIdle(s) {
				counts[fmt.Sprintf("%s %T", f.Code.Name, s)]++
			}
		}
	}
	return counts
}

func TestAnnotationsAddNoStatement(t *testing.T) {
	if with, without := statementCounts(t, true), statementCounts(t, false); !maps.Equal(with, without) || len(with) == 0 {
		t.Errorf("with annotations:\n%v\nwithout:\n%v", with, without)
	}
}
