package tfdata

import (
	"fmt"
	"reflect"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Rows gives an element for each row of the values, which are tensors or Go slices
// with equally many rows.
func Rows(values ...any) *Dataset {
	if len(values) == 0 {
		panic(misuse("Rows", "got no tensors, want at least one"))
	}
	tensors := make([]*tf.Tensor, len(values))
	for i, v := range values {
		as("Rows", func() { tensors[i] = tf.Const(v) })
	}
	specs := rowsOf("Rows", specsOf(tensors))
	return &Dataset{specs: specs, build: func(p *pass) *tf.Tensor {
		return p.dataset("TensorSliceDataset", shapesOnly(specs), tensors)
	}}
}

// FromSeq gives the elements of a Go iterator, with a tf.Input to describe each of
// their tensors. seq is an iter.Seq or an iter.Seq2, whose second value may be an
// error. It yields tensors, lists of them as []*tf.Tensor or []any, or Go values,
// which are converted to the dtypes given.
//
// seq is called again for each pass, on a goroutine of its own, and runs a little
// ahead of the consumer. For a repeatable run, draw random numbers in a Map, not in it.
func FromSeq(seq any, specs ...tf.Spec) *Dataset {
	const name = "FromSeq"
	v := reflect.ValueOf(seq)
	if v.Kind() != reflect.Func || v.IsNil() || !v.Type().CanSeq() && !v.Type().CanSeq2() {
		panic(misuse(name, "got %T, want an iter.Seq or an iter.Seq2 that is not nil", seq))
	}
	if len(specs) == 0 {
		panic(misuse(name, "want a tf.Input for each tensor of an element"))
	}
	specs = cloneSpecs(specs)
	yieldType := v.Type().In(0)
	endsInError := yieldType.NumIn() == 2 && yieldType.In(1) == reflect.TypeFor[error]()
	d := fed(specs, tf.Const(""), func(_ string, yield func([]*tf.Tensor) bool) (err error) {
		count, more := 0, true
		v.Call([]reflect.Value{reflect.MakeFunc(yieldType, func(values []reflect.Value) []reflect.Value {
			if more {
				count++
				var element []*tf.Tensor
				if endsInError {
					err, _ = values[1].Interface().(error)
					values = values[:1]
				}
				if err == nil {
					element, err = elementOf(values, specs)
				}
				more = err == nil && yield(element)
			}
			return []reflect.Value{reflect.ValueOf(more).Convert(yieldType.Out(0))}
		})})
		if err != nil {
			return fmt.Errorf("%s: element %d: %w", name, count, err)
		}
		return nil
	})
	d.hasEffects = true
	return d
}

// elementOf converts what an iterator yielded, and checks it against the specs.
func elementOf(yielded []reflect.Value, specs []tf.Spec) ([]*tf.Tensor, error) {
	var values []any
	for _, v := range yielded {
		switch v := v.Interface().(type) {
		case []*tf.Tensor:
			for _, t := range v {
				values = append(values, t)
			}
		case []any:
			values = append(values, v...)
		default:
			values = append(values, v)
		}
	}
	if len(values) != len(specs) {
		return nil, fmt.Errorf("got %d values, want %s", len(values), describe(specs))
	}
	element := make([]*tf.Tensor, len(specs))
	for i, s := range specs {
		if err := tf.Try(func() { element[i] = tf.Const(values[i], s.DType) }); err != nil {
			return nil, fmt.Errorf("%v: %w", s, err)
		}
		shape := element[i].Shape()
		if s.Shape != nil && !shapes.Compatible(shape, s.Shape) {
			return nil, fmt.Errorf("got the shape %s, want %v", shapes.Text(shape), s)
		}
	}
	return element, nil
}
