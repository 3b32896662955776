package lower

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// An imported package is compiled, but for its generic code, which is lowered for
// each instantiation like a cell's. The standard library's is a stand-in, all of
// which is interpreted. A module's is its own source, which goes on using the
// package's compiled functions, variables and types, the unexported ones too.

// templates has the interpreted functions of imported packages. Like compiled ones,
// they last as long as the process.
var templates = map[*types.Package]map[types.Object]*Symbol{}

func templatesOf(pkg *types.Package) map[types.Object]*Symbol {
	source := symbols.SourceOf(pkg)
	if source == nil || templates[pkg] != nil {
		return templates[pkg]
	}
	templates[pkg] = map[types.Object]*Symbol{}
	for _, file := range source.Files {
		unit := &Unit{Package: pkg, Info: source.Info}
		if !source.IsStandIn {
			unit.File, unit.Lines = file.File(), strings.Split(file.Text, "\n")
		}
		for decl := range file.Funcs {
			if fn := source.Info.Defs[decl.Name].(*types.Func); source.IsStandIn || isGeneric(fn) {
				templates[pkg][fn] = &Symbol{template: &template{unit, decl}}
			}
		}
	}
	return templates[pkg]
}

// isInterpreted reports whether nothing that pkg declares is compiled.
func isInterpreted(pkg *types.Package) bool {
	source := symbols.SourceOf(pkg)
	return pkg != nil && pkg.Path() == "main" || source != nil && source.IsStandIn
}

// isOfModule reports whether pkg came with a plugin.
func isOfModule(pkg *types.Package) bool { return pkg != nil && symbols.IsAdded(pkg.Path()) }

// isHost reports whether t is compiled and not generic.
func isHost(t *types.Named) bool {
	name := t.Obj()
	isInGenericCode := symbols.SourceOf(name.Pkg()) != nil && name.Parent() != name.Pkg().Scope()
	return !isInterpreted(name.Pkg()) && !isInGenericCode && t.TypeParams() == nil
}

func isHostVariable(v *types.Var) bool {
	return v.Pkg() != nil && !isInterpreted(v.Pkg()) && v.Parent() == v.Pkg().Scope()
}

// compiledInstance returns the instance of a module's generic type that compiled
// code uses, or nil if it uses none. As its storage form, that serves even if cells
// would lay the type out otherwise.
func compiledInstance(name *types.TypeName, args []*celltype.Type) reflect.Type {
	if len(args) == 0 || !isOfModule(name.Pkg()) || name.Parent() != name.Pkg().Scope() {
		return nil
	}
	spelled := (&celltype.Type{Name: name.Pkg().Name() + "." + name.Name(), TypeArgs: args}).String()
	return rtype.Compiled(name.Pkg().Path(), spelled)
}

// hasNamesake reports whether a type in a module's generic function shares its name with
// another that takes type arguments. Their descriptors do not say which is which.
func hasNamesake(local *types.TypeName) bool {
	if !isOfModule(local.Pkg()) {
		return false
	}
	for id, object := range symbols.SourceOf(local.Pkg()).Info.Defs {
		if _, isType := object.(*types.TypeName); isType && id.Name == local.Name() && id.Pos() != local.Pos() {
			if named, ok := object.Type().(*types.Named); ok && !isHost(named) {
				return true
			}
		}
	}
	return false
}

// joinTypes has the types that modules' compiled code has too share its descriptors, or
// type assertions would tell the two apart. An import reaches those of earlier cells too.
func (c *compilation) joinTypes() {
	for _, t := range c.described {
		c.isDynamic[t] = c.isDynamic[t] || c.boxedOrAsserted[t]
	}
	additions, due := symbols.Additions(), maps.Values(c.described)
	if additions == 0 {
		return
	}
	if additions != c.additions {
		c.additions, due = additions, maps.Keys(c.isDynamic)
	}
	for _, t := range slices.SortedFunc(due, func(a, b *celltype.Type) int { return a.ID() - b.ID() }) {
		outdated, whyApart := t.Join()
		c.outdated = c.outdated || outdated
		if whyApart != "" && c.isDynamic[t] && t.Kind != reflect.Interface {
			notice.Give("type assertions and == tell the %s of cells from that of compiled code, since %s", t, whyApart)
		}
		if t.PkgPath == "unique" && t.IsJoined() && t.TypeArgs[0].Host != reflect.TypeFor[string]() {
			notice.Give("a %s that cells make never equals one that compiled code makes; compare their values", t)
		}
	}
}

// compiledMember returns a compiled package's function, or its variable,
// addressable, or the zero Value.
func (c *compilation) compiledMember(object types.Object) reflect.Value {
	if v, ok := symbols.Value(object.Pkg().Path(), object.Name()); ok {
		return v
	}
	// Of what only a module's generic code can name, just the address is known. So its
	// type must be one that cells lay out as the compiler does.
	address := symbols.Address(object.Pkg().Path(), object.Name())
	if address == nil {
		return reflect.Value{}
	}
	t := c.describe(object.Type())
	if !t.HasCompiledLayout() {
		c.refuseInterface("the type of " + object.Pkg().Path() + "." + object.Name())
	}
	if _, isFunc := object.(*types.Func); isFunc {
		return rtype.FuncAt(address, t.Storage())
	}
	return reflect.NewAt(t.Storage(), address).Elem()
}
