package tf

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Op runs any op by its name in TensorFlow, with its raw behaviour, and returns
// all its outputs in order. Each input is a [*Tensor] or a Go value, and a list
// input is a []*Tensor, or a []any of both. A Go value takes the dtype that the
// op or its other inputs call for, if it fits. A variable gives its value, or
// its handle to an input that wants a resource.
//
// Two raw habits are not kept: a queue or table made without a shared_name is a
// new one, and the Inplace ops change a copy.
func Op(name string, inputs []any, attrs Attrs) []*Tensor {
	mayMakeResource := len(inputs) == 0 || namedTableOps[name] != ""
	if mayMakeResource && currentScope().trace == nil {
		attrs = withOwnName(definition(name), attrs)
	}
	p := lookup(name, attrs)
	def := p.def
	if len(inputs) != len(def.Inputs) {
		names := make([]string, len(def.Inputs))
		for i, arg := range def.Inputs {
			names[i] = arg.Name
		}
		panic(errorf(name, nil, "got %d inputs, want %d (%s)", len(inputs), len(def.Inputs), strings.Join(names, ", ")))
	}
	var (
		tensorRoom [8]*Tensor
		countRoom  [8]int
	)
	flat, counts := tensorRoom[:0], countRoom[:0]
	for i := range def.Inputs {
		arg, before := &def.Inputs[i], len(flat)
		switch list, isTensors := inputs[i].([]*Tensor); {
		case !arg.IsList():
			flat = append(flat, inputTensor(def, arg, inputs[i], inputs, attrs))
		case isTensors:
			flat = append(flat, list...)
		case inputs[i] != nil:
			values := reflect.ValueOf(inputs[i])
			if !isSequence(values.Kind()) {
				panic(errorf(name, nil, "input %s: got %T, want a list, as []*tf.Tensor", arg.Name, inputs[i]))
			}
			for j := range values.Len() {
				flat = append(flat, inputTensor(def, arg, values.Index(j).Interface(), inputs, attrs))
			}
		}
		counts = append(counts, len(flat)-before)
	}
	if name == "InplaceAdd" || name == "InplaceSub" || name == "InplaceUpdate" { // their definitions do not say that they write to an input
		flat[0] = deepCopyOp.call(flat[0])
	}
	k := p.kernelFor(flat, counts)
	outputs := dispatch(k, flat, nil)
	if mayMakeResource {
		noteTable(k, flat, outputs)
	}
	return outputs
}

var resourceCount atomic.Uint64

// withOwnName names the resource that an eager op makes. Otherwise equal calls
// would share one kernel, and so one resource.
func withOwnName(def *opdef.Op, attrs Attrs) Attrs {
	const attr = "shared_name"
	if given, ok := attrs[attr]; ok && given != "" || def.Attr(attr) == nil || len(def.Outputs) != 1 || DType(def.Outputs[0].Type) != Resource {
		return attrs
	}
	named := Attrs{}
	maps.Copy(named, attrs)
	named[attr] = anonymous
	if def.Name != "VarHandleOp" {
		named[attr] = fmt.Sprint("tfrepl_resource_", resourceCount.Add(1))
	}
	return named
}

// inputTensor converts the value for one input, which may be a tensor already.
func inputTensor(def *opdef.Op, arg *opdef.Arg, value any, inputs []any, attrs Attrs) *Tensor {
	if t, ok := value.(*Tensor); ok {
		return t
	}
	dtype := DType(arg.Type)
	if given, ok := attrs[arg.TypeAttr].(DType); ok {
		dtype = given
	} else if arg.TypeAttr != "" {
		dtype = inferDType(def, def.Attr(arg.TypeAttr), inputs)
	}
	t, err := constantOf(value, dtype)
	if err != nil {
		panic(wrapError(def.Name, fmt.Errorf("input %s: %w", arg.Name, err)))
	}
	return t
}

// inferDType picks the dtype for the Go values among the inputs that share attr.
func inferDType(def *opdef.Op, attr *opdef.Attr, inputs []any) DType {
	var room [4]any
	values := room[:0]
	for i, arg := range def.Inputs {
		if arg.TypeAttr != attr.Name {
			continue
		}
		switch list := inputs[i].(type) {
		case []any:
			values = append(values, list...)
		case []*Tensor:
			if len(list) > 0 {
				values = append(values, list[0])
			}
		default:
			values = append(values, list)
		}
	}
	for _, v := range values {
		if t, ok := v.(*Tensor); ok && t != nil {
			return t.dtype
		}
	}
	var own DType
	for _, v := range values {
		if _, dtype, err := survey(reflect.ValueOf(v)); err == nil {
			own = widen(cmp.Or(own, dtype), dtype)
		}
	}
	allowed := func(d DType) bool {
		return len(attr.AllowedTypes) == 0 || slices.Contains(attr.AllowedTypes, opdef.DType(d))
	}
	fits := func(d DType) bool {
		return !slices.ContainsFunc(values, func(v any) bool { _, err := constantOf(v, d); return err != nil })
	}
	// Axes and shapes default to int32, which is all that some kernels take.
	usual, _ := attr.Default.(opdef.DType)
	if own == Int64 && DType(usual) == Int32 && fits(Int32) {
		return Int32
	}
	if !allowed(own) {
		for _, d := range []DType{DType(usual), Int32, Int64, Float32, Float64, Complex128} {
			if d != 0 && allowed(d) && fits(d) {
				return d
			}
		}
	}
	return own
}
