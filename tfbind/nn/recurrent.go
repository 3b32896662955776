package nn

import (
	"fmt"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Recurrent is the layer that [LSTM], [GRU] and [Bidirectional] return. It takes
// sequences [batch, positions, features], of any length, and returns the output of
// the last position or, with [Sequences], of all.
type Recurrent struct {
	base
	settings
	cell       cell
	units      int
	directions int
}

// A cell is the arithmetic of one position.
type cell interface {
	// sizes returns how many gates the kernels have side by side, and how many
	// tensors the state has, of which the first is the output.
	sizes() (gates, states int)
	initialBias(units int) *tf.Tensor
	// biases cuts the bias into what is added to the products with each kernel.
	biases(bias *tf.Tensor) (ofInput, ofState []*tf.Tensor)
	// next takes the products of the input and of the last output with their kernels.
	next(input, recurrent *tf.Tensor, state []*tf.Tensor) []*tf.Tensor
}

// LSTM is a long short-term memory, whose state is its output and its cell. Its
// weights are a kernel [features, 4*units], a recurrent kernel [units, 4*units] and
// a bias, each for the input, forget, cell and output gates. It takes [Sequences]
// and the options of [Dense], which apply to the first kernel.
func LSTM(units int, options ...Option) *Recurrent {
	return newRecurrent("LSTM", "lstm", lstmCell{}, units, options)
}

// GRU is a gated recurrent unit, whose state is its output. Its weights are a
// kernel [features, 3*units], a recurrent kernel [units, 3*units] and a bias
// [2, 3*units], each for the update, reset and candidate gates. It takes the
// options of [LSTM].
func GRU(units int, options ...Option) *Recurrent {
	return newRecurrent("GRU", "gru", gruCell{}, units, options)
}

func newRecurrent(owner, kind string, c cell, units int, options []Option) *Recurrent {
	mustBePositive(owner, "number of units", units)
	s := settings{}.with(owner, options, andKernel("Sequences")...)
	roles := []role{{name: kind + "_cell/kernel", penalized: true}, {name: kind + "_cell/recurrent_kernel"}}
	if !s.noBias {
		roles = append(roles, role{name: kind + "_cell/bias"})
	}
	return &Recurrent{base{name: fmt.Sprintf("%s(%d)", owner, units), origin: s.newOrigin(kind, roles...)}, s, c, units, 1}
}

// Bidirectional runs two new layers like the given [LSTM] or [GRU], one from each
// end of the sequences, and joins their outputs along the last axis. The weights
// and the state of the forward one come first. It takes [Name].
func Bidirectional(layer Layer, options ...Option) *Recurrent {
	one, _ := layer.(*Recurrent)
	if one == nil || one.directions != 1 {
		panic(misuse("Bidirectional", "want an LSTM or a GRU"))
	}
	o := one.origin.bothWays(settings{}.with("Bidirectional", options, "Name").layerName)
	return &Recurrent{base{name: "Bidirectional(" + one.name + ")", origin: o}, one.settings, one.cell, one.units, 2}
}

// Forward runs the layer from a state of zeros.
func (l *Recurrent) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	y, _ := l.Run(x, nil)
	return y
}

// Run also returns the final state, and starts from the initial one, if that is
// given. Each of its tensors is [batch, units]. Unless mask is nil, it is a bool
// [batch, positions], and where it is false the state stays and the last output is
// repeated; [Bidirectional] gives zeros there.
func (l *Recurrent) Run(x, mask *tf.Tensor, initial ...*tf.Tensor) (y *tf.Tensor, final []*tf.Tensor) {
	features := l.features(x, sequenceAxes...)
	l.mustFit(x, mask)
	state := l.initialState(x, initial)
	w := l.build(x.DType(), func() []*tf.Tensor { return l.initialWeights(features) })
	l.mustMatch(x, w[0], 0)

	steps := signal{[]*tf.Tensor{x}, mask}.with(func(t *tf.Tensor) *tf.Tensor { return t.SwapAxes(0, 1) })
	each, states := len(w)/l.directions, len(state)/l.directions
	y, final = l.sweep(steps, w[:each], state[:states])
	if l.directions == 2 {
		back, last := l.sweep(steps.with(func(t *tf.Tensor) *tf.Tensor { return t.Flip(0) }), w[each:], state[states:])
		if l.sequences {
			back = back.Flip(0)
		}
		y, final = tf.Concat(-1, y, back), append(final, last...)
	}
	if l.sequences {
		y = y.SwapAxes(0, 1)
	}
	return y, final
}

