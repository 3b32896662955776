// Package install compiles cells that have passed their check, and gives the session
// their names. It hands package lower ordinary functions: a cell's statements become
// one, and the variables that they declare are hoisted out of it.
//
// Earlier code follows a variable, function or method that is declared again because
// the two declarations share a [lower.Symbol]. A constant is compiled into the code
// that uses it, so that code is compiled again.
package install

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// An Installer has the names of one session, and the code that they stand for.
type Installer struct {
	Scope  *check.Scope
	linker *lower.Linker
	// bodies says where each function's latest body is.
	bodies map[*lower.Symbol]token.Pos
	// generics has the cell of each generic function, whose types will be looked at again.
	generics map[*lower.Symbol]*types.Info
	// dependents has, for each constant, the cells whose functions use it, by their text.
	dependents map[*check.Binding]map[string]*dependent
}

// New returns the Installer of a session without names.
func New() *Installer {
	in := &Installer{
		linker:     lower.NewLinker(),
		bodies:     map[*lower.Symbol]token.Pos{},
		generics:   map[*lower.Symbol]*types.Info{},
		dependents: map[*check.Binding]map[string]*dependent{},
	}
	in.Scope = check.NewScope(in.visitTypes)
	return in
}

// Host is what a cell calls on while it runs.
type Host struct {
	// Show gets the trailing expression's values. It is nil for a silent cell.
	Show func(values []any)
	// Command runs Commands[index]. One that times its code once is called before
	// and after that; one that repeats it gets a function that does so n times.
	Command func(index int, repeat ...func(n int))
	// Warn tells the user of something that does not fail the cell.
	Warn func(message string)
}

// An installation is one cell on its way into the session.
type installation struct {
	*Installer
	*check.Cell
	host     Host
	declared check.Declarations
	symbols  map[types.Object]*lower.Symbol // of all that the cell declares or uses
}

// Install compiles a cell, and gives the session its imports, constants, types and
// functions. run runs the statements, which bind their variables as they go, then
// init and main. After an error, of type source.Errors, nothing has changed.
func (in *Installer) Install(cell *check.Cell, host Host) (run func(), err error) {
	c := &installation{Installer: in, Cell: cell, host: host, declared: cell.Declarations()}
	entries, err := c.compile()
	if err != nil {
		return nil, err
	}
	var changed []*check.Binding
	for _, d := range c.declared.Static {
		if isChangedConstant(d.Binding.Object, d.Object) {
			changed = append(changed, d.Binding)
		}
		in.bind(d)
	}
	cell.Document()
	if len(cell.MethodEdits) > 0 {
		traces.Drop()
	}
	in.recompileDependents(changed, host.Warn)
	c.watchConstants()
	return func() {
		for _, entry := range entries {
			entry.Call()
		}
	}, nil
}

func (in *Installer) bind(d check.Declaration) {
	_, isImport := d.Object.(*types.PkgName)
	if old := in.Scope.Lookup(d.Object.Name()); old != nil && !old.IsResult && !isImport {
		traces.Drop()
	}
	in.Scope.Bind(d)
}

// compile returns the functions that running the cell calls.
func (c *installation) compile() (entries []*lower.Symbol, err error) {
	c.link()
	funcs := slices.DeleteFunc(slices.Clone(c.Funcs), func(decl *ast.FuncDecl) bool { return decl.Name.Name == "_" })
	body := c.hoist()
	outdated, err := c.linker.Compile(&lower.Unit{
		Package: c.Package, Info: c.Info, Funcs: append([]*ast.FuncDecl{body}, funcs...), Symbols: c.symbols,
		File: c.File, Lines: strings.Split(c.Text, "\n"),
		ChangesMethods: slices.ContainsFunc(c.MethodEdits, func(e check.MethodEdit) bool { return !e.IsSame }),
	})
	if refusal, ok := errors.AsType[*lower.Refusal](err); ok {
		c.Discard()
		return nil, source.Errors{{Offset: c.Offset(refusal.Pos), Message: refusal.Message}}
	}
	c.keep(funcs)
	if outdated {
		celltype.Upgrade(c.variables(), machine.Captured)
	}
	for _, decl := range append([]*ast.FuncDecl{body}, c.Entries()...) {
		entries = append(entries, c.symbols[c.Info.Defs[decl.Name]])
	}
	return entries, nil
}

// link gives a symbol to each variable and function that the cell declares or uses.
func (c *installation) link() {
	c.symbols = map[types.Object]*lower.Symbol{}
	add := func(object types.Object, symbol *lower.Symbol) {
		if symbol != nil {
			c.symbols[object] = symbol
		}
	}
	for _, decl := range append([]*ast.FuncDecl{c.Body}, c.Funcs...) {
		add(c.Info.Defs[decl.Name], new(lower.Symbol)) // unless it has one below
	}
	for _, edit := range c.MethodEdits {
		if edit.IsSame {
			add(edit.Method, c.linker.Methods[edit.Replaced])
		}
	}
	for _, d := range slices.Concat(c.declared.Static, c.declared.Variables) {
		add(d.Object, d.Binding.Symbol)
	}
	for _, b := range c.Used {
		add(b.Object, b.Symbol)
	}
	for _, object := range c.Info.Uses {
		if fn, ok := object.(*types.Func); ok {
			add(fn.Origin(), c.linker.Methods[fn.Origin()])
		}
	}
	add(c.CommandFunc, lower.Native(c.host.Command))
}

// keep records the functions and methods that the cell has compiled.
func (c *installation) keep(funcs []*ast.FuncDecl) {
	for _, edit := range c.MethodEdits {
		delete(c.bodies, c.linker.Methods[edit.Replaced])
		delete(c.linker.Methods, edit.Replaced)
	}
	for _, decl := range funcs {
		fn := c.Info.Defs[decl.Name].(*types.Func)
		symbol := c.symbols[fn]
		if decl.Recv != nil {
			c.linker.Methods[fn] = symbol
		}
		if decl.Recv != nil || fn.Name() != "init" {
			c.bodies[symbol] = decl.Pos()
		}
		if isGeneric(fn) {
			c.generics[symbol] = c.Info
		}
	}
}

func isGeneric(object types.Object) bool {
	fn, ok := object.(*types.Func)
	return ok && fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

// visitTypes visits the types that a later compilation may look at.
func (in *Installer) visitTypes(visit func(types.Type)) {
	for symbol, info := range in.generics {
		for _, t := range symbol.InstanceTypes() {
			visit(t)
		}
		for _, typed := range info.Types {
			visit(typed.Type)
		}
	}
	for t := range in.linker.Types() {
		visit(t)
	}
}

func (in *Installer) variables() (all []reflect.Value) {
	for _, name := range in.Scope.Names() {
		if v := in.Scope.Lookup(name).Value(); v.IsValid() {
			all = append(all, v)
		}
	}
	return all
}
