package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"weak"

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
	// Symbols has every function and method that Funcs declares, and every variable
	// or function of an earlier unit, but for methods, that they use.
	Symbols map[types.Object]*Symbol
	// Origins has what the code of a function, a *ast.FuncDecl or *ast.FuncLit, is to
	// keep alive for the caller. That of a literal also keeps those around it.
	Origins map[ast.Node]any
	// ChangesMethods is set if an earlier unit's type has gained or lost a method.
	ChangesMethods bool
}

// A Symbol is a variable or function at run time. Objects of identical type may
// share one, and then earlier code sees the later value or body. The zero value
// is ready to use.
type Symbol struct {
	// Origin is what its unit's Origins has for the function's latest declaration.
	Origin any

	value     reflect.Value        // a pointer to the variable, or the compiled function
	template  *template            // set if the function is compiled on demand
	instances map[string]*instance // by type arguments; a plain function has one
	// weakInstances has those whose type arguments are a cell's.
	weakInstances map[string]weak.Pointer[instance]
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

// Native returns the symbol of a compiled function, which must not keep its arguments.
func Native(fn any) *Symbol { return &Symbol{value: reflect.ValueOf(fn)} }

// Variable returns a variable that compiled code has used, addressable and in
// storage form. Otherwise it returns the zero Value.
func (s *Symbol) Variable() reflect.Value {
	if s.value.Kind() != reflect.Pointer {
		return reflect.Value{}
	}
	return s.value.Elem()
}

func (s *Symbol) liveInstances() []*instance {
	all := slices.Collect(maps.Values(s.instances))
	for _, p := range s.weakInstances {
		if known := p.Value(); known != nil {
			all = append(all, known)
		}
	}
	return all
}

// VisitTypes visits the types in a generic function, and those that it has been
// compiled for, which a later compilation may look at again.
func (s *Symbol) VisitTypes(visit func(types.Type)) {
	if s.template == nil {
		return
	}
	for _, typed := range s.template.unit.Info.Types {
		visit(typed.Type)
	}
	for _, known := range s.liveInstances() {
		visit(known.receiver)
		for _, t := range known.typeArgs {
			visit(t)
		}
	}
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
