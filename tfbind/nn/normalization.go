package nn

import (
	"errors"
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Normalizer is the layer that [Normalization] returns.
type Normalizer struct{ base }

// Normalization brings each feature of the last axis to mean 0 and variance 1, by
// the statistics that [Normalizer.Adapt] finds or that are loaded. Until then it
// changes nothing. Its weights, which are never trained, are the mean, the
// variance and a count that only keeps Keras's layout. It takes [Name].
func Normalization(options ...Option) *Normalizer {
	o := settings{}.with("Normalization", options, "Name").newOrigin("normalization", statistic("mean"), statistic("variance"), statistic("count"))
	return &Normalizer{base{name: "Normalization", traits: keepsMask, origin: o}}
}

// Forward subtracts the mean and divides by the standard deviation.
func (l *Normalizer) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	w, wide := l.weightsFor(x), widened(x)
	mean, variance := w[0].StopGradient().Cast(wide.DType()), w[1].StopGradient().Cast(wide.DType())
	return wide.Sub(mean).Div(variance.Sqrt().Maximum(1e-7)).Cast(x.DType())
}

func (l *Normalizer) weightsFor(x *tf.Tensor) []*tf.Tensor {
	n := l.features(x)
	w := l.build(0, func() []*tf.Tensor { return []*tf.Tensor{tf.Zeros(n), tf.Ones(n), tf.Const(0)} })
	if want := w[0].Size(); n != want {
		panic(misuse(l.name, fmt.Sprintf("the weights were made for a last axis of %d", want), x))
	}
	return w
}

// Adapt sets the mean and the variance to those of data: a tensor, a Go slice, a
// [Dataset], whose inputs count, or a tfdata.Dataset of batches that start with them.
// After an error the layer is as it was.
func (l *Normalizer) Adapt(data any) error {
	var m moments
	err := catching(func() error {
		err := eachInput(l.name, data, func(x *tf.Tensor) { m.add(l.samples(x, m.mean)) })
		switch {
		case err != nil:
			return err
		case m.count == 0:
			return errors.New("Normalization: the data has no rows")
		case m.squares.Cast(tf.Float32).IsFinite().All().Item() == 0:
			return errors.New("Normalization: the data has values that are NaN, infinite or too large for float32")
		}
		w := l.weightsFor(m.mean.ExpandDims(0))
		w[0].Assign(m.mean.Cast(tf.Float32))
		w[1].Assign(m.squares.Div(m.count).Cast(tf.Float32))
		return nil
	})
	return err
}

// samples returns a batch as float64 [samples, features], which must be as many
// as those of the mean so far.
func (l *Normalizer) samples(batch, mean *tf.Tensor) *tf.Tensor {
	if batch.DType() == tf.String {
		panic(misuse(l.name, "want numbers", batch))
	}
	x := batch.Cast(tf.Float64)
	n := l.features(x)
	if mean != nil && mean.Size() != n {
		panic(misuse(l.name, fmt.Sprintf("the batches before had a last axis of %d", mean.Size()), batch))
	}
	return x.Reshape(-1, n)
}

// moments are merged batch by batch from centred sums, which lose no digits to a large mean.
type moments struct {
	count         float64
	mean, squares *tf.Tensor
}

func (m *moments) add(x *tf.Tensor) {
	n := float64(rows(x))
	if n == 0 {
		return
	}
	mean := x.Mean(0)
	squares := x.Sub(mean).Square().Sum(0)
	if m.count > 0 {
		gap, share := mean.Sub(m.mean), n/(n+m.count)
		mean, squares = m.mean.Add(gap.Mul(share)), squares.Add(m.squares).Add(gap.Square().Mul(share*m.count))
	}
	m.count, m.mean, m.squares = m.count+n, mean, squares
}
