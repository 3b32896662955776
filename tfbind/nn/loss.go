package nn

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Metric scores a model's outputs for a batch against the targets y, as one
// number that is a mean over the batch. A loss is a metric that has a gradient.
type Metric func(y, outputs *tf.Tensor) *tf.Tensor

// Metrics holds metrics by the names under which they are reported.
type Metrics map[string]Metric

// MSE is the mean squared error. Targets [batch] go with outputs [batch, 1].
func MSE(y, outputs *tf.Tensor) *tf.Tensor {
	return average(residuals("MSE", y, outputs).Square(), outputs)
}

// MAE is the mean absolute error.
func MAE(y, outputs *tf.Tensor) *tf.Tensor {
	return average(residuals("MAE", y, outputs).Abs(), outputs)
}

// Huber returns the loss that is half the squared error up to delta, and grows in
// a line from there, so that outliers weigh less than in [MSE].
func Huber(delta float64) Metric {
	mustBePositive("Huber", "delta", delta)
	return func(y, outputs *tf.Tensor) *tf.Tensor {
		errs := residuals("Huber", y, outputs)
		size := errs.Abs()
		return average(tf.Where(size.LessEqual(delta), errs.Square().Mul(0.5), size.Sub(delta/2).Mul(delta)), outputs)
	}
}

func residuals(metric string, y, outputs *tf.Tensor) *tf.Tensor {
	y = targetsFor(metric, y, outputs)
	return widened(outputs).Sub(y)
}

// SparseCrossEntropy is the mean cross-entropy of class numbers [...] and
// logits [..., classes].
func SparseCrossEntropy(labels, logits *tf.Tensor) *tf.Tensor {
	const op = "SparseSoftmaxCrossEntropyWithLogits"
	labels = labelsFor("SparseCrossEntropy", labels, logits)
	wide := asLogits("SparseCrossEntropy", logits)
	if logits.Rank() == 2 {
		return average(apply(op, nil, wide, labels), logits)
	}
	each := apply(op, nil, wide.Reshape(-1, lastDim(logits)), labels.Reshape(-1))
	return average(apply("Reshape", nil, each, apply("Shape", nil, labels)), logits)
}

// CrossEntropy is the mean cross-entropy of probabilities, such as one-hot
// rows, and logits. Both are [..., classes].
func CrossEntropy(y, logits *tf.Tensor) *tf.Tensor {
	mustHaveClasses("CrossEntropy", y, logits)
	y = targetsFor("CrossEntropy", y, logits)
	return average(y.Mul(asLogits("CrossEntropy", logits).LogSoftmax()).Sum(-1).Neg(), logits)
}

// BinaryCrossEntropy is the mean cross-entropy of targets from 0 to 1 and a
// logit for each.
func BinaryCrossEntropy(y, logits *tf.Tensor) *tf.Tensor {
	y = targetsFor("BinaryCrossEntropy", y, logits)
	x := asLogits("BinaryCrossEntropy", logits)
	// Neither term is negative, so a small loss is no difference of large numbers.
	return average(x.Neg().Softplus().Mul(y).Add(x.Softplus().Mul(y.Neg().Add(1))), logits)
}

// LabelSmoothing returns one of the three cross-entropies with targets that give
// that share of their certainty to all classes alike.
func LabelSmoothing(crossEntropy Metric, share float64) Metric {
	const owner = "LabelSmoothing"
	mustBeFraction(owner, "share", share)
	is := func(m Metric) bool { return reflect.ValueOf(m).Pointer() == reflect.ValueOf(crossEntropy).Pointer() }
	smooth := func(y, logits *tf.Tensor, classes int) *tf.Tensor {
		return targetsFor(owner, y, logits).Mul(1 - share).Add(share / float64(classes))
	}
	switch {
	case is(BinaryCrossEntropy):
		return func(y, logits *tf.Tensor) *tf.Tensor { return BinaryCrossEntropy(smooth(y, logits, 2), logits) }
	case is(CrossEntropy):
		return func(y, logits *tf.Tensor) *tf.Tensor {
			mustHaveClasses(owner, y, logits)
			return CrossEntropy(smooth(y, logits, lastDim(logits)), logits)
		}
	case is(SparseCrossEntropy):
		return func(labels, logits *tf.Tensor) *tf.Tensor {
			labels = labelsFor(owner, labels, logits)
			classes := lastDim(logits)
			return CrossEntropy(smooth(inRange(owner, labels, classes).OneHot(classes), logits, classes), logits)
		}
	}
	panic(misuse(owner, "want nn.SparseCrossEntropy, nn.CrossEntropy or nn.BinaryCrossEntropy"))
}

