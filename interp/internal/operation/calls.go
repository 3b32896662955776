package operation

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Closure takes the variables that Of captures, and returns the function value.
type Closure struct {
	Of        *machine.Func
	Signature reflect.Type
}

func (o Closure) Func() reflect.Value {
	var captured types
	for field := range o.Of.Captures().Fields() {
		captured = append(captured, field.Type)
	}
	return function(captured, types{o.Signature}, func(args values) values { return values{o.Of.Bind(o.Signature, args)} })
}

// Go takes a function of type Callee and its arguments, and calls it on a new goroutine.
type Go struct{ Callee reflect.Type }

func (o Go) Func() reflect.Value {
	return function(withParameters(o.Callee), nil, func(args values) values {
		if args[0].IsNil() {
			machine.Fail(&machine.Failure{Kind: machine.Fatal, Message: "go of nil func value"})
		}
		go machine.AsChild(later(args))()
		return nil
	})
}

// Defer takes a function of type Callee, its arguments and a [DeferStack], which
// is nil for the calling function's own.
type Defer struct{ Callee reflect.Type }

func (o Defer) Func() reflect.Value {
	return function(append(withParameters(o.Callee), anyType), nil, func(args values) values {
		last := len(args) - 1
		machine.Defer(args[last].Interface(), later(args[:last]))
		return nil
	})
}

// DeferStack identifies the calling function, so that the body of its range over
// a function, which is a function too, can defer calls to it.
type DeferStack struct{}

func (DeferStack) Func() reflect.Value {
	return function(nil, types{anyType}, func(values) values { return values{reflect.ValueOf(machine.DeferStack())} })
}

func withParameters(callee reflect.Type) types {
	return append(types{callee}, slices.Collect(callee.Ins())...)
}

// later returns a call of the first value with the others.
func later(call values) func() {
	call = machine.Keep(call...)
	return func() { machine.Apply(call[0], call[1:]) }
}
