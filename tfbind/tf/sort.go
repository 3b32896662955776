package tf

import (
	"math"
	"slices"
)

// Sort sorts along an axis, the last unless given, from least to greatest. NaNs
// come last.
func (t *Tensor) Sort(axis ...int) *Tensor {
	return alongLast("Sort", t, axis, func(t *Tensor) *Tensor {
		t = t.value()
		return t.takeLast(t.ranking("Sort", -1, true))
	})
}

// ArgSort returns the int64 positions that would sort t along an axis, the last
// unless given. Equal elements keep their order.
func (t *Tensor) ArgSort(axis ...int) *Tensor {
	return alongLast("ArgSort", t, axis, func(t *Tensor) *Tensor { return t.value().ranking("ArgSort", -1, true) })
}

// TopK returns the k greatest elements along the last axis, greatest first, and
// their int64 positions. A NaN counts as greater than any number.
func (t *Tensor) TopK(k int) (values, positions *Tensor) {
	last := axisOf("TopK", t, -1)
	if n := t.shape[last]; k < 0 || n >= 0 && k > n {
		panic(errorf("TopK", []*Tensor{t}, "k is %d, want from 0 to the length of the last axis", k))
	}
	t = t.value()
	positions = t.ranking("TopK", k, false)
	return t.takeLast(positions), positions
}

// ranking returns the first k positions in order, or with k -1 all.
func (t *Tensor) ranking(op string, k int, ascending bool) *Tensor {
	count := index(op, k)
	if k < 0 {
		count = dimOf(t, axisOf(op, t, -1))
	}
	keys := t.sortKeys(op)
	if ascending {
		keys = apply("Invert", nil, keys)
	}
	return applyAll("TopKV2", nil, keys, count)[1].as(Int64)
}

// sortKeys returns signed integers in the order of t's elements. The kernel only
// sorts downwards, and one NaN among floats would disorder all the rest.
func (t *Tensor) sortKeys(op string) *Tensor {
	switch {
	case t.dtype == Uint64:
		return apply("BitwiseXor", nil, t.as(Int64), operandAs(op, math.MinInt64, Int64))
	case t.dtype.isExact():
		return t.as(Int64)
	case t.dtype == String && t.graph == nil:
		return t.stringRanks()
	case !t.dtype.IsFloat():
		panic(errorf(op, []*Tensor{t}, "want real numbers or, outside traces and graphs, strings"))
	}
	t = t.as(Float64)
	magnitude := apply("Bitcast", Attrs{"type": Int64}, t.Abs())
	return Where(t.IsNaN(), math.MaxInt64, Where(t.Less(0), magnitude.Neg(), magnitude))
}

// stringRanks sorts in Go, since no op orders strings.
func (t *Tensor) stringRanks() *Tensor {
	texts := t.Flat().([]string)
	sorted, ranks := slices.Sorted(slices.Values(texts)), make([]int, len(texts))
	for i, text := range texts {
		ranks[i], _ = slices.BinarySearch(sorted, text)
	}
	return operandAs("Sort", ranks, Int64).shapedLike(t)
}

// Unique returns t's distinct elements as a sorted vector. All NaNs count as one.
func (t *Tensor) Unique() *Tensor {
	mustBeUsable("Unique", t)
	sorted := apply("Unique", nil, t.Flatten()).Sort()
	if !t.dtype.IsFloat() {
		return sorted
	}
	return sorted.Mask(sorted.IsNaN().CumSum().LessEqual(1))
}
