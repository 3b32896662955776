package export

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/check"
)

// placeVariables moves out of main the variables that cannot be declared where
// their cell declares them.
func (p *Program) placeVariables() {
	for changed := true; changed; {
		changed = false
		for _, part := range p.parts {
			if part.cell == nil {
				continue
			}
			for _, n := range part.topLevel() {
				if part.staysDeclaration(n) {
					continue
				}
				for _, id := range check.DeclaredVariables(n) {
					if e := part.entityOf[id]; e != nil && e.first == id && !e.isShared {
						e.isShared, changed = true, true
					}
				}
			}
		}
	}
	for _, part := range p.parts {
		if part.cell != nil && part.result != nil {
			part.result.isShared = part.result.isMentioned
		}
	}
}

// staysDeclaration reports whether a var or := can stand as it is. Else it becomes
// an assignment.
func (c *cell) staysDeclaration(n ast.Node) bool {
	_, isVar := n.(*ast.GenDecl)
	declares := false
	for _, id := range check.DeclaredVariables(n) {
		switch e := c.entityOf[id]; {
		case e == nil: // it is among code that is only timed
			declares = true
		case e.isShared, c.isWrapped() && e.inOtherCells, e.first != id && isVar, c.isReordered():
			return false
		case e.first == id:
			declares = true
		}
	}
	return declares || len(check.DeclaredVariables(n)) == 0
}

// isWrapped reports whether the cell's statements need a function to themselves.
func (c *cell) isWrapped() bool {
	found := c.mayFail
	for _, statement := range c.Stmts {
		ast.Inspect(statement, func(n ast.Node) bool {
			switch n.(type) {
			case *ast.DeferStmt, *ast.ReturnStmt, *ast.LabeledStmt:
				found = true
			case ast.Expr:
				return false
			}
			return !found
		})
	}
	return found
}

// isReordered reports whether the cell's variables, declared as a package's are,
// depend on ones that come later.
func (c *cell) isReordered() bool {
	var last token.Pos
	for _, initializer := range c.Info.InitOrder {
		if initializer.Rhs.Pos() < last {
			return true
		}
		last = initializer.Rhs.Pos()
		for n := range ast.Preorder(initializer.Rhs) {
			if id, ok := n.(*ast.Ident); ok && c.entityOf[id] != nil {
				if e := c.entityOf[id]; e.home == c && isVariable(e.object) && e.first.Pos() > id.Pos() {
					return true
				}
			}
		}
	}
	return false
}

// editVariables turns declarations into assignments where it must, and returns
// the statements that follow the cell's own.
func (c *cell) editVariables() (later []string) {
	for _, n := range c.topLevel() {
		if c.staysDeclaration(n) {
			continue
		}
		for labeled, ok := n.(*ast.LabeledStmt); ok; labeled, ok = n.(*ast.LabeledStmt) {
			n = labeled.Stmt
		}
		switch n := n.(type) {
		case *ast.AssignStmt:
			c.replace(n.TokPos, n.TokPos+2, "=")
		case *ast.DeclStmt:
			c.replace(n.Pos(), n.End(), c.assignments(n.Decl.(*ast.GenDecl)))
		case *ast.GenDecl:
			c.replace(n.Pos(), n.End(), c.assignments(n))
		}
	}
	if !c.isReordered() {
		return nil
	}
	for _, initializer := range c.Info.InitOrder {
		var left []string
		for _, v := range initializer.Lhs {
			left = append(left, "_")
			if c.byObject[v] != nil {
				left[len(left)-1] = c.byObject[v].name
			}
		}
		later = append(later, strings.Join(left, ", ")+" = "+c.source(initializer.Rhs.Pos(), initializer.Rhs.End()))
	}
	return later
}

func (c *cell) assignments(decl *ast.GenDecl) string {
	var lines []string
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		if len(spec.Values) > 0 && !c.isReordered() {
			left := c.source(spec.Pos(), spec.Names[len(spec.Names)-1].End())
			lines = append(lines, left+" = "+c.source(spec.Values[0].Pos(), spec.End()))
		}
		for _, id := range spec.Names {
			if e := c.entityOf[id]; len(spec.Values) == 0 && e != nil && e.first != id {
				lines = append(lines, e.name+" = *new("+c.source(spec.Type.Pos(), spec.Type.End())+")")
			}
		}
	}
	return strings.Join(lines, "\n")
}
