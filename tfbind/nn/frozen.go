package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type frozen struct{ Layer }

// Frozen is layer with its weights held fixed: they get no gradient, and the
// layer runs as it does outside training, so a BatchNorm keeps its statistics.
// Gradients still reach the layers before it. To train it again, use layer itself.
func Frozen(layer Layer) Layer {
	if layer == nil {
		panic(misuse("Frozen", "the layer is nil"))
	}
	return frozen{layer}
}

func (l frozen) String() string { return "Frozen(" + nameOf(l.Layer) + ")" }

func (l frozen) Forward(x *tf.Tensor, _ bool) *tf.Tensor { return l.pass(single(x)).only(l) }

// pass holds the variables where the layer reads them. That misses what it does on other
// goroutines, or has captured, so one that can run again is also cut off as a whole.
func (l frozen) pass(in signal) signal {
	run := func(inputs []*tf.Tensor) (out signal) {
		// What is held fixed on purpose needs no penalty and no notice.
		watch.Variables.Listen(func(any) {}, func() { out = forward(l.Layer, signal{inputs, in.mask}, false) })
		return out
	}
	inputs := mapped(in.tensors, valueOf) // a variable among them is not the layer's
	var out signal
	mayRepeat := watch.HoldVariables(func() {
		out = run(inputs)
		out.tensors = mapped(out.tensors, valueOf)
	})
	if !mayRepeat {
		return out
	}
	for i, y := range out.tensors {
		out.tensors[i] = onlyThrough(y, func(inputs []*tf.Tensor) *tf.Tensor { return run(inputs).tensors[i] }, inputs)
	}
	return out
}

func valueOf(t *tf.Tensor) *tf.Tensor {
	if t.IsVariable() {
		return apply("Identity", nil, t)
	}
	return t
}

// onlyThrough returns y, which is f(inputs), with gradients of any order that
// reach nothing but inputs. If one is asked for, f runs again.
func onlyThrough(y *tf.Tensor, f func([]*tf.Tensor) *tf.Tensor, inputs []*tf.Tensor) *tf.Tensor {
	if !y.DType().IsFloat() {
		return y
	}
	return tf.CustomGradient(y.StopGradient(), func(upstream *tf.Tensor) []*tf.Tensor {
		grads, n := make([]*tf.Tensor, len(inputs)), len(inputs)
		for i, input := range inputs {
			if !input.DType().IsFloat() {
				continue
			}
			gradient := func(args []*tf.Tensor) *tf.Tensor {
				args = slices.Clone(args)
				args[i] = apply("Identity", nil, args[i]) // upstream may be this very tensor
				_, g := tf.Gradients(func() *tf.Tensor { return f(args[:n]).Mul(args[n]) }, args[i])
				if g[0] == nil {
					return tf.ZerosLike(args[i])
				}
				return g[0]
			}
			args := append(slices.Clip(inputs), upstream)
			grads[i] = onlyThrough(gradient(args), gradient, args)
		}
		return grads
	}, inputs...)
}
