package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// A function is one function on its way through the passes. They leave the SSA
// form as it is, since go/ssa has no means to edit it, and note their decisions here.
type function struct {
	*compilation
	source *ssa.Function
	blocks []*ssa.BasicBlock // the reachable ones, each after those that dominate it
	// instructions has each block's instructions in the order that they are to run,
	// without those that a pass has absorbed.
	instructions map[*ssa.BasicBlock][]ssa.Instruction

	annotations *ir.Annotations             // by annotate; nil if the function is not the user's
	named       map[ssa.Value]bool          // by annotate: assigned to a variable of the source
	known       map[ssa.Value]reflect.Value // by tables: a value, or what an allocation starts as
	isTree      map[ssa.Value]bool          // by tables: what it starts as has slices, pointers or maps
	spreadOf    map[ssa.Value][]ssa.Value   // by spread: the elements of a variadic slice
	absorbed    map[ssa.Instruction]bool    // by tables and spread
	fused       map[ssa.Value]bool          // by fuse: written out where it is used
	lowered     *ir.Function                // by translate
}

func newFunction(c *compilation, source *ssa.Function) *function {
	f := &function{
		compilation:  c,
		source:       source,
		instructions: map[*ssa.BasicBlock][]ssa.Instruction{},
		named:        map[ssa.Value]bool{},
		known:        map[ssa.Value]reflect.Value{},
		isTree:       map[ssa.Value]bool{},
		spreadOf:     map[ssa.Value][]ssa.Value{},
		absorbed:     map[ssa.Instruction]bool{},
		fused:        map[ssa.Value]bool{},
	}
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		if f.instructions[block] != nil {
			return
		}
		f.instructions[block] = block.Instrs
		for _, next := range slices.Backward(block.Succs) {
			visit(next)
		}
		f.blocks = append(f.blocks, block)
	}
	visit(source.Blocks[0])
	slices.Reverse(f.blocks)
	return f
}

// dropAbsorbed takes the absorbed instructions out of their blocks.
func (f *function) dropAbsorbed() {
	for block, list := range f.instructions {
		f.instructions[block] = slices.DeleteFunc(slices.Clone(list), func(i ssa.Instruction) bool { return f.absorbed[i] })
	}
}

// users returns the instructions that still use v.
func (f *function) users(v ssa.Value) []ssa.Instruction {
	return slices.DeleteFunc(slices.Clone(*v.Referrers()), func(i ssa.Instruction) bool { return f.absorbed[i] })
}

func operands(instruction ssa.Instruction) []ssa.Value {
	var values []ssa.Value
	for _, operand := range instruction.Operands(nil) {
		if *operand != nil {
			values = append(values, *operand)
		}
	}
	return values
}

func isLoad(instruction ssa.Instruction) bool {
	op, ok := instruction.(*ssa.UnOp)
	return ok && op.Op == token.MUL
}

// baseOf returns the value that an address is a field or element of, or nil.
func baseOf(address ssa.Value) ssa.Value {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		return address.X
	case *ssa.IndexAddr:
		return address.X
	}
	return nil
}

// rootOf follows baseOf to its end.
func rootOf(address ssa.Value) ssa.Value {
	for baseOf(address) != nil {
		address = baseOf(address)
	}
	return address
}

func pointee(pointer ssa.Value) types.Type {
	return pointer.Type().Underlying().(*types.Pointer).Elem()
}

func hasInfo(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func builtinName(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}
