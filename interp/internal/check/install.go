package check

import (
	"errors"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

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

// Install compiles a cell that has passed its check, and gives the session its
// imports, constants, types and functions. run runs the statements, which bind
// their variables as they go, then init and main. After an error, of type
// source.Errors, nothing has changed.
func (c *Cell) Install(host Host) (run func(), err error) {
	declared, entries, err := c.compile(host)
	if err != nil {
		return nil, err
	}
	for name, b := range c.imports {
		c.scope.bind(name, b)
	}
	var changed []*Binding
	for object, b := range declared {
		if b == c.scope.names[object.Name()] && isChangedConstant(b.Object, object) {
			changed = append(changed, b)
		}
		// A function of the same type may have other names for its parameters.
		if _, isFunc := object.(*types.Func); isFunc || isConstant(object) {
			b.Object = c.scope.adopt(object)
		}
		c.scope.bind(object.Name(), b)
	}
	c.document()
	if len(c.methodEdits) > 0 {
		traces.Drop()
	}
	c.recompileDependents(changed, host.Warn)
	c.watchConstants(declared)
	return func() {
		for _, entry := range entries {
			entry.Call()
		}
	}, nil
}

func isGeneric(object types.Object) bool {
	fn, ok := object.(*types.Func)
	return ok && fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

// compile returns the bindings of the cell's constants, types and functions, and
// the functions that running the cell calls.
func (c *Cell) compile(host Host) (declared map[types.Object]*Binding, entries []*lower.Symbol, err error) {
	declared = map[types.Object]*Binding{}
	for _, object := range c.typesAndConstants() {
		declared[object] = c.scope.rebind(c.scope.names[object.Name()], object)
	}
	body := c.hoist(func(h *hoister) func() { return h.showResult(host.Show) })
	unit := &lower.Unit{
		Package: c.Package, Info: c.Info, Funcs: []*ast.FuncDecl{body}, Symbols: c.symbols,
		File: c.File, Lines: strings.Split(c.Text, "\n"),
		ChangesMethods: slices.ContainsFunc(c.methodEdits, func(e methodEdit) bool { return !e.isSame }),
	}
	entries = []*lower.Symbol{new(lower.Symbol)}
	c.symbols[c.Info.Defs[body.Name]] = entries[0]

	for _, decl := range c.funcs {
		fn := c.Info.Defs[decl.Name].(*types.Func)
		switch {
		case fn.Name() == "_":
			continue
		case c.symbols[fn] != nil:
		case decl.Recv != nil || fn.Name() == "init":
			c.symbols[fn] = new(lower.Symbol)
		default:
			declared[fn] = c.scope.rebind(c.scope.names[fn.Name()], fn)
			c.symbols[fn] = declared[fn].symbol
		}
		unit.Funcs = append(unit.Funcs, decl)
	}
	c.linkEarlierNames(host)

	outdated, err := c.scope.linker.Compile(unit)
	if refusal, ok := errors.AsType[*lower.Refusal](err); ok {
		c.Discard()
		return nil, nil, source.Errors{{Offset: c.Offset(refusal.Pos), Message: refusal.Message}}
	}
	c.keepMethods()
	for _, decl := range unit.Funcs[1:] {
		if fn := c.Info.Defs[decl.Name]; decl.Recv != nil || fn.Name() != "init" {
			if c.scope.bodies[c.symbols[fn]] = decl.Pos(); isGeneric(fn) {
				c.scope.generics[c.symbols[fn]] = c.Info
			}
		}
	}
	if outdated {
		celltype.Upgrade(c.scope.variables(), machine.Captured)
	}
	for _, decl := range c.Entries() {
		entries = append(entries, c.symbols[c.Info.Defs[decl.Name]])
	}
	return declared, entries, nil
}

func (c *Cell) typesAndConstants() []types.Object {
	objects := c.lateDeclarations()
	for _, decl := range c.typesAndConsts {
		objects = append(objects, c.declaredBy(decl.(*ast.GenDecl))...)
	}
	return objects
}

// Entries returns the functions that run after the cell's statements.
func (c *Cell) Entries() (entries []*ast.FuncDecl) {
	for _, name := range []string{"init", "main"} {
		entries = append(entries, slices.DeleteFunc(slices.Clone(c.funcs), func(decl *ast.FuncDecl) bool {
			return decl.Recv != nil || decl.Name.Name != name || c.statementsUse(c.Info.Defs[decl.Name])
		})...)
	}
	return entries
}

func (c *Cell) statementsUse(fn types.Object) bool {
	for n := range ast.Preorder(c.body) {
		if id, ok := n.(*ast.Ident); ok && c.Info.Uses[id] == fn {
			return true
		}
	}
	return false
}

func (c *Cell) linkEarlierNames(host Host) {
	for _, b := range c.used {
		if b.symbol != nil {
			c.symbols[b.Object] = b.symbol
		}
	}
	for id, object := range c.Info.Uses {
		if fn, ok := object.(*types.Func); ok && c.scope.linker.Methods[fn.Origin()] != nil {
			c.symbols[fn.Origin()] = c.scope.linker.Methods[fn.Origin()]
		} else if id.Name == commandName {
			c.symbols[object] = lower.Native(host.Command)
		}
	}
}

// document notes the comments of the cell's declarations, and which methods came
// with each type.
func (c *Cell) document() {
	maps.Copy(c.scope.docs, c.comments())
	for _, decl := range c.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && c.scope.names[spec.Name.Name] != nil {
					c.scope.names[spec.Name.Name].methods = c.methodsOf(spec.Name.Name)
				}
			}
		}
	}
}
