package check

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// A Plan is a cell rearranged into what the checker accepts. Making one leaves
// the cell's own syntax as it is.
type Plan struct {
	Funcs       []*ast.FuncDecl
	PackageVars []ast.Decl    // initialized as a package's are; else they are statements
	Statements  []ast.Stmt    // in the order that they run
	Body        *ast.FuncDecl // has the statements, in nested blocks where a name is declared again
	Show        *ast.CallExpr // wraps the last expression, and stands for it among the statements; or nil

	typesAndConsts []ast.Decl
	timed          map[token.Pos]bool // expressions that are evaluated only to be timed
}

func makePlan(cell *source.Cell) Plan {
	p := Plan{Statements: slices.Clone(cell.Stmts), timed: map[token.Pos]bool{}}
	asPackage := len(cell.Stmts) == 0 && len(cell.Commands) == 0 && (cell.IsProgram || !readsOwnNames(cell.Decls))
	variables := map[string]bool{}
	for _, node := range slices.Concat(nodes(cell.Stmts), nodes(cell.Decls)) {
		for _, id := range DeclaredVariables(node) {
			variables[id.Name] = true
		}
	}
	for _, decl := range cell.Decls {
		general, isGeneral := decl.(*ast.GenDecl)
		switch {
		case !isGeneral:
			if fn, ok := decl.(*ast.FuncDecl); ok {
				p.Funcs = append(p.Funcs, fn)
			}
		case general.Tok == token.VAR && asPackage:
			p.PackageVars = append(p.PackageVars, decl)
		case general.Tok == token.VAR || !asPackage && dependsOn(general, variables):
			p.Statements = append(p.Statements, &ast.DeclStmt{Decl: decl})
		default:
			p.typesAndConsts = append(p.typesAndConsts, decl)
		}
	}
	slices.SortStableFunc(p.Statements, func(a, b ast.Stmt) int { return int(a.Pos() - b.Pos()) })
	p.wrapLast(cell)
	p.insertCommands(cell.Commands)
	p.Body = &ast.FuncDecl{Name: ast.NewIdent(cellName), Type: &ast.FuncType{Params: new(ast.FieldList)}, Body: nest(p.Statements)}
	p.Body.Body.Lbrace, p.Body.Body.Rbrace = cell.Pos(0), cell.Pos(len(cell.Text))
	p.Body.Name.NamePos, p.Body.Type.Func = cell.Pos(0), cell.Pos(0)
	return p
}

func nodes[N ast.Node](list []N) []ast.Node {
	all := make([]ast.Node, len(list))
	for i, n := range list {
		all[i] = n
	}
	return all
}

// DeclaredVariables lists the names on the left of a var or := at a cell's top level.
func DeclaredVariables(n ast.Node) (names []*ast.Ident) {
	switch n := n.(type) {
	case *ast.LabeledStmt:
		return DeclaredVariables(n.Stmt)
	case *ast.DeclStmt:
		return DeclaredVariables(n.Decl)
	case *ast.GenDecl:
		for _, spec := range n.Specs {
			if n.Tok == token.VAR {
				names = append(names, spec.(*ast.ValueSpec).Names...)
			}
		}
	case *ast.AssignStmt:
		for _, left := range n.Lhs {
			if id, ok := left.(*ast.Ident); ok && n.Tok == token.DEFINE {
				names = append(names, id)
			}
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" })
}

// readsOwnNames reports whether a variable is declared twice or from itself, as in
// var x = x + 1, which means nothing in a package.
func readsOwnNames(decls []ast.Decl) (found bool) {
	declared := map[string]bool{}
	for _, decl := range decls {
		general, ok := decl.(*ast.GenDecl)
		if !ok || general.Tok != token.VAR {
			continue
		}
		for _, spec := range general.Specs {
			spec := spec.(*ast.ValueSpec)
			for _, name := range spec.Names {
				own := map[string]bool{name.Name: true}
				found = found || name.Name != "_" && declared[name.Name] || slices.ContainsFunc(spec.Values, func(v ast.Expr) bool { return mentions(v, own) })
				declared[name.Name] = true
			}
		}
	}
	return found
}

// dependsOn reports whether a constant or type depends on one of the variables, as
// in const n = len(array). It then has to wait for its turn among the statements.
func dependsOn(decl *ast.GenDecl, variables map[string]bool) (found bool) {
	ast.Inspect(decl, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			found = found || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return mentions(arg, variables) })
		}
		return !found
	})
	return found
}

