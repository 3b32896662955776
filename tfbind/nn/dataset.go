package nn

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Dataset streams batches of inputs x and targets y, which have equally many rows.
// If it has a method Len() int, the progress bar takes that for their number.
type Dataset interface {
	// Each makes one pass over the data, and is called again for every epoch. It
	// stops early, without an error, if yield returns false.
	Each(yield func(x, y *tf.Tensor) bool) error
}

// Stream makes a [Dataset] of a function.
type Stream func(yield func(x, y *tf.Tensor) bool) error

// Each calls s.
func (s Stream) Each(yield func(x, y *tf.Tensor) bool) error { return s(yield) }

// A Batch is all that a step can take. Its tensors have equally many rows.
type Batch struct {
	Inputs, Targets []*tf.Tensor
	// Weights, unless nil, scales the loss of each row, or as [rows, steps] of each step.
	Weights *tf.Tensor
}

// BatchStream is a [Stream] for several inputs or targets, or for sample weights.
type BatchStream func(yield func(Batch) bool) error

// Each fails unless the batches are plain pairs. [EachBatch] takes any.
func (s BatchStream) Each(yield func(x, y *tf.Tensor) bool) error {
	var tooRich error
	err := s(func(b Batch) bool {
		if len(b.Inputs) != 1 || len(b.Targets) != 1 || b.Weights != nil {
			tooRich = errors.New("the batches have several inputs or targets, or weights, which Each would lose; use nn.EachBatch")
			return false
		}
		return yield(b.Inputs[0], b.Targets[0])
	})
	return errors.Join(err, tooRich)
}

// EachBatch makes one pass over any dataset.
func EachBatch(data Dataset, yield func(Batch) bool) error {
	switch data := data.(type) {
	case nil:
		return errors.New("the dataset is nil")
	case BatchStream:
		return data(yield)
	case batches:
		return data.each(yield)
	}
	return data.Each(func(x, y *tf.Tensor) bool { return yield(Batch{Inputs: []*tf.Tensor{x}, Targets: []*tf.Tensor{y}}) })
}

// eachInput gives use the one input of each batch of data: a Dataset, a tfdata.Dataset
// whose elements start with it, or a tensor or Go slice, which is one batch.
func eachInput(owner string, data any, use func(x *tf.Tensor)) error {
	var misused error
	each := func(inputs []*tf.Tensor) bool {
		misused = tf.Try(func() {
			if len(inputs) != 1 {
				panic(misuse(owner, "want one input", inputs...))
			}
			use(tensorOf(owner, "data", inputs[0]))
		})
		return misused == nil
	}
	switch data := data.(type) {
	case interface {
		All() iter.Seq2[[]*tf.Tensor, error]
	}:
		for element, err := range data.All() {
			if err != nil {
				return err
			}
			if !each(element[:1]) {
				break
			}
		}
		return misused
	case Dataset:
		err := EachBatch(inOrder(data), func(b Batch) bool { return each(b.Inputs) })
		return cmp.Or(misused, err)
	}
	return tf.Try(func() { use(tensorOf(owner, "data", data)) })
}

type batches struct {
	all     *Batch
	size    int
	inOrder bool
}

// Batches cuts the rows of x and y into batches of the given size; the last may be
// smaller. Each is a tensor, a Go slice, or a []*tf.Tensor of several inputs or
// targets. The rows are shuffled anew on each pass, repeatably after tf.Seed. It
// takes [InOrder] and [SampleWeights].
func Batches(x, y any, size int, options ...Option) Dataset {
	const owner = "Batches"
	mustBePositive(owner, "size", size)
	s := settings{}.with(owner, options, "InOrder", "SampleWeights")
	all := &Batch{tensorsOf(owner, "inputs", x), tensorsOf(owner, "targets", y), s.sampleWeights}
	all.mustBeWhole(owner)
	return batches{all, size, s.inOrder}
}

// inOrder is for a pass that must leave the randomness of training alone.
func inOrder(data Dataset) Dataset {
	if b, ok := data.(batches); ok {
		b.inOrder = true
		return b
	}
	return data
}

func (b Batch) rows() int { return rows(b.Inputs[0]) }

func (b Batch) mustBeWhole(owner string) {
	all := slices.Concat(b.Inputs, b.Targets)
	if len(b.Inputs) == 0 || len(b.Targets) == 0 || all[0] == nil || all[0].Rank() < 1 || b.rows() < 1 || !haveRows(b.rows(), all) {
		panic(misuse(owner, "want inputs and targets with equally many rows, at least one", all...))
	}
	if w := b.Weights; w != nil && (!haveRows(b.rows(), []*tf.Tensor{w}) || w.DType() == tf.String) {
		panic(misuse(owner, "want a number as the sample weight of each row of the inputs", all[0], w))
	}
}

func (b Batch) with(f func(*tf.Tensor) *tf.Tensor) Batch {
	if b.Weights != nil {
		b.Weights = f(b.Weights)
	}
	return Batch{mapped(b.Inputs, f), mapped(b.Targets, f), b.Weights}
}

func rows(x *tf.Tensor) int { return x.Shape()[0] }

func haveRows(n int, tensors []*tf.Tensor) bool {
	return !slices.ContainsFunc(tensors, func(t *tf.Tensor) bool { return t == nil || t.Rank() < 1 || rows(t) != n })
}

func (b batches) Len() int { return (b.all.rows()-1)/b.size + 1 }

func (b batches) Each(yield func(x, y *tf.Tensor) bool) error { return BatchStream(b.each).Each(yield) }

func (b batches) each(yield func(Batch) bool) error {
	n := b.all.rows()
	var order []int64
	if !b.inOrder {
		order = tf.RandomPermutation(n).Flat().([]int64)
	}
	for from := 0; from < n; from += b.size {
		to := from + min(b.size, n-from)
		pick := func(t *tf.Tensor) *tf.Tensor { return rowRange(t, from, to) }
		if !b.inOrder {
			picked := tf.Const(order[from:to])
			pick = func(t *tf.Tensor) *tf.Tensor { return apply("GatherV2", nil, t, picked, 0) }
		}
		if !yield(b.all.with(pick)) {
			break
		}
	}
	return nil
}

func rowRange(x *tf.Tensor, from, to int) *tf.Tensor { return x.Slice("?:?", from, min(to, rows(x))) }

func (s signal) rowRange(from, to int) signal {
	return s.with(func(t *tf.Tensor) *tf.Tensor { return rowRange(t, from, to) })
}

// joined undoes the cutting of a signal into ranges of rows.
func joined(parts []signal) signal {
	if len(parts) == 1 {
		return parts[0]
	}
	var whole signal
	for i := range parts[0].tensors {
		whole.tensors = append(whole.tensors, tf.Concat(0, mapped(parts, func(s signal) *tf.Tensor { return s.tensors[i] })...))
	}
	if parts[0].mask != nil {
		whole.mask = tf.Concat(0, mapped(parts, func(s signal) *tf.Tensor { return s.mask })...)
	}
	return whole
}
