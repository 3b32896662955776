// Package check type-checks each cell against the names that earlier ones left, and
// decides what a name declared again stands for. It compiles and runs nothing.
//
// All cells are of one package, so that unexported names match, and it is emptied
// for each. The session's names form a scope between it and the universe. A cell's
// statements are checked as the body of a function.
//
// A check changes nothing but the methods of earlier cells' types, which
// [Cell.Discard] puts back. Names change only through [Scope.Bind] and [Scope.Forget].
package check

import (
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/interp/lower"
)

// A Scope is the names of a session.
type Scope struct {
	names map[string]*Binding
	*shared
}

// shared is what a Scope has in common with its views.
type shared struct {
	binding sync.Mutex // lets the debugger take a snapshot while a cell binds its variables
	home    *types.Package
	// docs has the comments of declarations, by name or by "Type.Member".
	docs map[string]string
	// elsewhere visits the types that no name leads to, and that will be looked at again.
	elsewhere func(visit func(types.Type))
}

// A Binding is what a name stands for. Declaring the name again with the same
// kind and type keeps the Binding, and so earlier code follows. All untyped numbers
// count as one type, since nobody chose between 1 and 0.5 for their types.
type Binding struct {
	Object   types.Object  // a *types.PkgName for an import
	Symbol   *lower.Symbol // of a cell's variable or function; otherwise nil
	IsResult bool          // it holds a value that a cell showed, and is not the user's own
	Where    string        // its latest declaration, as "cell 3:1"; empty for an import

	methods []string // of a type: those that its own cell declared
}

// NewScope returns a scope without names. When a generic type's methods change, each
// of its instances must be told, so elsewhere visits the types that the caller keeps.
func NewScope(elsewhere func(visit func(types.Type))) *Scope {
	return &Scope{map[string]*Binding{}, &shared{home: types.NewPackage("main", "main"), docs: map[string]string{}, elsewhere: elsewhere}}
}

// View returns a scope of the same session with other names, such as those that an
// earlier cell saw.
func (s *Scope) View(names map[string]*Binding) *Scope { return &Scope{names, s.shared} }

// Names returns the names that cells have declared or imported, sorted.
func (s *Scope) Names() []string { return slices.Sorted(maps.Keys(s.names)) }

// Snapshot returns a copy of the names. It alone may be called while a cell runs.
func (s *Scope) Snapshot() map[string]*Binding {
	s.binding.Lock()
	defer s.binding.Unlock()
	return maps.Clone(s.names)
}

// Lookup returns nil if no cell has declared or imported name.
func (s *Scope) Lookup(name string) *Binding { return s.names[name] }

// Forget removes a name. Earlier code that uses it keeps its meaning.
func (s *Scope) Forget(name string) {
	delete(s.names, name)
	*s.home.Scope() = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "cell") // it has what the last cell used
}

// Detach returns a binding for object that no name has, and so no later cell changes.
func (s *Scope) Detach(object types.Object) *Binding { return s.declare(object, nil).Binding }

// Value returns a variable, addressable, or the zero Value if the binding is none
// or nothing has used it. A type declared in a cell has its storage form there.
func (b *Binding) Value() reflect.Value {
	if b.Symbol == nil {
		return reflect.Value{}
	}
	return b.Symbol.Variable()
}

// Bind makes a declaration's name stand for its binding.
func (s *Scope) Bind(d Declaration) {
	s.binding.Lock()
	defer s.binding.Unlock()
	// A binding that is kept takes the constant's new value, or the function's new
	// names for its parameters.
	switch d.Object.(type) {
	case *types.Const, *types.Func:
		if d.Object != d.Binding.Object {
			d.Binding.Object = s.adopt(d.Object)
		}
	}
	d.Binding.Where, s.names[d.Object.Name()] = d.Where, d.Binding
}

// declare pairs object with its binding. old, which may be nil, is the name's
// binding so far.
func (s *Scope) declare(object types.Object, old *Binding) Declaration {
	if old != nil && !old.IsResult && old.Object.Pkg() == s.home && isAlike(old.Object, object) {
		return Declaration{Object: object, Binding: old}
	}
	b := &Binding{Object: s.adopt(object)}
	switch object.(type) {
	case *types.Var, *types.Func:
		b.Symbol = new(lower.Symbol)
	}
	return Declaration{Object: object, Binding: b}
}

func isAlike(old, again types.Object) bool {
	return reflect.TypeOf(old) == reflect.TypeOf(again) &&
		(types.Identical(old.Type(), again.Type()) || isUntypedNumber(old.Type()) && isUntypedNumber(again.Type()))
}

func isUntypedNumber(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&types.IsUntyped != 0 && basic.Info()&types.IsNumeric != 0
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
