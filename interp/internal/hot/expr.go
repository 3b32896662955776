package hot

import (
	"cmp"
	"fmt"
	"go/token"
	"math"
	"reflect"
	"strconv"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

var anyType = reflect.TypeFor[any]()

// value prints e where one of the type want is needed.
func (b *body) value(e ir.Expr, want reflect.Type) string {
	if want.Kind() == reflect.Interface && e.Type().Kind() != reflect.Interface {
		return b.box(e, e.Type(), want, e.Type)
	}
	return b.reinterpret(b.expr(e), b.twin(e.Type()), b.twin(want))
}

func (b *body) expr(e ir.Expr) string {
	switch e := e.(type) {
	case *ir.Register:
		b.read[e] = true
		return name(e)
	case *ir.Constant:
		return b.literal(e)
	case *ir.Nil:
		return "nil"
	case *ir.Deref:
		return cmp.Or(b.shadowOf(e), "(*"+b.container(e.Pointer)+")")
	case *ir.Field:
		return fmt.Sprint(b.container(e.Of), ".f", e.Index)
	case *ir.Element:
		return b.container(e.Of) + "[" + b.variable(e.Index) + "]"
	case *ir.Entry:
		return b.expr(e.Map) + "[" + b.value(e.Key, e.Map.Type().Key()) + "]"
	case *ir.Address:
		return "P(&" + b.expr(e.Place) + ")"
	case *ir.Unary:
		return e.Op.String() + b.variable(e.X)
	case *ir.Binary:
		return b.binary(e)
	case *ir.Convert:
		return b.convert(e.X, e.To)
	case *ir.Boxed:
		return b.value(e.X, anyType)
	case *ir.Length:
		if e.Capacity {
			return "cap(" + b.container(e.X) + ")"
		}
		return "len(" + b.container(e.X) + ")"
	case *ir.New:
		return "P(new(" + b.twin(e.Of) + "))"
	}
	panic(fmt.Sprintf("no printed form for %T", e))
}

// container prints e so that its parts can be selected: a pointer gets its type back.
func (b *body) container(e ir.Expr) string {
	if e.Type().Kind() == reflect.Pointer {
		return fmt.Sprintf("(*%s)(%s)", b.twin(e.Type().Elem()), b.expr(e))
	}
	return b.expr(e)
}

// variable prints e as an expression that is not constant. The compiler refuses some
// constant operands, as in 1/0, that must panic or wrap around here.
func (b *body) variable(e ir.Expr) string {
	if _, isConstant := e.(*ir.Constant); isConstant {
		return "opaque(" + b.expr(e) + ")"
	}
	return b.expr(e)
}

// longestLiteral keeps pasted text out of the program.
const longestLiteral = 100

func (b *body) literal(k *ir.Constant) string {
	v, twin, text := k.Value, b.twin(k.Type()), ""
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		text = strconv.FormatBool(v.Bool())
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		if x := v.Float(); math.Float64bits(x) == 0 || 0 < math.Abs(x) && !math.IsInf(x, 0) {
			text = strconv.FormatFloat(x, 'x', -1, 64)
		}
	case kind == reflect.String:
		if v.Len() <= longestLiteral {
			text = strconv.QuoteToASCII(v.String())
		}
	case v.CanComplex() || !v.IsZero():
	case kind == reflect.Struct || kind == reflect.Array:
		return "(" + twin + "{})"
	default:
		text = "nil"
	}
	if text == "" {
		return b.constant(k, v)
	}
	return twin + "(" + text + ")"
}

func (b *body) binary(e *ir.Binary) string {
	x, y := b.expr(e.X), b.expr(e.Y)
	if k, ok := e.Y.(*ir.Constant); ok {
		_, bothConstant := e.X.(*ir.Constant)
		if bothConstant || ir.IsShift(e.Op) && k.Value.CanInt() && k.Value.Int() < 0 || (e.Op == token.QUO || e.Op == token.REM) && k.Value.IsZero() {
			y = b.variable(k)
		}
	}
	text := x + " " + e.Op.String() + " " + y
	if kind := e.Type().Kind(); e.Op == token.MUL && kind >= reflect.Float32 {
		// Some processors would fuse it with an addition, and skip a rounding that the interpreter makes.
		return kind.String() + "(" + text + ")"
	}
	return text
}

func (b *body) convert(x ir.Expr, to reflect.Type) string {
	text := b.variable(x)
	if to.Kind() == reflect.Slice {
		return fmt.Sprintf("%ssOf(%s)", to.Elem().Kind(), text)
	}
	// Go leaves open what a float that is out of range becomes; this is what the interpreter does.
	if from := x.Type().Kind(); (from == reflect.Float32 || from == reflect.Float64) && to.Kind() < reflect.Float32 {
		wide := "int64"
		if to.Kind() >= reflect.Uint {
			wide = "uint64"
		}
		text = wide + "(float64(" + text + "))"
	}
	return b.twin(to) + "(" + text + ")"
}

// box puts x into an interface, under the real type that public returns. key
// identifies that type.
func (b *body) box(x ir.Expr, key any, iface reflect.Type, public func() reflect.Type) string {
	tab := b.slot([2]any{key, iface}, slot{twin: "P", changes: true, value: func() reflect.Value {
		return reflect.ValueOf(typeWord(iface, public()))
	}})
	return fmt.Sprintf("as[%s](words{%s, as[words](any(%s)).data})", b.twin(iface), tab, b.expr(x))
}

// needsDescriptor reports whether a map's twin might hash its keys otherwise.
func needsDescriptor(m reflect.Type) bool {
	return m.Key().Kind() == reflect.Struct || m.Key().Kind() == reflect.Array
}

// lookup prints an entry and whether it is there.
func (b *body) lookup(e *ir.Entry) string {
	if needsDescriptor(e.Map.Type()) {
		return "load(" + b.mapOperands(e) + ")"
	}
	return b.expr(e)
}

func (b *body) mapOperands(e *ir.Entry) string {
	t := e.Map.Type()
	return list(b.constant(t, reflect.ValueOf(typeWord(anyType, t))), b.expr(e.Map), b.value(e.Key, t.Key()))
}

func isPointerShaped(t reflect.Type) bool {
	return t.Size() == reflect.TypeFor[uintptr]().Size() && rtype.HasPointers(t)
}
