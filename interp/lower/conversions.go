package lower

import (
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// coerce returns e as a value of the type to, which holds the same values.
func (t *translator) coerce(e ir.Expr, to reflect.Type) ir.Expr {
	switch {
	case e.Type() == to:
		return e
	case to.Kind() >= reflect.Int && to.Kind() <= reflect.Float64:
		return t.evaluate(&ir.Convert{X: t.atom(e), To: to})
	case to.Kind() != reflect.Interface:
		t.requireLayout(e.Type(), to)
	}
	adapt := &ir.Call{Callee: t.operation(operation.Adapt{From: e.Type(), To: to}), Args: []ir.Expr{t.atom(e)}}
	adapt.Targets = []*ir.Register{t.register(to)}
	t.emit(adapt)
	return adapt.Targets[0]
}

func (t *translator) requireLayout(a, b reflect.Type) {
	if !celltype.SameLayout(a, b) {
		t.refuseInterface("a compiled package's type")
	}
}

func (c *compilation) refuseInterface(holder string) {
	c.refuse("this uses an unnamed or generic interface type inside %s, which cannot be interpreted", holder)
}

// changeType converts between two types with one underlying type.
func (t *translator) changeType(change *ssa.ChangeType) {
	x, to := t.value(change.X), t.storage(change.Type())
	if x.Type() != to {
		t.requireKnownFields(change.X.Type())
		t.requireKnownFields(change.Type())
	}
	t.values[change] = t.coerce(x, to)
}

func (t *translator) convert(conversion *ssa.Convert) {
	x, to := t.value(conversion.X), t.storage(conversion.Type())
	switch from := x.Type(); {
	case from == to:
		t.values[conversion] = x
	case from.Kind() == reflect.UnsafePointer || to.Kind() == reflect.UnsafePointer:
		t.apply(conversion, operation.Reinterpret{From: from, To: to}, x)
	case to.Kind() == reflect.Float32 && from.Size() == 8 && from.Kind() <= reflect.Uintptr:
		t.apply(conversion, operation.ToFloat32{From: from, To: to}, x)
	default:
		t.define(conversion, &ir.Convert{X: x, To: to})
	}
}

// box puts a value into an interface.
func (t *translator) box(boxed *ssa.MakeInterface) {
	described, iface := t.describe(boxed.X.Type()), t.storage(boxed.Type())
	k, isConstant := boxed.X.(*ssa.Const)
	switch {
	case described.HasOneForm() && isConstant:
		t.values[boxed] = boxedConstant(t.constant(k), iface)
	case described.HasOneForm() && iface == anyType:
		t.define(boxed, &ir.Boxed{X: t.value(boxed.X)})
	default:
		for method := range iface.Methods() {
			if !method.IsExported() && !symbols.IsAdded(method.PkgPath) && !described.HasOneForm() {
				t.refuse("a cell's type cannot be interpreted as a value of %v, which has unexported methods", iface)
			}
		}
		t.boxedOrAsserted[described] = true
		t.needMethods(boxed.X.Type(), !t.isOnlyLent(boxed))
		t.apply(boxed, operation.Box{Value: described, Interface: iface}, t.value(boxed.X))
	}
}

func boxedConstant(v reflect.Value, iface reflect.Type) *ir.Constant {
	boxed := reflect.New(iface).Elem()
	boxed.Set(v)
	return &ir.Constant{Value: boxed}
}
