package lower

import (
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// What the checker knows of a compiled package was recorded with one release of Go,
// and any other may have added or moved a field. So a position in a compiled struct
// is never taken from the checker.

// isCompiled reports whether t is a named type that has its compiled form in cells.
func (c *compilation) isCompiled(t types.Type) bool {
	_, isNamed := types.Unalias(t).(*types.Named)
	return isNamed && c.describe(t).Host != nil
}

// fieldOf returns, in storage form, the field of a struct type that the checker
// knows by its index.
func (c *compilation) fieldOf(t types.Type, index int) reflect.StructField {
	if !c.isCompiled(t) {
		return c.storage(t).Field(index)
	}
	want := t.Underlying().(*types.Struct).Field(index)
	for field := range c.storage(t).Fields() {
		if fieldAgrees(want, field) {
			return field
		}
	}
	c.refuse("with %s, %v has no field %s of type %v; a later tfrepl will know that release", runtime.Version(), t, want.Name(), want.Type())
	return reflect.StructField{}
}

// requireKnownFields precedes taking a value of type t, or what it points to, for
// one of another type with the same underlying type.
func (c *compilation) requireKnownFields(t types.Type) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if c.isCompiled(t) && !structureAgrees(t.Underlying(), c.storage(t)) {
		c.refuse("with %s, %v has other fields than tfrepl knows of, so it cannot be converted; a later tfrepl will know that release", runtime.Version(), t)
	}
}

// agrees reports whether the compiled type is the one that the checker takes it for.
// The fields of a named type are not looked at until they are used.
func agrees(t types.Type, compiled reflect.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return structureAgrees(types.Unalias(t), compiled)
	}
	name, _, _ := strings.Cut(compiled.Name(), "[")
	return name == named.Obj().Name()
}

func structureAgrees(t types.Type, compiled reflect.Type) bool {
	is := func(kind reflect.Kind) bool { return compiled.Kind() == kind }
	switch t := t.(type) {
	case *types.Basic:
		return is(reflect.TypeOf(basicValues[t.Kind()]).Kind())
	case *types.Pointer:
		return is(reflect.Pointer) && agrees(t.Elem(), compiled.Elem())
	case *types.Slice:
		return is(reflect.Slice) && agrees(t.Elem(), compiled.Elem())
	case *types.Chan:
		return is(reflect.Chan) && agrees(t.Elem(), compiled.Elem())
	case *types.Array:
		return is(reflect.Array) && int(t.Len()) == compiled.Len() && agrees(t.Elem(), compiled.Elem())
	case *types.Map:
		return is(reflect.Map) && agrees(t.Key(), compiled.Key()) && agrees(t.Elem(), compiled.Elem())
	case *types.Signature:
		return is(reflect.Func) && slices.EqualFunc(typewalk.Parts(t.Params()), slices.Collect(compiled.Ins()), agrees) &&
			slices.EqualFunc(typewalk.Parts(t.Results()), slices.Collect(compiled.Outs()), agrees)
	case *types.Struct:
		return is(reflect.Struct) && slices.EqualFunc(slices.Collect(t.Fields()), slices.Collect(compiled.Fields()), fieldAgrees)
	}
	return is(reflect.Interface)
}

func fieldAgrees(known *types.Var, compiled reflect.StructField) bool {
	return known.Name() == compiled.Name && agrees(known.Type(), compiled.Type)
}
