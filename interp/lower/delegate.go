package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// delegate writes an instruction that is wholly one call of an operation.
func (t *translator) delegate(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.MakeClosure:
		t.apply(i, operation.Closure{Of: t.interpreted(i.Fn.(*ssa.Function)), Signature: t.storage(i.Type())}, t.valuesOf(i.Bindings)...)
	case *ssa.MakeMap:
		if t.isTree[i] {
			t.apply(i, operation.CopyTree{Root: t.known[i]})
			return
		}
		var size ir.Expr = t.integer(0)
		if i.Reserve != nil {
			size = t.value(i.Reserve)
		}
		t.apply(i, operation.MakeMap{Map: t.storage(i.Type())}, size)
	case *ssa.MakeChan:
		t.mark()
		t.apply(i, operation.MakeChan{Chan: t.storage(i.Type())}, t.value(i.Size))
	case *ssa.MakeSlice:
		t.mark()
		t.apply(i, operation.MakeSlice{Slice: t.storage(i.Type())}, t.value(i.Len), t.value(i.Cap))
	case *ssa.Slice:
		t.slice(i)
	case *ssa.SliceToArrayPointer:
		x := t.container(i.X)
		t.mark()
		t.apply(i, operation.ArrayPointer{From: x.Type(), To: t.storage(i.Type())}, x)
	case *ssa.TypeAssert:
		t.assertion(i)
	case *ssa.Range:
		t.startRange(i)
	case *ssa.Next:
		t.next(i)
	case *ssa.Send:
		channel := t.container(i.Chan)
		t.mark()
		t.apply(nil, operation.Send{Chan: channel.Type()}, channel, t.value(i.X))
	case *ssa.Select:
		t.selectStatement(i)
	default:
		panic(fmt.Sprintf("no translation for %T", instruction))
	}
}

// startRange makes the state of a range: a cursor for a map, an offset for a string.
func (t *translator) startRange(start *ssa.Range) {
	if x := t.value(start.X); x.Type().Kind() == reflect.Map {
		t.apply(start, operation.RangeMap{Map: x.Type()}, x)
	} else {
		t.values[start] = t.evaluate(t.integer(0))
	}
}

func (t *translator) next(next *ssa.Next) {
	x, state := t.value(next.Iter.(*ssa.Range).X), t.value(next.Iter)
	if !next.IsString {
		t.apply(next, operation.NextEntry{Map: x.Type()}, state)
		return
	}
	t.apply(next, operation.NextRune{}, x, state)
	t.assign(state, t.tuples[next][3])
}

func (t *translator) assertion(assertion *ssa.TypeAssert) {
	if !types.IsInterface(assertion.AssertedType) {
		t.needMethods(assertion.AssertedType, false)
	}
	x := t.value(assertion.X)
	if !assertion.CommaOk {
		t.mark()
	}
	if checksReceiver(assertion) {
		t.guardNil(x, machine.ErrNilPointer)
	}
	asserted := t.describe(assertion.AssertedType)
	t.boxedOrAsserted[asserted] = true
	t.apply(assertion, operation.Assert{From: t.describe(assertion.X.Type()), To: asserted, CommaOK: assertion.CommaOk}, x)
}

// checksReceiver reports whether an assertion is how go/ssa checks that the
// receiver of a method value is not nil.
func checksReceiver(assertion *ssa.TypeAssert) bool {
	return !assertion.CommaOk && slices.ContainsFunc(assertion.Block().Instrs, func(i ssa.Instruction) bool {
		_, isClosure := i.(*ssa.MakeClosure)
		return isClosure && i.Pos() == assertion.Pos()
	})
}

func (t *translator) slice(slice *ssa.Slice) {
	x, bounds := t.value(slice.X), []ir.Expr{t.integer(0)}
	if slice.Low != nil {
		bounds[0] = t.coerce(t.value(slice.Low), intType)
	}
	for _, bound := range []ssa.Value{slice.High, slice.Max} {
		if bound != nil {
			bounds = append(bounds, t.coerce(t.value(bound), intType))
		}
	}
	if !isLiteral(slice.X) || slice.Low != nil || slice.High != nil {
		t.mark()
	}
	// With a constant capacity, go/ssa turns make into a slice of a new array.
	if array, ok := slice.X.(*ssa.Alloc); ok && array.Comment == "makeslice" {
		t.guard(bounds[1], token.LSS, t.integer(0), "makeslice: len out of range")
		t.guard(bounds[1], token.GTR, t.integer(x.Type().Elem().Len()), "makeslice: cap out of range")
	}
	t.apply(slice, operation.Slice{From: x.Type(), To: t.storage(slice.Type()), Bounds: len(bounds)}, append([]ir.Expr{x}, bounds...)...)
}

func (t *translator) selectStatement(statement *ssa.Select) {
	if 2*len(statement.States) > maxParameters {
		t.refuse("a select statement with more than %d cases cannot be interpreted", maxParameters/2)
	}
	op := &operation.Select{Blocking: statement.Blocking}
	var args []ir.Expr
	for _, state := range statement.States {
		channel := t.container(state.Chan)
		op.Cases, args = append(op.Cases, operation.Case{Chan: channel.Type(), Send: state.Send != nil}), append(args, channel)
		if state.Send != nil {
			args = append(args, t.value(state.Send))
		}
	}
	t.mark()
	t.apply(statement, op, args...)
}
