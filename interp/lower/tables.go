package lower

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"
)

// The tables pass computes the constant part of a literal once. Data pasted
// into a cell would otherwise be a statement for each number.
//
//	[]int{1, 2, n}    before: t = new [3]int; t[0] = 1; t[1] = 2; t[2] = n
//	                  after:  t = copy of [3]int{1, 2, 0}; t[2] = n
func (f *function) tables() {
	for _, block := range f.blocks {
		// For each literal that nothing has read yet, the elements stored so far.
		filling := map[ssa.Value]map[int]bool{}
		for _, instruction := range f.instructions[block] {
			if literal, ok := instruction.(*ssa.Alloc); ok && isLiteral(literal) && literal.Comment != "varargs" {
				filling[literal] = map[int]bool{}
				continue
			}
			if value, ok := instruction.(ssa.Value); ok && elementIndex(value) >= 0 {
				continue
			}
			if store, ok := instruction.(*ssa.Store); ok && elementIndex(store.Addr) >= 0 {
				delete(filling, rootOf(store.Val))
				if stored, index := filling[baseOf(store.Addr)], elementIndex(store.Addr); stored != nil && !stored[index] {
					stored[index] = true
					f.foldStore(store, index)
				}
				continue
			}
			if load, ok := instruction.(*ssa.UnOp); ok && filling[load.X] != nil && len(f.users(load.X)) == 1 {
				f.known[load] = f.initial(load.X)
				f.absorbed[load], f.absorbed[load.X.(*ssa.Alloc)] = true, true
			}
			for _, operand := range operands(instruction) {
				delete(filling, operand)
			}
		}
	}
	f.dropAbsorbed()
}

// elementIndex returns which field or element of a literal address is, if its
// only use is a store there; otherwise -1.
func elementIndex(address ssa.Value) int {
	if !isLiteral(baseOf(address)) || len(*address.Referrers()) != 1 {
		return -1
	}
	if store, ok := (*address.Referrers())[0].(*ssa.Store); !ok || store.Val == address {
		return -1
	}
	if field, ok := address.(*ssa.FieldAddr); ok {
		return field.Field
	}
	element := address.(*ssa.IndexAddr)
	if index, ok := element.Index.(*ssa.Const); ok && index.Int64() < pointee(element.X).Underlying().(*types.Array).Len() {
		return int(index.Int64())
	}
	return -1
}

func (f *function) foldStore(store *ssa.Store, index int) {
	value := f.known[store.Val]
	if k, ok := store.Val.(*ssa.Const); ok {
		value = f.constant(k)
	} else if _, isAddress := store.Val.(*ssa.Alloc); isAddress || !value.IsValid() {
		return
	}
	if !isBlankField(store.Addr) {
		element := f.initial(baseOf(store.Addr))
		if element.Kind() == reflect.Struct {
			element = element.Field(f.fieldOf(pointee(baseOf(store.Addr)), index).Index[0])
		} else {
			element = element.Index(index)
		}
		if element.Type() != value.Type() || !element.CanSet() {
			return
		}
		element.Set(value)
	}
	f.absorbed[store], f.absorbed[store.Addr.(ssa.Instruction)] = true, true
}

func (f *function) initial(literal ssa.Value) reflect.Value {
	if !f.known[literal].IsValid() {
		f.known[literal] = reflect.New(f.storage(pointee(literal))).Elem()
	}
	return f.known[literal]
}

// isBlankField reports whether address is of a field named _. Nothing is stored
// there, because == in yaegi would compare it.
func isBlankField(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	return ok && pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_"
}
