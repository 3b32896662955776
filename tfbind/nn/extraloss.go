package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// ExtraLoss calls run, which runs the model, and returns what [Trainer.Fit] would
// add to the loss: the [L1] and [L2] penalties of the layers that ran, and the term
// of each [LossLayer], but nothing of a [Frozen] layer. It is a float32 scalar
// unless a term is float64.
func ExtraLoss(model Layer, run func()) *tf.Tensor {
	if model == nil || run == nil {
		panic(misuse("ExtraLoss", "the model or the function is nil"))
	}
	return sumOf(append(extraLosses(model, variablesUsedBy(run)), tf.Const(float32(0))))
}

// variablesUsedBy returns them in the order of their first use.
func variablesUsedBy(f func()) (used []*tf.Tensor) {
	watch.Variables.Listen(func(v any) { used = append(used, v.(*tf.Tensor)) }, f)
	return distinct(used)
}

func extraLosses(model Layer, used []*tf.Tensor) (terms []*tf.Tensor) {
	for _, w := range used {
		m, builtIn := memberships.get(w)
		if !builtIn || !m.roles[m.index].penalized {
			continue
		}
		if m.l1 > 0 {
			terms = append(terms, widened(w).Abs().Sum().Mul(m.l1))
		}
		if m.l2 > 0 {
			terms = append(terms, widened(w).Square().Sum().Mul(m.l2))
		}
	}
	for _, layer := range allLayers(model, false) {
		if l, ok := layer.(LossLayer); ok {
			if term := l.ExtraLoss(); term != nil {
				terms = append(terms, meanOf(nameOf(layer), term))
			}
		}
	}
	return terms
}

// sumOf adds scalars in the widest of their dtypes.
func sumOf(terms []*tf.Tensor) *tf.Tensor {
	if len(terms) == 1 {
		return terms[0]
	}
	dtype := tf.Float32
	if slices.ContainsFunc(terms, func(t *tf.Tensor) bool { return t.DType() == tf.Float64 }) {
		dtype = tf.Float64
	}
	return apply("AddN", nil, mapped(terms, func(t *tf.Tensor) *tf.Tensor { return t.Cast(dtype) }))
}

// noteUnlisted tells of the variables that a loss uses and that Fit cannot see.
func noteUnlisted(used, weights []*tf.Tensor) {
	const cure = "so it is neither trained nor saved; list it in Weights, as nn.Model does for the layers that it is given, or hold it fixed with nn.Frozen"
	listed := map[*tf.Tensor]bool{}
	for _, w := range weights {
		listed[w] = true
	}
	var loose []string
	for _, v := range used {
		if listed[v] || !v.DType().IsFloat() {
			continue
		}
		if m, builtIn := memberships.get(v); builtIn {
			notice.Give("the loss uses %s, which the model's Weights leaves out, %s", m.layer, cure)
		} else {
			loose = append(loose, describe(v))
		}
	}
	if loose != nil {
		notice.Give("the loss uses a variable (%s) that the model's Weights leaves out, %s", someOf(loose), cure)
	}
}
