package lower

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

func (t *translator) unary(op *ssa.UnOp) {
	switch op.Op {
	case token.MUL:
		if !t.fused[op] {
			t.follow(op.X)
		}
		t.define(op, t.place(op.X))
	case token.ARROW:
		channel := t.container(op.X)
		t.mark()
		t.apply(op, operation.Receive{Chan: channel.Type()}, channel)
	default:
		t.define(op, &ir.Unary{Op: op.Op, X: t.value(op.X)})
	}
}

func (t *translator) binary(op *ssa.BinOp) {
	t.prepareForPanic(op)
	for _, operand := range []ssa.Value{op.X, op.Y} {
		if load, ok := operand.(*ssa.UnOp); ok && t.fused[load] {
			t.follow(load.X)
		}
	}
	x, y := t.value(op.X), t.value(op.Y)
	switch {
	case isNil(op.Y):
		y = &ir.Nil{Of: x.Type()}
	case isNil(op.X):
		x, y = y, &ir.Nil{Of: y.Type()}
	case ir.IsShift(op.Op):
	case x.Type().Kind() == reflect.Interface && x.Type() != y.Type():
		x, y = t.coerce(x, anyType), t.coerce(y, anyType)
	default:
		y = t.coerce(y, x.Type())
	}
	t.define(op, &ir.Binary{Op: op.Op, X: x, Y: y})
}

// prepareForPanic marks the site of an operator that can panic.
func (t *translator) prepareForPanic(op *ssa.BinOp) {
	k, byConstant := op.Y.(*ssa.Const)
	switch op.Op {
	case token.QUO, token.REM:
		if hasInfo(op.Type(), types.IsInteger) && (!byConstant || k.Uint64() == 0) {
			t.markInterpreted()
		}
	case token.SHL, token.SHR:
		if !hasInfo(op.Y.Type(), types.IsUnsigned) && (!byConstant || !isNatural(k, 0)) {
			t.mark()
			t.guard(t.value(op.Y), token.LSS, t.zero(t.storage(op.Y.Type())), "negative shift amount")
		}
	case token.EQL, token.NEQ:
		switch op.X.Type().Underlying().(type) {
		case *types.Interface, *types.Struct, *types.Array: // they may hold what cannot be compared
			if !isNil(op.X) && !isNil(op.Y) {
				t.mark()
			}
		}
	}
}

// isUpdate reports whether store is *p = *p op y.
func isUpdate(store *ssa.Store, op *ssa.BinOp) bool {
	load, ok := op.X.(*ssa.UnOp)
	return ok && isLoad(load) && load.X == store.Addr && ir.IsUpdate(op.Op)
}

func isNil(v ssa.Value) bool {
	k, ok := v.(*ssa.Const)
	return ok && k.IsNil()
}

var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ,
	token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
}

// opposite returns the comparison that holds when test does not, or ILLEGAL: with
// a NaN, neither of < and >= does.
func opposite(test *ir.Binary) token.Token {
	if kind := test.X.Type().Kind(); (kind == reflect.Float32 || kind == reflect.Float64) && test.Op != token.EQL && test.Op != token.NEQ {
		return token.ILLEGAL
	}
	return opposites[test.Op]
}
