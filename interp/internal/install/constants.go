package install

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// A dependent is a cell whose functions have a constant compiled into them. When
// that is declared again with its type, they are compiled again.
type dependent struct {
	cell       *source.Cell
	names      map[string]*check.Binding // as its functions saw them
	variableAt map[token.Pos]*check.Binding
	symbolOf   map[*ast.FuncDecl]*lower.Symbol
}

func isConstant(object types.Object) bool {
	_, ok := object.(*types.Const)
	return ok
}

func isChangedConstant(old, again types.Object) bool {
	return isConstant(old) && constant.Compare(old.(*types.Const).Val(), token.NEQ, again.(*types.Const).Val())
}

// watchConstants makes the cell a dependent of the constants that its functions use.
func (c *installation) watchConstants() {
	d := &dependent{c.Cell.Cell, maps.Clone(c.Used), map[token.Pos]*check.Binding{}, map[*ast.FuncDecl]*lower.Symbol{}}
	bindingOf := map[types.Object]*check.Binding{}
	for _, b := range c.Used {
		bindingOf[b.Object] = b
	}
	for _, static := range c.declared.Static {
		d.names[static.Object.Name()], bindingOf[static.Object] = static.Binding, static.Binding
	}
	for _, v := range c.declared.Variables {
		d.variableAt[v.Object.Pos()] = v.Binding
	}
	for _, decl := range c.Funcs {
		d.symbolOf[decl] = c.symbols[c.Info.Defs[decl.Name]]
	}
	for _, root := range topLevel(d.cell) {
		ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
			id, _ := n.(*ast.Ident)
			if b := bindingOf[c.Info.Uses[id]]; b != nil && isConstant(b.Object) && slices.ContainsFunc(stack, isFunction) {
				if c.dependents[b] == nil {
					c.dependents[b] = map[string]*dependent{}
				}
				c.dependents[b][c.Text] = d
			}
			return true
		})
	}
}

func topLevel(cell *source.Cell) (all []ast.Node) {
	for _, decl := range cell.Decls {
		all = append(all, decl)
	}
	for _, statement := range cell.Stmts {
		all = append(all, statement)
	}
	return all
}

func isFunction(n ast.Node) bool {
	switch n.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return true
	}
	return false
}

func (in *Installer) recompileDependents(constants []*check.Binding, warn func(string)) {
	all := map[*dependent]*check.Binding{}
	for _, b := range constants {
		for text, d := range in.dependents[b] {
			if d.isSuperseded(in) {
				delete(in.dependents[b], text)
			} else {
				all[d] = b
			}
		}
	}
	for _, d := range slices.SortedFunc(maps.Keys(all), func(a, b *dependent) int { return cmp.Compare(a.cell.Pos(0), b.cell.Pos(0)) }) {
		if err := d.recompile(in); err != nil {
			warn(fmt.Sprintf("the functions of %s keep the old value of %s: %v", d.cell.Name, all[d].Object.Name(), err))
		}
	}
}

// isSuperseded reports whether later cells have replaced all that d declared.
func (d *dependent) isSuperseded(in *Installer) bool {
	for decl, symbol := range d.symbolOf {
		if in.bodies[symbol] == decl.Pos() {
			return false
		}
	}
	for _, root := range topLevel(d.cell) {
		for n := range ast.Preorder(root) {
			if _, isLiteral := n.(*ast.FuncLit); isLiteral {
				return false
			}
		}
	}
	return true
}

// recompile checks and compiles the cell again, and does not run it. Closures get
// their new code because lower knows them by position.
func (d *dependent) recompile(in *Installer) error {
	cell := *d.cell
	cell.Imports = nil
	cell.Decls = slices.DeleteFunc(slices.Clone(cell.Decls), func(decl ast.Decl) bool {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			return in.bodies[d.symbolOf[fn]] != fn.Pos()
		}
		return decl.(*ast.GenDecl).Tok != token.VAR
	})
	view := in.Scope.View(d.names)
	checked, err := view.Check(&cell)
	if err != nil {
		checked.Discard()
		return err
	}
	c := &installation{Installer: in, Cell: checked, host: Host{Command: func(int, ...func(int)) {}}, declared: checked.Declarations()}
	if err := c.keepsItsTypes(d); err != nil {
		checked.Discard()
		return err
	}
	for i, v := range c.declared.Variables {
		c.declared.Variables[i].Binding = d.variableAt[v.Object.Pos()]
	}
	if _, err := c.compile(); err != nil {
		return err
	}
	for _, static := range c.declared.Static {
		if isGeneric(static.Object) {
			view.Bind(static)
		}
	}
	return nil
}

func (c *installation) keepsItsTypes(d *dependent) error {
	for _, v := range c.declared.Variables {
		if !types.Identical(v.Object.Type(), d.variableAt[v.Object.Pos()].Object.Type()) {
			return fmt.Errorf("the type of %s would change", v.Object.Name())
		}
	}
	for _, decl := range c.Funcs {
		fn := c.Info.Defs[decl.Name]
		isSame := func(edit check.MethodEdit) bool { return edit.Method == fn && edit.IsSame }
		if decl.Recv != nil && !slices.ContainsFunc(c.MethodEdits, isSame) || decl.Recv == nil && !types.Identical(fn.Type(), d.names[fn.Name()].Object.Type()) {
			return fmt.Errorf("the type of %s would change", fn.Name())
		}
	}
	return nil
}
