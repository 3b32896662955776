package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

var sequenceAxes = []string{"batch", "positions", "features"}

// Attention is the layer that [MultiHeadAttention] returns.
type Attention struct {
	base
	settings
	heads, size int
}

// MultiHeadAttention lets each position of a sequence [batch, positions,
// features] mix in the others, through heads whose keys and values have the
// given size. Its weights are a kernel and a bias each for queries, keys, values
// and the output. It takes [Causal], [AttentionDropout] and the options of [Dense].
func MultiHeadAttention(heads, size int, options ...Option) *Attention {
	mustBePositive("MultiHeadAttention", "number of heads", heads)
	mustBePositive("MultiHeadAttention", "size", size)
	s := settings{}.with("MultiHeadAttention", options, andKernel("Causal", "AttentionDropout")...)
	o := s.kernelOrigin("multi_head_attention", "query/", "key/", "value/", "attention_output/")
	return &Attention{base{name: fmt.Sprintf("MultiHeadAttention(%d, %d)", heads, size), origin: o}, s, heads, size}
}

// Forward has the sequence x attend to itself.
func (l *Attention) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	y, _ := l.Attend(x, x, nil, training)
	return y
}

func (l *Attention) masked(x, mask *tf.Tensor, training bool) *tf.Tensor {
	l.features(x, sequenceAxes...)
	var pairs *tf.Tensor
	if mask != nil {
		l.mustFit(x, mask)
		pairs = mask.ExpandDims(2).And(mask.ExpandDims(1))
	}
	y, _ := l.Attend(x, x, pairs, training)
	return y
}

// Attend has the sequence query attend to the sequence value. Unless mask is
// nil, it is a bool [batch, queries, values] that is true where attention is
// allowed; any of its axes may be 1. The output is shaped as query is, and the
// scores are [batch, heads, queries, values].
func (l *Attention) Attend(query, value, mask *tf.Tensor, training bool) (output, scores *tf.Tensor) {
	queryFeatures, valueFeatures := l.features(query, sequenceAxes...), l.features(value, sequenceAxes...)
	if mask != nil && (mask.DType() != tf.Bool || !broadcastsTo(mask.Shape(), rows(query), query.Shape()[1], value.Shape()[1])) {
		panic(misuse(l.name, "want a mask of bool [batch, queries, values]", query, value, mask))
	}
	w := l.build(query.DType(), func() []*tf.Tensor { return l.initial(queryFeatures, valueFeatures) })
	each := len(w) / 4
	l.mustMatch(query, w[0], 0)
	l.mustMatch(value, w[each], 0)
	project := func(equation string, x *tf.Tensor, projection int) *tf.Tensor {
		y := tf.Einsum(equation, x, w[projection*each])
		if !l.noBias {
			y = y.Add(w[projection*each+1])
		}
		return y
	}
	q := project("bqf,fhk->bqhk", query, 0).Mul(1 / math.Sqrt(float64(l.size)))
	k, v := project("bvf,fhk->bvhk", value, 1), project("bvf,fhk->bvhk", value, 2)
	logits := tf.Einsum("bqhk,bvhk->bhqv", q, k)
	if l.causal {
		earlier := positions(query).Reshape(1, -1, 1).GreaterEqual(positions(value))
		if mask == nil {
			mask = earlier
		} else {
			mask = mask.And(earlier)
		}
	}
	scores = maskedSoftmax(logits, mask)
	mix := scores
	if training {
		mix = drop(scores, l.dropout)
	}
	return project("bqhk,hkf->bqf", tf.Einsum("bhqv,bvhk->bqhk", mix, v), 3), scores
}

func broadcastsTo(from []int, to ...int) bool {
	return slices.EqualFunc(from, to, func(a, b int) bool { return a == b || a == 1 || b == 1 || a < 0 || b < 0 })
}

func (l *Attention) initial(queryFeatures, valueFeatures int) (weights []*tf.Tensor) {
	add := func(kernel *tf.Tensor, bias ...int) {
		weights = append(weights, kernel)
		if !l.noBias {
			weights = append(weights, tf.Zeros(bias...))
		}
	}
	for _, features := range []int{queryFeatures, valueFeatures, valueFeatures} {
		add(l.projection([]int{features}, []int{l.heads, l.size}), l.heads, l.size)
	}
	add(l.projection([]int{l.heads, l.size}, []int{queryFeatures}), queryFeatures)
	return weights
}

// projection draws a kernel as the matrix that it acts as, since an initializer
// would take the first of three axes for a convolution's window.
func (l *Attention) projection(from, to []int) *tf.Tensor {
	return l.kernel(product(from), product(to)).Reshape(append(from, to...)...)
}

func maskedSoftmax(logits, mask *tf.Tensor) *tf.Tensor {
	if mask == nil {
		return logits.Softmax()
	}
	lowest := -1e9
	if logits.DType() == tf.Float16 {
		lowest = -3e4
	}
	mask = mask.ExpandDims(1)
	// The product is for a query that may attend to nothing, and else would to everything.
	return tf.Where(mask, logits, lowest).Softmax().Mul(mask.Cast(logits.DType()))
}

// positions counts along a sequence, whose length a graph may not know yet.
func positions(x *tf.Tensor) *tf.Tensor {
	if n := x.Shape()[1]; n >= 0 {
		return tf.Arange(n, tf.Int32)
	}
	return apply("Range", nil, int32(0), apply("Shape", nil, x).Slice("1"), int32(1))
}
