package tf

import "slices"

// Index picks elements by an index tensor for each of t's leading axes, as NumPy's
// t[rows, columns] does. An index is integers, of which negative ones count from the
// end; bools, which stand for the positions of their trues in as many axes as they
// have; or nil, which keeps its axis, as ":" does.
//
// The indices are broadcast together. Their shape takes the place of their axes or,
// if a nil lies between them, comes first.
//
//	logits.Index(tf.Arange(n), labels)
//	images.Index(nil, nil, []int{0, -1})
func (t *Tensor) Index(at ...any) *Tensor {
	const op = "Index"
	var picks []*Tensor
	var axes []int
	rank, axis := rankOf(op, t), 0
	for _, v := range at {
		var parts []*Tensor
		if v != nil {
			parts = positionsOf(op, t, axis, operandAs(op, v, 0))
		}
		for i, part := range parts {
			picks, axes = append(picks, part), append(axes, axis+i)
		}
		axis += max(1, len(parts))
	}
	if axis > rank {
		panic(tooManyIndices(op, t))
	}
	if len(picks) == 0 {
		return apply("Identity", nil, t)
	}

	others := slices.DeleteFunc(upTo(rank), func(axis int) bool { return slices.Contains(axes, axis) })
	if order := append(slices.Clip(axes), others...); !slices.IsSorted(order) {
		t = t.Transpose(order...)
	}
	picks = broadcastIndices(op, picks)
	result := apply("GatherNd", nil, t, Stack(-1, picks...).ExpandDims(0)).Squeeze(0) // ScatterNd, its gradient, misreads a vector
	before, added := axes[0], rankOf(op, picks[0])
	if adjacent := axes[len(axes)-1]-before == len(axes)-1; !adjacent || before == 0 || added == 0 {
		return result
	}
	order := upTo(added + len(others))
	return result.Transpose(slices.Concat(order[added:added+before], order[:added], order[added+before:])...)
}

func tooManyIndices(op string, t *Tensor) *Error {
	return errorf(op, []*Tensor{t}, "there are indices for more than its %d axes", len(t.shape))
}

// positionsOf returns int64 positions from 0, for each axis that an index covers.
func positionsOf(op string, t *Tensor, axis int, at *Tensor) []*Tensor {
	covered := 1
	if at.dtype == Bool {
		covered = rankOf(op, at)
	}
	switch {
	case axis+covered > len(t.shape):
		panic(tooManyIndices(op, t))
	case at.dtype == Bool && (covered == 0 || !compatible(at.shape, t.shape[axis:axis+covered])):
		panic(errorf(op, []*Tensor{t, at}, "want a mask with the shape of the axes from %d on", axis))
	case at.dtype == Bool:
		return at.ArgWhere().Unstack(1)
	case !at.dtype.IsInteger():
		panic(errorf(op, []*Tensor{t, at}, "want integers or bools as an index"))
	}
	if n := t.shape[axis]; n >= 0 && at.HasValue() && at.Size() > 0 {
		Eagerly(func() {
			for _, extreme := range []*Tensor{at.Min(), at.Max()} {
				if v := extreme.as(Float64).Item(); v < float64(-n) || v >= float64(n) {
					panic(errorf(op, []*Tensor{t, at}, "the index %v is out of range for axis %d, of length %d", extreme.Value(), axis, n))
				}
			}
		})
	}
	at, n := at.as(Int64), dimOf(t, axis).as(Int64)
	// One that is out of range stays as it was given, for the kernel to report.
	return []*Tensor{Where(at.Less(0).And(at.GreaterEqual(n.Neg())), at.Add(n), at)}
}

func broadcastIndices(op string, picks []*Tensor) []*Tensor {
	if len(picks) == 1 {
		return picks
	}
	zeros := ZerosLike(picks[0])
	for _, p := range picks[1:] {
		if Try(func() { zeros = zeros.Add(ZerosLike(p)) }) != nil {
			panic(errorf(op, picks, "the indices' shapes cannot be broadcast together"))
		}
	}
	spread := make([]*Tensor, len(picks))
	for i, p := range picks {
		spread[i] = p.Add(zeros)
	}
	return spread
}