// sweep runs one direction. Its inputs and outputs have the positions first.
func (l *Recurrent) sweep(in signal, w, initial []*tf.Tensor) (y *tf.Tensor, final []*tf.Tensor) {
	var inputBias, stateBias []*tf.Tensor
	if !l.noBias {
		inputBias, stateBias = l.cell.biases(w[2])
	}
	// One product for all positions is faster than one in each turn.
	sequences, kernel, n := []*tf.Tensor{affine(in.tensors[0], w[0], inputBias)}, tf.Const(w[1]), len(initial)
	if in.mask != nil {
		sequences = append(sequences, in.mask.ExpandDims(-1))
	}
	final, outputs := tf.Scan(func(args []*tf.Tensor) []*tf.Tensor {
		next := l.cell.next(args[n], affine(args[0], kernel, stateBias), args[:n])
		if in.mask != nil {
			for i := range next {
				next[i] = tf.Where(args[n+1], next[i], args[i])
			}
		}
		if l.sequences {
			return append(next, next[0])
		}
		return next
	}, sequences, mapped(initial, func(t *tf.Tensor) any { return t })...)

	// Before the first position that counts there is no output, whatever the state.
	switch {
	case in.mask == nil && l.sequences:
		return outputs[0], final
	case in.mask == nil:
		return final[0], final
	case !l.sequences:
		return tf.Where(sequences[1].Any(0), final[0], 0), final
	case l.directions == 2:
		return tf.Where(sequences[1], outputs[0], 0), final
	}
	return tf.Where(sequences[1].Cast(tf.Int32).CumSum(0).Greater(0), outputs[0], 0), final
}

func (l *Recurrent) initialState(x *tf.Tensor, given []*tf.Tensor) []*tf.Tensor {
	_, states := l.cell.sizes()
	states *= l.directions
	if len(given) == 0 {
		zeros := apply("Fill", nil, tf.Stack(0, length(x, 0, 1, 0), tf.Const(l.units, tf.Int32)), tf.Const(0, x.DType()))
		return slices.Repeat([]*tf.Tensor{zeros}, states)
	}
	if len(given) != states || slices.ContainsFunc(given, func(t *tf.Tensor) bool {
		return t == nil || t.DType() != x.DType() || !shapes.Compatible(t.Shape(), []int{rows(x), l.units})
	}) {
		panic(misuse(l.name, fmt.Sprintf("want the input and an initial state of %d, each %v [batch, %d]", states, x.DType(), l.units), append([]*tf.Tensor{x}, given...)...))
	}
	return given
}

func (l *Recurrent) initialWeights(features int) (weights []*tf.Tensor) {
	gates, _ := l.cell.sizes()
	for range l.directions {
		weights = append(weights, l.kernel(features, gates*l.units), orthonormalRows(l.units, gates*l.units))
		if !l.noBias {
			weights = append(weights, l.cell.initialBias(l.units))
		}
	}
	return weights
}

type lstmCell struct{}

func (lstmCell) sizes() (gates, states int) { return 4, 2 }

// initialBias opens the forget gate, so that the layer remembers from the start.
func (lstmCell) initialBias(units int) *tf.Tensor { return tf.Ones(units).Pad(units, 2*units) }

func (lstmCell) biases(bias *tf.Tensor) (ofInput, ofState []*tf.Tensor) {
	return []*tf.Tensor{bias}, nil
}

func (lstmCell) next(input, recurrent *tf.Tensor, state []*tf.Tensor) []*tf.Tensor {
	gates := input.Add(recurrent).Split(4, 1)
	memory := gates[1].Sigmoid().Mul(state[1]).Add(gates[0].Sigmoid().Mul(gates[2].Tanh()))
	return []*tf.Tensor{gates[3].Sigmoid().Mul(memory.Tanh()), memory}
}

// gruCell resets after the product with the recurrent kernel, as Keras's does by default.
type gruCell struct{}

func (gruCell) sizes() (gates, states int) { return 3, 1 }

func (gruCell) initialBias(units int) *tf.Tensor { return tf.Zeros(2, 3*units) }

func (gruCell) biases(bias *tf.Tensor) (ofInput, ofState []*tf.Tensor) {
	both := bias.Unstack()
	return both[:1], both[1:]
}

func (gruCell) next(input, recurrent *tf.Tensor, state []*tf.Tensor) []*tf.Tensor {
	x, h := input.Split(3, 1), recurrent.Split(3, 1)
	update, reset := x[0].Add(h[0]).Sigmoid(), x[1].Add(h[1]).Sigmoid()
	candidate := x[2].Add(reset.Mul(h[2])).Tanh()
	return []*tf.Tensor{candidate.Add(update.Mul(state[0].Sub(candidate)))}
}
