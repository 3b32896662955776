package celltype

import (
	"reflect"
	"sync"
	"unsafe"
)

// Upgrade brings every interface value that the variables lead to into the
// latest public form of its type, so that values stored before a type gained a
// method have it too, and still equal the ones stored after. captured gives the
// variables of a function value, as one addressable struct, or the zero Value.
func Upgrade(variables []reflect.Value, captured func(fn reflect.Value) reflect.Value) {
	u := upgrader{captured: captured, seen: map[visit]bool{}, holds: map[reflect.Type]bool{}}
	for _, v := range variables {
		u.walk(v)
	}
}

type visit struct {
	address unsafe.Pointer
	length  int
	typ     reflect.Type
}

type upgrader struct {
	captured func(fn reflect.Value) reflect.Value
	seen     map[visit]bool
	holds    map[reflect.Type]bool
	changes  int
}

// walk upgrades what the addressable value v holds.
func (u *upgrader) walk(v reflect.Value) {
	if !u.mayHoldInterface(v.Type()) {
		return
	}
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // settable, even if unexported
	switch v.Kind() {
	case reflect.Interface:
		if v.IsNil() {
			return
		}
		held, changed := u.upgraded(Current(v.Elem()))
		if (changed || held.Type() != v.Elem().Type()) && held.Type().Implements(v.Type()) {
			v.Set(held)
			u.changes++
		}
	case reflect.Pointer:
		if u.first(v, 0) {
			u.walk(v.Elem())
		}
	case reflect.Func:
		if variables := u.captured(v); variables.IsValid() {
			u.walk(variables)
		}
	case reflect.Struct:
		if v.Type() == syncMapType {
			u.walkSyncMap(v.Addr().Interface().(*sync.Map))
			return
		}
		isContext := v.Type().PkgPath() == "context"
		for i := range v.NumField() {
			if !isContext || isFixedInContext(v.Field(i).Type()) {
				u.walk(v.Field(i))
			}
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Array || u.first(v, v.Len()) {
			for i := range v.Len() {
				u.walk(v.Index(i))
			}
		}
	case reflect.Map:
		if u.first(v, 0) {
			u.walkMap(v)
		}
	}
}

func (u *upgrader) walkMap(m reflect.Value) {
	for _, oldKey := range m.MapKeys() {
		oldElem := m.MapIndex(oldKey)
		if !oldElem.IsValid() {
			continue // a NaN key
		}
		key, keyChanged := u.upgraded(oldKey)
		elem, elemChanged := u.upgraded(oldElem)
		if keyChanged || elemChanged {
			m.SetMapIndex(oldKey, reflect.Value{})
			m.SetMapIndex(key, elem)
		}
	}
}

var syncMapType = reflect.TypeFor[sync.Map]()

func (u *upgrader) walkSyncMap(m *sync.Map) {
	for oldKey, oldElem := range m.Range {
		entry, changed := u.upgraded(reflect.ValueOf([2]any{oldKey, oldElem}))
		if !changed {
			continue
		}
		if _, isFound := m.Load(oldKey); !isFound {
			continue // a NaN key
		}
		// Other goroutines must find the entry all the while.
		key := entry.Index(0).Interface()
		m.Store(key, entry.Index(1).Interface())
		if key != oldKey {
			m.Delete(oldKey)
		}
	}
}

// upgraded walks a copy of v, which is not addressable.
func (u *upgrader) upgraded(v reflect.Value) (_ reflect.Value, changed bool) {
	before, copied := u.changes, reflect.New(v.Type()).Elem()
	copied.Set(v)
	u.walk(copied)
	return copied, u.changes != before
}

func (u *upgrader) first(v reflect.Value, length int) bool {
	key := visit{v.UnsafePointer(), length, v.Type()}
	if v.IsNil() || u.seen[key] {
		return false
	}
	u.seen[key] = true
	return true
}

func (u *upgrader) mayHoldInterface(t reflect.Type) bool {
	if holds, known := u.holds[t]; known {
		return holds
	}
	u.holds[t] = true // a recursive type is walked
	holds := false
	switch t.Kind() {
	case reflect.Interface, reflect.Func:
		holds = true
	case reflect.Map:
		holds = u.mayHoldInterface(t.Key()) || u.mayHoldInterface(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		holds = u.mayHoldInterface(t.Elem())
	case reflect.Struct:
		holds = t == syncMapType || t.PkgPath() == "context"
		for i := 0; i < t.NumField() && !holds && isPlainData(t); i++ {
			holds = u.mayHoldInterface(t.Field(i).Type)
		}
	}
	u.holds[t] = holds
	return holds
}

// isFixedInContext reports whether a context's field is a key, a value or a parent, which never change.
func isFixedInContext(field reflect.Type) bool {
	return field == anyType || field.PkgPath() == "context"
}

// isPlainData reports whether a struct type only holds values. Others, such as a server,
// have goroutines of their own that a walk would race with.
func isPlainData(t reflect.Type) bool {
	switch t.PkgPath() {
	case "", "errors", "fmt", "container/list", "container/ring", "github.com/tfrepl/tfrepl/tfbind/nn", "storage":
		return true
	}
	return Of(t) != nil
}
