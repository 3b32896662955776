package lower

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The tables pass computes the constant part of a literal once. Data pasted
// into a cell would otherwise be a statement for each number.
//
//	[]int{1, 2, n}    before: t = new [3]int; t[0] = 1; t[1] = 2; t[2] = n
//	                  after:  t = copy of [3]int{1, 2, 0}; t[2] = n
//
// In a large block that part also takes in maps, and the literals of slices, pointers
// and maps within a literal. Nothing else refers to those, so it is a tree, and each
// run copies it whole.
func (f *function) tables() {
	for _, block := range f.blocks {
		t := &tabler{function: f, block: block, filling: map[ssa.Value]map[int]bool{}, takesTrees: len(block.Instrs) >= largeBlock}
		for _, instruction := range f.instructions[block] {
			t.take(instruction)
		}
	}
	f.dropAbsorbed()
}

// largeBlock is a number of instructions. Below it, statements take little memory, and
// once compiled they are faster than copying a tree by reflection.
const largeBlock = 200

// A tabler goes through one block.
type tabler struct {
	*function
	block *ssa.BasicBlock
	// filling has, for each literal or new map that nothing has read yet, the elements
	// stored so far.
	filling    map[ssa.Value]map[int]bool
	takesTrees bool
}

func (t *tabler) take(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.Alloc:
		if isLiteral(i) && i.Comment != "varargs" {
			t.filling[i] = map[int]bool{}
		}
	case *ssa.MakeMap:
		if _, isSized := i.Reserve.(*ssa.Const); isSized && t.takesTrees {
			t.filling[i] = map[int]bool{}
		}
	case *ssa.FieldAddr, *ssa.IndexAddr:
		if elementIndex(i.(ssa.Value)) >= 0 {
			return
		}
	case *ssa.Store:
		if index := elementIndex(i.Addr); index >= 0 {
			delete(t.filling, rootOf(i.Val))
			if stored := t.filling[baseOf(i.Addr)]; stored != nil && !stored[index] {
				stored[index] = true
				t.foldStore(i, index)
			}
			return
		}
	case *ssa.MapUpdate:
		if t.filling[i.Map] != nil && i.Value != i.Map && t.foldUpdate(i) {
			return
		}
	case *ssa.UnOp:
		if t.filling[i.X] != nil && !t.isTree[i.X] && len(t.users(i.X)) == 1 {
			t.known[i] = t.initial(i.X)
			t.absorbed[i], t.absorbed[i.X.(*ssa.Alloc)] = true, true
		}
	}
	for _, operand := range operands(instruction) {
		delete(t.filling, operand)
	}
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

// A datum is a value that is known before the code runs.
type datum struct {
	reflect.Value                   // the zero Value if it is not
	makers        []ssa.Instruction // those that are needless once it is in a table
	isTree        bool              // it has memory of its own, which each run needs afresh
}

// datumOf returns v if it is constant, or is made of constants for one use alone.
func (t *tabler) datumOf(v ssa.Value) datum {
	if k, ok := v.(*ssa.Const); ok {
		return datum{Value: t.constant(k)}
	}
	maker, ok := v.(ssa.Instruction)
	switch {
	case ok && t.absorbed[maker]:
		return datum{Value: t.known[v]}
	case !ok || !t.takesTrees || maker.Block() != t.block || t.named[v] || len(t.users(v)) != 1:
		return datum{}
	}
	var d datum
	switch v := v.(type) {
	case *ssa.Alloc:
		if isLiteral(v) {
			d = datum{Value: t.initial(v).Addr(), isTree: true}
		}
	case *ssa.MakeMap:
		if _, isSized := v.Reserve.(*ssa.Const); isSized {
			d = datum{Value: t.initialMap(v), isTree: true}
		}
	case *ssa.Slice:
		if isLiteral(v.X) && v.Low == nil && v.High == nil {
			d = t.datumOf(v.X).with(func(array reflect.Value) reflect.Value { return array.Elem().Slice(0, array.Elem().Len()) })
		}
	case *ssa.UnOp:
		if isLoad(v) && isLiteral(v.X) {
			d = t.datumOf(v.X).with(reflect.Value.Elem)
		}
	case *ssa.MakeInterface:
		if t.storage(v.Type()) == anyType && t.describe(v.X.Type()).HasOneForm() {
			d = t.datumOf(v.X).with(func(x reflect.Value) reflect.Value { return boxedConstant(x, anyType).Value })
		}
	}
	if !d.IsValid() || d.Type() != t.storage(v.Type()) {
		return datum{}
	}
	d.makers = append(d.makers, maker)
	return d
}

func (d datum) with(change func(reflect.Value) reflect.Value) datum {
	if d.IsValid() {
		d.Value = change(d.Value)
	}
	return d
}

// absorb notes that d is now part of what literal starts as, which makes more needless.
func (t *tabler) absorb(d datum, literal ssa.Value, more ...ssa.Instruction) {
	t.isTree[literal] = t.isTree[literal] || d.isTree
	for _, instruction := range slices.Concat(d.makers, more) {
		t.absorbed[instruction] = true
	}
}

func (t *tabler) foldStore(store *ssa.Store, index int) {
	literal, value := baseOf(store.Addr), t.datumOf(store.Val)
	if !value.IsValid() {
		return
	}
	if !isBlankField(store.Addr) {
		element := t.initial(literal)
		if element.Kind() == reflect.Struct {
			element = element.Field(t.fieldOf(pointee(literal), index).Index[0])
		} else {
			element = element.Index(index)
		}
		if element.Type() != value.Type() || !element.CanSet() {
			return
		}
		element.Set(value.Value)
	}
	t.absorb(value, literal, store, store.Addr.(ssa.Instruction))
}

// foldUpdate reports whether it did. After an update that stays, all later ones must,
// since they may have the same key.
func (t *tabler) foldUpdate(update *ssa.MapUpdate) bool {
	typ, key, value := t.storage(update.Map.Type()), t.datumOf(update.Key), t.datumOf(update.Value)
	if !key.IsValid() || !value.IsValid() || key.isTree || !key.Comparable() || key.Type() != typ.Key() || value.Type() != typ.Elem() {
		return false
	}
	t.initialMap(update.Map).SetMapIndex(key.Value, value.Value)
	t.absorb(key, update.Map)
	t.absorb(value, update.Map, update)
	return true
}

func (f *function) initial(literal ssa.Value) reflect.Value {
	if !f.known[literal].IsValid() {
		f.known[literal] = reflect.New(f.storage(pointee(literal))).Elem()
	}
	return f.known[literal]
}

func (f *function) initialMap(made ssa.Value) reflect.Value {
	if !f.known[made].IsValid() {
		f.known[made], f.isTree[made] = reflect.MakeMap(f.storage(made.Type())), true
	}
	return f.known[made]
}

// isBlankField reports whether address is of a field named _. Nothing is stored
// there, because == in yaegi would compare it.
func isBlankField(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	return ok && pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_"
}
