package tf

import (
	"math"
	"slices"
)

// absSquare returns |t|², which is real.
func (t *Tensor) absSquare() *Tensor {
	if t.dtype.IsComplex() {
		return t.Mul(t.conj()).Real()
	}
	return t.Square()
}

// spread is Var or Std. It subtracts the mean first, which keeps the digits of
// values that lie far from zero.
func (t *Tensor) spread(op string, axes []int, keep bool) *Tensor {
	mustBeUsable(op, t)
	if t.shape != nil {
		axesOf(op, t, axes, nil)
	}
	return t.inexact(op).value().accumulated(op, func(t *Tensor) *Tensor {
		variance := t.Sub(t.MeanKeepDims(axes...)).absSquare().reduce("Mean", axes, keep)
		if op == "Std" {
			return variance.Sqrt()
		}
		return variance
	})
}

func (t *Tensor) norm(axes []int, keep bool) *Tensor {
	return t.inexact("Norm").value().accumulated("Norm", func(t *Tensor) *Tensor {
		return t.absSquare().reduce("Sum", axes, keep).Sqrt()
	})
}

func (t *Tensor) logSumExp(axes []int, keep bool) *Tensor {
	return t.inexact("LogSumExp").value().accumulated("LogSumExp", func(t *Tensor) *Tensor {
		top := t.StopGradient().reduce("Max", axes, true)
		top = Where(top.IsFinite(), top, 0)
		logs := t.Sub(top).Exp().reduce("Sum", axes, keep).Log()
		return logs.Add(top.shapedLike(logs))
	})
}

func (t *Tensor) median(axes []int, keep bool) *Tensor {
	const op = "Median"
	t.mustHaveElements(op, axes)
	axes = axesOf(op, t, axes, nil)
	if !fullyKnown(t.shape) {
		panic(errorf(op, []*Tensor{t}, "want a known shape"))
	}
	var order, shape []int
	count := 1
	for axis, d := range t.shape {
		if !slices.Contains(axes, axis) {
			order, shape = append(order, axis), append(shape, d)
			continue
		}
		count *= d
		if keep {
			shape = append(shape, 1)
		}
	}
	rows := t.inexact(op).Transpose(append(order, axes...)...).Reshape(append(shape, count)...)
	middle := rows.Sort().Slice("..., ?:?", (count-1)/2, count/2+1).Mean(-1)
	return Where(rows.IsNaN().Any(-1), math.NaN(), middle)
}
