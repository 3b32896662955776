// Package check gives cells their meaning: it type-checks each against the names
// that earlier ones left, decides what a name declared again stands for, and
// hands package lower ordinary functions.
//
// All cells are of one package, so that unexported names match, and it is emptied
// for each. The session's names form a scope between it and the universe. A cell's
// statements are checked as the body of a function, and the variables that they
// declare are then hoisted.
package check

import (
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// A Scope is the names of a session.
type Scope struct {
	names map[string]*Binding
	*shared
}

// shared is what a Scope has in common with views of its past.
type shared struct {
	linker *lower.Linker
	home   *types.Package
	// bodies says where each function's latest body is.
	bodies map[*lower.Symbol]token.Pos
	// generics has the cells whose types the checker's later work may meet again.
	generics map[*lower.Symbol]*types.Info
	// docs has the comments of declarations, by name or by "Type.Member".
	docs map[string]string
}

// A Binding is what a name stands for. Declaring the name again with the same
// kind and type keeps the Binding.
type Binding struct {
	Object types.Object // a *types.PkgName for an import

	symbol     *lower.Symbol
	isResult   bool                  // it is the last result, not the user's own
	methods    []string              // of a type: those that its own cell declared
	dependents map[string]*dependent // of a constant: the cells whose functions use it, by text
}

// NewScope returns a scope without names.
func NewScope() *Scope {
	return &Scope{map[string]*Binding{}, &shared{
		linker:   lower.NewLinker(),
		home:     types.NewPackage("main", "main"),
		bodies:   map[*lower.Symbol]token.Pos{},
		docs:     map[string]string{},
		generics: map[*lower.Symbol]*types.Info{},
	}}
}

// Names returns the names that cells have declared or imported, sorted.
func (s *Scope) Names() []string { return slices.Sorted(maps.Keys(s.names)) }

// Lookup returns nil if no cell has declared or imported name.
func (s *Scope) Lookup(name string) *Binding { return s.names[name] }

// Forget removes a name. Earlier code that uses it keeps its meaning.
func (s *Scope) Forget(name string) { delete(s.names, name) }

// Value returns a variable, addressable, or the zero Value if the binding is none
// or nothing has used it. A type declared in a cell has its storage form there.
func (b *Binding) Value() reflect.Value {
	if b.symbol == nil {
		return reflect.Value{}
	}
	return b.symbol.Variable()
}

func (s *Scope) bind(name string, b *Binding) {
	if old := s.names[name]; old != nil && !old.isResult && !isImport(b.Object) {
		traces.Drop()
	}
	s.names[name] = b
}

func isImport(object types.Object) bool {
	_, ok := object.(*types.PkgName)
	return ok
}

// rebind returns the binding for a declaration of object, where old, which may
// be nil, is the name's binding so far.
func (s *Scope) rebind(old *Binding, object types.Object) *Binding {
	if old != nil && !old.isResult && old.Object.Pkg() == s.home &&
		reflect.TypeOf(old.Object) == reflect.TypeOf(object) && types.Identical(old.Object.Type(), object.Type()) {
		return old
	}
	b := &Binding{Object: s.adopt(object)}
	switch object.(type) {
	case *types.Var, *types.Func:
		b.symbol = new(lower.Symbol)
	}
	return b
}

// adopt returns the object that later cells see for one that a cell declared: where
// it can, a copy that does not keep the cell's scopes alive.
func (s *Scope) adopt(object types.Object) types.Object {
	switch o := object.(type) {
	case *types.Var:
		object = types.NewVar(o.Pos(), s.home, o.Name(), o.Type())
	case *types.Const:
		object = types.NewConst(o.Pos(), s.home, o.Name(), o.Type(), o.Val())
	case *types.Func:
		if o.Signature().TypeParams() == nil {
			object = types.NewFunc(o.Pos(), s.home, o.Name(), o.Signature())
		}
	}
	// An object keeps the first scope that it enters alive.
	types.NewScope(nil, token.NoPos, token.NoPos, "").Insert(object)
	return object
}

func (s *Scope) variables() []reflect.Value {
	var all []reflect.Value
	for _, b := range s.names {
		if v := b.Value(); v.IsValid() {
			all = append(all, v)
		}
	}
	return all
}
