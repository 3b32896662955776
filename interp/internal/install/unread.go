package install

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// Go refuses a variable that is never used, which is what makes programs check their
// errors. A cell may have such variables, so it gets a notice when one is an error that
// a call has returned, and is not nil.

// A mention is a place where the cell names a variable of type error.
type mention struct {
	pos token.Pos // from which it takes effect
	// overwrites is set for the left side of a top-level assignment. All else reads.
	overwrites bool
	inFunction bool // so it may run at any time
}

var errorType = types.Universe.Lookup("error").Type()

// errorMentions returns the mentions of each variable, in order.
func (c *installation) errorMentions() map[types.Object][]mention {
	all := map[types.Object][]mention{}
	for _, root := range topLevel(c.Cell.Cell) {
		ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
			id, _ := n.(*ast.Ident)
			v, ok := c.Info.Uses[id].(*types.Var)
			if !ok || v.Type() != errorType {
				return true
			}
			m := mention{pos: id.Pos(), inFunction: slices.ContainsFunc(stack, isFunction)}
			if assignment, ok := root.(*ast.AssignStmt); ok && slices.Contains(assignment.Lhs, ast.Expr(id)) {
				m.pos, m.overwrites = assignment.End(), true
			}
			all[v] = append(all[v], m)
			return true
		})
	}
	for _, mentions := range all {
		slices.SortFunc(mentions, func(a, b mention) int { return int(a.pos - b.pos) })
	}
	return all
}

// watchErrors follows a top-level assignment with a look at each error that it leaves unread.
func (h *hoister) watchErrors(left, values []ast.Expr) {
	if h.IsProgram || len(values) == 0 {
		return
	}
	end := values[len(values)-1].End()
	for i, target := range left {
		id, _ := target.(*ast.Ident)
		v := h.Info.ObjectOf(id)
		if h.symbols[v] == nil || v.Type() != errorType || !h.reportsFailure(values[min(i, len(values)-1)]) || h.isRead(v, end) {
			continue
		}
		symbol, name, where := h.symbols[v], v.Name(), h.Where(id.Pos())
		h.callNative(func() {
			if err := symbol.Variable().Interface(); err != nil {
				message, _, _ := strings.Cut(fmt.Sprint(err), "\n")
				notice.Give("%s (%s) is not nil, and the cell does not look at it: %.300s; check it, or assign it to _", name, where, message)
			}
		})
	}
}

func (h *hoister) isRead(v types.Object, after token.Pos) bool {
	mentions := h.errors[v]
	next := slices.IndexFunc(mentions, func(m mention) bool { return m.pos > after })
	return next >= 0 && !mentions[next].overwrites || slices.ContainsFunc(mentions, func(m mention) bool { return m.inFunction })
}

// reportsFailure reports whether e is a call that returns an error because it has
// failed, and not because making one is its job.
func (h *hoister) reportsFailure(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || h.Info.Types[call.Fun].IsType() {
		return false
	}
	callee := typeutil.Callee(h.Info, call)
	if _, hasResults := h.Info.TypeOf(call).(*types.Tuple); hasResults || callee == nil {
		return true
	}
	name := strings.ToLower(callee.Name())
	return (callee.Pkg() == nil || callee.Pkg().Path() != "errors") &&
		!strings.HasPrefix(name, "new") && !strings.Contains(name, "wrap") && !strings.HasSuffix(name, "errorf")
}
