package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// predictRows is how many rows Predict runs at a time, which bounds the memory
// that the hidden layers take.
const predictRows = 256

// Predict returns the model's output for x outside training. x is a tensor, a Go
// slice, or a []*tf.Tensor of several inputs. It converts x to the model's dtype
// as [Trainer.Fit] does, and runs many rows in batches, or at once if the batches'
// outputs differ in shape. It can be traced, for tf.SaveModel.
func Predict(model Layer, x any) *tf.Tensor { return predict("Predict", model, x).only(model) }

// PredictAll is [Predict] for a model with several outputs.
func PredictAll(model Layer, x any) []*tf.Tensor { return predict("PredictAll", model, x).tensors }

func predict(owner string, model Layer, x any) signal {
	if model == nil {
		panic(misuse(owner, "the model is nil"))
	}
	all := signal{tensors: tensorsOf(owner, "input", x)}
	large := wouldRound(all.tensors, floatType(model))
	if first := all.tensors[0]; !first.HasValue() || first.Rank() < 1 || rows(first) <= predictRows {
		out, _ := tryInputs(model, all.tensors, large)
		return out
	}
	return predictInParts(owner, model, all, large)
}

func predictInParts(owner string, model Layer, all signal, large bool) signal {
	n := rows(all.tensors[0])
	if !haveRows(n, all.tensors) {
		panic(misuse(owner, "want inputs with equally many rows", all.tensors...))
	}
	first, dtype := tryInputs(model, all.rowRange(0, predictRows).tensors, large)
	if !haveRows(predictRows, first.tensors) {
		panic(misuse(owner, "want the model to return a row for each row of its input", slices.Concat(all.tensors, first.tensors)...))
	}
	parts := []signal{{tensors: first.tensors}}
	for from := predictRows; from < n; from += predictRows {
		if err := caller.Context().Err(); err != nil {
			panic(misuse(owner, "interrupted"))
		}
		part := forward(model, converted(all.rowRange(from, from+predictRows).tensors, dtype), false)
		if !slices.EqualFunc(part.tensors, first.tensors, haveLikeRows) {
			// Only the model knows what belongs in the shorter rows, as after a TextVectorization of no fixed length.
			return forward(model, converted(all.tensors, dtype), false)
		}
		parts = append(parts, part)
	}
	return joined(parts)
}

func haveLikeRows(a, b *tf.Tensor) bool {
	return a.Rank() == b.Rank() && slices.Equal(a.Shape()[1:], b.Shape()[1:])
}

// converted gives dtype to a single input, or to the floats among several.
func converted(inputs []*tf.Tensor, dtype tf.DType) signal {
	return signal{tensors: mapped(inputs, func(x *tf.Tensor) *tf.Tensor {
		if len(inputs) > 1 && !x.DType().IsFloat() {
			return x
		}
		return x.Cast(dtype)
	})}
}

// tryInputs runs the model, and reports the dtype that it converted the inputs
// to: that of the model's weights. But nothing else tells whether a model wants
// indices, as one with an Embedding does, so integers stay if it refuses floats.
// Large ones, which would be rounded, stay unless it refuses them.
func tryInputs(model Layer, inputs []*tf.Tensor, large bool) (out signal, dtype tf.DType) {
	run := func(as tf.DType) { out, dtype = forward(model, converted(inputs, as), false), as }
	try := func(as tf.DType) error { return tf.Try(func() { run(as) }) }
	x, float := inputs[0], floatType(model)
	switch own := x.DType(); {
	case len(inputs) > 1 || own.IsFloat():
		run(float)
	case !own.IsInteger() && own != tf.Bool:
		run(own)
	case large && try(own) == nil:
	default:
		if asFloats := try(float); asFloats != nil {
			if asTheyAre := try(own); asTheyAre != nil && takesIndices(model) {
				panic(asTheyAre)
			} else if asTheyAre != nil {
				panic(asFloats)
			}
		} else if large {
			notice.Give("the %v inputs are too large for %v, which the model wants, so they are rounded; scale them first or, if they are ids, give them to an Embedding", own, float)
		} else if !x.HasValue() && mayRound(own, float) {
			// A trace cannot see whether they will be large, so they stay if that gives the same kind of result.
			asFloats := out
			if try(own) != nil || !slices.EqualFunc(out.tensors, asFloats.tensors, func(a, b *tf.Tensor) bool { return a.DType() == b.DType() }) {
				return asFloats, float
			}
		}
	}
	return out, dtype
}

func mayRound(integer, float tf.DType) bool {
	return integer.IsInteger() && integer.Size() >= float.Size()
}

// wouldRound reports whether a single input holds integers that float lacks.
func wouldRound(inputs []*tf.Tensor, float tf.DType) bool {
	x := inputs[0]
	return len(inputs) == 1 && mayRound(x.DType(), float) && x.HasValue() && !exactly(x, float)
}

func exactly(x *tf.Tensor, float tf.DType) (same bool) {
	tf.Eagerly(func() { same = x.Cast(float).Cast(x.DType()).Equal(x).All().Item() != 0 })
	return same
}

func takesIndices(model Layer) bool {
	return slices.ContainsFunc(model.Weights(), func(w *tf.Tensor) bool {
		m, builtIn := memberships.get(w)
		return builtIn && m.takesIndices
	})
}

func floatType(model Layer) tf.DType {
	weights := model.Weights()
	if at := slices.IndexFunc(weights, isFloat); at >= 0 {
		return weights[at].DType()
	}
	return tf.Float32
}

func isFloat(t *tf.Tensor) bool { return t != nil && t.DType().IsFloat() }
