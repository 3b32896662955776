package tfdata

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// ParseExample returns the features of serialized tf.train.Examples, in the order
// given. records is a string scalar or, which is faster for each, a
// vector of them; the results then have a row for each. It can be traced, for a
// Map or a model that is to be saved.
//
// A feature is a tf.Input of int64, float32 or string. It must be present and fill
// its shape, unless its first size is -1: it may then have any length or be absent,
// and is padded to the longest in the batch, with zeros or empty strings.
func ParseExample(records any, features ...tf.Spec) (values []*tf.Tensor) {
	const name = "ParseExample"
	if len(features) == 0 {
		panic(misuse(name, "want a tf.Input for each feature; tfio.ParseExample lists those of a record"))
	}
	var (
		keys     []string
		shapes   [][]int
		defaults []*tf.Tensor
	)
	for _, f := range features {
		switch {
		case !slices.Contains([]tf.DType{tf.Int64, tf.Float32, tf.String}, f.DType):
			panic(misuse(name, "got %v, want int64, float32 or string, which is all that an Example holds; Cast afterwards", f))
		case f.Shape == nil || len(f.Shape) > 1 && slices.Min(f.Shape[1:]) < 1:
			panic(misuse(name, "got %v, want a shape in which only the first size may be -1", f))
		case slices.Contains(keys, f.Name):
			panic(misuse(name, "the feature %q is given twice", f.Name))
		}
		fallback := tf.Const([]any{}, f.DType) // an empty default stands for none
		if len(f.Shape) > 0 && f.Shape[0] < 0 {
			fallback = zeroOf(f.DType)
		}
		keys, shapes, defaults = append(keys, f.Name), append(shapes, f.Shape), append(defaults, fallback)
	}
	none, noTypes := []string{}, []tf.DType{}
	as(name, func() {
		values = tf.Op("ParseExampleV2", []any{records, none, none, keys, none, defaults},
			tf.Attrs{"dense_shapes": shapes, "num_sparse": 0, "sparse_types": noTypes, "ragged_value_types": noTypes, "ragged_split_types": noTypes})
	})
	return values
}
