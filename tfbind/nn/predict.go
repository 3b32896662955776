package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// predictRows is how many rows Predict runs at a time, which bounds the memory
// that the hidden layers take.
const predictRows = 256

// Predict returns the model's outputs for x, a tensor or a Go slice, outside
// training. It converts x to the model's dtype as [Trainer.Fit] does, and runs
// many rows in batches. It can be traced, for tf.SaveModel.
func Predict(model Layer, x any) *tf.Tensor {
	if model == nil {
		panic(misuse("Predict", "the model is nil"))
	}
	all := tf.Const(x)
	if !all.HasValue() || all.Rank() < 1 || rows(all) <= predictRows {
		y, _ := tryInput(model, all)
		return y
	}
	first, dtype := tryInput(model, rowRange(all, 0, predictRows))
	if first.Rank() < 1 || rows(first) != predictRows {
		panic(misuse("Predict", "want the model to return a row for each row of its input", all, first))
	}
	parts := []*tf.Tensor{first}
	for from := predictRows; from < rows(all); from += predictRows {
		if err := caller.Context().Err(); err != nil {
			panic(misuse("Predict", "interrupted"))
		}
		parts = append(parts, model.Forward(rowRange(all, from, from+predictRows).Cast(dtype), false))
	}
	return tf.Concat(0, parts...)
}

// tryInput runs the model on x, and reports the dtype that it converted x to:
// that of the model's weights. But nothing else tells whether a model wants
// indices, as one with an Embedding does, so integers stay if it refuses floats.
func tryInput(model Layer, x *tf.Tensor) (y *tf.Tensor, dtype tf.DType) {
	forward := func(as tf.DType) {
		if y, dtype = model.Forward(x.Cast(as), false), as; y == nil {
			panic(misuse(nameOf(model), "Forward returned nil"))
		}
	}
	switch own := x.DType(); {
	case own.IsFloat():
		forward(floatType(model))
	case own.IsInteger() || own == tf.Bool:
		asFloats := tf.Try(func() { forward(floatType(model)) })
		if asFloats == nil {
			break
		}
		if asTheyAre := tf.Try(func() { forward(own) }); asTheyAre != nil {
			panic(likelierCause(asFloats, asTheyAre))
		}
	default:
		forward(own)
	}
	return y, dtype
}

// likelierCause picks, of the errors with both dtypes, one that is not about the dtype.
func likelierCause(asFloats, asIntegers error) error {
	if e, ok := asFloats.(*tf.Error); ok && e.Message == wantIntegers { //nolint:errorlint // tf.Try does not wrap
		return asIntegers
	}
	return asFloats
}

func floatType(model Layer) tf.DType {
	weights := model.Weights()
	if at := slices.IndexFunc(weights, func(w *tf.Tensor) bool { return w != nil && w.DType().IsFloat() }); at >= 0 {
		return weights[at].DType()
	}
	return tf.Float32
}

// An inputSpec is the dtype and shape of a batch that a model has taken.
type inputSpec struct {
	dtype tf.DType
	shape []int
}
