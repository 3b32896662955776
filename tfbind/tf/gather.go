package tf

import (
	"math"
	"slices"
)

// Gather picks slices along an axis, the first unless given, by their indices,
// which count from 0. The indices' shape takes the axis's place in the result.
func (t *Tensor) Gather(at any, axis ...int) *Tensor {
	const op = "Gather"
	along := optional(op, "axis", axis, 0)
	mustBeUsable(op, t)
	if t.shape != nil {
		along = axisOf(op, t, along)
	}
	return apply("GatherV2", nil, t, places(op, at), index(op, along))
}

// TakeAlongAxis picks elements along an axis by indices of t's rank, such as
// ArgSort and ArgMaxKeepDims return. Their other axes broadcast to t's.
func (t *Tensor) TakeAlongAxis(at any, axis int) *Tensor {
	const op = "TakeAlongAxis"
	axis = axisOf(op, t, axis)
	picks := places(op, at)
	if rankOf(op, picks) != len(t.shape) {
		panic(errorf(op, []*Tensor{t, picks}, "the ranks differ"))
	}
	for i, d := range picks.shape {
		if i != axis && d != 1 && !compatible(t.shape[i:i+1], picks.shape[i:i+1]) {
			panic(errorf(op, []*Tensor{t, picks}, "the lengths of axis %d differ", i))
		}
	}
	picks = picks.SwapAxes(axis, -1)
	return alongLast(op, t, []int{axis}, func(t *Tensor) *Tensor {
		shape := Concat(0, shapeOf(t).Slice(":-1"), shapeOf(picks).Slice("-1:"))
		return t.takeLast(apply("BroadcastTo", nil, picks, shape))
	})
}

// takeLast gathers along the last axis, with indices of their own for each row.
func (t *Tensor) takeLast(at *Tensor) *Tensor {
	last := len(t.shape) - 1
	return apply("GatherV2", Attrs{"batch_dims": last}, t, at, index("Gather", last))
}

// Mask returns the elements or rows of t where the bools of keep are true, as
// NumPy's t[keep] does. keep has the shape of t's leading axes.
func (t *Tensor) Mask(keep any) *Tensor {
	const op = "Mask"
	mask := operandAs(op, keep, Bool)
	if n := rankOf(op, mask); n == 0 || n > rankOf(op, t) || !compatible(mask.shape, t.shape[:n]) {
		panic(errorf(op, []*Tensor{t, mask}, "want a mask with the shape of the leading axes"))
	}
	return apply("GatherNd", nil, t, mask.ArgWhere())
}

// ArgWhere returns the int64 indices of the elements that are true or not zero,
// a row for each.
func (t *Tensor) ArgWhere() *Tensor { return apply("Where", nil, t.truth("ArgWhere")) }

// OneHot turns each integer into a float32 vector of depth elements, along a new
// last axis, with a 1 at that index. As in Keras, an index out of range gives zeros.
func (t *Tensor) OneHot(depth int) *Tensor {
	const op = "OneHot"
	at := indices(op, t)
	dimensions(op, append(slices.DeleteFunc(slices.Clone(at.shape), func(d int) bool { return d < 0 }), depth))
	return oneHot(at, index(op, depth), Float32)
}

func oneHot(at, depth *Tensor, dtype DType) *Tensor {
	return apply("OneHot", nil, at, depth, operandAs("OneHot", 1, dtype), operandAs("OneHot", 0, dtype))
}

// places is indices for an op that reports one out of range, and would report the
// wrapped value of a huge uint64.
func places(op string, v any) *Tensor {
	t := operandAs(op, v, 0)
	if t.dtype == Uint64 && t.graph == nil && t.resource == nil {
		for _, at := range t.Flat().([]uint64) {
			if at > math.MaxInt64 {
				panic(errorf(op, nil, "the index %d is out of range", at))
			}
		}
	}
	return indices(op, t)
}
