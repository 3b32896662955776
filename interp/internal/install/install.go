// Package install compiles cells that have passed their check, and gives the session
// their names. It hands package lower ordinary functions: a cell's statements become
// one, and the variables that they declare are hoisted out of it.
//
// Earlier code follows a variable, function or method that is declared again because
// the two declarations share a [lower.Symbol]. A constant's value, and which method a
// selector means, are compiled into the code. When those change, each [piece] that they
// are in is compiled again. What cannot follow keeps the old declaration, and a notice
// says so.
//
// Values and code are held through the session's names alone, so what no name leads to
// is the collector's.
package install

import (
	"errors"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/internal/weaklist"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// An Installer has the names of one session, and the code that they stand for.
type Installer struct {
	Scope  *check.Scope
	linker *lower.Linker

	pieces      weaklist.List[piece]
	dependents  []*dependent          // oldest first
	derivations map[string]derivation // of the constants and types that have names
	changes     []*change             // by the running cell
	retired     []*types.TypeName     // the types that it has taken the names of
}

// New returns the Installer of a session without names.
func New() *Installer {
	in := &Installer{linker: lower.NewLinker(), derivations: map[string]derivation{}}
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
	// These two are for all that the cell declares or uses.
	bindingOf map[types.Object]*check.Binding
	symbols   map[types.Object]*lower.Symbol
	own       []*piece
}

func (in *Installer) newInstallation(cell *check.Cell, host Host) *installation {
	c := &installation{
		Installer: in, Cell: cell, host: host, declared: cell.Declarations(),
		bindingOf: map[types.Object]*check.Binding{}, symbols: map[types.Object]*lower.Symbol{},
	}
	for _, b := range cell.Used {
		c.bindingOf[b.Object] = b
	}
	for _, d := range slices.Concat(c.declared.Static, c.declared.Variables) {
		c.bindingOf[d.Object] = d.Binding
	}
	for _, decl := range append([]*ast.FuncDecl{cell.Body}, cell.Funcs...) {
		c.symbols[cell.Info.Defs[decl.Name]] = new(lower.Symbol) // unless it gets one below
	}
	for _, edit := range cell.MethodEdits {
		if edit.IsSame {
			c.symbols[edit.Method] = lower.MethodSymbol(edit.Replaced)
		}
	}
	for object, b := range c.bindingOf {
		if b.Symbol != nil {
			c.symbols[object] = b.Symbol
		}
	}
	c.symbols[cell.CommandFunc] = lower.Native(host.Command)
	return c
}

// Install compiles a cell, and gives the session its imports, constants, types and
// functions. run runs the statements, which bind their variables as they go, then
// init and main; [Installer.Finish] must follow, however that ends. After an error, of
// type source.Errors, nothing has changed.
func (in *Installer) Install(cell *check.Cell, host Host) (run func(), err error) {
	c := in.newInstallation(cell, host)
	replaced := c.replacedPieces()
	entries, err := c.compile(c.cut(), slices.ContainsFunc(c.MethodEdits, func(e check.MethodEdit) bool { return !e.IsSame }))
	if err != nil {
		return nil, err
	}
	for _, p := range replaced {
		*p.isReplaced = true
	}
	constants := c.constantChanges()
	for _, d := range c.declared.Static {
		in.bind(d)
	}
	cell.Document()
	if len(cell.MethodEdits) > 0 {
		traces.Drop()
	}
	c.addDerivations()
	c.follow(constants)
	c.addDependent()
	for _, p := range c.own {
		in.pieces.Add(p)
	}
	return func() {
		for _, entry := range entries {
			entry.Call()
		}
	}, nil
}

// Finish ends the cell that was installed last.
func (in *Installer) Finish() {
	in.giveNotices()
	for _, name := range in.retired {
		in.dropDependents(name)
	}
	if len(in.retired) > 0 {
		in.linker.Sweep()
	}
	in.retired = nil
}

// Forget removes a name. Earlier code that uses it keeps its meaning.
func (in *Installer) Forget(name string) {
	if old := in.Scope.Lookup(name); old != nil {
		in.retire(old)
		in.Scope.Forget(name)
		in.Finish()
	}
}

// Close ends the session. Its code goes on for as long as something can call it.
func (in *Installer) Close() {
	machine.RetireCompiled()
	in.linker.Close()
}

// replacedPieces returns the functions and methods that the cell declares again.
func (c *installation) replacedPieces() (replaced []*piece) {
	for _, decl := range c.Funcs {
		if p, ok := c.symbols[c.Info.Defs[decl.Name]].Origin.(*piece); ok {
			replaced = append(replaced, p)
		}
	}
	for _, edit := range c.MethodEdits {
		if p := pieceOf(edit.Replaced); p != nil {
			replaced = append(replaced, p)
		}
	}
	return replaced
}

func (in *Installer) bind(d check.Declaration) {
	old := in.Scope.Lookup(d.Object.Name())
	if old != nil && !old.IsResult && !isHarmlessImport(old.Object, d.Object) {
		traces.Drop()
		if old != d.Binding {
			in.noteReplaced(old, d)
		}
	}
	if old != nil && old != d.Binding {
		in.retire(old)
	}
	in.Scope.Bind(d)
}

// isHarmlessImport reports whether again is an import, other than one that reloads a package.
func isHarmlessImport(old, again types.Object) bool {
	was, wasImport := old.(*types.PkgName)
	is, isImport := again.(*types.PkgName)
	if !wasImport || !isImport {
		return isImport || old == again && old.Pkg().Path() != "main"
	}
	return was.Imported() == is.Imported() || was.Imported().Path() != is.Imported().Path()
}

// retire takes a binding that is about to lose its name.
func (in *Installer) retire(old *check.Binding) {
	delete(in.derivations, old.Object.Name())
	if !old.IsResult {
		machine.RetireCompiled() // functions that were compiled together keep each other's values alive
	}
	if name, ok := old.Object.(*types.TypeName); ok {
		in.retired = append(in.retired, name)
	}
}

// compile returns the functions that running the cell calls. The code of each function
// in origins holds what that maps it to.
func (c *installation) compile(origins map[ast.Node]any, changesMethods bool) (entries []*lower.Symbol, err error) {
	funcs := slices.DeleteFunc(slices.Clone(c.Funcs), func(decl *ast.FuncDecl) bool { return decl.Name.Name == "_" })
	body := c.hoist()
	outdated, err := c.linker.Compile(&lower.Unit{
		Package: c.Package, Info: c.Info, Funcs: append([]*ast.FuncDecl{body}, funcs...), Symbols: c.symbols,
		File: c.File, Lines: strings.Split(c.Text, "\n"), Origins: origins, ChangesMethods: changesMethods,
	})
	if refusal, ok := errors.AsType[*lower.Refusal](err); ok {
		c.Discard()
		return nil, source.Errors{{Offset: c.Offset(refusal.Pos), Message: refusal.Message}}
	}
	if outdated {
		celltype.Upgrade(c.variables(), machine.Captured)
	}
	for _, decl := range append([]*ast.FuncDecl{body}, c.Entries()...) {
		entries = append(entries, c.symbols[c.Info.Defs[decl.Name]])
	}
	return entries, nil
}

// visitTypes visits the types that a later check or compilation may look at.
func (in *Installer) visitTypes(visit func(types.Type)) {
	for _, p := range in.pieces.Alive() {
		if p.symbol != nil {
			p.symbol.VisitTypes(visit)
		}
		for _, s := range p.selections {
			visit(s.receiver)
		}
		for _, b := range p.uses {
			visit(b.Object.Type())
		}
		for _, b := range p.fixed {
			visit(b.Object.Type())
		}
	}
	in.linker.VisitTypes(visit)
}

func (in *Installer) variables() (all []reflect.Value) {
	for _, name := range in.Scope.Names() {
		if v := in.Scope.Lookup(name).Value(); v.IsValid() {
			all = append(all, v)
		}
	}
	return all
}
