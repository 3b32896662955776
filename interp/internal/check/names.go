package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

func (c *Cell) importBinding(name string, pkg *types.Package) *Binding {
	return &Binding{Object: c.scope.adopt(types.NewPkgName(token.NoPos, c.scope.home, name, pkg))}
}

// resolveImports settles what the cell's imports and the earlier names that it
// mentions stand for.
func (c *Cell) resolveImports() {
	c.imports = map[string]*Binding{}
	for _, spec := range c.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if spec.Name != nil && spec.Name.Name == "_" && symbols.IsAdded(path) {
			continue // its types have not been read
		}
		pkg, err := symbols.ForCells(path)
		switch {
		case err != nil:
			c.fault(spec.Path.Pos(), err.Error())
		case spec.Name == nil:
			c.imports[pkg.Name()] = c.importBinding(pkg.Name(), pkg)
		case spec.Name.Name == ".":
			for _, name := range pkg.Scope().Names() {
				if token.IsExported(name) {
					c.imports[name] = &Binding{Object: pkg.Scope().Lookup(name)}
				}
			}
		case spec.Name.Name != "_":
			c.imports[spec.Name.Name] = c.importBinding(spec.Name.Name, pkg)
		}
	}
	for _, decl := range c.Decls {
		ast.Inspect(decl, c.resolve)
	}
	for _, stmt := range c.Stmts {
		ast.Inspect(stmt, c.resolve)
	}
}

func (c *Cell) resolve(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.Ident:
		if b := c.imports[n.Name]; b != nil {
			c.Used[n.Name] = b
		} else if b := c.scope.names[n.Name]; b != nil {
			c.Used[n.Name] = c.latest(b)
		}
	case *ast.SelectorExpr:
		id, ok := n.X.(*ast.Ident)
		if !ok || c.Used[id.Name] != nil || c.imports[id.Name] != nil || c.scope.names[id.Name] != nil {
			break
		}
		if path, ok := symbols.ByName(id.Name); ok {
			if pkg, err := symbols.ForCells(path); err == nil {
				c.Used[id.Name] = c.importBinding(id.Name, pkg)
			}
		}
	}
	return true
}

// latest follows an import to the package's latest version, which the import of
// another package may have brought.
func (c *Cell) latest(b *Binding) *Binding {
	name, ok := b.Object.(*types.PkgName)
	if !ok {
		return b
	}
	pkg, err := symbols.ForCells(name.Imported().Path())
	if err != nil || pkg == name.Imported() {
		return b
	}
	return c.importBinding(name.Name(), pkg)
}

// emptyPackage empties the package, and lets it see the names that the cell uses.
func (c *Cell) emptyPackage() *types.Package {
	pkg := c.scope.home
	outer := types.NewScope(types.Universe, token.NoPos, token.NoPos, "session")
	// The scope keeps its address, since the checker expects every type to lie within it.
	*pkg.Scope() = *types.NewScope(outer, token.NoPos, token.NoPos, "cell")
	for _, b := range c.Used {
		outer.Insert(b.Object)
	}
	integer, anything := types.Typ[types.Int], types.NewInterfaceType(nil, nil).Complete()
	outer.Insert(types.NewTypeName(token.NoPos, nil, intName, integer))
	outer.Insert(types.NewFunc(token.NoPos, pkg, showName, signature(true, types.NewSlice(anything))))
	c.CommandFunc = types.NewFunc(token.NoPos, pkg, commandName, signature(true, integer, types.NewSlice(signature(false, integer))))
	outer.Insert(c.CommandFunc)
	return pkg
}

func signature(variadic bool, params ...types.Type) *types.Signature {
	vars := make([]*types.Var, len(params))
	for i, t := range params {
		vars[i] = types.NewParam(token.NoPos, nil, "", t)
	}
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(vars...), nil, variadic)
}
