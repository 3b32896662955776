package opdef

import (
	"fmt"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// DType is TensorFlow's DataType, with the same numbers as tf.DType.
type DType int32

var dtypeNames = strings.Fields(`invalid float32 float64 int32 uint8 int16 int8 string complex64
	int64 bool qint8 quint8 qint32 bfloat16 qint16 quint16 uint16 complex128 float16 resource variant
	uint32 uint64 float8_e5m2 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4`)

// Valid reports whether TensorFlow has such a dtype.
func (d DType) Valid() bool { return d > 0 && int(d) < len(dtypeNames) }

func (d DType) String() string {
	if !d.Valid() {
		return fmt.Sprintf("dtype(%d)", int32(d))
	}
	return dtypeNames[d]
}

// Decode reads a serialized AttrValue of an [Attr.Type] as a string, int,
// float32, bool, [DType], []int (a shape; nil if its rank is unknown), []byte (a
// TensorProto) or string (a function's name), or as a slice of these.
func Decode(attrType string, value []byte) any {
	m := pb.Message(value)
	kind, list := strings.CutPrefix(strings.TrimSuffix(attrType, ")"), "list(")
	funcField := field.AttrValueFunc
	if list {
		m, funcField = m.Get(field.AttrValueList), field.ListValueFunc
	}
	switch kind {
	case "string":
		return decode(list, m.All(field.AttrValueS), func(m pb.Message) string { return string(m) })
	case "int":
		return decode(list, m.Ints(field.AttrValueI), func(v int) int { return v })
	case "float":
		return decode(list, m.Floats(field.AttrValueF), func(v float32) float32 { return v })
	case "bool":
		return decode(list, m.Ints(field.AttrValueB), func(v int) bool { return v != 0 })
	case "type":
		return decode(list, m.Ints(field.AttrValueType), func(v int) DType { return DType(v) })
	case "shape":
		return decode(list, m.All(field.AttrValueShape), pb.Message.Shape)
	case "tensor":
		return decode(list, m.All(field.AttrValueTensor), func(m pb.Message) []byte { return m })
	default:
		return decode(list, m.All(funcField), func(m pb.Message) string { return m.Text(field.NameAttrListName) })
	}
}

func decode[Raw, T any](list bool, raw []Raw, convert func(Raw) T) any {
	values := make([]T, len(raw), len(raw)+1)
	for i, r := range raw {
		values[i] = convert(r)
	}
	if list {
		return values
	}
	return values[:1][0] // the zero value if the field is absent
}
