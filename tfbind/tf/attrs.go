package tf

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Attrs holds an op's attributes by TensorFlow's names for them. A value is a
// string, an integer, a float, a bool, a [DType], a shape ([]int, with -1 for an
// unknown dimension and nil for an unknown rank), a [*Tensor], a function (a
// [*Graph] from [Func.Trace]), or for a list a slice of one of these. Attributes
// that follow from the inputs, such as T and N, need not be given.
type Attrs map[string]any

// appendAttrs appends the attributes in the definition's order, as a message
// whose field i+1 is the AttrValue of def.Attrs[i].
func appendAttrs(m pb.Message, def *opdef.Op, attrs Attrs) pb.Message {
	found := 0
	for i := 0; i < len(def.Attrs) && found < len(attrs); i++ {
		a := &def.Attrs[i]
		v, ok := attrs[a.Name]
		if !ok {
			continue
		}
		found++
		var room [64]byte
		value, err := appendAttrValue(room[:0], a.Type, v)
		if s, ok := v.(string); ok && err == nil && len(a.AllowedStrings) > 0 && !slices.Contains(a.AllowedStrings, s) {
			err = fmt.Errorf("got %q%s", s, spell.Choices(s, "choices", a.AllowedStrings))
		}
		if err != nil {
			panic(errorf(def.Name, nil, "attribute %s: %v", a.Name, err))
		}
		m = m.Put(i+1, value)
	}
	if found < len(attrs) {
		panic(unknownAttr(def, attrs))
	}
	return m
}

func unknownAttr(def *opdef.Op, attrs Attrs) *Error {
	var names []string
	for _, a := range def.Attrs {
		if !a.Inferred {
			names = append(names, a.Name)
		}
	}
	var unknown []string
	for name := range attrs {
		if def.Attr(name) == nil {
			unknown = append(unknown, name)
		}
	}
	name := slices.Min(unknown)
	return errorf(def.Name, nil, "no attribute is named %q%s", name, spell.Choices(name, "attributes", names))
}

// appendAttrValue appends v as an AttrValue of an op definition's type.
func appendAttrValue(m pb.Message, attrType string, v any) (pb.Message, error) {
	kind, isList := strings.CutPrefix(attrType, "list(")
	if !isList {
		return appendAttrElement(m, kind, reflect.ValueOf(v), field.AttrValueFunc)
	}
	values := reflect.ValueOf(v)
	if !isSequence(values.Kind()) {
		return nil, fmt.Errorf("got %T, want a slice for a %s", v, attrType)
	}
	list := make(pb.Message, 0, 64)
	for i := range values.Len() {
		var err error
		if list, err = appendAttrElement(list, kind[:len(kind)-1], concrete(values.Index(i)), field.ListValueFunc); err != nil {
			return nil, err
		}
	}
	return m.Put(field.AttrValueList, list), nil
}

func appendAttrElement(m pb.Message, kind string, v reflect.Value, funcField int) (pb.Message, error) {
	if !v.IsValid() {
		if kind == "shape" {
			return m.PutShape(field.AttrValueShape, nil), nil
		}
		return nil, fmt.Errorf("got nil, want %s", attrKinds[kind])
	}
	isDType := v.Type() == reflect.TypeFor[DType]()
	switch {
	case kind == "string" && v.Kind() == reflect.String:
		return m.PutString(field.AttrValueS, v.String()), nil
	case kind == "int" && v.CanInt() && !isDType:
		return m.PutInt(field.AttrValueI, int(v.Int())), nil
	case kind == "int" && v.CanUint() && int(v.Uint()) >= 0:
		return m.PutInt(field.AttrValueI, int(v.Uint())), nil
	case kind == "float" && v.CanFloat():
		return m.PutFloat(field.AttrValueF, float32(v.Float())), nil
	case kind == "float" && v.CanInt() && !isDType:
		return m.PutFloat(field.AttrValueF, float32(v.Int())), nil
	case kind == "bool" && v.Kind() == reflect.Bool:
		return m.PutBool(field.AttrValueB, v.Bool()), nil
	case kind == "type" && isDType:
		if !opdef.DType(v.Int()).Valid() {
			return nil, fmt.Errorf("there is no %v", DType(v.Int()))
		}
		return m.PutInt(field.AttrValueType, int(v.Int())), nil
	case kind == "shape" && v.Kind() == reflect.Slice && dtypeOfKind[v.Type().Elem().Kind()].IsInteger():
		var dims []int
		if !v.IsNil() {
			dims = make([]int, v.Len())
		}
		for i := range dims {
			dims[i] = int(v.Index(i).Convert(reflect.TypeFor[int]()).Int())
		}
		return m.PutShape(field.AttrValueShape, dims), checkShape(dims, -1)
	case kind == "tensor":
		t, ok := v.Interface().(*Tensor)
		if !ok {
			var err error
			if t, err = fromGo(v.Interface(), 0); err != nil {
				return nil, err
			}
		}
		return m.Put(field.AttrValueTensor, tensorProto(t)), nil
	case kind == "func" && v.Type() == reflect.TypeFor[*Graph]():
		name, err := v.Interface().(*Graph).functionName()
		return m.Put(funcField, pb.New().PutString(field.NameAttrListName, name)), err
	}
	return nil, fmt.Errorf("got %v, want %s", v.Type(), attrKinds[kind])
}

var attrKinds = map[string]string{
	"string": "a string", "int": "an integer", "float": "a number", "bool": "a bool", "type": "a tf.DType",
	"shape": "a shape, as []int", "tensor": "a tensor", "func": "a function, as the graph from a tf.Func's Trace",
}

// tensorProto serializes an eager tensor.
func tensorProto(t *Tensor) (m pb.Message) {
	t.lend("Const", func(b []byte) {
		m = m.PutInt(field.TensorProtoDType, int(t.dtype)).PutShape(field.TensorProtoTensorShape, t.shape)
		if t.dtype != String {
			m = m.Put(field.TensorProtoTensorContent, b)
			return
		}
		for _, s := range tfbind.Strings(b) {
			m = m.PutString(field.TensorProtoStringVal, s)
		}
	})
	if len(m) >= math.MaxInt32 {
		panic(errorf("Const", []*Tensor{t}, "a constant in a graph must be under 2 GB"))
	}
	return m
}
