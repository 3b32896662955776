package tf_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// varied stands for an input to differentiate by. Its values lie on a shuffled
// grid, so that no two tie and none is near a kink at zero.
type varied struct {
	low, high float64
	shape     []int
	// prepare makes the op's input of it, such as a symmetric matrix.
	prepare func(*tf.Tensor) *tf.Tensor
}

func signed(shape ...int) varied   { return varied{low: -1.3, high: 1.7, shape: shape} }
func positive(shape ...int) varied { return varied{low: 0.4, high: 2.3, shape: shape} }
func fraction(shape ...int) varied { return varied{low: 0.1, high: 0.85, shape: shape} }

func (v varied) through(prepare func(*tf.Tensor) *tf.Tensor) varied {
	v.prepare = prepare
	return v
}

func invertible(shape ...int) varied {
	return signed(shape...).through(func(t *tf.Tensor) *tf.Tensor { return t.Add(tf.Eye(shape[len(shape)-1], t.DType()).Mul(4)) })
}

func definite(shape ...int) varied {
	return signed(shape...).through(func(t *tf.Tensor) *tf.Tensor {
		return t.MatMul(t.SwapAxes(-1, -2).Conj()).Add(tf.Eye(shape[len(shape)-1], t.DType()))
	})
}

func (v varied) draw(random *rand.Rand, dtype tf.DType) *tf.Tensor {
	n := tf.Zeros(v.shape...).Size()
	values := make([]complex128, n)
	for i, rank := range random.Perm(n) {
		x := v.low + (v.high-v.low)*(float64(rank)+0.3+0.1*random.Float64())/float64(n)
		values[i] = complex(x+math.Copysign(0.05, x), 0)
		if dtype.IsComplex() {
			values[i] += complex(0, 0.1+random.Float64()/2)
		}
	}
	return tf.Const(values, dtype).Reshape(v.shape...)
}

// function is what the checks differentiate.
type function func(x []*tf.Tensor) []*tf.Tensor

func isInexact(t *tf.Tensor) bool { return t != nil && (t.DType().IsFloat() || t.DType().IsComplex()) }

// weightsFor returns fixed numbers between -1 and 1 of t's dtype and shape.
func weightsFor(t *tf.Tensor, salt int) *tf.Tensor {
	size := raw("Size", t).Cast(tf.Float64)
	angles := raw("Range", 0.0, size, 1.0).Mul(2.3).Add(salt + 1)
	weights := angles.Sin()
	if t.DType().IsComplex() {
		weights = tf.Complex(weights, angles.Mul(1.7).Cos())
	}
	return raw("Reshape", weights.Cast(t.DType()), raw("Shape", t))
}

// lossOf weighs all of f's results. It is not linear in them, so that second
// derivatives pass through the rules of the ops in the first.
func lossOf(f function, x []*tf.Tensor) *tf.Tensor {
	loss := tf.Const(0.0)
	for i, y := range f(x) {
		if isInexact(y) {
			loss = loss.Add(y.Add(y.Square().Mul(0.25)).Mul(weightsFor(y, i)).Real().Cast(tf.Float64).Sum())
		}
	}
	return loss
}

// derivative returns the function that gives the gradients of f's loss.
func derivative(f function) function {
	return func(x []*tf.Tensor) []*tf.Tensor {
		_, gradients := tf.Gradients(func() *tf.Tensor { return lossOf(f, x) }, x...)
		return gradients
	}
}

// checkDifferences compares each gradient with central differences along a few
// directions.
func checkDifferences(f function, x []*tf.Tensor) (err error) {
	step, tolerance := 1e-6, 1e-5
	if slices.ContainsFunc(x, func(t *tf.Tensor) bool { return t.DType() == tf.Float32 }) {
		step, tolerance = 4e-3, 1e-2
	}
	if panicked := tf.Try(func() {
		for i, g := range derivative(f)(x) {
			if g == nil {
				g = tf.ZerosLike(x[i])
			}
			if g.DType() != x[i].DType() || !slices.Equal(g.Shape(), x[i].Shape()) {
				err = fmt.Errorf("gradient %d is %v, for %v", i, g, x[i])
				return
			}
			for salt := range 3 {
				direction := weightsFor(x[i], 10+salt)
				lossAt := func(distance float64) float64 {
					moved := slices.Clone(x)
					moved[i] = x[i].Add(direction.Mul(distance))
					return lossOf(f, moved).Item()
				}
				got, want := g.Conj().Mul(direction).Real().Sum().Item(), (lossAt(step)-lossAt(-step))/(2*step)
				if scale := 0.1 + g.Norm().Item(); !(math.Abs(got-want) <= tolerance*scale) {
					err = fmt.Errorf("gradient %d gives the slope %v, and differences %v", i, got, want)
				}
			}
		}
	}); panicked != nil {
		return panicked
	}
	return err
}
