package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// A marker is a call of print that go/ssa is shown among the user's statements.
// Where it comes out tells where a statement starts, or which value a variable has
// after an assignment. The annotate pass takes it out again. go/ssa's own debug
// mode has nothing for a break or continue, or for a variable set to a literal.
//
//	x := f()    print(); x := f(); print(x)
//
// The call's position is the marker's index, made negative.
type marker struct {
	source   *ir.Source
	step     *ir.Step
	variable *types.Var // if there is no step
}

func markerPos(index int) token.Pos { return token.Pos(-1 - index) }
func markerIndex(pos token.Pos) int { return -1 - int(pos) }

// insertMarkers edits the user's functions, whose syntax others share. So it must
// be undone, once go/ssa has built the last instance.
func (c *compilation) insertMarkers(portions map[*types.Package]*portion) (undo func()) {
	w := &markerWriter{compilation: c}
	for _, unit := range c.units {
		if unit.File == nil || unit.Package.Path() != "main" {
			continue
		}
		w.file, w.info, w.source = unit.File, portions[unit.Package].info, &ir.Source{Name: unit.File.Name(), Lines: unit.Lines}
		for _, decl := range portions[unit.Package].funcs {
			if slices.Contains(unit.Funcs, decl) {
				w.function(decl, decl.Body, decl.Recv, decl.Type.Params, decl.Type.Results)
			}
		}
	}
	return func() {
		for _, undo := range slices.Backward(w.undos) {
			undo()
		}
	}
}

type markerWriter struct {
	*compilation
	file   *token.File
	info   *types.Info
	source *ir.Source
	within ast.Node // the innermost function
	undos  []func()
}

func edit[T any](w *markerWriter, place *T, value T) {
	old := *place
	*place, w.undos = value, append(w.undos, func() { *place = old })
}

func (w *markerWriter) function(fn ast.Node, body *ast.BlockStmt, parameters ...*ast.FieldList) {
	if body == nil {
		return
	}
	outer := w.within
	w.within = fn
	var first []ast.Stmt
	for _, list := range parameters {
		for i := 0; list != nil && i < len(list.List); i++ {
			first = append(first, w.mentionNames(list.List[i].Names)...)
		}
	}
	w.list(&body.List, first)
	if decl, ok := fn.(*ast.FuncDecl); !ok || !strings.Contains(decl.Name.Name, Generated) {
		body.List = append(body.List, w.step(body.Rbrace, body.Rbrace, false))
	}
	w.within = outer
}

// list marks the statements of a list, and puts first before them.
func (w *markerWriter) list(list *[]ast.Stmt, first []ast.Stmt) {
	for _, s := range *list {
		first = append(first, w.statement(s)...)
	}
	edit(w, list, first)
}

// statement returns s between its markers.
func (w *markerWriter) statement(s ast.Stmt) []ast.Stmt {
	if labeled, ok := s.(*ast.LabeledStmt); ok {
		marked := w.statement(labeled.Stmt)
		switch labeled.Stmt.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return []ast.Stmt{marked[0], s} // break and continue need the label where it is
		}
		edit[ast.Stmt](w, &labeled.Stmt, &ast.BlockStmt{List: marked})
		return []ast.Stmt{s}
	}
	pos, isLoop := s.Pos(), false
	switch s.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		isLoop = true
	}
	w.inside(s)
	if !IsStep(s) {
		return []ast.Stmt{s}
	}
	return append([]ast.Stmt{w.step(pos, pos, isLoop), s}, w.mentionAssigned(s)...)
}

// IsStep reports whether the debugger can stop before s.
func IsStep(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.BlockStmt, *ast.EmptyStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
		return false
	case *ast.DeclStmt:
		return s.Decl.(*ast.GenDecl).Tok == token.VAR
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok {
			name, _ := call.Fun.(*ast.Ident)
			return name == nil || !strings.Contains(name.Name, Generated)
		}
	}
	return true
}

