package operation

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/override"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Box puts a value, in its public form, into an interface.
type Box struct {
	Value     *celltype.Type
	Interface reflect.Type
}

func (o Box) Func() reflect.Value {
	return unary(o.Value.Storage(), o.Interface, func(v reflect.Value) reflect.Value { return rtype.Retype(v, o.Form()) })
}

// Form returns the type that the value has in the interface.
func (o Box) Form() reflect.Type { return o.Value.PublicIn(o.Interface) }

// Assert is a type assertion. With CommaOK it also returns whether it holds, and
// does not panic.
type Assert struct {
	From, To *celltype.Type
	CommaOK  bool
}

func (o Assert) Func() reflect.Value {
	storage := o.To.Storage()
	out := types{storage}
	if o.CommaOK {
		out = append(out, boolType)
	}
	return function(types{o.From.Storage()}, out, func(args values) values {
		held := args[0].Elem()
		ok := held.IsValid() && o.Admits(held.Type())
		switch {
		case !ok && !o.CommaOK:
			panic(o.failure(held))
		case !ok:
			held = reflect.Zero(storage)
		case o.To.Kind == reflect.Interface:
			held = celltype.Current(held)
		default:
			held = rtype.Retype(held, storage)
		}
		return values{held, reflect.ValueOf(ok)}[:len(out)]
	})
}

// Admits reports whether the assertion holds for a value of the dynamic type.
func (o Assert) Admits(dynamic reflect.Type) bool {
	if o.To.Kind == reflect.Interface {
		return celltype.MissingMethod(dynamic, o.To) == ""
	}
	return dynamic == o.To.Public() || celltype.Of(dynamic) == o.To
}

// failure fills in what the runtime would: it names the static type only in an
// assertion to a concrete one.
func (o Assert) failure(held reflect.Value) error {
	var static, dynamic reflect.Type
	missing := ""
	if held.IsValid() {
		dynamic = held.Type()
	}
	if o.To.Kind != reflect.Interface {
		static = o.From.Public()
	} else if dynamic != nil {
		missing = celltype.MissingMethod(dynamic, o.To)
	}
	return rtype.NewAssertionError(static, dynamic, o.To.Public(), missing)
}

// Invoke takes an interface value and the arguments of its method, and calls that.
type Invoke struct {
	Interface *celltype.Type
	Method    celltype.MethodKey
}

func (o Invoke) Func() reflect.Value {
	signature := o.Method.Signature.Storage()
	in := append(types{o.Interface.Storage()}, slices.Collect(signature.Ins())...)
	return reflect.MakeFunc(reflect.FuncOf(in, slices.Collect(signature.Outs()), signature.IsVariadic()), func(args values) values {
		if args[0].IsNil() {
			panic(machine.ErrNilPointer)
		}
		args[0] = args[0].Elem()
		dynamic := args[0].Type()
		if f, compiled := o.Resolve(dynamic); f != nil {
			args[0] = rtype.Retype(args[0], f.Signature().In(0))
			return f.Call(args)
		} else if compiled.IsValid() {
			return celltype.CallAdapted(compiled, args, signature)
		}
		// Compiled code, to which a cell's interface is any, has put the value there.
		panic(rtype.NewAssertionError(nil, dynamic, o.Interface.Public(), o.Method.Name))
	})
}

// Resolve returns the method of a dynamic type, which is a cell's or compiled. If the
// type lacks it, both are zero.
func (o Invoke) Resolve(dynamic reflect.Type) (_ *machine.Func, compiled reflect.Value) {
	if own := celltype.Of(dynamic); own != nil {
		if body := own.Method(o.Method); body.IsValid() {
			return machine.FuncOf(body), compiled
		}
		return nil, compiled
	}
	compiled = celltype.HostMethod(dynamic, o.Method)
	if compiled.IsValid() && override.IsMethodName(o.Method.Name) {
		compiled = override.Of("("+dynamic.String()+")."+o.Method.Name, compiled)
	}
	return nil, compiled
}
