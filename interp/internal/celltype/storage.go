package celltype

import (
	"fmt"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

var anyType = reflect.TypeFor[any]()

// Storage returns the form of t that yaegi works with. It never changes.
func (t *Type) Storage() reflect.Type {
	typesLock.Lock()
	defer typesLock.Unlock()
	return t.storageForm()
}

func (t *Type) storageForm() reflect.Type {
	switch {
	case t.storage != nil:
	case t.Host != nil:
		t.storage = t.Host
	case t.Underlying == nil:
		t.storage = t.build((*Type).storageForm)
		if compiled := t.compiledMap(); compiled != nil && !t.HasOneForm() {
			t.storage = rtype.WithHasher(t.storage, compiled)
		}
	case !t.Underlying.reaches(t, map[*Type]bool{}):
		t.storage = t.Underlying.storageForm()
	default:
		// Only a name can tie a recursive type.
		draft := t.draft(fmt.Sprint("storage.T", t.id), "storage", 0)
		t.storage = draft.Type()
		draft.Define(t.Underlying.storageForm())
	}
	return t.storage
}

func (t *Type) reaches(target *Type, seen map[*Type]bool) bool {
	if t == target {
		return true
	}
	if seen[t] {
		return false
	}
	seen[t] = true
	for _, part := range t.parts() {
		if part.reaches(target, seen) {
			return true
		}
	}
	return false
}

// build makes an unnamed type from the given form of its parts. An interface
// declared in a cell is laid out as an empty one: its methods are found through
// the dynamic type.
func (t *Type) build(form func(*Type) reflect.Type) reflect.Type {
	forms := func(types []*Type) []reflect.Type {
		built := make([]reflect.Type, len(types))
		for i, t := range types {
			built[i] = form(t)
		}
		return built
	}
	switch t.Kind {
	case reflect.Pointer:
		return reflect.PointerTo(form(t.Elem))
	case reflect.Slice:
		return reflect.SliceOf(form(t.Elem))
	case reflect.Array:
		return reflect.ArrayOf(t.Len, form(t.Elem))
	case reflect.Map:
		return reflect.MapOf(form(t.Key), form(t.Elem))
	case reflect.Chan:
		return reflect.ChanOf(t.Dir, form(t.Elem))
	case reflect.Func:
		return reflect.FuncOf(forms(t.In), forms(t.Out), t.Variadic)
	case reflect.Struct:
		return rtype.Layout(t.fields(form))
	}
	return anyType
}

func (t *Type) fields(form func(*Type) reflect.Type) []rtype.Field {
	fields := make([]rtype.Field, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = rtype.Field{Name: f.Name, Tag: f.Tag, Embedded: f.Embedded, Type: form(f.Type)}
	}
	return fields
}

// shape returns a type with t's memory layout that does not refer to t.
func (t *Type) shape() reflect.Type {
	switch {
	case t.Host != nil:
		return t.Host
	case t.Underlying != nil:
		return t.Underlying.shape()
	case t.Kind == reflect.Func:
		return reflect.TypeFor[func()]()
	case t.Kind == reflect.Array || t.Kind == reflect.Struct:
		return t.build((*Type).shape)
	}
	return t.build(func(*Type) reflect.Type { return reflect.TypeFor[byte]() })
}

func (t *Type) draft(name, pkgPath string, methods int) *rtype.Draft {
	structure := t.Structure()
	params := len(structure.In) + len(structure.Out)
	return rtype.New(rtype.Spec{String: name, PkgPath: pkgPath, Shape: t.shape(), Params: params, Methods: methods})
}

// Structure returns t's underlying type.
func (t *Type) Structure() *Type {
	if t.Underlying != nil {
		return t.Underlying
	}
	return t
}
