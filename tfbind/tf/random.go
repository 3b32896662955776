package tf

import (
	"math/rand/v2"
	"sync"
)

// TensorFlow's stateful random kernels cannot be restarted, so every draw is a
// stateless op, fed from a variable that holds Philox's counter and key.
const (
	philox = 1 // TensorFlow's number for the algorithm
	// drawStride is how many elements each draw reserves, whatever its shape.
	drawStride = 1 << 40
)

var randomState = sync.OnceValue(func() (state *Tensor) {
	scope{}.run(func() { state = Variable([]int64{0, 0, rand.Int64()}) })
	state.resource.native.shared = true
	return state
})

// Seed makes all later randomness of this package, and of what is built on it,
// repeatable: eager, traced or compiled. Without it each process draws differently.
func Seed(seed int) { RandomState().Assign([]int{0, 0, seed}) }

// RandomState returns the int64[3] variable that every draw reads and advances.
// To take up a sequence again, keep its value and later assign that back.
func RandomState() *Tensor {
	eagerContext()
	return randomState()
}

// nextState advances the state in one step, so no two goroutines draw alike.
func nextState() *Tensor {
	return apply("RngReadAndSkip", nil, RandomState(), index("Random", philox), operandAs("Random", drawStride, Uint64))
}

// RandomKey returns a fresh int64[2] seed for TensorFlow's stateless random ops,
// such as op.StatelessRandomPoisson, so that [Seed] governs them too.
func RandomKey() *Tensor { return nextState().Slice("::2") }

// draw runs one of the StatelessRandom…V2 ops.
func draw(op string, attrs Attrs, shape *Tensor, more ...*Tensor) *Tensor {
	state := apply("Bitcast", Attrs{"type": Uint64}, nextState())
	inputs := []*Tensor{shape, state.Slice("2:"), state.Slice(":2"), index(op, philox)}
	return apply(op, attrs, append(inputs, more...)...)
}

// RandomUniform returns float32 values drawn evenly from [0, 1).
func RandomUniform(shape ...int) *Tensor {
	return draw("StatelessRandomUniformV2", nil, dimensions("RandomUniform", shape))
}

// RandomNormal returns float32 values of mean 0 and standard deviation 1.
func RandomNormal(shape ...int) *Tensor {
	return draw("StatelessRandomNormalV2", nil, dimensions("RandomNormal", shape))
}

// RandomTruncatedNormal is [RandomNormal] without the values beyond ±2.
func RandomTruncatedNormal(shape ...int) *Tensor {
	return draw("StatelessTruncatedNormalV2", nil, dimensions("RandomTruncatedNormal", shape))
}

// RandomUniformLike is [RandomUniform] in the shape and float dtype of t.
func RandomUniformLike(t *Tensor) *Tensor {
	return drawLike("RandomUniformLike", t, "StatelessRandomUniformV2", "RandomUniform")
}

// RandomNormalLike is [RandomNormal] in the shape and float dtype of t.
func RandomNormalLike(t *Tensor) *Tensor {
	return drawLike("RandomNormalLike", t, "StatelessRandomNormalV2", "RandomStandardNormal")
}

func drawLike(op string, t *Tensor, stateless, stateful string) *Tensor {
	mustBeUsable(op, t)
	if !t.dtype.IsFloat() {
		panic(errorf(op, []*Tensor{t}, "want a float dtype; convert it with Cast"))
	}
	if inExplicitGraph(t) {
		return apply(stateful, sessionSeeds(Attrs{"dtype": t.dtype}), apply("Shape", nil, t))
	}
	return draw(stateless, Attrs{"dtype": t.dtype}, shapeOf(t))
}

// An explicit graph cannot advance an eager variable, and would repeat one draw
// at every run. It gets a stateful op instead, which each session starts anew.
func inExplicitGraph(t *Tensor) bool { return t.graph.explicit() && !tracing() }

func sessionSeeds(attrs Attrs) Attrs {
	key := RandomKey().Flat().([]int64)
	attrs["seed"], attrs["seed2"] = key[1], key[0]+1 // two zeros would mean no seed
	return attrs
}

// RandomInt returns int64 values drawn evenly from low up to but without high.
func RandomInt(low, high int, shape ...int) *Tensor {
	const op = "RandomInt"
	if low >= high {
		panic(errorf(op, nil, "no integer is at least %d and less than %d", low, high))
	}
	return draw("StatelessRandomUniformIntV2", nil, dimensions(op, shape), operandAs(op, low, Int64), operandAs(op, high, Int64))
}

// RandomPermutation returns 0, 1, ... n-1 as int64 in a random order. Gather
// with it to shuffle rows.
func RandomPermutation(n int) *Tensor {
	return draw("StatelessRandomUniformV2", Attrs{"dtype": Float64}, dimensions("RandomPermutation", []int{n})).ArgSort()
}

// RandomCategorical draws one int64 class for each vector of logits along the
// last axis, with the probabilities that Softmax would give.
func RandomCategorical(logits *Tensor) *Tensor {
	const op = "RandomCategorical"
	axisOf(op, logits, -1)
	logits = logits.inexact(op).as(Float64)
	// The Gumbel-max trick works at any rank, and under XLA.
	return logits.Sub(RandomUniformLike(logits).Log().Neg().Log()).ArgMax(-1)
}
