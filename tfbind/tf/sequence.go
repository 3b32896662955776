package tf

import "slices"

// Diff returns each element less the one before it, along an axis, the last unless
// given. For bools it tells whether they differ.
func (t *Tensor) Diff(axis ...int) *Tensor {
	const op = "Diff"
	rankOf(op, t)
	if t.dtype == String {
		panic(errorf(op, []*Tensor{t}, "want numbers or bools"))
	}
	return alongLast(op, t.value(), axis, func(t *Tensor) *Tensor {
		later, earlier := t.Slice("..., 1:"), t.Slice("..., :-1")
		if t.dtype == Bool {
			return later.NotEqual(earlier)
		}
		return later.Sub(earlier)
	})
}

// SearchSorted returns for each of values the int64 position at which it would go
// into t, a vector in the order that [Tensor.Sort] gives. That is before its equals,
// or after them if the side is "right".
func (t *Tensor) SearchSorted(values any, side ...string) *Tensor {
	const op = "SearchSorted"
	search := map[string]string{"left": "LowerBound", "right": "UpperBound"}[optional(op, "side", side, "left")]
	if search == "" {
		panic(errorf(op, nil, `got the side %q, want "left" or "right"`, side[0]))
	}
	sought := operand(op, values, t)
	mustMatch(op, t, sought)
	if rankOf(op, t) != 1 {
		panic(errorf(op, []*Tensor{t, sought}, "want a vector to search in"))
	}
	// The kernels would lose their way at a NaN. Keys compare only within one tensor.
	keys, n := Concat(0, t, sought.Flatten()).StopGradient().sortKeys(op), dimOf(t, 0)
	return apply(search, Attrs{"out_type": Int64}, keys.Slice("None, :?", n), keys.Slice("None, ?:", n)).shapedLike(sought)
}

// Meshgrid returns, for vectors of coordinates, each point's coordinates on their
// grid. As in NumPy, the first runs along the columns and the second down the rows:
// x and y of lengths m and n give two [n, m] matrices.
func Meshgrid(vectors ...any) []*Tensor {
	const op = "Meshgrid"
	axes := upTo(len(vectors))
	if len(axes) > 1 {
		axes[0], axes[1] = 1, 0
	}
	grids, sizes := make([]*Tensor, len(vectors)), make([]*Tensor, len(vectors))
	for i, v := range vectors {
		flat := operandAs(op, v, 0).Flatten()
		shape := slices.Repeat([]int{1}, len(vectors))
		shape[axes[i]] = -1
		grids[i], sizes[axes[i]] = flat.Reshape(shape...), dimOf(flat, 0)
	}
	for i, grid := range grids {
		grids[i] = apply("BroadcastTo", nil, grid, Stack(0, sizes...))
	}
	return grids
}
