// Package nn builds and trains neural networks: layers, losses, optimizers, a
// training loop and checkpoints. Names, defaults and the layout of weights are
// Keras's.
//
// The first axis of every input is the batch, and channels come last. A layer,
// loss or optimizer that is misused panics with a [*tf.Error], as an op does.
// [Trainer.Fit] and whatever touches files return an error instead.
//
// Of tfrepl's packages it may import display, tfio, tf and those below them.
package nn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Layer is a function of a batch, with weights. Any type with these two
// methods is one, and a whole model is one too.
type Layer interface {
	// Forward computes the layer's output. Its first call makes the weights,
	// which take their sizes from x. Only layers such as Dropout and BatchNorm
	// look at training.
	Forward(x *tf.Tensor, training bool) *tf.Tensor
	// Weights returns all the layer's variables, always in the same order. Those
	// that get no gradient, such as moving averages, are saved but not trained.
	Weights() []*tf.Tensor
}

// A MaskedLayer heeds the mask that [MaskZero] makes: a bool [batch, steps] that
// is false where a sequence is padded. [Sequential] calls ForwardMasked in place
// of Forward. The mask may be nil, and so may the one returned for the next layer.
type MaskedLayer interface {
	Layer
	ForwardMasked(x, mask *tf.Tensor, training bool) (y, next *tf.Tensor)
}

// A MultiLayer takes or returns several tensors. [Sequential], [Predict] and
// [Trainer.Fit] call ForwardAll in place of Forward. [Model] makes one.
type MultiLayer interface {
	Layer
	ForwardAll(inputs []*tf.Tensor, training bool) []*tf.Tensor
}

// A Container is made of other layers, whose extra losses and names then count.
type Container interface {
	Layer
	Layers() []Layer
}

// A LossLayer has a term that [Trainer.Fit] adds to the loss.
type LossLayer interface {
	Layer
	// ExtraLoss is called after Forward, and may use tensors that Forward kept.
	ExtraLoss() *tf.Tensor
}

// A NamedLayer says what [NamedWeights] calls its weights, in their order.
type NamedLayer interface {
	Layer
	WeightNames() []string
}

// A ProbabilityLayer says whether it returns probabilities, as [Sigmoid] does,
// where the metrics would take its outputs for logits.
type ProbabilityLayer interface {
	Layer
	Probabilities() bool
}

const (
	wantFloats   = "want floats; convert the input with Cast"
	wantIntegers = "want integers; convert the input with Cast"
)

// base is the name and the weights of a built-in layer.
type base struct {
	name   string // as it is written, such as Dense(16)
	traits traits
	origin *origin // of its weights, if it has any

	mu      sync.Mutex
	weights []*tf.Tensor
}

// traits are what other code may assume of a built-in layer.
type traits int

const (
	keepsMask   traits = 1 << iota // each step of a sequence stays in its place
	keepsValues                    // outside training it only moves its input's elements
	rectifies
	poolsMaxima
	givesProbabilities
)

func (b *base) ownTraits() traits { return b.traits }

func has(layer Layer, trait traits) bool {
	builtIn, ok := layer.(interface{ ownTraits() traits })
	return ok && builtIn.ownTraits()&trait != 0
}

// String returns the layer as it is written.
func (b *base) String() string { return b.name }

// Weights returns the layer's variables, or none before its first call.
func (b *base) Weights() []*tf.Tensor {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.weights)
}

// build returns the weights, which its first call makes from initial's values.
// With a dtype of 0 they keep their own.
func (b *base) build(dtype tf.DType, initial func() []*tf.Tensor) []*tf.Tensor {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.weights == nil {
		tf.Eagerly(func() {
			values := initial()
			for i, value := range values {
				values[i] = tf.Variable(value.Cast(cmp.Or(dtype, value.DType())))
			}
			b.origin.adopt(b.name, values)
			b.weights = values
		})
	}
	return b.weights
}

// features checks that x holds floats laid out as the named axes, or with no
// axes named as [batch, ..., features], and returns the size of its last axis.
func (b *base) features(x *tf.Tensor, axes ...string) int {
	switch rank := x.Rank(); {
	case !x.DType().IsFloat():
		panic(misuse(b.name, wantFloats, x))
	case len(axes) == 0 && rank < 2:
		panic(misuse(b.name, "want [batch, ..., features]; Reshape(-1, 1) makes a batch of single numbers", x))
	case len(axes) > 0 && rank != len(axes):
		panic(misuse(b.name, "want ["+strings.Join(axes, ", ")+"]", x))
	case lastDim(x) < 1:
		panic(misuse(b.name, "the size of the last axis must be known, and not zero", x))
	}
	return lastDim(x)
}