// inside marks the statements that s holds, and those of its function literals.
func (w *markerWriter) inside(s ast.Stmt) {
	ast.Inspect(s, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			w.function(n, n.Body, n.Type.Params, n.Type.Results)
			return false
		case ast.Stmt:
			return n == s
		}
		return true
	})
	switch s := s.(type) {
	case *ast.BlockStmt:
		w.list(&s.List, nil)
	case *ast.IfStmt:
		w.simple(&s.Init)
		w.inside(s.Body)
		if s.Else != nil {
			edit[ast.Stmt](w, &s.Else, &ast.BlockStmt{List: w.statement(s.Else), Rbrace: s.Else.End() - 1})
		}
	case *ast.ForStmt:
		// go/ssa must find a declaration as it is, to give each turn its own variables.
		if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
			w.inside(init)
		} else {
			w.simple(&s.Init)
		}
		w.simple(&s.Post)
		w.list(&s.Body.List, append(w.mentionAssigned(s.Init), w.step(s.Body.Lbrace, s.For, false)))
	case *ast.RangeStmt:
		w.list(&s.Body.List, append(w.mentionExprs(s.Key, s.Value), w.step(s.Body.Lbrace, s.For, false)))
	case *ast.SwitchStmt:
		w.simple(&s.Init)
		w.clauses(s.Body)
	case *ast.TypeSwitchStmt:
		w.simple(&s.Init)
		w.inside(s.Assign)
		w.clauses(s.Body)
	case *ast.SelectStmt:
		w.clauses(s.Body)
	case *ast.CaseClause:
		w.list(&s.Body, w.mention(w.info.Implicits[s]))
	case *ast.CommClause:
		if s.Comm != nil {
			w.inside(s.Comm)
		}
		w.list(&s.Body, w.mentionAssigned(s.Comm))
	}
}

func (w *markerWriter) clauses(body *ast.BlockStmt) {
	for _, clause := range body.List {
		w.inside(clause)
	}
}

// simple marks a statement in a header, which is no step of its own.
func (w *markerWriter) simple(s *ast.Stmt) {
	if *s != nil {
		w.inside(*s)
		edit[ast.Stmt](w, s, &ast.BlockStmt{List: append([]ast.Stmt{*s}, w.mentionAssigned(*s)...)})
	}
}

func (w *markerWriter) mentionAssigned(s ast.Stmt) (mentions []ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return w.mentionExprs(s.Lhs...)
	case *ast.IncDecStmt:
		return w.mentionExprs(s.X)
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			mentions = append(mentions, w.mentionNames(spec.(*ast.ValueSpec).Names)...)
		}
	}
	return mentions
}

func (w *markerWriter) mentionExprs(exprs ...ast.Expr) (mentions []ast.Stmt) {
	for _, e := range exprs {
		if name, ok := ast.Unparen(e).(*ast.Ident); ok {
			mentions = append(mentions, w.mention(w.info.ObjectOf(name))...)
		}
	}
	return mentions
}

func (w *markerWriter) mentionNames(names []*ast.Ident) (mentions []ast.Stmt) {
	for _, name := range names {
		mentions = append(mentions, w.mention(w.info.Defs[name])...)
	}
	return mentions
}

// mention returns a marker if object is a variable of the innermost function.
func (w *markerWriter) mention(object types.Object) []ast.Stmt {
	v, ok := object.(*types.Var)
	if !ok || !isUsersName(v.Name()) || w.symbolOf(v) != nil || v.Parent() == nil || v.Pos() < w.within.Pos() || v.Pos() >= w.within.End() {
		return nil
	}
	return []ast.Stmt{w.call(marker{variable: v}, v)}
}

// isUsersName is false for the blank, and for the names that we and go/ssa make up.
func isUsersName(name string) bool {
	return name != "_" && name != "" && !strings.ContainsAny(name, "$"+Generated)
}

func (w *markerWriter) step(pos, shownAt token.Pos, beforeLoop bool) ast.Stmt {
	line := min(w.file.PositionFor(shownAt, false).Line, len(w.source.Lines))
	return w.call(marker{source: w.source, step: &ir.Step{Pos: pos, Line: line, BeforeLoop: beforeLoop}})
}

func (w *markerWriter) call(m marker, args ...*types.Var) ast.Stmt {
	info := w.info
	use := func(object types.Object, t types.Type) *ast.Ident {
		name := ast.NewIdent(object.Name())
		info.Uses[name], info.Types[name] = object, types.TypeAndValue{Type: t}
		w.undos = append(w.undos, func() { delete(info.Uses, name); delete(info.Types, name) })
		return name
	}
	signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(args...), nil, false)
	call := &ast.CallExpr{Fun: use(types.Universe.Lookup("print"), signature), Lparen: markerPos(len(w.markers))}
	for _, v := range args {
		call.Args = append(call.Args, use(v, v.Type()))
	}
	info.Types[call] = types.TypeAndValue{Type: types.NewTuple()}
	w.markers, w.undos = append(w.markers, m), append(w.undos, func() { delete(info.Types, call) })
	return &ast.ExprStmt{X: call}
}
