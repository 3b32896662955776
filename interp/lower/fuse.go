package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// largeValue is the size past which a value is reached through a pointer only:
// on every call yaegi allocates a value of each expression's type.
const largeValue = 256

// The fuse pass picks the values that are written out where they are used.
//
//	*sum += s[i]    before: t0 = &s[i]; t1 = *t0; t2 = *sum; t3 = t2 + t1; *sum = t3
//	                after:  *sum += s[i]
func (f *function) fuse() {
	for _, block := range slices.Backward(f.blocks) {
		// A stretch is a run of instructions that ends at the next side effect. Within
		// one, a read may be put off until its use. Stretches are numbered from 1.
		stretch, stretchOf := 1, map[ssa.Instruction]int{}
		for _, instruction := range slices.Backward(f.instructions[block]) {
			if hasEffect(instruction) {
				stretch++
			}
			stretchOf[instruction] = stretch
			value, ok := instruction.(ssa.Value)
			if !ok {
				continue
			}
			users := f.users(value)
			usedAtOnce := slices.ContainsFunc(users, func(user ssa.Instruction) bool { return stretchOf[user] == stretch })
			f.fused[value] = f.canFuse(value, users, usedAtOnce)
		}
	}
}

// canFuse decides for a value whose users have been decided.
func (f *function) canFuse(value ssa.Value, users []ssa.Instruction, usedAtOnce bool) bool {
	once := len(users) == 1 && !f.isSpread(value)
	switch value := value.(type) {
	case *ssa.Alloc:
		return !f.isTree[value] && f.isPlace(value, users)
	case *ssa.FieldAddr, *ssa.IndexAddr:
		// Following a nil pointer must panic no later than it would have.
		_, cannotFail := baseOf(value).(*ssa.Alloc)
		return (usedAtOnce || cannotFail) && f.isPlace(value, users) && f.isSelectable(value)
	case *ssa.UnOp:
		if !isLoad(value) || !once || !usedAtOnce || !hasInfo(value.Type(), types.IsInteger|types.IsFloat) {
			return false
		}
		op, ok := users[0].(*ssa.BinOp)
		// A fused operation runs at its branch or store, which is in its stretch.
		return ok && !ir.IsShift(op.Op)
	case *ssa.BinOp:
		if !once || !usedAtOnce {
			return false
		}
		_, isBranch := users[0].(*ssa.If)
		store, isStore := users[0].(*ssa.Store)
		return isBranch && ir.IsComparison(value.Op) || isStore && isUpdate(store, value) && hasInfo(value.Type(), types.IsInteger|types.IsFloat)
	case *ssa.MakeInterface:
		// Package reflect puts an argument into an interface by itself.
		return f.storage(value.Type()) == anyType && f.describe(value.X.Type()).HasOneForm() && !slices.ContainsFunc(users, func(user ssa.Instruction) bool {
			call, ok := user.(*ssa.Call)
			return !ok || call.Call.Value == ssa.Value(value) || builtinName(&call.Call) != ""
		})
	}
	return false
}

// isPlace reports whether a small value's address is only read, written or selected from.
func (f *function) isPlace(address ssa.Value, users []ssa.Instruction) bool {
	if f.storage(pointee(address)).Size() > largeValue || f.isSpread(address) {
		return false
	}
	return !slices.ContainsFunc(users, func(user ssa.Instruction) bool {
		if store, ok := user.(*ssa.Store); ok {
			return store.Val == address
		}
		part, _ := user.(ssa.Value)
		return !isLoad(user) && (baseOf(part) != address || !f.fused[part])
	})
}

// isSpread reports whether v is a variadic argument.
func (f *function) isSpread(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		store, ok := user.(*ssa.Store)
		return ok && store.Val == v && f.absorbed[store]
	})
}

// isSelectable reports whether yaegi can name the field or element. It can't where
// a compiled struct hides the field, or gives it a type of its own.
func (f *function) isSelectable(address ssa.Value) bool {
	selected, ok := address.(*ssa.FieldAddr)
	if !ok {
		return true
	}
	field := f.fieldOf(pointee(selected.X), selected.Field)
	return field.IsExported() && field.Type == f.storage(pointee(selected))
}

func hasEffect(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.Store, *ssa.MapUpdate, *ssa.Send, *ssa.Select, *ssa.Go, *ssa.Defer, *ssa.Alloc, *ssa.Panic:
		return true
	case *ssa.Call:
		return builtinName(&instruction.Call) != "len" && builtinName(&instruction.Call) != "cap"
	case *ssa.UnOp:
		return instruction.Op == token.ARROW
	}
	return false
}
