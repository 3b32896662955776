package machine

import (
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// shortcut returns what calls a constant, compiled callee without package reflect,
// which takes a tenth of a small op's time. It knows the forms that most methods of
// a tensor have, and returns nil for any other. Pointers of all types are passed alike.
func (c *Call) shortcut() func(*goroutine, []reflect.Value) {
	fn, args := c.Callee.Constant, c.Args
	t := fn.Type()
	if c.Operation || fn.IsNil() || t.NumOut() != 1 || t.Out(0).Kind() != reflect.Pointer ||
		t.NumIn() == 0 || t.NumIn() > 2 || t.In(0).Kind() != reflect.Pointer {
		return nil
	}
	resultType := t.Out(0)
	assign := func(variables []reflect.Value, result *byte) {
		if len(c.Targets) > 0 {
			variables[c.Targets[0]].Set(rtype.Retype(reflect.ValueOf(result), resultType))
		}
	}
	switch {
	case t.NumIn() == 1:
		f := retyped[func(*byte) *byte](fn)
		return func(_ *goroutine, vs []reflect.Value) { assign(vs, f(args[0].pointer(vs))) }
	case t.In(1) == reflect.TypeFor[any]():
		f := retyped[func(*byte, any) *byte](fn)
		return func(_ *goroutine, vs []reflect.Value) { assign(vs, f(args[0].pointer(vs), args[1].in(vs).Interface())) }
	case t.In(1).Kind() == reflect.Pointer:
		f := retyped[func(*byte, *byte) *byte](fn)
		return func(_ *goroutine, vs []reflect.Value) { assign(vs, f(args[0].pointer(vs), args[1].pointer(vs))) }
	}
	return nil
}

func retyped[F any](fn reflect.Value) F {
	return rtype.Retype(reflect.ValueOf(fn.Interface()), reflect.TypeFor[F]()).Interface().(F)
}

func (o *Operand) pointer(variables []reflect.Value) *byte {
	return (*byte)(o.in(variables).UnsafePointer())
}
