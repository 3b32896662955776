package tf

import "slices"

// Sum adds up the elements along the axes; with none, all elements. Integers and
// bools give int64, and unsigned integers uint64.
func (t *Tensor) Sum(axes ...int) *Tensor { return t.total("Sum", axes, false) }

// SumKeepDims is [Tensor.Sum] that leaves the reduced axes in place, with length 1.
func (t *Tensor) SumKeepDims(axes ...int) *Tensor { return t.total("Sum", axes, true) }

// Prod multiplies the elements along the axes, in the dtype of [Tensor.Sum].
func (t *Tensor) Prod(axes ...int) *Tensor { return t.total("Prod", axes, false) }

// ProdKeepDims is [Tensor.Prod] that leaves the reduced axes in place, with length 1.
func (t *Tensor) ProdKeepDims(axes ...int) *Tensor { return t.total("Prod", axes, true) }

// Mean averages along the axes. Integers and bools give floats, as in [Tensor.Div].
func (t *Tensor) Mean(axes ...int) *Tensor { return t.inexact("Mean").total("Mean", axes, false) }

// MeanKeepDims is [Tensor.Mean] that leaves the reduced axes in place, with length 1.
func (t *Tensor) MeanKeepDims(axes ...int) *Tensor {
	return t.inexact("Mean").total("Mean", axes, true)
}

// Max returns the greatest element along the axes.
func (t *Tensor) Max(axes ...int) *Tensor { return t.extreme("Max", "Any", axes, false) }

// MaxKeepDims is [Tensor.Max] that leaves the reduced axes in place, with length 1.
func (t *Tensor) MaxKeepDims(axes ...int) *Tensor { return t.extreme("Max", "Any", axes, true) }

// Min returns the least element along the axes.
func (t *Tensor) Min(axes ...int) *Tensor { return t.extreme("Min", "All", axes, false) }

// MinKeepDims is [Tensor.Min] that leaves the reduced axes in place, with length 1.
func (t *Tensor) MinKeepDims(axes ...int) *Tensor { return t.extreme("Min", "All", axes, true) }

// Any reports whether any element along the axes is true, or not zero.
func (t *Tensor) Any(axes ...int) *Tensor { return t.truth("Any").reduce("Any", axes, false) }

// AnyKeepDims is [Tensor.Any] that leaves the reduced axes in place, with length 1.
func (t *Tensor) AnyKeepDims(axes ...int) *Tensor { return t.truth("Any").reduce("Any", axes, true) }

// All reports whether every element along the axes is true, or not zero.
func (t *Tensor) All(axes ...int) *Tensor { return t.truth("All").reduce("All", axes, false) }

// AllKeepDims is [Tensor.All] that leaves the reduced axes in place, with length 1.
func (t *Tensor) AllKeepDims(axes ...int) *Tensor { return t.truth("All").reduce("All", axes, true) }

// Var returns the variance along the axes. It divides by n, not by n-1.
func (t *Tensor) Var(axes ...int) *Tensor { return t.spread("Var", axes, false) }

// VarKeepDims is [Tensor.Var] that leaves the reduced axes in place, with length 1.
func (t *Tensor) VarKeepDims(axes ...int) *Tensor { return t.spread("Var", axes, true) }

// Std returns the standard deviation along the axes, the root of [Tensor.Var].
func (t *Tensor) Std(axes ...int) *Tensor { return t.spread("Std", axes, false) }

// StdKeepDims is [Tensor.Std] that leaves the reduced axes in place, with length 1.
func (t *Tensor) StdKeepDims(axes ...int) *Tensor { return t.spread("Std", axes, true) }

// Norm returns the Euclidean norm along the axes.
func (t *Tensor) Norm(axes ...int) *Tensor { return t.norm(axes, false) }

// NormKeepDims is [Tensor.Norm] that leaves the reduced axes in place, with length 1.
func (t *Tensor) NormKeepDims(axes ...int) *Tensor { return t.norm(axes, true) }

// LogSumExp returns Log(Sum(Exp(t))) along the axes, without overflow.
func (t *Tensor) LogSumExp(axes ...int) *Tensor { return t.logSumExp(axes, false) }

// LogSumExpKeepDims is [Tensor.LogSumExp] that leaves the reduced axes in place, with length 1.
func (t *Tensor) LogSumExpKeepDims(axes ...int) *Tensor { return t.logSumExp(axes, true) }

// Median returns the middle value along the axes, or the mean of the middle two.
func (t *Tensor) Median(axes ...int) *Tensor { return t.median(axes, false) }

