package install

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// A hoister rewrites a cell's statements for package-level variables. A declaration
// becomes an assignment, and then a call that binds the name: if the right side
// panics, the name keeps its old meaning. The cell's own syntax stays as it is, since
// it may be checked again.
type hoister struct {
	*installation
	variableOf map[types.Object]check.Declaration
	errors     map[types.Object][]mention
	out        []ast.Stmt
	calls      int
}

// hoist returns the function that runs the cell's statements.
func (c *installation) hoist() *ast.FuncDecl {
	h := &hoister{installation: c, variableOf: map[types.Object]check.Declaration{}, errors: c.errorMentions()}
	for _, d := range c.declared.Variables {
		h.variableOf[d.Object] = d
	}
	h.initializePackage()
	var show []ast.Stmt
	for _, s := range c.Statements {
		if last, ok := s.(*ast.ExprStmt); ok && last.X == c.Show {
			show = h.evaluateResult()
		} else {
			h.statement(s)
		}
	}
	// The result is shown last, after what a timing command around it prints.
	body := *c.Body.Body
	body.List = slices.Concat(h.out, show)
	return &ast.FuncDecl{Name: c.Body.Name, Type: c.Body.Type, Body: &body}
}

func (h *hoister) initializePackage() {
	names := map[*types.Var]*ast.Ident{}
	for _, decl := range h.PackageVars {
		for _, spec := range decl.(*ast.GenDecl).Specs {
			spec := spec.(*ast.ValueSpec)
			for _, name := range spec.Names {
				names[h.Info.Defs[name].(*types.Var)] = name
			}
			if len(spec.Values) == 0 {
				h.declare(spec.Names, nil)
			}
		}
	}
	for _, initializer := range h.Info.InitOrder {
		var left []*ast.Ident
		for _, v := range initializer.Lhs {
			left = append(left, names[v])
		}
		h.declare(left, []ast.Expr{initializer.Rhs})
	}
	h.Info.InitOrder = nil
}

func (h *hoister) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LabeledStmt:
		if len(check.DeclaredVariables(s)) > 0 {
			h.out = append(h.out, &ast.LabeledStmt{Label: s.Label, Colon: s.Colon, Stmt: &ast.EmptyStmt{Semicolon: s.Colon}})
			h.statement(s.Stmt)
			return
		}
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE {
			names := make([]*ast.Ident, len(s.Lhs))
			for i, left := range s.Lhs {
				names[i] = left.(*ast.Ident)
			}
			h.declare(names, s.Rhs)
		} else {
			h.out = append(h.out, s)
			h.watchErrors(s.Lhs, s.Rhs)
		}
		return
	case *ast.DeclStmt:
		if decl := s.Decl.(*ast.GenDecl); decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				h.declare(spec.(*ast.ValueSpec).Names, spec.(*ast.ValueSpec).Values)
			}
			return
		}
	}
	h.out = append(h.out, s)
}

func (h *hoister) declare(names []*ast.Ident, values []ast.Expr) {
	var declared []check.Declaration
	for _, name := range names {
		if d, ok := h.variableOf[h.Info.Defs[name]]; ok {
			declared, h.Info.Uses[name] = append(declared, d), d.Object
		}
	}
	if len(values) > 0 {
		h.assign(names, values)
	}
	installer, isZero := h.Installer, len(values) == 0
	h.callNative(func() {
		for _, d := range declared {
			if isZero && d.Binding.Value().IsValid() {
				d.Binding.Value().SetZero()
			}
			installer.bind(d)
		}
	})
	h.watchErrors(expressions(names), values)
}

func (h *hoister) assign(names []*ast.Ident, values []ast.Expr) {
	h.out = append(h.out, &ast.AssignStmt{Lhs: expressions(names), TokPos: names[0].Pos(), Tok: token.ASSIGN, Rhs: values})
}

func expressions(names []*ast.Ident) []ast.Expr {
	all := make([]ast.Expr, len(names))
	for i, name := range names {
		all[i] = name
	}
	return all
}

func (h *hoister) callNative(fn func()) {
	h.calls++
	object := types.NewFunc(token.NoPos, h.Package, fmt.Sprint("native", lower.Generated, h.calls), new(types.Signature))
	call := &ast.CallExpr{Fun: h.mention(object)}
	h.Info.Types[call], h.symbols[object] = types.TypeAndValue{Type: types.NewTuple()}, lower.Native(fn)
	h.out = append(h.out, &ast.ExprStmt{X: call})
}

func (h *hoister) mention(object types.Object) *ast.Ident {
	id := &ast.Ident{Name: object.Name(), NamePos: object.Pos()}
	h.Info.Uses[id], h.Info.Types[id] = object, types.TypeAndValue{Type: object.Type()}
	return id
}