// asLogits widens them, and tells of the Keras habit of ending a model in
// probabilities: squashed a second time, they make it learn poorly.
func asLogits(loss string, logits *tf.Tensor) *tf.Tensor {
	if areProbabilities(logits) && !accounts.Send(account{tookProbabilities: loss}) {
		noteProbabilities(loss)
	}
	return widened(logits)
}

func noteProbabilities(loss string) {
	notice.Give("%s takes logits, but got the result of a Sigmoid or a Softmax; give it what comes before that", loss)
}

// targetsFor gives y the shape and the widened dtype of outputs. It never
// broadcasts: [n] against [n, 1] would compare every target with every output.
func targetsFor(metric string, y, outputs *tf.Tensor) *tf.Tensor {
	if !outputs.DType().IsFloat() {
		panic(misuse(metric, "want the targets first, then outputs of floats", y, outputs))
	}
	shaped := withShape(y, outputs.Shape())
	if shaped == nil {
		panic(misuse(metric, "the targets and the outputs differ in shape", y, outputs))
	}
	if isHalf(outputs) {
		return shaped.Cast(tf.Float32)
	}
	return shaped.Cast(outputs.DType())
}

// labelsFor returns labels as indices, one for each row of logits.
func labelsFor(metric string, labels, logits *tf.Tensor) *tf.Tensor {
	mustHaveClasses(metric, labels, logits)
	shaped := withShape(labels, logits.Shape()[:logits.Rank()-1])
	if shaped == nil {
		panic(misuse(metric, "want a class number for each row of logits; CrossEntropy takes one-hot rows", labels, logits))
	}
	indices := asIndices(shaped)
	if dtype := shaped.DType(); dtype.IsFloat() {
		assert(indices.Cast(dtype).Equal(shaped), metric+" wants whole numbers as labels")
	}
	return indices
}

// inRange is for labels that no op would refuse.
func inRange(metric string, labels *tf.Tensor, classes int) *tf.Tensor {
	assert(labels.GreaterEqual(0).And(labels.Less(classes)), fmt.Sprintf("%s wants labels from 0 to %d", metric, classes-1))
	return labels
}

func assert(holds *tf.Tensor, message string) {
	tf.Op("Assert", []any{holds.All(), []*tf.Tensor{tf.Const(message)}}, nil)
}

func mustHaveClasses(metric string, y, logits *tf.Tensor) {
	switch {
	case !logits.DType().IsFloat() || logits.Rank() < 2:
		panic(misuse(metric, "want the targets first, then logits of floats [..., classes]", y, logits))
	case lastDim(logits) == 1: // the loss would always be zero
		panic(misuse(metric, "want a logit for each class; BinaryCrossEntropy takes a single one", y, logits))
	}
}

// withShape adds or drops a last axis of 1 if that gives y the shape, and is nil if nothing does.
func withShape(y *tf.Tensor, shape []int) *tf.Tensor {
	switch {
	case shapes.Compatible(y.Shape(), shape):
		return y
	case shapes.Compatible(append(y.Shape(), 1), shape):
		return y.ExpandDims(-1)
	case shapes.Compatible(y.Shape(), append(slices.Clone(shape), 1)):
		return y.Squeeze(-1)
	}
	return nil
}
