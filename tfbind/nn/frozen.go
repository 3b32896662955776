package nn

import (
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

func (l frozen) pass(in signal) (out signal) {
	run := func() {
		out = forward(l.Layer, in, false)
		out.tensors = mapped(out.tensors, func(y *tf.Tensor) *tf.Tensor {
			if y.IsVariable() {
				return y.StopGradient()
			}
			return y
		})
	}
	// What is held fixed on purpose needs no penalty and no notice.
	watch.Variables.Listen(func(any) {}, func() { watch.HoldVariables(run) })
	return out
}
