package tf

import "math"

// Relu returns max(t, 0).
func (t *Tensor) Relu() *Tensor { return apply("Relu", nil, t) }

// LeakyRelu returns t where it is positive, and slope * t elsewhere. The slope is
// 0.2 unless given.
func (t *Tensor) LeakyRelu(slope ...float64) *Tensor {
	alpha := optional("LeakyRelu", "slope", slope, 0.2)
	t = t.inexact("LeakyRelu")
	if t.dtype == Float64 || alpha > 1 {
		// The op's attribute is a float32, and oneDNN's kernel refuses one above 1.
		return Where(t.Greater(0), t, t.Mul(alpha))
	}
	return apply("LeakyRelu", Attrs{"alpha": alpha}, t)
}

// Elu returns t where it is positive, and Exp(t) - 1 elsewhere.
func (t *Tensor) Elu() *Tensor { return t.floatOp("Elu") }

// Selu returns the scaled Elu of self-normalizing networks.
func (t *Tensor) Selu() *Tensor { return t.floatOp("Selu") }

// Sigmoid returns 1 / (1 + Exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return t.floatOp("Sigmoid") }

// Softplus returns Log(1 + Exp(t)).
func (t *Tensor) Softplus() *Tensor { return t.floatOp("Softplus") }

// Softsign returns t / (1 + |t|).
func (t *Tensor) Softsign() *Tensor { return t.floatOp("Softsign") }

// Gelu returns t times the standard normal distribution function of t.
func (t *Tensor) Gelu() *Tensor {
	t = t.inexact("Gelu").value()
	return t.Mul(0.5).Mul(t.Mul(1 / math.Sqrt2).Erf().Add(1))
}

// Silu returns t * Sigmoid(t), also known as swish.
func (t *Tensor) Silu() *Tensor {
	t = t.inexact("Silu").value()
	return t.Mul(t.Sigmoid())
}

// Softmax turns logits into probabilities along an axis, the last unless given.
func (t *Tensor) Softmax(axis ...int) *Tensor {
	return alongLast("Softmax", t, axis, func(t *Tensor) *Tensor { return t.normalized("Softmax") })
}

// LogSoftmax returns the logarithm of [Tensor.Softmax], without underflow.
func (t *Tensor) LogSoftmax(axis ...int) *Tensor {
	return alongLast("LogSoftmax", t, axis, func(t *Tensor) *Tensor { return t.normalized("LogSoftmax") })
}

func (t *Tensor) normalized(op string) *Tensor {
	return t.inexact(op).accumulated(op, func(t *Tensor) *Tensor { return apply(op, nil, t) })
}