// mustMatch checks that x is like the input that the layer was built for.
func (b *base) mustMatch(x, weight *tf.Tensor, axis int) {
	if want := weight.Shape()[axis]; lastDim(x) != want {
		panic(misuse(b.name, fmt.Sprintf("the weights were made for a last axis of %d", want), x))
	}
	if x.DType() != weight.DType() {
		panic(misuse(b.name, fmt.Sprintf("the weights are %v; convert the input with Cast", weight.DType()), x))
	}
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func lastDim(x *tf.Tensor) int { return x.Shape()[x.Rank()-1] }

// length returns scale times the length of an axis, which a graph may not know
// yet, plus extra, as an int32 scalar.
func length(x *tf.Tensor, axis, scale, extra int) *tf.Tensor {
	if n := x.Shape()[axis]; n >= 0 {
		return tf.Const(n*scale+extra, tf.Int32)
	}
	return apply("Shape", nil, x).Slice("?", axis).Mul(scale).Add(extra)
}

// withLastAxes reshapes values to the first so many axes of like, and then last.
func withLastAxes(values, like *tf.Tensor, leading int, last ...int) *tf.Tensor {
	if shape := like.Shape()[:leading]; !slices.Contains(shape[1:], -1) {
		return values.Reshape(append(shape, last...)...)
	}
	return apply("Reshape", nil, values, tf.Concat(0, apply("Shape", nil, like).Slice(":?", leading), tf.Const(last, tf.Int32)))
}

// widened casts 16-bit floats, whose sums and squares overflow.
func widened(x *tf.Tensor) *tf.Tensor {
	if x.DType() == tf.Float64 {
		return x
	}
	return x.Cast(tf.Float32)
}

func isHalf(x *tf.Tensor) bool { return x.DType() == tf.Float16 || x.DType() == tf.BFloat16 }

// apply runs an op that has one output.
func apply(op string, attrs tf.Attrs, inputs ...any) *tf.Tensor { return tf.Op(op, inputs, attrs)[0] }

// distinct drops the repeats of weights that several layers share.
func distinct(weights []*tf.Tensor) []*tf.Tensor {
	seen := make(map[*tf.Tensor]bool, len(weights))
	return slices.DeleteFunc(slices.Clone(weights), func(w *tf.Tensor) bool {
		repeat := seen[w]
		seen[w] = true
		return repeat
	})
}

// misuse makes the error to panic with.
func misuse(name, message string, operands ...*tf.Tensor) *tf.Error {
	e := &tf.Error{Op: name, Message: message}
	for _, t := range operands {
		e.Operands = append(e.Operands, describe(t))
	}
	return e
}

func describe(t *tf.Tensor) string {
	if t == nil {
		return "nil"
	}
	return shapes.Describe(t.DType().String(), t.Shape())
}

// tensorOf is tf.Const, with errors that name the function that the user called.
func tensorOf(owner, what string, value any) (t *tf.Tensor) {
	if given, isTensor := value.(*tf.Tensor); value == nil || isTensor && given == nil {
		panic(misuse(owner, "got nil for the "+what))
	}
	if e, failed := errors.AsType[*tf.Error](tf.Try(func() { t = tf.Const(value) })); failed {
		panic(misuse(owner, "the "+what+": "+e.Message))
	}
	return t
}

// tensorsOf is tensorOf for a value that may also be a []*tf.Tensor.
func tensorsOf(owner, what string, value any) (tensors []*tf.Tensor) {
	several, ok := value.([]*tf.Tensor)
	if !ok {
		return []*tf.Tensor{tensorOf(owner, what, value)}
	}
	if len(several) == 0 {
		panic(misuse(owner, "got an empty list for the "+what))
	}
	return mapped(several, func(t *tf.Tensor) *tf.Tensor { return tensorOf(owner, what, t) })
}

func mapped[From, To any](values []From, f func(From) To) []To {
	results := make([]To, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

// catching runs f, and returns its error or that of an op that it misused.
func catching(f func() error) (err error) {
	if misused := tf.Try(func() { err = f() }); misused != nil {
		return misused
	}
	return err
}
