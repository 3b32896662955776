package nn

import (
	"cmp"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An account tells Fit how a metric came to its result, which a Metric's signature
// has no room for. It also arrives from inside a user's function.
type account struct {
	result *tf.Tensor

	each *tf.Tensor // the values whose mean the result is, with the rows first

	counts *tf.Tensor // which add up over batches, and of which finish makes the result
	finish func(counts *tf.Tensor) *tf.Tensor

	whole             bool   // the result needs the targets and outputs of all batches
	tookProbabilities string // the cross-entropy that was given them
}

var accounts watch.Channel[account]

// average returns the mean of each, in the dtype of like.
func average(each, like *tf.Tensor) *tf.Tensor {
	result := each.Mean().Cast(like.DType())
	accounts.Send(account{result: result, each: each})
	return result
}

// counted returns finish(counts), which Fit computes from the counts of all batches.
func counted(counts *tf.Tensor, finish func(*tf.Tensor) *tf.Tensor) *tf.Tensor {
	result := finish(counts)
	accounts.Send(account{result: result, counts: counts, finish: finish})
	return result
}

// examine calls metric, and returns the account of its result, which is a scalar.
func examine(name string, metric Metric, y, outputs *tf.Tensor) (a account) {
	var heard []account
	var result *tf.Tensor
	accounts.Listen(func(a account) { heard = append(heard, a) }, func() { result = metric(y, outputs) })
	a.result = meanOf(name, result)
	if result.Rank() > 0 {
		a.each = result
	}
	for _, other := range heard {
		if other.result == result {
			a.each, a.counts, a.finish = other.each, other.counts, other.finish
		}
		// What is computed from a count, as 1 - F1 is, has no mean over batches either.
		a.whole = a.whole || other.whole || other.counts != nil && other.result != result
		a.tookProbabilities = cmp.Or(a.tookProbabilities, other.tookProbabilities)
	}
	return a
}

// meanOf also lets a metric return a value for each example.
func meanOf(name string, score *tf.Tensor) *tf.Tensor {
	switch {
	case score == nil:
		panic(misuse(name, "the function returned nil"))
	case score.Rank() == 0:
		return score
	}
	return score.Mean()
}
