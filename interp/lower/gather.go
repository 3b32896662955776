package lower

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// The gather pass collects what go/ssa must be shown: the source of the generic
// functions that the unit can reach, and the bare names of everything else. So a
// cell costs the same however large the session or the imported packages are.
//
//	slices.SortFunc(xs, less)    source: SortFunc and its helpers
//	                             names:  xs, less

// A portion is the part of one package that a compilation needs.
type portion struct {
	info  *types.Info // nil if there are only names
	funcs []*ast.FuncDecl
	names []types.Object
}

type gatherer struct {
	*compilation
	portions map[*types.Package]*portion
	seen     map[types.Object]bool
	types    typewalk.Walker
}

func (c *compilation) gather(units []*Unit) map[*types.Package]*portion {
	g := &gatherer{compilation: c, portions: map[*types.Package]*portion{}, seen: map[types.Object]bool{}}
	g.types.Visit = g.visitType
	for _, unit := range units {
		for _, decl := range unit.Funcs {
			g.seen[unit.Info.Defs[decl.Name]] = true
		}
	}
	for _, unit := range units {
		for _, decl := range unit.Funcs {
			g.source(unit, decl)
		}
	}
	for _, decl := range c.root.Funcs {
		for _, instance := range c.root.Symbols[c.root.Info.Defs[decl.Name]].liveInstances() {
			for _, t := range instance.typeArgs {
				g.types.Walk(t)
			}
		}
	}
	for _, table := range c.stale {
		g.types.Walk(table.of)
	}
	return g.portions
}

func (g *gatherer) portion(pkg *types.Package) *portion {
	if g.portions[pkg] == nil {
		g.portions[pkg] = new(portion)
	}
	return g.portions[pkg]
}

func (g *gatherer) source(unit *Unit, decl *ast.FuncDecl) {
	p := g.portion(unit.Package)
	if p.info == nil {
		p.info = unit.Info
	}
	if !slices.Contains(g.units, unit) {
		g.units = append(g.units, unit)
		maps.Copy(g.symbols, unit.Symbols)
		maps.Copy(g.origins, unit.Origins)
	}
	p.funcs = append(p.funcs, decl)
	ast.Inspect(decl, func(n ast.Node) bool {
		if p.info != unit.Info {
			defer copyInfo(p.info, unit.Info, n)
		}
		id, ok := n.(*ast.Ident)
		if !ok || unit.Info.Uses[id] == nil {
			return true
		}
		// Earlier generic code calls the latest declaration of a generic function.
		if symbol := unit.Symbols[unit.Info.Uses[id]]; symbol != nil && symbol.template != nil && symbol.template.decl.Recv == nil {
			latest := symbol.template.object()
			unit.Info.Uses[id], unit.Symbols[latest], g.symbols[latest] = latest, symbol, symbol
		}
		g.object(unit.Info.Uses[id])
		return true
	})
}

// copyInfo serves go/ssa, which takes one Info for a package, though each cell has its own.
func copyInfo(to, from *types.Info, n ast.Node) {
	copyEntry(to.Types, from.Types, n)
	copyEntry(to.Defs, from.Defs, n)
	copyEntry(to.Uses, from.Uses, n)
	copyEntry(to.Implicits, from.Implicits, n)
	copyEntry(to.Instances, from.Instances, n)
	copyEntry(to.Selections, from.Selections, n)
}

func copyEntry[K comparable, V any](to, from map[K]V, n ast.Node) {
	if key, ok := n.(K); ok {
		if value, ok := from[key]; ok {
			to[key] = value
		}
	}
}

func (g *gatherer) object(object types.Object) {
	if fn, ok := object.(*types.Func); ok {
		object = fn.Origin()
	}
	if g.seen[object] {
		return
	}
	g.seen[object] = true
	g.types.Walk(object.Type())
	symbol := g.symbolOf(object)
	switch object := object.(type) {
	case *types.Var:
		if symbol != nil || isHostVariable(object) {
			g.name(object)
		}
	case *types.Func:
		switch {
		case symbol != nil && symbol.template != nil && symbol.template.object() == object:
			g.source(symbol.template.unit, symbol.template.decl)
		case object.Signature().Recv() == nil:
			g.name(object)
		}
	}
}

func (g *gatherer) name(object types.Object) {
	p := g.portion(object.Pkg())
	p.names = append(p.names, object)
}

func (g *gatherer) visitType(t types.Type) []types.Type {
	named, ok := t.(*types.Named)
	if !ok || isHost(named) {
		return typewalk.Parts(t)
	}
	for method := range named.Origin().Methods() {
		g.object(method)
	}
	return append(typewalk.Parts(t), named.Origin().Underlying())
}

// symbolOf returns nil for an object of a compiled package.
func (c *compilation) symbolOf(object types.Object) *Symbol {
	if symbol := c.symbols[object]; symbol != nil {
		return symbol
	}
	if fn, ok := object.(*types.Func); ok && MethodSymbol(fn) != nil {
		return MethodSymbol(fn)
	}
	return templatesOf(object.Pkg())[object]
}
