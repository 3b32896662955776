package lower

import (
	"go/ast"
	"go/parser"
	"go/types"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

func TestMain(m *testing.M) {
	Verify = true
	m.Run()
}

func checkSource(t *testing.T, path, text string, importer symbols.Importer) *Unit {
	t.Helper()
	file, err := parser.ParseFile(symbols.Fset, "source", text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	unit := &Unit{Info: symbols.NewInfo(), File: symbols.Fset.File(file.Pos()), Lines: strings.Split(text, "\n"), Symbols: map[types.Object]*Symbol{}}
	config := types.Config{Importer: importer, GoVersion: symbols.GoVersion}
	if unit.Package, err = config.Check(path, symbols.Fset, []*ast.File{file}, unit.Info); err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			unit.Funcs, unit.Symbols[unit.Info.Defs[decl.Name]] = append(unit.Funcs, decl), new(Symbol)
		}
	}
	for _, name := range unit.Package.Scope().Names() {
		if v, ok := unit.Package.Scope().Lookup(name).(*types.Var); ok {
			unit.Symbols[v] = new(Symbol)
		}
	}
	return unit
}

// compileWatching compiles declarations, and shows watch the function f after each pass.
func compileWatching(t *testing.T, declarations string, watch func(pass string, f *function)) error {
	t.Helper()
	linker := NewLinker()
	linker.afterPass = func(pass string, f *function) {
		if strings.HasPrefix(f.source.Name()+"[", "f[") {
			watch(pass, f)
		}
	}
	_, err := linker.Compile(checkSource(t, "main", "package main; "+declarations, symbols.ForCells))
	return err
}
