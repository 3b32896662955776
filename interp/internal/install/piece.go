package install

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// A piece is the smallest part of a cell that can be checked and compiled again by
// itself: a function, a method, or a statement that has function literals.
//
// Its code holds it, and the session only weakly. It holds no variable that its
// functions do not use, so that it keeps alive no more than its code does.
type piece struct {
	cell  *source.Cell // has the piece and nothing else
	title string       // as "norm", "point.String", or the variable that the statement declares
	place string
	// uses has the names that its functions mention, and so follow.
	uses map[string]*check.Binding
	// fixed has the names that it is compiled with in place of those: constants with
	// the value that they had, and variables that only the statement mentions.
	fixed      map[string]*check.Binding
	selections []selection
	hasLiteral bool
	isBehind   bool // it has kept a method that a later cell replaced

	// These are for a function or method.
	decl *ast.FuncDecl
	// owner is the name that makes it reachable: its own, or its receiver's type's.
	owner      string
	symbol     *lower.Symbol
	isReplaced *bool // a later declaration has taken its symbol, or its place among the methods
}

// A selection is an x.name that a later method can give another meaning.
type selection struct {
	receiver types.Type
	object   types.Object
}

// cut returns the cell's pieces, by the syntax of each outermost function in them.
func (c *installation) cut() map[ast.Node]any {
	origins := map[ast.Node]any{}
	for _, decl := range c.Funcs {
		p := c.newPiece(decl)
		p.cell.Decls, p.decl = []ast.Decl{decl}, decl
		p.title, p.owner = check.QualifiedName(decl), check.Owner(decl)
		p.symbol = c.symbols[c.Info.Defs[decl.Name]]
		if own := c.bindingOf[c.Info.Defs[decl.Name]]; own != nil {
			p.uses[p.owner] = own
		}
		*p.isReplaced = decl.Name.Name == "_" || p.title == "init" // since nothing can call these
		origins[decl] = p
	}
	for _, statement := range c.separateStatements() {
		literals := outermostLiterals(statement)
		if len(literals) == 0 {
			continue
		}
		p := c.newPiece(statement)
		p.cell.Stmts, p.title = append([]ast.Stmt{statement}, c.labelsBeside(statement)...), "a function literal"
		if names := check.DeclaredVariables(statement); len(names) > 0 {
			p.title = names[0].Name
		}
		for _, literal := range literals {
			origins[literal] = p
		}
	}
	return origins
}

// separateStatements returns the cell's statements, with one for each line of a var.
func (c *installation) separateStatements() []ast.Stmt {
	var all []ast.Stmt
	for _, node := range topLevel(c.Cell.Cell) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			all = append(all, onlyLiterals(node))
		case ast.Stmt:
			all = append(all, node)
		case *ast.GenDecl:
			for i := 0; node.Tok == token.VAR && i < len(node.Specs); i++ {
				line := &ast.GenDecl{TokPos: node.Specs[i].Pos(), Tok: token.VAR, Specs: []ast.Spec{node.Specs[i]}}
				all = append(all, &ast.DeclStmt{Decl: line})
			}
		}
	}
	return all
}

// onlyLiterals drops the assignments of a := that have no function literal. By itself the
// statement declares all its names, which it could not do from nil.
func onlyLiterals(s *ast.AssignStmt) *ast.AssignStmt {
	if s.Tok != token.DEFINE || len(s.Lhs) != len(s.Rhs) {
		return s
	}
	kept := &ast.AssignStmt{TokPos: s.TokPos, Tok: s.Tok}
	for i, value := range s.Rhs {
		if len(outermostLiterals(value)) > 0 {
			kept.Lhs, kept.Rhs = append(kept.Lhs, s.Lhs[i]), append(kept.Rhs, value)
		}
	}
	if len(check.DeclaredVariables(kept)) == 0 {
		return s
	}
	return kept
}

// labelsBeside returns an empty statement for each label that a goto in s may lead to.
func (c *installation) labelsBeside(s ast.Stmt) (labels []ast.Stmt) {
	for _, other := range c.Stmts {
		if labeled, ok := other.(*ast.LabeledStmt); ok && other != s {
			labels = append(labels, &ast.LabeledStmt{Label: &ast.Ident{Name: labeled.Label.Name, NamePos: s.End()}, Colon: s.End(), Stmt: &ast.EmptyStmt{Semicolon: s.End()}})
		}
	}
	return labels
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

func outermostLiterals(root ast.Node) (literals []*ast.FuncLit) {
	ast.Inspect(root, func(n ast.Node) bool {
		literal, ok := n.(*ast.FuncLit)
		if ok {
			literals = append(literals, literal)
		}
		return !ok
	})
	return literals
}

func (c *installation) newPiece(root ast.Node) *piece {
	p := &piece{
		cell:       &source.Cell{Name: c.Name, Text: c.Text, Fset: c.Fset, File: c.File},
		place:      c.Where(root.Pos()),
		uses:       map[string]*check.Binding{},
		fixed:      map[string]*check.Binding{},
		hasLiteral: len(outermostLiterals(root)) > 0,
		isReplaced: new(bool),
	}
	outside := map[string]*check.Binding{}
	c.visitUses(root, func(object types.Object, b *check.Binding, inFunction bool) {
		name := object.Name()
		if inFunction {
			p.uses[name] = b
		} else {
			outside[name] = b
		}
		if isConstant(object) && p.fixed[name] == nil {
			p.fixed[name] = c.Scope.Detach(object)
		}
	})
	for name, b := range outside {
		_, isVariable := b.Object.(*types.Var)
		switch {
		case p.uses[name] != nil || p.fixed[name] != nil:
		case isVariable && b.Symbol != nil:
			p.fixed[name] = c.Scope.Detach(b.Object)
		default:
			p.fixed[name] = b
		}
	}
	p.selections = c.selectionsIn(root)
	c.own = append(c.own, p)
	return p
}

// visitUses visits each mention, within root, of one of the session's names.
func (c *installation) visitUses(root ast.Node, visit func(object types.Object, b *check.Binding, inFunction bool)) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if !ok {
			return true
		}
		object := c.Info.Uses[id]
		if b := c.bindingOf[object]; b != nil {
			visit(object, b, slices.ContainsFunc(stack, isFunction))
		}
		return true
	})
}

