// Package operation does for lowered code what yaegi cannot be trusted with, or
// has no syntax for in the subset: interfaces, channels, slicing, closures, go,
// defer and most built-in functions.
//
// Each operation is a small comparable value that says what is to be done, and
// for which types. All types are in storage form.
package operation

import (
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// An Operation is something that lowered code calls.
type Operation interface {
	// Func returns it as a function value made by reflect.MakeFunc. Its arguments
	// may be the caller's variables, so it copies any that it uses later.
	Func() reflect.Value
}

var (
	anyType    = reflect.TypeFor[any]()
	boolType   = reflect.TypeFor[bool]()
	intType    = reflect.TypeFor[int]()
	stringType = reflect.TypeFor[string]()
)

type (
	types  = []reflect.Type
	values = []reflect.Value
)

func function(in, out types, body func(args values) values) reflect.Value {
	return reflect.MakeFunc(reflect.FuncOf(in, out, false), body)
}

func unary(from, to reflect.Type, f func(reflect.Value) reflect.Value) reflect.Value {
	return function(types{from}, types{to}, func(args values) values {
		args[0] = f(args[0])
		return args
	})
}

// clone returns a pointer to a copy of v.
func clone(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}

func runtimeError(message string) machine.RuntimeError {
	return machine.RuntimeError("runtime error: " + message)
}
