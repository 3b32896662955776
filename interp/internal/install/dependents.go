package install

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// A dependent is a cell whose functions use constants. They follow a new value only if
// the whole cell would pass its check with it and keep its types: a loop up to n must
// not outgrow the array of n that was declared beside it.
//
// A refusal goes to standard error, which notebooks have recorded. So the session
// holds dependents strongly, and the collector has no say in it. They have no symbols.
type dependent struct {
	cell       *source.Cell
	constants  map[*check.Binding]bool
	names      map[string]*check.Binding
	variableAt map[token.Pos]types.Type
	isReplaced map[*ast.FuncDecl]*bool // shared with the pieces
	hasLiteral bool
}

// maxDependents bounds their memory. The functions of older cells follow one by one.
const maxDependents = 500

// addDependent makes the cell one, if its functions use constants.
func (c *installation) addDependent() {
	d := &dependent{
		cell: c.Cell.Cell, constants: map[*check.Binding]bool{}, names: map[string]*check.Binding{},
		variableAt: map[token.Pos]types.Type{}, isReplaced: map[*ast.FuncDecl]*bool{},
	}
	for _, p := range c.own {
		for _, b := range p.uses {
			if isConstant(b.Object) {
				d.constants[b] = true
			}
		}
		if p.decl != nil {
			d.isReplaced[p.decl] = p.isReplaced
		}
		d.hasLiteral = d.hasLiteral || p.hasLiteral
	}
	if len(d.constants) == 0 {
		return
	}
	addName := func(b *check.Binding) {
		if b.Symbol != nil {
			b = &check.Binding{Object: b.Object}
		}
		d.names[b.Object.Name()] = b
	}
	for _, root := range topLevel(d.cell) {
		c.visitUses(root, func(object types.Object, b *check.Binding, _ bool) {
			if c.Offset(object.Pos()) < 0 {
				addName(b)
			}
		})
	}
	for _, static := range c.declared.Static {
		addName(static.Binding)
	}
	for _, v := range c.declared.Variables {
		d.variableAt[v.Object.Pos()] = v.Object.Type()
	}
	c.dependents = slices.DeleteFunc(c.dependents, func(old *dependent) bool { return old.cell.Text == c.Text || old.isSuperseded() })
	c.dependents = append(slices.Delete(c.dependents, 0, max(len(c.dependents)+1-maxDependents, 0)), d)
}

// isSuperseded reports whether later cells have replaced all the functions of d.
func (d *dependent) isSuperseded() bool {
	for _, isReplaced := range d.isReplaced {
		if !*isReplaced {
			return false
		}
	}
	return !d.hasLiteral
}

// refusals returns the cells that cannot take the constants' new values, and warns of each.
func (in *Installer) refusals(constants []*check.Binding, warn func(string)) map[*token.File]bool {
	refusing := map[*token.File]bool{}
	for _, d := range in.dependents {
		used := slices.IndexFunc(constants, func(b *check.Binding) bool { return d.constants[b] })
		if used < 0 || d.isSuperseded() {
			continue
		}
		if err := in.checkAgain(d); err != nil {
			refusing[d.cell.File] = true
			warn(fmt.Sprintf("the functions of %s keep the old value of %s: %v", d.cell.Name, constants[used].Object.Name(), err))
		}
	}
	return refusing
}

// checkAgain checks the statements of d, and its functions that are not replaced.
func (in *Installer) checkAgain(d *dependent) error {
	cell := *d.cell
	cell.Imports = nil
	cell.Decls = slices.DeleteFunc(slices.Clone(cell.Decls), func(decl ast.Decl) bool {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			return *d.isReplaced[fn]
		}
		return decl.(*ast.GenDecl).Tok != token.VAR
	})
	checked, err := in.Scope.View(d.names).Check(&cell)
	defer checked.Discard()
	if err != nil {
		return err
	}
	c := in.newInstallation(checked, Host{})
	for _, v := range c.declared.Variables {
		if !types.Identical(v.Object.Type(), d.variableAt[v.Object.Pos()]) {
			return fmt.Errorf("the type of %s would change", v.Object.Name())
		}
	}
	for _, decl := range c.Funcs {
		if c.changesType(decl, d.names) {
			return fmt.Errorf("the type of %s would change", decl.Name.Name)
		}
	}
	return nil
}

// dropDependents forgets those that would keep a type alive that has lost its name,
// and with it what its methods use. One with a function that cells can name stays.
func (in *Installer) dropDependents(retired *types.TypeName) {
	in.dependents = slices.DeleteFunc(in.dependents, func(d *dependent) bool {
		return !d.hasCurrentFunction(in.Scope) && d.mentions(retired)
	})
}

func (d *dependent) hasCurrentFunction(scope *check.Scope) bool {
	for decl, isReplaced := range d.isReplaced {
		own, now := d.names[check.Owner(decl)], scope.Lookup(check.Owner(decl))
		if !*isReplaced && own != nil && now != nil && own.Object == now.Object {
			return true
		}
	}
	return false
}

func (d *dependent) mentions(name *types.TypeName) (found bool) {
	walker := typewalk.Walker{Visit: func(t types.Type) []types.Type {
		named, ok := t.(*types.Named)
		if !ok || named.Obj().Pkg() != name.Pkg() {
			return typewalk.Parts(t)
		}
		found = found || named.Origin().Obj() == name
		return append(typewalk.Parts(t), named.Origin().Underlying())
	}}
	for _, b := range d.names {
		walker.Walk(b.Object.Type())
	}
	for _, t := range d.variableAt {
		walker.Walk(t)
	}
	return found
}
