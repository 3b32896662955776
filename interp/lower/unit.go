package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Unit is a checked package, of which only the functions need compiling: it
// has no initializers.
type Unit struct {
	Package *types.Package
	Info    *types.Info
	Funcs   []*ast.FuncDecl
	// File and Lines are the source, for tracebacks. No two units share a position.
	File  *token.File
	Lines []string
	// Symbols has every function and method that Funcs declares, and every
	// interpreted package-level variable or function that they use.
	Symbols map[types.Object]*Symbol
	// ChangesMethods is set if an earlier unit's type has gained or lost a method.
	ChangesMethods bool
}

// NewInfo returns an Info that records what a Unit needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

// A Symbol is a variable or function at run time. Objects of identical type may
// share one, and then earlier code sees the later value or body. The zero value
// is ready to use.
type Symbol struct {
	value     reflect.Value        // a pointer to the variable, or the compiled function
	template  *template            // set if the function is compiled on demand
	instances map[string]*instance // by type arguments; a plain function has one
}

// A template is the source of a generic function.
type template struct {
	unit *Unit
	decl *ast.FuncDecl
}

func (t *template) object() *types.Func { return t.unit.Info.Defs[t.decl.Name].(*types.Func) }

type instance struct {
	*machine.Func
	typeArgs []types.Type
	receiver types.Type
	epoch    int // of the Linker, when the instance was compiled
}

// Native returns the symbol of a compiled function.
func Native(fn any) *Symbol { return &Symbol{value: reflect.ValueOf(fn)} }

// Variable returns a variable that compiled code has used, addressable and in
// storage form. Otherwise it returns the zero Value.
func (s *Symbol) Variable() reflect.Value {
	if s.value.Kind() != reflect.Pointer {
		return reflect.Value{}
	}
	return s.value.Elem()
}

// InstanceTypes returns the type arguments and receivers that a generic function
// has been compiled for.
func (s *Symbol) InstanceTypes() (all []types.Type) {
	for _, known := range s.instances {
		if all = append(all, known.typeArgs...); known.receiver != nil {
			all = append(all, known.receiver)
		}
	}
	return all
}

// Function returns a compiled unit's function that is not generic, in storage form.
func (s *Symbol) Function() reflect.Value { return s.instances[""].Value() }

// Call calls such a function that has no parameters.
func (s *Symbol) Call() { s.Function().Call(nil) }

// A Refusal says that valid Go cannot be run correctly.
type Refusal struct {
	Pos     token.Pos
	Message string
}

func (r *Refusal) Error() string { return r.Message }
