package tf

import "slices"

// Reshape returns t's elements in another shape. One dimension may be -1, to be
// worked out from the others.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	mustBeUsable("Reshape", t)
	if err := checkShape(shape, -1); err != nil {
		panic(wrapError("Reshape", err, t))
	}
	return apply("Reshape", nil, t, indexVector("Reshape", shape))
}

// Flatten returns t's elements as a vector, in row-major order.
func (t *Tensor) Flatten() *Tensor { return t.Reshape(-1) }

// Transpose reverses t's axes or, given each axis once, puts them in that order.
func (t *Tensor) Transpose(axes ...int) *Tensor {
	var room [8]int
	order := axesOf("Transpose", t, axes, room[:0])
	if len(axes) == 0 {
		slices.Reverse(order)
	} else if len(axes) != len(t.shape) {
		panic(errorf("Transpose", []*Tensor{t}, "got %d axes, want each of the %d once", len(axes), len(t.shape)))
	}
	return apply("Transpose", nil, t, int32s("Transpose", order...))
}

// SwapAxes exchanges two axes. SwapAxes(-1, -2) transposes a batch of matrices.
func (t *Tensor) SwapAxes(a, b int) *Tensor {
	a, b = axisOf("SwapAxes", t, a), axisOf("SwapAxes", t, b)
	order := upTo(len(t.shape))
	order[a], order[b] = b, a
	return t.Transpose(order...)
}

// ExpandDims inserts an axis of length 1, which is axis in the result.
func (t *Tensor) ExpandDims(axis int) *Tensor {
	return apply("ExpandDims", nil, t, index("ExpandDims", axis))
}

// Squeeze removes the given axes, which must have length 1; with none, all such.
func (t *Tensor) Squeeze(axes ...int) *Tensor {
	return apply("Squeeze", Attrs{"squeeze_dims": axes}, t)
}

// BroadcastTo repeats t to fill a shape, as a binary method would.
func (t *Tensor) BroadcastTo(shape ...int) *Tensor {
	return apply("BroadcastTo", nil, t, dimensions("BroadcastTo", shape))
}

// Tile repeats the whole of t, so many times along each axis. The counts and the
// axes are matched from the end.
func (t *Tensor) Tile(counts ...int) *Tensor {
	mustBeUsable("Tile", t)
	if t.dtype == Uint16 { // which the kernel lacks
		return t.as(Int32).Tile(counts...).as(Uint16)
	}
	for rankOf("Tile", t) < len(counts) {
		t = t.ExpandDims(0)
	}
	counts = append(slices.Repeat([]int{1}, len(t.shape)-len(counts)), counts...)
	return apply("Tile", nil, t, dimensions("Tile", counts))
}

// Repeat repeats each element count times along an axis; with none, in the
// flattened tensor.
func (t *Tensor) Repeat(count int, axis ...int) *Tensor {
	const op = "Repeat"
	mustBeUsable(op, t)
	if err := checkShape([]int{max(elements(t.shape), 1), count}, 0); err != nil {
		panic(errorf(op, []*Tensor{t}, "the count %d is negative or too large", count))
	}
	if len(axis) == 0 {
		t = t.Flatten()
	}
	along := axisOf(op, t, optional(op, "axis", axis, 0))
	return t.Gather(countTo(dimOf(t, along).as(Int64).Mul(count)).FloorDiv(max(count, 1)), along)
}

// Flip reverses the order of the elements along the axes; with none, along all.
func (t *Tensor) Flip(axes ...int) *Tensor {
	return apply("ReverseV2", nil, t, int32s("Flip", axesOf("Flip", t, axes, nil)...))
}

// Roll moves elements shift places along an axis, and brings those that fall off
// the end back to the start. With no axis it rolls them in row-major order.
func (t *Tensor) Roll(shift int, axis ...int) *Tensor {
	mustBeUsable("Roll", t)
	if len(axis) == 0 {
		return t.Flatten().Roll(shift, 0).shapedLike(t)
	}
	along := axisOf("Roll", t, optional("Roll", "axis", axis, 0))
	return apply("Roll", nil, t, index("Roll", shift), index("Roll", along))
}

// Pad surrounds t with zeros. It takes one width for every side, or two for each
// axis: before it and after it.
func (t *Tensor) Pad(widths ...int) *Tensor {
	rank := rankOf("Pad", t)
	if len(widths) == 1 {
		widths = slices.Repeat(widths, 2*rank)
	}
	if len(widths) != 2*rank || slices.ContainsFunc(widths, func(w int) bool { return w < 0 }) {
		panic(errorf("Pad", []*Tensor{t}, "got the widths %v, want 1 or %d of them, none negative", widths, 2*rank))
	}
	pairs := make([][2]int, rank)
	for i, w := range widths {
		pairs[i/2][i%2] = w
	}
	return apply("Pad", nil, t, operandAs("Pad", pairs, Int32))
}

// Concat joins tensors along an axis that they have.
func Concat(axis int, tensors ...*Tensor) *Tensor {
	mustJoin("Concat", tensors)
	if tensors[0].shape != nil {
		axis = axisOf("Concat", tensors[0], axis)
	}
	if len(tensors) == 1 {
		return apply("Identity", nil, tensors[0])
	}
	return apply("ConcatV2", nil, append(slices.Clip(tensors), index("Concat", axis))...)
}

// Stack joins tensors of one shape along a new axis.
func Stack(axis int, tensors ...*Tensor) *Tensor {
	mustJoin("Stack", tensors)
	return apply("Pack", Attrs{"axis": axis}, tensors...)
}

func mustJoin(op string, tensors []*Tensor) {
	if len(tensors) == 0 {
		panic(errorf(op, nil, "got no tensors, want at least one"))
	}
	mustMatch(op, tensors...)
}

// Split cuts t into n equal parts along an axis, the first unless given.
func (t *Tensor) Split(n int, axis ...int) []*Tensor {
	along := axisOf("Split", t, optional("Split", "axis", axis, 0))
	if d := t.shape[along]; n < 1 || d > 0 && d%n != 0 {
		panic(errorf("Split", []*Tensor{t}, "axis %d does not divide into %d equal parts", along, n))
	}
	return applyAll("Split", Attrs{"num_split": n}, index("Split", along), t)
}

// Unstack undoes [Stack]: it returns t's slices along an axis, the first unless
// given.
func (t *Tensor) Unstack(axis ...int) []*Tensor {
	along := axisOf("Unstack", t, optional("Unstack", "axis", axis, 0))
	if t.shape[along] < 0 {
		panic(errorf("Unstack", []*Tensor{t}, "the length of axis %d is unknown", along))
	}
	return applyAll("Unpack", Attrs{"num": t.shape[along], "axis": along}, t)
}
