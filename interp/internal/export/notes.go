package export

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

func (c *cell) note(format string, args ...any) {
	if note := c.Name + ": " + fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// A function is the declaration of a function or a method.
type function struct {
	*cell
	decl *ast.FuncDecl
}

// survey goes through the code that the cell may run: its own, and the functions and
// methods of the names that it mentions.
func (c *cell) survey() {
	for _, decl := range c.Funcs {
		if decl.Recv == nil {
			c.functions[decl.Name.Name] = slices.DeleteFunc(c.functions[decl.Name.Name], func(f function) bool { return f.decl.Recv == nil })
		}
		c.functions[decl.Name.Name] = append(c.functions[decl.Name.Name], function{c, decl})
	}
	values := typewalk.Walker{Visit: func(t types.Type) []types.Type {
		if named, ok := t.(*types.Named); ok && named.Obj().Pkg() == c.Package {
			c.withValues[named.Origin().Obj()] = true
			return append(typewalk.Parts(t), named.Underlying())
		}
		return typewalk.Parts(t)
	}}
	seen := map[string]bool{}
	var walk func(in *cell, root ast.Node)
	walk = func(in *cell, root ast.Node) {
		for n := range ast.Preorder(root) {
			if x, ok := n.(ast.Expr); ok {
				values.Walk(in.Info.TypeOf(x))
			}
			switch n := n.(type) {
			case *ast.CallExpr:
				c.noteCall(in.Info, n)
			case *ast.Ident:
				if fn, ok := in.Info.Uses[n].(*types.Func); ok && fn.Pkg() == c.Package && !seen[n.Name] {
					seen[n.Name] = true
					for _, f := range c.functions[n.Name] {
						walk(f.cell, f.decl)
					}
				}
			}
		}
	}
	for _, n := range c.topLevel() {
		if decl, _ := n.(*ast.FuncDecl); !isMoved(n) || slices.Contains(c.Entries(), decl) {
			walk(c, n)
		}
	}
}

var exits = regexp.MustCompile(`^((os|syscall)\.Exit|(log|\(\*log\.Logger\))\.Fatal.*)$`)

// noteCall tells of the calls that a session survives, and a program does not.
func (c *cell) noteCall(info *types.Info, call *ast.CallExpr) {
	fn := typeutil.StaticCallee(info, call)
	if fn == nil {
		return
	}
	if c.mayFail && exits.MatchString(fn.FullName()) {
		c.note("%s would end the program, where it fails only the cell", fn.FullName())
	}
	params := slices.Collect(fn.Signature().Params().Variables())
	at := func(name string) int {
		return slices.IndexFunc(params, func(v *types.Var) bool { return v.Name() == name })
	}
	if fn.FullName() != "flag."+fn.Name() || at("usage") < 0 || len(call.Args) != len(params) {
		return
	}
	if value := info.Types[call.Args[at("name")]].Value; value != nil {
		name := constant.StringVal(value)
		if earlier := c.flags[name]; earlier != nil && earlier != c {
			c.note("the flag %s is defined again, at which a program panics", name)
		}
		c.flags[name] = c
	}
}

// findContested records the names for which a later method may change the cell's
// meaning: those of interfaces' methods, and of what it selects through embedding.
func (c *cell) findContested() {
	for id, object := range c.Info.Defs {
		if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
			c.contested[id.Name] = true
		}
	}
	for selector, selection := range c.Info.Selections {
		if len(selection.Index()) > 1 {
			c.contested[selector.Sel.Name] = true
		}
	}
}

// mayEndBefore reports whether the cell can end before pos, and the notebook go on.
func (c *cell) mayEndBefore(pos token.Pos) bool {
	found := c.mayFail
	for _, statement := range c.Stmts {
		if statement.End() > pos {
			break
		}
		ast.PreorderStack(statement, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.ReturnStmt:
				found = found || !hasNode[*ast.FuncLit](stack)
			case *ast.Ident:
				found = found || n.Name == "recover" && hasNode[*ast.DeferStmt](stack[:1])
			}
			return !found
		})
	}
	return found
}

func hasNode[N ast.Node](stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(n ast.Node) bool { _, ok := n.(N); return ok })
}

// noteDoubt tells that the cell relies on a declaration that may not have run.
func (c *cell) noteDoubt(e *entity) {
	c.note("%s is that of %s, even if that cell ends before it has set it", e.object.Name(), e.home.Name)
}
