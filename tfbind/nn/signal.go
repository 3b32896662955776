package nn

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A signal is what passes from one layer to the next: as a rule one tensor.
type signal struct {
	tensors []*tf.Tensor
	mask    *tf.Tensor
}

func single(x *tf.Tensor) signal { return signal{tensors: []*tf.Tensor{x}} }

// only returns the tensor that layer gave.
func (s signal) only(layer Layer) *tf.Tensor {
	if len(s.tensors) != 1 {
		panic(misuse(nameOf(layer), fmt.Sprintf("returns %d tensors; call it with nn.ForwardAll or nn.PredictAll", len(s.tensors))))
	}
	return s.tensors[0]
}

// with returns the signal of f's results for each tensor and the mask.
func (s signal) with(f func(*tf.Tensor) *tf.Tensor) signal {
	if s.mask != nil {
		s.mask = f(s.mask)
	}
	return signal{mapped(s.tensors, f), s.mask}
}

// ForwardMasked runs any layer as [Sequential] does: with a mask, or nil, and for
// the mask that the next layer is to get.
func ForwardMasked(layer Layer, x, mask *tf.Tensor, training bool) (y, next *tf.Tensor) {
	out := forward(layer, signal{[]*tf.Tensor{x}, mask}, training)
	return out.only(layer), out.mask
}

// ForwardAll runs any layer on all its inputs, and returns all its outputs.
func ForwardAll(layer Layer, inputs []*tf.Tensor, training bool) []*tf.Tensor {
	return forward(layer, signal{tensors: inputs}, training).tensors
}

func forward(layer Layer, in signal, training bool) signal {
	if layer == nil {
		panic(misuse("Forward", "the layer is nil"))
	}
	var out signal
	if len(in.tensors) > 0 && in.tensors[0].HasValue() && watch.NaNChecks.Load() == 0 {
		out = dispatch(layer, in, training)
	} else {
		inPart(nameOf(layer), func() { out = dispatch(layer, in, training) })
	}
	if len(out.tensors) == 0 || slices.Contains(out.tensors, nil) {
		panic(misuse(nameOf(layer), "Forward returned nil"))
	}
	if l, ok := layer.(ProbabilityLayer); ok && l.Probabilities() {
		out.tensors = mapped(out.tensors, asProbabilities)
	}
	return out
}

// inPart has errors and profiles give this name beside the line of f's ops, which
// under Fit is the same for all.
func inPart(name string, f func()) { watch.Parts.Listen(func(part *string) { *part = name }, f) }

// dispatch knows the exported types by name. If they had the optional methods,
// a user's type that embeds one would too, and its own Forward be passed over.
func dispatch(layer Layer, in signal, training bool) signal {
	switch l := layer.(type) {
	case *Network:
		return l.pass(in, training)
	case frozen:
		return l.pass(in)
	case MultiLayer:
		noteLostMask(layer, in.mask)
		return signal{tensors: l.ForwardAll(in.tensors, training)}
	}
	if len(in.tensors) != 1 {
		panic(misuse(nameOf(layer), "takes one tensor; nn.Model makes a layer that takes several", in.tensors...))
	}
	x, mask := in.tensors[0], in.mask
	switch l := layer.(type) {
	case MaskedLayer:
		x, mask = l.ForwardMasked(x, mask, training)
	case *Attention:
		x = l.masked(x, mask, training)
	case *Recurrent:
		x, _ = l.Run(x, mask)
		if !l.sequences {
			mask = nil
		}
	default:
		x = layer.Forward(x, training)
		if !has(layer, keepsMask) {
			noteLostMask(layer, mask)
			mask = nil
		}
	}
	return signal{[]*tf.Tensor{x}, mask}
}

func noteLostMask(layer Layer, mask *tf.Tensor) {
	if mask != nil {
		notice.Give("%s takes no mask, so it and the layers after it see the padding too; leave out MaskZero, or use a layer that has ForwardMasked", nameOf(layer))
	}
}

// mustFit checks that mask has an element for each vector along x's last axis.
func (b *base) mustFit(x, mask *tf.Tensor) {
	if mask != nil && (mask.DType() != tf.Bool || !shapes.Compatible(mask.Shape(), x.Shape()[:x.Rank()-1])) {
		panic(misuse(b.name, "want a mask of bools with the shape of the input without its last axis", x, mask))
	}
}

// allLayers returns layer and those inside it, each once. It looks into frozen
// ones only if told to.
func allLayers(layer Layer, frozenToo bool) (layers []Layer) {
	var visit func(Layer)
	visit = func(layer Layer) {
		if layer == nil || reflect.ValueOf(layer).Comparable() && slices.Contains(layers, layer) {
			return
		}
		layers = append(layers, layer)
		switch l := layer.(type) {
		case frozen:
			if frozenToo {
				visit(l.Layer)
			}
		case Container:
			for _, inner := range l.Layers() {
				visit(inner)
			}
		}
	}
	visit(layer)
	return layers
}

// A spec is the dtype and shape of a tensor that a model has taken or given.
type spec struct {
	dtype tf.DType
	shape []int
}

func specOf(t *tf.Tensor) spec { return spec{t.DType(), t.Shape()} }
