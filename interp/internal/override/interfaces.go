package override

import (
	"errors"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
)

// cellInterface returns t's description if it is an interface with methods that
// a cell declared. Package reflect takes such a type for an empty interface.
func cellInterface(t reflect.Type) *celltype.Type {
	if own := celltype.Of(t); own != nil && len(own.Structure().Methods) > 0 {
		return own
	}
	return nil
}

func errorsAs(err error, target any) bool {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() || cellInterface(pointer.Type().Elem()) == nil || err == nil {
		return errors.As(err, target)
	}
	if celltype.MissingMethod(reflect.TypeOf(err), cellInterface(pointer.Type().Elem())) == "" {
		pointer.Elem().Set(reflect.ValueOf(err))
		return true
	}
	if custom, ok := err.(interface{ As(any) bool }); ok && custom.As(target) {
		return true
	}
	causes := []error{errors.Unwrap(err)}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		if errorsAs(cause, target) {
			return true
		}
	}
	return false
}

// onCellInterface replaces a method of reflect.Type by answer, where the type
// that it asks about, its argument or else its receiver, is a cell's interface.
func onCellInterface(answer func(receiver reflect.Type, iface *celltype.Type) any) replacement {
	return func(method reflect.Value) reflect.Value {
		return reflect.MakeFunc(method.Type(), func(args []reflect.Value) []reflect.Value {
			receiver, _ := reflect.TypeAssert[reflect.Type](args[0])
			subject := receiver
			if len(args) > 1 && args[1].Kind() == reflect.Interface {
				subject, _ = reflect.TypeAssert[reflect.Type](args[1])
			}
			if iface := cellInterface(subject); iface != nil {
				return []reflect.Value{reflect.ValueOf(answer(receiver, iface))}
			}
			return method.Call(args)
		})
	}
}

func implements(t reflect.Type, iface *celltype.Type) any {
	return celltype.MissingMethod(t, iface) == ""
}

func numMethod(_ reflect.Type, iface *celltype.Type) any { return len(iface.Structure().Methods) }

func listMethods(reflect.Type, *celltype.Type) any {
	panic("tfrepl: reflect cannot list the methods of an interface type declared in a cell")
}
