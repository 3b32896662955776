package nn

import (
	"math"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// GlorotUniform draws weights that keep the variance of both activations and
// gradients. It is the default [Initializer].
func GlorotUniform(shape ...int) *tf.Tensor {
	in, out := fans(shape)
	return uniform(math.Sqrt(6/max(in+out, 1)), shape...)
}

// HeUniform draws weights that keep the variance of activations through ReLU.
func HeUniform(shape ...int) *tf.Tensor {
	in, _ := fans(shape)
	return uniform(math.Sqrt(6/max(in, 1)), shape...)
}

func uniform(limit float64, shape ...int) *tf.Tensor {
	return tf.RandomUniform(shape...).Mul(2 * limit).Sub(limit)
}

// fans returns how many inputs reach an output, and how many outputs an input.
func fans(shape []int) (in, out float64) {
	n := len(shape)
	if n < 2 {
		return float64(product(shape)), float64(product(shape))
	}
	window := product(shape[:n-2])
	return float64(window * shape[n-2]), float64(window * shape[n-1])
}

// orthonormalRows draws a matrix that is at least as wide as it is high. Products
// with it keep a vector's length, so a state neither fades nor explodes at first.
func orthonormalRows(rows, columns int) *tf.Tensor {
	q, r := tf.RandomNormal(columns, rows).QR()
	return q.Mul(r.Diagonal().Sign()).Transpose()
}
