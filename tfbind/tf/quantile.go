package tf

import (
	"math"
	"slices"
)

// Quantile returns the value below which the fraction q of t's elements lie, along
// the axes; with none, of all. It interpolates linearly, as NumPy does by default.
// q is a number from 0 to 1, or several, whose shape comes first in the result.
func (t *Tensor) Quantile(q any, axes ...int) *Tensor {
	const op = "Quantile"
	t.mustHaveElements(op, axes)
	if t.dtype.IsComplex() || t.dtype == String {
		panic(errorf(op, []*Tensor{t}, "want real numbers"))
	}
	fractions := fractionsOf(op, q)
	return t.inexact(op).value().accumulated(op, func(t *Tensor) *Tensor {
		rows := t.mergedLast(axesOf(op, t, axes, nil))
		kept := len(rows.shape) - 1
		sorted, last := rows.Sort(), dimOf(rows, kept).as(Float64).Sub(1)
		at := fractions.Mul(last)
		below := at.StopGradient().Floor()
		a, b := sorted.Gather(below.as(Int64), kept), sorted.Gather(below.Add(1).Minimum(last).as(Int64), kept)
		result := interpolate(a, b, at.Sub(below).as(t.dtype))

		added := rankOf(op, fractions)
		order := upTo(kept + added)
		if kept > 0 && added > 0 {
			result = result.Transpose(slices.Concat(order[kept:], order[:kept])...)
		}
		return Where(rows.IsNaN().Any(-1), math.NaN(), result)
	})
}

func fractionsOf(op string, q any) *Tensor {
	fractions := operandAs(op, q, 0)
	if !fractions.dtype.IsFloat() && !fractions.dtype.IsInteger() {
		panic(errorf(op, []*Tensor{fractions}, "want fractions from 0 to 1"))
	}
	if fractions.HasValue() {
		Eagerly(func() {
			for _, v := range fractions.as(Float64).Flat().([]float64) {
				if !(v >= 0 && v <= 1) {
					panic(errorf(op, nil, "got the fraction %v, want from 0 to 1", v))
				}
			}
		})
	}
	return fractions.as(Float64)
}

// interpolate goes from the nearer end, so that it is exact at both. An infinite
// neighbour that has no weight is left out.
func interpolate(a, b, weight *Tensor) *Tensor {
	step := b.Sub(a)
	between := Where(weight.Less(0.5), a.Add(step.Mul(weight)), b.Sub(step.Mul(weight.Neg().Add(1))))
	return Where(step.IsFinite().Not().And(weight.Equal(0).Or(a.Equal(b))), a, between)
}

// mergedLast joins checked axes into one, which follows the others.
func (t *Tensor) mergedLast(axes []int) *Tensor {
	others := slices.DeleteFunc(upTo(len(t.shape)), func(axis int) bool { return slices.Contains(axes, axis) })
	if len(axes) == 0 {
		return t.Flatten()
	}
	t = t.Transpose(append(others, axes...)...)
	if len(axes) == 1 {
		return t
	}
	sizes, merged := make([]*Tensor, len(others)+1), index("Reshape", 1)
	for axis := range t.shape {
		if axis < len(others) {
			sizes[axis] = dimOf(t, axis)
		} else {
			merged = merged.Mul(dimOf(t, axis))
		}
	}
	sizes[len(others)] = merged
	return apply("Reshape", nil, t, Stack(0, sizes...))
}