func mentions(root ast.Node, names map[string]bool) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			found = found || mentions(n.X, names)
			return false
		case *ast.Ident:
			found = found || names[n.Name]
		}
		return !found
	})
	return found
}

// wrapLast makes the cell's last expression an argument, which gives it a type
// and a use.
func (p *Plan) wrapLast(cell *source.Cell) {
	if len(p.Statements) == 0 {
		return
	}
	last, ok := p.Statements[len(p.Statements)-1].(*ast.ExprStmt)
	if !ok || slices.ContainsFunc(cell.Commands, func(c source.Command) bool {
		return c.Pos > last.Pos() || c.End > last.Pos() && strings.HasSuffix(c.Name, "timeit")
	}) {
		return
	}
	p.Show = &ast.CallExpr{Fun: &ast.Ident{Name: showName, NamePos: last.Pos()}, Lparen: last.Pos(), Args: []ast.Expr{last.X}, Rparen: last.End() - 1}
	p.Statements[len(p.Statements)-1] = &ast.ExprStmt{X: p.Show}
}

// insertCommands makes each command a call, with its index. One that times code is
// called before and after that, or with a function that repeats it.
func (p *Plan) insertCommands(commands []source.Command) {
	for i, command := range slices.Backward(commands) {
		call := func(pos token.Pos, args ...ast.Expr) ast.Stmt {
			index := &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(i), ValuePos: pos}
			return &ast.ExprStmt{X: &ast.CallExpr{Fun: &ast.Ident{Name: commandName, NamePos: pos}, Lparen: pos, Args: append([]ast.Expr{index}, args...), Rparen: pos}}
		}
		index := func(pos token.Pos) int {
			i, _ := slices.BinarySearchFunc(p.Statements, pos, func(s ast.Stmt, pos token.Pos) int { return int(s.Pos() - pos) })
			return i
		}
		from, to := index(command.Pos), index(command.End)
		covered := slices.Clone(p.Statements[from:to])
		for _, s := range covered {
			p.timed[s.Pos()] = true
		}
		switch {
		case !command.Times():
			covered = []ast.Stmt{call(command.Pos)}
		case strings.HasSuffix(command.Name, "timeit"):
			covered = []ast.Stmt{call(command.Pos, repeater(command, covered))}
		default:
			covered = slices.Concat([]ast.Stmt{call(command.Pos)}, covered, []ast.Stmt{call(command.End - 1)})
		}
		p.Statements = slices.Replace(p.Statements, from, to, covered...)
	}
}

// repeater returns func(n int) { for range n { statements } }.
func repeater(command source.Command, statements []ast.Stmt) ast.Expr {
	ident := func(name string) *ast.Ident { return &ast.Ident{Name: name, NamePos: command.Pos} }
	block := func(list ...ast.Stmt) *ast.BlockStmt {
		return &ast.BlockStmt{Lbrace: command.Pos, List: list, Rbrace: command.End}
	}
	count := &ast.Field{Names: []*ast.Ident{ident(countName)}, Type: ident(intName)}
	return &ast.FuncLit{
		Type: &ast.FuncType{Func: command.Pos, Params: &ast.FieldList{List: []*ast.Field{count}}},
		Body: block(&ast.RangeStmt{For: command.Pos, Range: command.Pos, X: ident(countName), Body: block(statements...)}),
	}
}

// nest opens a block wherever Go would refuse to declare a name again.
func nest(statements []ast.Stmt) *ast.BlockStmt {
	outermost := new(ast.BlockStmt)
	block, declared := outermost, map[string]bool{}
	for _, s := range statements {
		names, again := DeclaredVariables(s), 0
		for _, id := range names {
			if declared[id.Name] {
				again++
			}
		}
		_, isVar := s.(*ast.DeclStmt)
		if again > 0 && (isVar || again == len(names)) {
			inner := &ast.BlockStmt{Lbrace: s.Pos(), Rbrace: statements[len(statements)-1].End()}
			block.List = append(block.List, inner)
			block, declared = inner, map[string]bool{}
		}
		for _, id := range names {
			declared[id.Name] = true
		}
		block.List = append(block.List, s)
	}
	return outermost
}
