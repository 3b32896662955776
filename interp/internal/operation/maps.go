package operation

import (
	"reflect"
	"unsafe"
)

// MakeMap takes a size.
type MakeMap struct{ Map reflect.Type }

func (o MakeMap) Func() reflect.Value {
	return unary(intType, o.Map, func(size reflect.Value) reflect.Value { return reflect.MakeMapWithSize(o.Map, int(size.Int())) })
}

// A Cursor is the state of a range over a map.
type Cursor struct {
	Key, Elem unsafe.Pointer // to copies of the current entry's
	key, elem reflect.Value
	entries   reflect.MapIter
}

// NewCursor returns a cursor before the first entry of the map m.
func NewCursor(m reflect.Value) *Cursor {
	key, elem := reflect.New(m.Type().Key()), reflect.New(m.Type().Elem())
	c := &Cursor{Key: key.UnsafePointer(), Elem: elem.UnsafePointer(), key: key.Elem(), elem: elem.Elem()}
	c.entries.Reset(m)
	return c
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	if !c.entries.Next() {
		return false
	}
	c.key.SetIterKey(&c.entries)
	c.elem.SetIterValue(&c.entries)
	return true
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
	return function(types{anyType}, types{boolType, o.Map.Key(), o.Map.Elem()}, func(args values) values {
		c := args[0].Interface().(*Cursor)
		return values{reflect.ValueOf(c.Next()), c.key, c.elem}
	})
}