func isFunction(n ast.Node) bool {
	switch n.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return true
	}
	return false
}

func (c *installation) selectionsIn(root ast.Node) (all []selection) {
	seen := map[selection]bool{}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		selector, _ := n.(*ast.SelectorExpr)
		found := c.Info.Selections[selector]
		// A field of the type itself cannot be overridden.
		if found == nil || found.Kind() == types.FieldVal && len(found.Index()) == 1 {
			return true
		}
		if s := (selection{found.Recv(), found.Obj()}); !seen[s] && slices.ContainsFunc(stack, isFunction) {
			seen[s], all = true, append(all, s)
		}
		return true
	})
	return all
}

// isCurrent reports whether p is a function or method that cells can still name.
func (p *piece) isCurrent(scope *check.Scope) bool {
	return p.decl != nil && !*p.isReplaced && p.uses[p.owner] != nil && p.uses[p.owner] == scope.Lookup(p.owner)
}

// recompile checks and compiles p again, with the methods that types have now and
// the present values of the given constants, and does not run it. Closures get their
// new code because lower knows them by position. After an error nothing has changed.
func (in *Installer) recompile(p *piece, constants []string) error {
	fixed := maps.Clone(p.fixed)
	for _, name := range constants {
		fixed[name] = in.Scope.Detach(p.uses[name].Object)
	}
	c, view, err := in.recheck(p, fixed)
	if err != nil {
		return err
	}
	if *p.isReplaced {
		defer c.Discard() // the method that it has been renamed to
	}
	root := topLevel(c.Cell.Cell)[0]
	origins := map[ast.Node]any{root: p}
	for _, literal := range outermostLiterals(root) {
		origins[literal] = p
	}
	if _, err := c.compile(origins, false); err != nil {
		return err
	}
	for _, d := range c.declared.Static {
		if isGeneric(d.Object) {
			view.Bind(d) // whose object has the new body
		}
	}
	p.fixed, p.selections, p.isBehind = fixed, c.selectionsIn(root), false
	return nil
}

// recheck checks p as a cell of its own, in a view of the names that it had. Unless there
// is an error, the result must be compiled or discarded.
func (in *Installer) recheck(p *piece, fixed map[string]*check.Binding) (_ *installation, view *check.Scope, err error) {
	names, cell := maps.Clone(p.uses), *p.cell
	maps.Copy(names, fixed)
	if *p.isReplaced {
		// Only the closures that it has made are left, so it gets another name.
		renamed := *p.decl
		renamed.Name = &ast.Ident{Name: p.decl.Name.Name + lower.Generated, NamePos: p.decl.Name.Pos()}
		cell.Decls = []ast.Decl{&renamed}
	}
	view = in.Scope.View(names)
	checked, err := view.Check(&cell)
	if err != nil {
		checked.Discard()
		return nil, nil, err
	}
	c := in.newInstallation(checked, Host{})
	if p.decl != nil && !*p.isReplaced && c.changesType(p.decl, names) {
		checked.Discard()
		return nil, nil, fmt.Errorf("the type of %s would change", p.decl.Name.Name)
	}
	return c, view, nil
}

// changesType reports whether a function that was checked again, among these names,
// has another type than it had.
func (c *installation) changesType(decl *ast.FuncDecl, names map[string]*check.Binding) bool {
	fn := c.Info.Defs[decl.Name]
	if decl.Recv != nil {
		return fn.Name() != "_" && !slices.ContainsFunc(c.MethodEdits, func(e check.MethodEdit) bool { return e.Method == fn && e.IsSame })
	}
	old := names[fn.Name()]
	return old != nil && !types.Identical(old.Object.Type(), fn.Type())
}

func isGeneric(object types.Object) bool {
	fn, ok := object.(*types.Func)
	return ok && fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

func isConstant(object types.Object) bool {
	_, ok := object.(*types.Const)
	return ok
}

// pieceOf returns the piece that declares a method, or nil if the object is no
// method of a cell's.
func pieceOf(object types.Object) *piece {
	method, _ := object.(*types.Func)
	if method == nil || lower.MethodSymbol(method) == nil {
		return nil
	}
	p, _ := lower.MethodSymbol(method).Origin.(*piece)
	return p
}
