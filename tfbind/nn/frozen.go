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

func (l frozen) pass(in signal) signal {
	run := func(inputs []*tf.Tensor) (out signal) {
		// What is held fixed on purpose needs no penalty and no notice.
		watch.Variables.Listen(func(any) {}, func() { out = forward(l.Layer, signal{inputs, in.mask}, false) })
		return out
	}
	out := run(in.tensors)
	held := make([]*tf.Tensor, len(out.tensors))
	for i, y := range out.tensors {
		held[i] = onlyThrough(y, func(inputs []*tf.Tensor) *tf.Tensor { return run(inputs).tensors[i] }, in.tensors)
	}
	return signal{held, out.mask}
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
