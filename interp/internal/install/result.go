package install

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/lower"
)

// evaluateResult evaluates the trailing expression into variables of its own, and
// returns the statements that show them.
func (h *hoister) evaluateResult() []ast.Stmt {
	if h.Trailing == nil {
		h.out = append(h.out, &ast.ExprStmt{X: h.Show.Args[0]})
		return nil
	}
	results, shown, endsInError := h.Results()
	var names []*ast.Ident
	call := *h.Show
	call.Args = nil
	for _, d := range results {
		h.symbols[d.Object] = d.Binding.Symbol
		names, call.Args = append(names, h.mention(d.Object)), append(call.Args, h.mention(d.Object))
	}
	h.assign(names, []ast.Expr{h.Trailing})

	scope, show, last := h.Scope, h.host.Show, len(results)-1
	h.Info.Types[&call] = h.Info.Types[h.Show]
	h.symbols[h.Info.Uses[call.Fun.(*ast.Ident)]] = lower.Native(func(values ...any) {
		if err, _ := values[last].(error); endsInError && !isNil(err, types.IsInterface(results[last].Object.Type())) {
			machine.Reject(err)
		}
		if shown == 0 || show == nil {
			return
		}
		if scope.TakesResult() {
			scope.Bind(results[0])
		}
		show(values[:shown])
	})
	return []ast.Stmt{&ast.ExprStmt{X: &call}}
}

// isNil is what err == nil gives for an expression of an interface type or a concrete one.
func isNil(err error, isInterface bool) bool {
	if err == nil || isInterface {
		return err == nil
	}
	switch v := reflect.ValueOf(err); v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return false
}
