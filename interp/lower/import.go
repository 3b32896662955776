package lower

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// Like compiled packages, these last as long as the process.
var (
	imported = map[string]*types.Package{}
	standIns = map[*types.Package]*Unit{}
)

// Import returns a package as cells see it: its generic functions are the
// stand-ins, which have source, and the rest is compiled.
func Import(path string) (*types.Package, error) {
	if imported[path] != nil {
		return imported[path], nil
	}
	pkg, err := symbols.Import(path)
	if err != nil {
		return nil, err
	}
	if sources := symbols.Generic(path); len(sources) > 0 {
		if pkg, err = withStandIns(pkg, sources); err != nil {
			return nil, fmt.Errorf("the generic part of %s: %w", path, err)
		}
	}
	imported[path] = pkg
	return pkg, nil
}

type importer struct{ self *types.Package }

func (i importer) Import(path string) (*types.Package, error) {
	if path == i.self.Path() {
		return i.self, nil
	}
	return Import(path)
}

func withStandIns(compiled *types.Package, sources []string) (_ *types.Package, err error) {
	files := make([]*ast.File, len(sources))
	for i, source := range sources {
		if files[i], err = parser.ParseFile(symbols.Fset, compiled.Path(), source, parser.SkipObjectResolution); err != nil {
			return nil, err
		}
	}
	unit := &Unit{Info: NewInfo(), Symbols: map[types.Object]*Symbol{}}
	config := types.Config{Importer: importer{compiled}}
	if unit.Package, err = config.Check(compiled.Path(), symbols.Fset, files, unit.Info); err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				unit.Symbols[unit.Info.Defs[decl.Name]] = &Symbol{template: &template{unit, decl}}
			}
		}
	}
	for _, name := range compiled.Scope().Names() {
		unit.Package.Scope().Insert(compiled.Scope().Lookup(name))
	}
	standIns[unit.Package] = unit
	return unit.Package, nil
}
