package element

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
)

// Nest sets target to the elements of flat, in slices or arrays of that shape. It fails
// if target's type has another rank, or cannot hold an element exactly. Slices share
// flat's memory where they can.
func Nest(target, flat reflect.Value, shape []int) error {
	leaf, rank := target.Type(), 0
	for ; (leaf.Kind() == reflect.Slice || leaf.Kind() == reflect.Array) && rank <= math.MaxUint8; leaf = leaf.Elem() {
		if leaf.Kind() == reflect.Array && rank < len(shape) && leaf.Len() != shape[rank] {
			return fmt.Errorf("%v has length %d on axis %d", target.Type(), leaf.Len(), rank)
		}
		rank++
	}
	own := flat.Type().Elem()
	switch {
	case leaf.Kind() != own.Kind() && (!isNumber(leaf.Kind()) || !isNumber(own.Kind())):
		return fmt.Errorf("%v cannot hold a %v", target.Type(), own)
	case rank != len(shape):
		return fmt.Errorf("%v has rank %d; Reshape first, or use Flat or Item", target.Type(), rank)
	case leaf != own:
		converted := reflect.MakeSlice(reflect.SliceOf(leaf), flat.Len(), flat.Len())
		for i := range flat.Len() {
			if !SetExact(converted.Index(i), flat.Index(i)) {
				return fmt.Errorf("%v cannot hold %v exactly; Cast first", leaf, flat.Index(i))
			}
		}
		flat = converted
	}
	nest(target, flat, shape)
	return nil
}

func nest(target, flat reflect.Value, shape []int) {
	switch {
	case len(shape) == 0:
		target.Set(flat.Index(0))
		return
	case target.Kind() == reflect.Array:
	case len(shape) == 2 && shape[0] > 0 && target.Type().Elem() == flat.Type():
		target.Set(Rows(flat, shape[0], shape[1]).Convert(target.Type()))
		return
	case len(shape) == 1:
		target.Set(flat.Convert(target.Type()))
		return
	default:
		target.Set(reflect.MakeSlice(target.Type(), shape[0], shape[0]))
	}
	for i := range shape[0] {
		width := flat.Len() / shape[0]
		nest(target.Index(i), flat.Slice3(i*width, (i+1)*width, (i+1)*width), shape[1:])
	}
}

func isNumber(k reflect.Kind) bool { return reflect.Int <= k && k <= reflect.Complex128 }

// SetExact sets target to v, and reports whether that kept the value. They are two
// numbers, or of one kind.
func SetExact(target, v reflect.Value) bool {
	switch {
	case target.Kind() == v.Kind():
		target.Set(v.Convert(target.Type()))
		return true
	case v.CanComplex() && target.CanComplex():
		target.SetComplex(v.Complex())
		return sameFloat(real(target.Complex()), real(v.Complex())) && sameFloat(imag(target.Complex()), imag(v.Complex()))
	case v.CanComplex():
		return imag(v.Complex()) == 0 && SetExact(target, reflect.ValueOf(real(v.Complex())))
	case target.CanComplex():
		var part float64
		return SetExact(reflect.ValueOf(&part).Elem(), v) && SetExact(target, reflect.ValueOf(complex(part, 0)))
	}
	target.Set(v.Convert(target.Type()))
	// Up to here a float64 tells all integers apart.
	if got, want := approximate(target), approximate(v); !sameFloat(got, want) || !(math.Abs(want) >= 1<<53) {
		return sameFloat(got, want)
	}
	return exact(target).Cmp(exact(v)) == 0
}

func sameFloat(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func approximate(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return v.Float()
}

func exact(v reflect.Value) *big.Float {
	switch {
	case v.CanInt():
		return new(big.Float).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Float).SetUint64(v.Uint())
	}
	return big.NewFloat(v.Float())
}
