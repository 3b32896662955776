package nn

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Network is the layer that [Sequential] returns. It shows as a table of its
// layers, with their output shapes and numbers of parameters.
type Network struct {
	layers []Layer
	order  []Layer // as they run after the first call; see poolFirst
	seen   atomic.Pointer[pass]
}

// A pass is what a network learns from its first call.
type pass struct {
	inputs  []spec
	outputs [][]spec // of each layer
}

// Sequential chains layers: each takes the output of the one before.
func Sequential(layers ...Layer) *Network { return chain("Sequential", layers) }

func chain(owner string, layers []Layer) *Network {
	if at := slices.Index(layers, nil); at >= 0 {
		panic(misuse(owner, fmt.Sprintf("layer %d is nil", at)))
	}
	return &Network{layers: slices.Clone(layers), order: poolFirst(layers)}
}

// poolFirst swaps each ReLU with a MaxPool2D that follows it. The values and the
// gradients stay the same, and ReLU has a fraction of the elements to work on.
func poolFirst(layers []Layer) []Layer {
	order := slices.Clone(layers)
	for i := range len(order) - 1 {
		if has(order[i], rectifies) && has(order[i+1], poolsMaxima) {
			order[i], order[i+1] = order[i+1], order[i]
		}
	}
	return order
}

// Layers returns the layers, which another network may share.
func (n *Network) Layers() []Layer { return slices.Clone(n.layers) }

// Forward runs the layers in order.
func (n *Network) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	return n.pass(single(x), training).only(n)
}

func (n *Network) pass(s signal, training bool) signal {
	var first *pass
	layers := n.order
	if n.seen.Load() == nil {
		first, layers = &pass{inputs: mapped(s.tensors, specOf)}, n.layers
	}
	for _, layer := range layers {
		s = forward(layer, s, training)
		if first != nil {
			first.outputs = append(first.outputs, mapped(s.tensors, specOf))
		}
	}
	if first != nil {
		n.seen.Store(first)
	}
	return s
}

// Weights returns the weights of the layers in order, a shared one only once.
func (n *Network) Weights() []*tf.Tensor {
	var weights []*tf.Tensor
	for _, layer := range n.layers {
		weights = append(weights, layer.Weights()...)
	}
	return distinct(weights)
}

type residual struct{ inner *Network }

// Residual adds to its input what the chain of layers makes of it.
func Residual(layers ...Layer) Layer {
	if len(layers) == 0 {
		panic(misuse("Residual", "got no layers, want at least one"))
	}
	return &residual{chain("Residual", layers)}
}

func (r *residual) String() string        { return "Residual" }
func (r *residual) Layers() []Layer       { return r.inner.Layers() }
func (r *residual) Weights() []*tf.Tensor { return r.inner.Weights() }

func (r *residual) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	y, _ := r.ForwardMasked(x, nil, training)
	return y
}

func (r *residual) ForwardMasked(x, mask *tf.Tensor, training bool) (y, next *tf.Tensor) {
	y, _ = ForwardMasked(r.inner, x, mask, training)
	if x.DType() != y.DType() || !shapes.Compatible(x.Shape(), y.Shape()) {
		panic(misuse("Residual", "want the layers to return the dtype and shape of their input", x, y))
	}
	return x.Add(y), mask
}

type wired struct {
	f     func(inputs []*tf.Tensor, training bool) []*tf.Tensor
	parts *Network
}

// Model makes a layer of a function that calls the given layers in any way it
// likes. It may take and return several tensors.
func Model(f func(inputs []*tf.Tensor, training bool) []*tf.Tensor, layers ...Layer) MultiLayer {
	if f == nil {
		panic(misuse("Model", "the function is nil"))
	}
	return &wired{f, chain("Model", layers)}
}

func (m *wired) String() string        { return "Model" }
func (m *wired) Layers() []Layer       { return m.parts.Layers() }
func (m *wired) Weights() []*tf.Tensor { return m.parts.Weights() }

func (m *wired) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	return forward(m, single(x), training).only(m)
}

func (m *wired) ForwardAll(inputs []*tf.Tensor, training bool) []*tf.Tensor {
	return m.f(slices.Clone(inputs), training)
}
