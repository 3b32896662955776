package operation

import (
	"reflect"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Builtin is the built-in function, or function of package unsafe, with that Name.
type Builtin struct {
	Name      string
	Signature reflect.Type // of this call of it
}

// IsBuiltin reports whether [Builtin] can have the name.
func IsBuiltin(name string) bool { return builtin(name) != nil }

func (o Builtin) Func() reflect.Value {
	if o.Name == "Slice" {
		usesUnsafe.Store(true)
	}
	body := builtin(o.Name)
	if o.Signature.NumOut() == 0 {
		return reflect.MakeFunc(o.Signature, func(args values) values {
			body(args, nil)
			return nil
		})
	}
	out := o.Signature.Out(0)
	return reflect.MakeFunc(o.Signature, func(args values) values { return values{body(args, out)} })
}

func builtin(name string) func(args values, out reflect.Type) reflect.Value {
	switch name {
	case "append":
		return func(args values, _ reflect.Type) reflect.Value {
			more := asSlice(args[1])
			if args[0].Len()+more.Len() < 0 {
				panic(runtimeError("growslice: len out of range"))
			}
			return reflect.AppendSlice(args[0], more)
		}
	case "copy":
		return func(args values, _ reflect.Type) reflect.Value {
			return reflect.ValueOf(reflect.Copy(args[0], asSlice(args[1])))
		}
	case "clear", "close", "delete", "panic", "print", "println":
		return func(args values, _ reflect.Type) reflect.Value {
			statement(name, args)
			return reflect.Value{}
		}
	case "recover":
		return func(values, reflect.Type) reflect.Value { return reflect.ValueOf(new(machine.Recover())).Elem() }
	case "min", "max":
		return func(args values, _ reflect.Type) reflect.Value { return extreme(name == "min", args) }
	case "complex", "real", "imag":
		return func(args values, out reflect.Type) reflect.Value {
			return reflect.ValueOf(complexPart(name, args)).Convert(out)
		}
	case "Add", "Slice", "SliceData", "String", "StringData":
		return func(args values, out reflect.Type) reflect.Value { return unsafeFunction(name, args, out) }
	}
	return nil
}

func asSlice(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.String {
		return reflect.ValueOf([]byte(v.String()))
	}
	return v
}

func statement(name string, args values) {
	switch name {
	case "clear":
		args[0].Clear()
	case "close":
		args[0].Close()
	case "delete":
		args[0].SetMapIndex(args[1], reflect.Value{})
	case "panic":
		panic(args[0].Interface())
	default:
		for i, arg := range args {
			if i > 0 && name == "println" {
				print(" ")
			}
			printValue(arg)
		}
		if name == "println" {
			println()
		}
	}
}

func printValue(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		print(v.Bool())
	case kind == reflect.String:
		print(v.String())
	case v.CanInt():
		print(v.Int())
	case v.CanUint():
		print(v.Uint())
	case kind == reflect.Float32:
		print(float32(v.Float()))
	case kind == reflect.Float64:
		print(v.Float())
	case kind == reflect.Complex64:
		print(complex64(v.Complex()))
	case kind == reflect.Complex128:
		print(v.Complex())
	case kind == reflect.Interface:
		print(v.Interface())
	case kind == reflect.Slice:
		print("[", v.Len(), "/", v.Cap(), "]", v.UnsafePointer())
	default:
		print(v.UnsafePointer())
	}
}

func extreme(smallest bool, args values) reflect.Value {
	best := clone(args[0]).Elem()
	for _, arg := range args[1:] {
		switch {
		case arg.CanInt():
			best.SetInt(pick(smallest, best.Int(), arg.Int()))
		case arg.CanUint():
			best.SetUint(pick(smallest, best.Uint(), arg.Uint()))
		case arg.CanFloat():
			best.SetFloat(pick(smallest, best.Float(), arg.Float()))
		default:
			best.SetString(pick(smallest, best.String(), arg.String()))
		}
	}
	return best
}

func pick[T int64 | uint64 | float64 | string](smallest bool, a, b T) T {
	if smallest {
		return min(a, b)
	}
	return max(a, b)
}

func complexPart(name string, args values) any {
	switch name {
	case "real":
		return real(args[0].Complex())
	case "imag":
		return imag(args[0].Complex())
	}
	return complex(args[0].Float(), args[1].Float())
}

//go:nocheckptr
func unsafeFunction(name string, args values, out reflect.Type) reflect.Value {
	pointer := args[0].UnsafePointer()
	if name == "SliceData" || name == "StringData" {
		return reflect.NewAt(out.Elem(), pointer)
	}
	n := int(args[1].Convert(intType).Int())
	switch name {
	case "Add":
		return rtype.Retype(reflect.ValueOf(unsafe.Add(pointer, n)), out)
	case "String":
		return reflect.ValueOf(unsafe.String((*byte)(pointer), n))
	}
	return reflect.SliceAt(out.Elem(), pointer, n)
}
