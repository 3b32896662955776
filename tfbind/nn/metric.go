package nn

import (
	"math"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Accuracy is the share of examples whose largest logit is that of their class.
// The targets are class numbers or one-hot rows. With a single logit for each
// example it is [BinaryAccuracy].
func Accuracy(y, logits *tf.Tensor) *tf.Tensor {
	switch {
	case isBinary(logits):
		return BinaryAccuracy(y, logits)
	case logits.Rank() > 1 && shapes.Compatible(y.Shape(), logits.Shape()):
		y = targetsFor("Accuracy", y, logits).ArgMax(-1)
	}
	return share(labelsFor("Accuracy", y, logits).Cast(tf.Int64).Equal(logits.ArgMax(-1)))
}

// BinaryAccuracy is the share of logits that are positive just where their
// target is past one half. Like all the metrics, it also takes the probabilities
// that a Sigmoid or a Softmax gave, as a layer or an op.
func BinaryAccuracy(y, logits *tf.Tensor) *tf.Tensor {
	return share(targetsFor("BinaryAccuracy", y, logits).Greater(0.5).Equal(positive(logits)))
}

// TopKAccuracy returns the metric of the share of examples whose class has one of
// the k largest logits.
func TopKAccuracy(k int) Metric {
	const owner = "TopKAccuracy"
	mustBePositive(owner, "k", k)
	return func(y, logits *tf.Tensor) *tf.Tensor {
		mustHaveClasses(owner, y, logits)
		labels, _ := classesOf(owner, y, logits)
		own := logits.TakeAlongAxis(labels.ExpandDims(-1), -1)
		return share(logits.Greater(own).Sum(-1).Less(k).And(own.Squeeze(-1).IsNaN().Not()))
	}
}

// Precision is the share of the examples taken for a class that are of it. With a
// single logit for each example that class is 1. With several, it is the mean over
// the classes that occur or are predicted. [Trainer] counts over the whole dataset.
func Precision(y, logits *tf.Tensor) *tf.Tensor { return hitRate("Precision", y, logits, 1) }

// Recall is the share of a class's examples that are taken for it; see [Precision].
func Recall(y, logits *tf.Tensor) *tf.Tensor { return hitRate("Recall", y, logits, 0) }

// F1 is the harmonic mean of a class's precision and recall; see [Precision].
func F1(y, logits *tf.Tensor) *tf.Tensor { return hitRate("F1", y, logits, 0.5) }

// hitRate divides each class's hits by a blend of how often it was predicted and
// how often it occurred, of which the first has the given weight.
func hitRate(metric string, y, logits *tf.Tensor, weight float64) *tf.Tensor {
	labels, classes := classesOf(metric, y, logits)
	guesses := predictedClasses(logits)
	count := func(values, of *tf.Tensor) *tf.Tensor { return apply("UnsortedSegmentSum", nil, values, of, classes) }
	ones, binary := tf.OnesLike(labels), isBinary(logits)
	counts := tf.Stack(0, count(labels.Equal(guesses).Cast(tf.Int64), labels), count(ones, guesses), count(ones, labels))
	return counted(counts, func(counts *tf.Tensor) *tf.Tensor {
		parts := counts.Cast(tf.Float64).Unstack()
		hits, predicted, occurred := parts[0], parts[1], parts[2]
		rates := apply("DivNoNan", nil, hits, predicted.Mul(weight).Add(occurred.Mul(1-weight)))
		if binary {
			return rates.Slice("1")
		}
		return meanWhere(rates, predicted.Add(occurred).Greater(0), 0)
	})
}

// AUC is the area under the ROC curve, computed exactly: the chance that a
// positive example scores higher than a negative one. With several logits it is
// the mean over the classes that occur, each against the rest. It is NaN if all
// examples have one class. It is a [Whole] metric.
func AUC(y, logits *tf.Tensor) *tf.Tensor {
	accounts.Send(account{whole: true})
	labels, classes := classesOf("AUC", y, logits)
	// A row for each class, and a column for each example.
	scores, isOwn := logits.Cast(tf.Float64), labels.Reshape(1, -1).Equal(1)
	if isBinary(logits) {
		scores = scores.Reshape(1, -1)
	} else {
		if !areProbabilities(logits) {
			scores = logProbabilities(scores)
		}
		scores, isOwn = scores.Reshape(-1, classes).Transpose(), labels.Reshape(1, -1).Equal(tf.Arange(classes).Reshape(-1, 1))
	}
	others, wide := tf.Where(isOwn, math.Inf(1), scores).Sort(-1), tf.Attrs{"out_type": tf.Int64}
	positives, negatives := isOwn.SumKeepDims(1), isOwn.Not().SumKeepDims(1)
	// A tie is half a win.
	halfWins := apply("LowerBound", wide, others, scores).Add(apply("UpperBound", wide, others, scores).Minimum(negatives))
	pairs := positives.Mul(negatives).Squeeze(1).Cast(tf.Float64)
	areas := apply("DivNoNan", nil, tf.Where(isOwn, halfWins, 0).Sum(1).Cast(tf.Float64), pairs.Mul(2))
	occurring := pairs.Greater(0).Sum().Cast(tf.Float64)
	return tf.Where(scores.IsNaN().Any().Or(occurring.Equal(0)), math.NaN(), areas.Sum().Div(occurring.Maximum(1)))
}

// logProbabilities is LogSoftmax, which would round those of confident classes to one value, 0.
func logProbabilities(logits *tf.Tensor) *tf.Tensor {
	shifted := logits.Sub(logits.MaxKeepDims(-1))
	isTop := shifted.Equal(0)
	ties := isTop.Cast(shifted.DType()).SumKeepDims(-1).Sub(1)
	return shifted.Sub(tf.Where(isTop, 0, shifted.Exp()).SumKeepDims(-1).Add(ties).Log1p())
}

// Whole returns a metric that [Trainer] computes once for each pass, from the
// targets and outputs of all its batches, which it keeps until then. That is for
// one that is no mean over examples, such as a correlation.
func Whole(metric Metric) Metric {
	if metric == nil {
		panic(misuse("Whole", "the metric is nil"))
	}
	return func(y, outputs *tf.Tensor) *tf.Tensor {
		accounts.Send(account{whole: true})
		return metric(y, outputs)
	}
}

// ConfusionMatrix counts the examples by their class, in rows, and the class that
// they are taken for, in columns. It takes what [Accuracy] does.
func ConfusionMatrix(y, logits *tf.Tensor) *tf.Tensor {
	labels, classes := classesOf("ConfusionMatrix", y, logits)
	cells := labels.Mul(classes).Add(predictedClasses(logits))
	return apply("UnsortedSegmentSum", nil, tf.OnesLike(cells), cells, classes*classes).Reshape(classes, classes)
}

func share(hits *tf.Tensor) *tf.Tensor {
	each := hits.Cast(tf.Float32)
	return average(each, each)
}

func isBinary(logits *tf.Tensor) bool {
	return logits.Rank() == 1 || logits.Rank() > 1 && lastDim(logits) == 1
}

func positive(logits *tf.Tensor) *tf.Tensor {
	if areProbabilities(logits) {
		return logits.Greater(0.5)
	}
	return logits.Greater(0)
}

// classesOf returns the int64 class of each example, and how many there may be.
func classesOf(metric string, y, logits *tf.Tensor) (labels *tf.Tensor, classes int) {
	switch {
	case isBinary(logits):
		y = targetsFor(metric, y, logits)
		assert(y.GreaterEqual(0).And(y.LessEqual(1)), metric+" wants targets from 0 to 1 for a single logit")
		return binaryClasses(y.Greater(0.5)), 2
	case logits.Rank() > 1 && shapes.Compatible(y.Shape(), logits.Shape()):
		y = targetsFor(metric, y, logits)
		assert(y.Sum(-1).Sub(1).Abs().Less(0.01), metric+" wants one class for each example; for several labels, reshape the targets and the logits to [-1, 1]")
		return y.ArgMax(-1), lastDim(logits)
	}
	labels = labelsFor(metric, y, logits).Cast(tf.Int64)
	return inRange(metric, labels, lastDim(logits)), lastDim(logits)
}

func predictedClasses(logits *tf.Tensor) *tf.Tensor {
	if isBinary(logits) {
		return binaryClasses(positive(logits))
	}
	return logits.ArgMax(-1)
}

func binaryClasses(isPositive *tf.Tensor) *tf.Tensor {
	if isPositive.Rank() > 1 {
		isPositive = isPositive.Squeeze(-1)
	}
	return isPositive.Cast(tf.Int64)
}
