package tf

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// rankOf returns t's rank, which op cannot do without.
func rankOf(op string, t *Tensor) int {
	mustBeUsable(op, t)
	if t.shape == nil {
		panic(errorf(op, []*Tensor{t}, "the rank is unknown; set it with Reshape or op.EnsureShape"))
	}
	return len(t.shape)
}

// axisOf checks an axis of t, and counts a negative one from the end.
func axisOf(op string, t *Tensor, axis int) int {
	rank := rankOf(op, t)
	switch {
	case rank == 0:
		panic(errorf(op, []*Tensor{t}, "a scalar has no axis %d", axis))
	case axis < -rank || axis >= rank:
		panic(errorf(op, []*Tensor{t}, "there is no axis %d; want from %d to %d", axis, -rank, rank-1))
	}
	return (axis + rank) % rank
}

// axesOf appends the checked axes to room; for none, all of t's.
func axesOf(op string, t *Tensor, axes, room []int) []int {
	if len(axes) == 0 {
		for axis := range rankOf(op, t) {
			room = append(room, axis)
		}
	}
	for _, axis := range axes {
		axis = axisOf(op, t, axis)
		if slices.Contains(room, axis) {
			panic(errorf(op, []*Tensor{t}, "axis %d is named twice", axis))
		}
		room = append(room, axis)
	}
	return room
}

// optional returns an argument that may be left out.
func optional[T any](op, name string, given []T, otherwise T) T {
	switch len(given) {
	case 0:
		return otherwise
	case 1:
		return given[0]
	}
	panic(errorf(op, nil, "got %d values for the %s, want at most one", len(given), name))
}

// upTo returns 0, 1, ... n-1.
func upTo(n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return values
}

// mostElements limits a shape that the user asks for. TensorFlow would refuse it
// too, but only after waiting ten seconds for memory to come free.
const mostElements = 1 << 38

// dimensions checks a shape that the user gave and returns it as an input.
func dimensions(op string, shape []int) *Tensor {
	if err := checkShape(shape, 0); err != nil {
		panic(wrapError(op, err))
	}
	if n := elements(shape); n > mostElements {
		panic(errorf(op, nil, "the shape %s has %d elements, want at most 2^38", shapes.Text(shape), n))
	}
	return indexVector(op, shape)
}

// indexVector prefers int32, for which more kernels exist.
func indexVector(op string, values []int) *Tensor {
	if slices.ContainsFunc(values, func(v int) bool { return int(int32(v)) != v }) {
		return operandAs(op, slices.Clone(values), Int64)
	}
	return int32s(op, values...)
}

// index returns an axis or a count as an int32 scalar.
func index(op string, v int) *Tensor { return operandAs(op, v, Int32) }

// shapeOf returns t's shape as an int32 vector, and runs no op if it is known.
func shapeOf(t *Tensor) *Tensor {
	if fullyKnown(t.shape) {
		return int32s("Shape", t.shape...)
	}
	return apply("Shape", nil, t)
}

// dimOf returns the length of a checked axis as an int32 scalar.
func dimOf(t *Tensor, axis int) *Tensor {
	if t.shape[axis] >= 0 {
		return index("Shape", t.shape[axis])
	}
	return shapeOf(t).Slice("?", axis)
}

// sameShape reports whether a and b are known to have one shape.
func sameShape(a, b *Tensor) bool {
	return fullyKnown(a.shape) && b.shape != nil && slices.Equal(a.shape, b.shape)
}

// shapedLike reshapes t to like's shape, unless it has that.
func (t *Tensor) shapedLike(like *Tensor) *Tensor {
	if sameShape(t, like) {
		return t
	}
	return apply("Reshape", nil, t, shapeOf(like))
}

// spreadLike broadcasts t to like's shape, unless it has that.
func (t *Tensor) spreadLike(like *Tensor) *Tensor {
	if sameShape(t, like) {
		return t
	}
	return apply("BroadcastTo", nil, t, shapeOf(like))
}

// alongLast runs f, which works on the last axis, on another axis of t.
func alongLast(op string, t *Tensor, axes []int, f func(*Tensor) *Tensor) *Tensor {
	mustBeUsable(op, t)
	if len(axes) == 0 && t.shape == nil {
		return f(t)
	}
	axis := axisOf(op, t, optional(op, "axis", axes, -1))
	if axis == len(t.shape)-1 {
		return f(t)
	}
	return f(t.SwapAxes(axis, -1)).SwapAxes(axis, -1)
}
