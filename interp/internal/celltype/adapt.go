package celltype

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// SameLayout reports whether a value of type a, and all that it points to, can
// be used as one of type b. Among types that Go lets convert, that fails only
// where one side has a compiled interface with methods and the other has not.
func SameLayout(a, b reflect.Type) bool { return sameLayout(a, b, map[[2]reflect.Type]bool{}) }

func sameLayout(a, b reflect.Type, assumed map[[2]reflect.Type]bool) bool {
	if a == b || assumed[[2]reflect.Type{a, b}] {
		return true
	}
	if a.Kind() != b.Kind() {
		return false
	}
	assumed[[2]reflect.Type{a, b}] = true
	same := true
	switch a.Kind() {
	case reflect.Interface:
		return a.NumMethod() == b.NumMethod()
	case reflect.Map:
		return sameLayout(a.Key(), b.Key(), assumed) && sameLayout(a.Elem(), b.Elem(), assumed)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return sameLayout(a.Elem(), b.Elem(), assumed)
	case reflect.Struct:
		same = a.NumField() == b.NumField()
		for i := 0; same && i < a.NumField(); i++ {
			same = sameLayout(a.Field(i).Type, b.Field(i).Type, assumed)
		}
	case reflect.Func:
		same = a.NumIn() == b.NumIn() && a.NumOut() == b.NumOut()
		for i := 0; same && i < a.NumIn(); i++ {
			same = sameLayout(a.In(i), b.In(i), assumed)
		}
		for i := 0; same && i < a.NumOut(); i++ {
			same = sameLayout(a.Out(i), b.Out(i), assumed)
		}
	}
	return same
}

// Adapt returns v as a value of type t: the same Go type, in another form.
func Adapt(v reflect.Value, t reflect.Type) reflect.Value {
	switch {
	case v.Type() == t:
		return v
	case t.Kind() != reflect.Interface:
		return rtype.Retype(v, t)
	}
	adapted := reflect.New(t).Elem()
	if !v.IsNil() {
		adapted.Set(Current(v.Elem()))
	}
	return adapted
}

// CanAdaptFunc reports whether [AdaptFunc] can give a function of type have the type want.
func CanAdaptFunc(have, want reflect.Type) bool {
	canAdapt := func(a, b reflect.Type) bool { return a.Kind() == reflect.Interface || SameLayout(a, b) }
	return slices.EqualFunc(slices.Collect(have.Ins()), slices.Collect(want.Ins()), canAdapt) &&
		slices.EqualFunc(slices.Collect(have.Outs()), slices.Collect(want.Outs()), canAdapt)
}

// HasCompiledLayout reports whether t's storage form is laid out as the compiler
// would lay t out. An interface with methods is not, unless it is compiled.
func (t *Type) HasCompiledLayout() bool { return t.hasCompiledLayout(map[*Type]bool{}) }

func (t *Type) hasCompiledLayout(seen map[*Type]bool) bool {
	if seen[t] {
		return true
	}
	seen[t] = true
	return len(t.Methods) == 0 && !slices.ContainsFunc(t.parts(), func(part *Type) bool { return !part.hasCompiledLayout(seen) })
}

// AdaptFunc returns the compiled function fn with the type want, which is the
// storage form of its signature.
func AdaptFunc(fn reflect.Value, want reflect.Type) reflect.Value {
	if SameLayout(fn.Type(), want) {
		return rtype.Retype(fn, want)
	}
	return reflect.MakeFunc(want, func(args []reflect.Value) []reflect.Value { return CallAdapted(fn, args, want) })
}

// CallAdapted calls fn, and returns its results as those of the function type results.
func CallAdapted(fn reflect.Value, args []reflect.Value, results reflect.Type) []reflect.Value {
	for i, arg := range args {
		args[i] = Adapt(arg, fn.Type().In(i))
	}
	out := CallPacked(fn, args)
	for i, result := range out {
		out[i] = Adapt(result, results.Out(i))
	}
	return out
}

// CallPacked calls fn with arguments whose variadic part is already a slice.
func CallPacked(fn reflect.Value, args []reflect.Value) []reflect.Value {
	if fn.Type().IsVariadic() {
		return fn.CallSlice(args)
	}
	return fn.Call(args)
}
