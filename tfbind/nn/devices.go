package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A spread runs a model with the rows of a batch shared among devices. The
// outputs are joined before the loss sees them, so the gradient of that one loss
// is the devices' average, weighted by their rows, whatever the loss is.
type spread struct {
	devices []string
	stages  []stage
}

// A stage is a layer that is not a Network. Some give the result of one device
// only if they see the whole batch.
type stage struct {
	layer           Layer
	mixesRows       bool
	trainsWithState bool // such as moving averages or randomness
}

// newSpread tries each layer on in, since nothing else tells what a user's own does.
func newSpread(devices []string, model Layer, in signal) *spread {
	defer keepRandomState()() // one device would not make these calls
	s := &spread{devices: devices}
	for _, layer := range flattened(model) {
		out := forward(layer, in, false)
		s.stages = append(s.stages, stage{layer, needsAllRows(layer) || mixesRows(layer, in, out), trainsWithState(layer, in)})
		in = out
	}
	return s
}

func flattened(layer Layer) (layers []Layer) {
	n, ok := layer.(*Network)
	if !ok {
		return []Layer{layer}
	}
	for _, inner := range n.order {
		layers = append(layers, flattened(inner)...)
	}
	return layers
}

// needsAllRows tells what one trial cannot: that the layer has a term that would be only
// that of the last share, or pads each share to its own longest text.
func needsAllRows(layer Layer) bool {
	return slices.ContainsFunc(allLayers(layer, false), func(l Layer) bool { _, ok := l.(LossLayer); return ok }) ||
		slices.ContainsFunc(allLayers(layer, true), func(l Layer) bool { text, ok := l.(*Lookup); return ok && text.splits && text.length == 0 })
}

// mixesRows reports whether the first rows of out, the layer's output for in, need more than those of in.
func mixesRows(layer Layer, in, out signal) bool {
	x := in.tensors[0]
	if x.Rank() < 1 || !haveRows(rows(x), slices.Concat(in.tensors, out.tensors)) {
		return true
	}
	half := (rows(x) + 1) / 2
	return tf.Try(func() {
		for i, y := range forward(layer, in.rowRange(0, half), false).tensors {
			tf.AssertClose(y, rowRange(out.tensors[i], 0, half), tf.Tolerance{Rel: 1e-3, Abs: 1e-4})
		}
	}) != nil
}

// trainsWithState looks at a trace, which changes nothing. Of a layer that cannot be traced it assumes so.
func trainsWithState(layer Layer, in signal) bool {
	var trace *tf.Graph
	err := tf.Try(func() {
		trace = tf.Function(func(inputs []*tf.Tensor) []*tf.Tensor {
			return forward(layer, signal{inputs, in.mask}, true).tensors
		}).Trace(mapped(in.tensors, func(x *tf.Tensor) tf.Spec { return tf.Input("x", x.DType(), x.Shape()...) })...)
	})
	return err != nil || slices.ContainsFunc(trace.Nodes(), func(node tf.Node) bool {
		def, err := opdef.Lookup(node.Op)
		return err != nil || def.Stateful && !slices.Contains([]string{"ReadVariableOp", "ResourceGather", "Assert"}, node.Op)
	})
}

func (s *spread) forward(in signal, training bool) signal {
	parts, shared := []signal{in}, false
	for _, stage := range s.stages {
		if stage.mixesRows || training && stage.trainsWithState {
			parts, shared = []signal{forward(stage.layer, joined(parts), training)}, false
			continue
		}
		if !shared {
			parts, shared = s.split(parts[0]), true
		}
		for i, part := range parts {
			tf.OnDevice(s.devices[i], func() { parts[i] = forward(stage.layer, part, training) })
		}
	}
	return joined(parts)
}

// split leaves the last devices without a share if there are too few rows.
func (s *spread) split(whole signal) []signal {
	n := rows(whole.tensors[0])
	sizes := make([]int, min(len(s.devices), n))
	for i := range sizes {
		sizes[i] = (n + i) / len(sizes)
	}
	pieces := map[*tf.Tensor][]*tf.Tensor{}
	parts := make([]signal, len(sizes))
	for i := range parts {
		parts[i] = whole.with(func(t *tf.Tensor) *tf.Tensor {
			if pieces[t] == nil {
				pieces[t] = tf.Op("SplitV", []any{t, sizes, 0}, tf.Attrs{"num_split": len(sizes)})
			}
			return pieces[t][i]
		})
	}
	return parts
}