// MedianKeepDims is [Tensor.Median] that leaves the reduced axes in place, with length 1.
func (t *Tensor) MedianKeepDims(axes ...int) *Tensor { return t.median(axes, true) }

// ArgMax returns the int64 position of the first greatest element along an axis;
// with none, among all elements in row-major order. A NaN counts as the greatest,
// and for [Tensor.ArgMin] as the least.
func (t *Tensor) ArgMax(axis ...int) *Tensor { return t.argExtreme("ArgMax", axis, false) }

// ArgMaxKeepDims is [Tensor.ArgMax] that leaves the reduced axes in place, with length 1.
func (t *Tensor) ArgMaxKeepDims(axis ...int) *Tensor { return t.argExtreme("ArgMax", axis, true) }

// ArgMin is [Tensor.ArgMax] for the least element.
func (t *Tensor) ArgMin(axis ...int) *Tensor { return t.argExtreme("ArgMin", axis, false) }

// ArgMinKeepDims is [Tensor.ArgMin] that leaves the reduced axes in place, with length 1.
func (t *Tensor) ArgMinKeepDims(axis ...int) *Tensor { return t.argExtreme("ArgMin", axis, true) }

// CumSum returns the running sums along an axis, in the dtype of [Tensor.Sum];
// with none, of the flattened tensor.
func (t *Tensor) CumSum(axis ...int) *Tensor { return t.scan("CumSum", "Cumsum", axis) }

// CumProd is [Tensor.CumSum] for products.
func (t *Tensor) CumProd(axis ...int) *Tensor { return t.scan("CumProd", "Cumprod", axis) }

// reduce runs one of TensorFlow's reductions as it is.
func (t *Tensor) reduce(op string, axes []int, keep bool) *Tensor {
	var over *Tensor
	mustBeUsable(op, t)
	switch {
	case t.shape != nil:
		var room [8]int
		over = int32s(op, axesOf(op, t, axes, room[:0])...)
	case len(axes) == 0:
		over = countTo(apply("Rank", nil, t))
	default:
		over = int32s(op, axes...)
	}
	if keep {
		return apply(op, Attrs{"keep_dims": true}, t, over)
	}
	return apply(op, nil, t, over)
}

func (t *Tensor) total(op string, axes []int, keep bool) *Tensor {
	return t.accumulated(op, func(t *Tensor) *Tensor { return t.reduce(op, axes, keep) })
}

func (t *Tensor) scan(name, op string, axis []int) *Tensor {
	mustBeUsable(name, t)
	if len(axis) == 0 {
		t = t.Flatten()
	}
	along := index(name, axisOf(name, t, optional(name, "axis", axis, 0)))
	return t.accumulated(name, func(t *Tensor) *Tensor { return apply(op, nil, t, along) })
}

func (t *Tensor) truth(op string) *Tensor {
	mustBeUsable(op, t)
	if t.dtype == Bool {
		return t
	}
	return t.NotEqual(0)
}

// mustHaveElements refuses an empty axis, where the kernels make up a result.
func (t *Tensor) mustHaveElements(op string, axes []int) {
	mustBeUsable(op, t)
	if !slices.Contains(t.shape, 0) {
		return
	}
	for _, axis := range axesOf(op, t, axes, nil) {
		if t.shape[axis] == 0 {
			panic(errorf(op, []*Tensor{t}, "axis %d is empty", axis))
		}
	}
}

func (t *Tensor) extreme(op, forBools string, axes []int, keep bool) *Tensor {
	t.mustHaveElements(op, axes)
	if t.dtype == Bool {
		op = forBools
	}
	return t.reduce(op, axes, keep)
}

func (t *Tensor) argExtreme(op string, axis []int, keep bool) *Tensor {
	t.mustHaveElements(op, axis)
	if len(axis) == 0 {
		position := t.Flatten().argExtreme(op, []int{0}, false)
		if keep {
			return position.Reshape(slices.Repeat([]int{1}, rankOf(op, t))...)
		}
		return position
	}
	along := optional(op, "axis", axis, 0)
	if t.shape != nil {
		along = axisOf(op, t, along)
	}
	t = t.value()
	position := apply(op, nil, t, index(op, along))
	if t.dtype.IsFloat() { // the kernel passes over NaNs
		isNaN := t.IsNaN()
		position = Where(isNaN.Any(along), apply("ArgMax", nil, isNaN, index(op, along)), position)
	}
	if keep {
		return position.ExpandDims(along)
	}
	return position
}
