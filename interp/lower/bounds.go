package lower

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// checkedIndex returns index as an int, once it is known to lie within x, whose
// expression is base.
func (t *translator) checkedIndex(at ssa.Instruction, x ssa.Value, base ir.Expr, index ssa.Value) ir.Expr {
	check := &ir.CheckIndex{Index: t.value(index), Within: base}
	check.AsInt = t.coerce(check.Index, intType)
	limit := -1
	if array := ir.Pointee(base.Type()); array.Kind() == reflect.Array {
		limit = array.Len()
		check.Within = t.integer(limit)
	}
	check.Low, check.High = !isNatural(index, 0), !isBelow(at.Block(), index, x, limit)
	if check.Low || check.High {
		check.Within, check.Site = t.atom(check.Within), t.here(false)
		t.emit(check)
	}
	return check.AsInt
}

// isNatural reports whether v is not negative, short of overflow. depth counts the
// instructions that it has looked through, since phis form cycles.
func isNatural(v ssa.Value, depth int) bool {
	if depth > 4 {
		return false
	}
	switch v := v.(type) {
	case *ssa.Const:
		return constant.Sign(v.Value) >= 0 && v.Uint64() < 1<<63
	case *ssa.Call:
		return builtinName(&v.Call) == "len" || builtinName(&v.Call) == "cap"
	case *ssa.Phi:
		for _, edge := range v.Edges {
			if step, ok := edge.(*ssa.BinOp); ok && step.Op == token.ADD && step.X == ssa.Value(v) {
				edge = step.Y
			}
			if !isNatural(edge, depth+1) {
				return false
			}
		}
		return true
	case *ssa.BinOp:
		if counter, ok := v.X.(*ssa.Phi); ok && counter.Comment == "rangeindex" {
			return true
		}
		switch v.Op {
		case token.ADD, token.MUL, token.QUO, token.REM, token.AND:
			return isNatural(v.X, depth+1) && isNatural(v.Y, depth+1)
		}
	}
	basic, ok := v.Type().Underlying().(*types.Basic)
	return ok && basic.Kind() >= types.Uint8 && basic.Kind() <= types.Uint32
}

// isBelow reports whether index is less than the length of x throughout block.
// limit is that length if x is an array, and else negative.
func isBelow(block *ssa.BasicBlock, index, x ssa.Value, limit int) bool {
	if k, ok := index.(*ssa.Const); ok {
		return isNatural(k, 0) && k.Int64() < int64(limit)
	}
	for _, user := range *index.Referrers() {
		test, ok := user.(*ssa.BinOp)
		if !ok || test.Op != token.LSS || test.X != index {
			continue
		}
		length, isCall := test.Y.(*ssa.Call)
		k, isConstant := test.Y.(*ssa.Const)
		isLength := isCall && builtinName(&length.Call) == "len" && length.Call.Args[0] == x || isConstant && k.Int64() <= int64(limit)
		branch, ok := test.Block().Instrs[len(test.Block().Instrs)-1].(*ssa.If)
		if isLength && ok && branch.Cond == ssa.Value(test) {
			if then := test.Block().Succs[0]; len(then.Preds) == 1 && then.Dominates(block) {
				return true
			}
		}
	}
	return false
}
