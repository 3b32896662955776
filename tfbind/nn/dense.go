package nn

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type dense struct {
	base
	settings
	units int
}

// Dense multiplies the last axis by a kernel [features, units] and adds a bias
// [units]. It takes [NoBias], [Initializer], [L1], [L2] and [Name].
func Dense(units int, options ...Option) Layer {
	mustBePositive("Dense", "number of units", units)
	s := settings{}.with("Dense", options, andKernel()...)
	return &dense{base{name: fmt.Sprintf("Dense(%d)", units), traits: keepsMask, origin: s.kernelOrigin("dense", "")}, s, units}
}

func (l *dense) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	features := l.features(x)
	w := l.build(x.DType(), func() []*tf.Tensor { return l.kernelAndBias(l.units, features, l.units) })
	l.mustMatch(x, w[0], 0)
	return affine(x, w[0], w[1:])
}

// affine multiplies the last axis of x by kernel.
func affine(x, kernel *tf.Tensor, biasIfAny []*tf.Tensor) *tf.Tensor {
	if x.Rank() == 2 {
		return addBias(x.MatMul(kernel), biasIfAny)
	}
	// One product of all the rows is faster than a batch of small ones.
	y := addBias(x.Reshape(-1, lastDim(x)).MatMul(kernel), biasIfAny)
	return withLastAxes(y, x, x.Rank()-1, lastDim(kernel))
}

// kernelAndBias returns the first weights of a layer with so many outputs.
func (s settings) kernelAndBias(outputs int, shape ...int) []*tf.Tensor {
	if s.noBias {
		return []*tf.Tensor{s.kernel(shape...)}
	}
	return []*tf.Tensor{s.kernel(shape...), tf.Zeros(outputs)}
}

func addBias(x *tf.Tensor, biasIfAny []*tf.Tensor) *tf.Tensor {
	if len(biasIfAny) == 0 {
		return x
	}
	return apply("BiasAdd", nil, x, biasIfAny[0])
}

type embedding struct {
	base
	settings
	tokens, size int
}

// Embedding replaces each integer from 0 to tokens-1 by its row of a table
// [tokens, size]. It takes [MaskZero], [L1], [L2], [Name] and [Initializer], by
// default uniform within ±0.05.
func Embedding(tokens, size int, options ...Option) Layer {
	mustBePositive("Embedding", "number of tokens", tokens)
	mustBePositive("Embedding", "size", size)
	s := settings{initializer: func(shape ...int) *tf.Tensor { return uniform(0.05, shape...) }}
	s = s.with("Embedding", options, "MaskZero", "Initializer", "L1", "L2", "Name")
	o := s.newOrigin("embedding", role{name: "embeddings", penalized: true})
	o.takesIndices = true
	return &embedding{base{name: fmt.Sprintf("Embedding(%d, %d)", tokens, size), origin: o}, s, tokens, size}
}

func (l *embedding) ForwardMasked(x, mask *tf.Tensor, _ bool) (y, next *tf.Tensor) {
	y = l.lookUp(x)
	if l.maskZero {
		mask = x.NotEqual(0)
	}
	return y, mask
}

func (l *embedding) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	y := l.lookUp(x)
	if l.maskZero && mayBePadded(x) {
		notice.Give("Forward loses the mask of %s, so the layers after it see the padding too; call it and them with nn.ForwardMasked, or put them in a Sequential", l.name)
	}
	return y
}

func mayBePadded(ids *tf.Tensor) (padded bool) {
	if !ids.HasValue() {
		return true
	}
	tf.Eagerly(func() { padded = ids.Equal(0).Any().Item() != 0 })
	return padded
}

func (l *embedding) lookUp(x *tf.Tensor) *tf.Tensor {
	if !x.DType().IsInteger() {
		panic(misuse(l.name, wantIntegers, x))
	}
	w := l.build(tf.Float32, func() []*tf.Tensor { return []*tf.Tensor{l.kernel(l.tokens, l.size)} })
	return apply("GatherV2", nil, w[0], asIndices(x), 0)
}

// asIndices converts x to a dtype that kernels take for indices.
func asIndices(x *tf.Tensor) *tf.Tensor {
	if x.DType() == tf.Int32 {
		return x
	}
	return x.Cast(tf.Int64)
}
