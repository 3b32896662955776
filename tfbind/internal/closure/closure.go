// Package closure gives package tfdata what the stable API of tf does not: a traced
// function together with what it captured, as tf.data's ops take one. It imports
// nothing, so tf's types are parameters here.
package closure

// A Closure is a traced function. An op takes Body as an attribute, and Captures as
// the arguments that follow its own. TensorFlow knows Body only by name, so the
// closure must stay reachable for as long as anything may call it.
type Closure[Graph, Tensor any] struct {
	Body     Graph
	Captures []Tensor // with handles in place of variables
	Results  []Tensor // to tell their dtypes and shapes

	// Random says that Body takes one more parameter, an int64[3] from which all its
	// random ops draw, in place of the process's state.
	Random bool
	// Assigns says that it changes a variable, so that the order of its calls matters.
	Assigns bool

	// CheckSizes panics if the function computed with the -1 of an unknown size. To
	// find out, it may trace the function again.
	CheckSizes func()
}

// Tracer is implemented by package tf.
type Tracer[Graph, Tensor, Spec any] interface {
	// Trace traces body. Inside another trace, it may capture that one's tensors.
	Trace(op string, params []Spec, body func([]Tensor) []Tensor) *Closure[Graph, Tensor]
	// Op is tf.Op for an op that takes closures, with every input given as a list.
	// It keeps nothing, where tf.Op's cache would keep them and their captures alive.
	Op(name string, attrs map[string]any, inputs ...[]Tensor) Tensor
}

// TF holds the [Tracer] of tf's Graph, Tensor and Spec. Package tf sets it.
var TF any
