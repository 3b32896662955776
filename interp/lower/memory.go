package lower

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

func (t *translator) alloc(alloc *ssa.Alloc) {
	if _, isOwnedResult := t.values[alloc]; isOwnedResult {
		return
	}
	typ, initial := t.storage(pointee(alloc)), t.known[alloc]
	switch {
	case t.isTree[alloc]:
		t.apply(alloc, operation.CopyTree{Root: initial.Addr()})
	case t.fused[alloc] && initial.IsValid():
		t.places[alloc] = t.evaluate(&ir.Constant{Value: initial})
	case t.fused[alloc]:
		t.places[alloc] = t.evaluate(t.zero(typ))
	case initial.IsValid():
		t.apply(alloc, operation.Copy{Template: initial})
	default:
		t.define(alloc, &ir.New{Of: typ})
	}
}

// place returns the variable that address points to.
func (t *translator) place(address ssa.Value) ir.Expr {
	if place, ok := t.places[address]; ok {
		return place
	}
	return &ir.Deref{Pointer: t.container(address)}
}

// container returns v for an expression that gets at its parts, which then have
// their storage forms. For a fused address, that is the place itself.
func (t *translator) container(v ssa.Value) ir.Expr {
	if place, ok := t.places[v]; ok {
		return place
	}
	x := t.value(v)
	// A compiled package's named type may be made of types that have other forms here.
	if named, ok := types.Unalias(v.Type()).(*types.Named); ok && t.isCompiled(named) && x.Type().Kind() != reflect.String {
		if structure := t.storage(named.Underlying()); !x.Type().AssignableTo(structure) {
			t.requireKnownFields(named)
			return t.coerce(x, structure)
		}
	}
	return x
}

// follow precedes a use of the place that address points to.
func (t *translator) follow(address ssa.Value) {
	for t.fused[address] && baseOf(address) != nil {
		address = baseOf(address)
	}
	switch address.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FreeVar, *ssa.FieldAddr, *ssa.IndexAddr: // these are never nil
	default:
		if _, isPointer := address.Type().Underlying().(*types.Pointer); isPointer {
			t.markInterpreted()
		}
	}
}

// point makes address stand for place.
func (t *translator) point(address ssa.Value, place ir.Expr) {
	if t.fused[address] {
		t.places[address] = place
		return
	}
	t.follow(baseOf(address))
	t.define(address, &ir.Address{Place: place})
}

func (t *translator) fieldAddress(address *ssa.FieldAddr) {
	field, want := t.fieldOf(pointee(address.X), address.Field), t.storage(address.Type())
	if t.isSelectable(address) && field.Type.Size() <= largeValue {
		t.point(address, &ir.Field{Of: t.container(address.X), Index: field.Index[0]})
		return
	}
	t.requireLayout(field.Type, want.Elem())
	base := t.container(address.X)
	t.mark()
	t.apply(address, operation.FieldAddress{From: base.Type(), To: want, Offset: field.Offset}, base)
}

func (t *translator) field(selected *ssa.Field) {
	x, want := t.value(selected.X), t.storage(selected.Type())
	field := t.fieldOf(selected.X.Type(), selected.Field)
	if field.IsExported() && field.Type == want {
		t.define(selected, &ir.Field{Of: x, Index: field.Index[0]})
		return
	}
	t.requireLayout(field.Type, want)
	t.apply(selected, operation.FieldValue{From: x.Type(), To: want, Offset: field.Offset}, x)
}

func (t *translator) elementAddress(address *ssa.IndexAddr) {
	base := t.container(address.X)
	index := t.checkedIndex(address, address.X, base, address.Index)
	// yaegi cannot take an address through a pointer to an array.
	if t.storage(pointee(address)).Size() > largeValue || !t.fused[address] && base.Type().Kind() == reflect.Pointer {
		t.mark()
		t.apply(address, operation.ElementAddress{From: base.Type(), To: t.storage(address.Type())}, base, index)
		return
	}
	t.point(address, &ir.Element{Of: base, Index: index})
}

func (t *translator) element(selected *ssa.Index) {
	x := t.value(selected.X)
	t.define(selected, &ir.Element{Of: x, Index: t.checkedIndex(selected, selected.X, x, selected.Index)})
}

func (t *translator) store(store *ssa.Store) {
	if isBlankField(store.Addr) {
		return
	}
	place := t.place(store.Addr)
	value := t.coerce(t.value(store.Val), place.Type())
	if _, isRegister := place.(*ir.Register); isRegister {
		t.assign(place, value)
		return
	}
	t.follow(store.Addr)
	if op, ok := store.Val.(*ssa.BinOp); ok && t.fused[op] && t.fused[op.X] {
		t.emit(&ir.Update{Place: place, Op: op.Op, Value: t.value(op.Y)})
	} else {
		t.assign(place, t.atom(value))
	}
}

func (t *translator) lookup(lookup *ssa.Lookup) {
	entry := &ir.Entry{Map: t.container(lookup.X), Key: t.value(lookup.Index)}
	if kind := entry.Key.Type().Kind(); kind == reflect.Interface || kind == reflect.Struct || kind == reflect.Array {
		t.mark() // the key may hold what cannot be hashed
	}
	if !lookup.CommaOk {
		t.define(lookup, entry)
		return
	}
	value, found := t.evaluate(t.zero(entry.Type())), t.register(boolType)
	t.emit(&ir.Lookup{Value: value, Found: found, Entry: entry})
	t.tuples[lookup] = []ir.Expr{value, found}
}
