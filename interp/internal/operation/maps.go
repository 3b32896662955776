package operation

import (
	"reflect"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// MakeMap takes a size.
type MakeMap struct{ Map reflect.Type }

func (o MakeMap) Func() reflect.Value {
	return unary(intType, o.Map, func(size reflect.Value) reflect.Value { return reflect.MakeMapWithSize(o.Map, int(size.Int())) })
}

// A Cursor is the state of a range over a map.
type Cursor struct {
	Key, Elem unsafe.Pointer // to the current entry's, in the map
	entries   reflect.MapIter
}

// NewCursor returns a cursor before the first entry of the map m.
func NewCursor(m reflect.Value) *Cursor {
	c := new(Cursor)
	c.entries.Reset(m)
	return c
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	found := c.entries.Next()
	c.Key, c.Elem = rtype.EntryOf(&c.entries)
	return found
}

// RangeMap takes a map, and returns a *[Cursor] in an interface.
type RangeMap struct{ Map reflect.Type }

func (o RangeMap) Func() reflect.Value {
	return unary(o.Map, anyType, func(m reflect.Value) reflect.Value { return reflect.ValueOf(NewCursor(clone(m).Elem())) })
}

// NextEntry takes what [RangeMap] returned, and returns whether there is another
// entry, its key and its element.
type NextEntry struct{ Map reflect.Type }

func (o NextEntry) Func() reflect.Value {
	keyPointer, elemPointer := reflect.PointerTo(o.Map.Key()), reflect.PointerTo(o.Map.Elem())
	at := func(address unsafe.Pointer, pointer reflect.Type) reflect.Value {
		if address == nil {
			return reflect.Zero(pointer.Elem())
		}
		return rtype.Retype(reflect.ValueOf((*struct{})(address)), pointer).Elem()
	}
	return function(types{anyType}, types{boolType, o.Map.Key(), o.Map.Elem()}, func(args values) values {
		c := args[0].Interface().(*Cursor)
		found := c.Next()
		return values{reflect.ValueOf(found), at(c.Key, keyPointer), at(c.Elem, elemPointer)}
	})
}
