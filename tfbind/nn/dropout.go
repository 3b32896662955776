package nn

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type dropout struct {
	base
	rate float64
}

// Dropout, while training, sets that share of the elements to zero and scales
// the rest up to keep their expected sum.
func Dropout(rate float64) Layer {
	mustBeFraction("Dropout", "rate", rate)
	return &dropout{base{name: fmt.Sprintf("Dropout(%v)", rate), traits: keepsMask | keepsValues}, rate}
}

func (l *dropout) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	if !training {
		return x
	}
	y := drop(x, l.rate)
	if areProbabilities(x) {
		return asProbabilities(y)
	}
	return y
}

func drop(x *tf.Tensor, rate float64) *tf.Tensor {
	if rate == 0 {
		return x
	}
	if !x.DType().IsFloat() {
		panic(misuse("Dropout", wantFloats, x))
	}
	keep := tf.RandomUniformLike(x.Cast(tf.Float32)).GreaterEqual(rate)
	return x.Mul(keep.Cast(x.DType()).Mul(1 / (1 - rate)))
}
