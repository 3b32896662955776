package tf

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/internal/element"
)

// A partial returns the gradient for one input of an op. It is called only for
// inputs that depend on a source. It is written with ordinary ops, so it serves
// eager code, traces and graphs alike, and can itself be differentiated. It must
// allow for unknown dimensions, and may return c.g but no tensor of the forward
// pass.
type partial func(c *call) *Tensor

// rule holds an op's partials, in the order of its definition's inputs. A nil or
// missing one is an error, never a zero.
type rule struct {
	traits
	partials []partial
}

type traits int

const (
	// realOnly rules refuse complex operands.
	realOnly traits = 0
	// anyDType rules are right for complex operands as they stand.
	anyDType traits = 1 << iota
	// analytic rules become right for them when given the conjugates of the inputs
	// and outputs, as holds for any holomorphic op with real coefficients.
	analytic
	// everyOutput rules heed c.upstream. For the others, a gradient at any output
	// but the first is an error.
	everyOutput
)

type ruleSet map[string]rule

// add gives a rule to one or more ops, named with spaces between.
func (rs ruleSet) add(ops string, t traits, partials ...partial) {
	for op := range strings.FieldsSeq(ops) {
		rs[op] = rule{t, partials}
	}
}

// rules is set by init because the rule of Cond calls Gradients, which uses it.
var rules func() ruleSet

func init() { rules = sync.OnceValue(allRules) }

func allRules() ruleSet {
	rs := ruleSet{}
	for _, family := range []func(ruleSet){
		unaryRules, specialRules, complexRules, fourierRules, activationRules, binaryRules, reductionRules, segmentRules,
		shapeRules, sliceRules, gatherRules, productRules, matrixRules, factorRules,
		convolutionRules, poolingRules, normalizationRules, lossRules, imageRules, controlRules,
	} {
		family(rs)
	}
	return rs
}

// call is an op of the forward pass, as its rule sees it.
type call struct {
	tape     *tape
	kernel   *kernel
	in, out  []*Tensor
	upstream []*Tensor // the gradient of each output, or nil
	i        int       // the input whose gradient is wanted, with lists flattened
	x, y, g  *Tensor   // in[i], out[0] and upstream[0]
	shared   []*Tensor // see once
}

// propagate passes the gradients of e's outputs on to its followed inputs.
func (c *call) propagate(tp *tape, e *entry) {
	def := e.kernel.def
	r := ruleFor(e, c.upstream)
	c.tape, c.in, c.out = tp, e.inputs, e.outputs
	if r.traits&analytic != 0 && e.isComplex() {
		c.in, c.out = conjugates(c.in), conjugates(c.out)
	}
	c.y, c.g = c.out[0], c.upstream[0]
	for arg, count := range e.kernel.counts {
		for range count {
			if t := e.inputs[c.i]; tp.follows(t) {
				if arg >= len(r.partials) || r.partials[arg] == nil {
					panic(noGradient(def.Name, e.inputs, "it has no gradient for its input "+def.Inputs[arg].Name))
				}
				c.kernel, c.x = e.kernel, c.in[c.i]
				tp.accumulate(t, r.partials[arg](c))
				c.kernel = nil
			}
			c.i++
		}
	}
}

func ruleFor(e *entry, upstream []*Tensor) rule {
	name := e.kernel.def.Name
	r, ok := rules()[name]
	switch {
	case !ok:
		panic(noGradient(name, e.inputs, "it has no gradient"))
	case r.traits&(anyDType|analytic) == 0 && e.isComplex():
		panic(noGradient(name, e.inputs, "it has no gradient for complex numbers"))
	case r.traits&everyOutput == 0 && slices.ContainsFunc(upstream[1:], func(g *Tensor) bool { return g != nil }):
		panic(noGradient(name, e.inputs, "only its first output has a gradient"))
	}
	return r
}

func (e *entry) isComplex() bool {
	return slices.ContainsFunc(e.inputs, func(t *Tensor) bool { return t.dtype.IsComplex() })
}

func conjugates(tensors []*Tensor) []*Tensor {
	tensors = slices.Clone(tensors)
	for i, t := range tensors {
		tensors[i] = t.conj()
	}
	return tensors
}

func noGradient(op string, inputs []*Tensor, reason string) *Error {
	return errorf(op, inputs, "%s; supply one with tf.CustomGradient, or cut it off with StopGradient", reason)
}

// refuse is for a rule that does not cover this use of its op.
func (c *call) refuse(use string) *Error {
	name := c.kernel.def.Name
	c.kernel = nil
	return noGradient(name, c.in, "it has no gradient "+use)
}

// explainPanic, when deferred, says which op's rule an error came from, since
// the user never ran the op that failed.
func (c *call) explainPanic() {
	if c.kernel == nil {
		return
	}
	switch r := recover().(type) {
	case nil:
	case *Error:
		if r.hasSite {
			panic(r)
		}
		e := errorf(c.kernel.def.Name, c.in, "in its gradient: %v", r)
		e.cause = r
		panic(e)
	default:
		panic(r)
	}
}

// once computes what the partials of one call have in common.
func (c *call) once(compute func() []*Tensor) []*Tensor {
	if c.shared == nil {
		c.shared = compute()
	}
	return c.shared
}

// attrs returns the call's values of some attributes, named with spaces between.
func (c *call) attrs(names string) Attrs {
	attrs := Attrs{}
	for name := range strings.FieldsSeq(names) {
		if v := c.kernel.attr(name); v != nil {
			attrs[name] = v
		}
	}
	return attrs
}

// flag returns a bool attribute, which is false if the op lacks it.
func (c *call) flag(name string) bool { return c.kernel.attr(name) == true }

// number returns an integer attribute, which is 0 if the op lacks it.
func (c *call) number(name string) int {
	n, _ := c.kernel.attr(name).(int)
	return n
}

// allUpstream returns the gradient of every output, with zeros where none came.
func (c *call) allUpstream() []*Tensor {
	all := slices.Clone(c.upstream)
	for i, g := range all {
		if g == nil {
			all[i] = ZerosLike(c.out[i])
		}
	}
	return all
}

// integers returns the values of the input i, such as axes, if they are known.
func (c *call) integers(i int) (values []int, known bool) {
	t := c.in[i]
	if t.graph != nil {
		if t.graph.trace == nil || Try(func() { t = t.graph.evaluate(t) }) != nil {
			return nil, false
		}
	}
	t.lend("Gradients", func(b []byte) {
		values = make([]int, t.Size())
		for j := range values {
			if t.dtype == Int32 {
				values[j] = int(element.View[int32](b)[j])
			} else {
				values[j] = int(element.View[int64](b)[j])
			}
		}
	})
	return values, true
}

// axis returns the input i as an axis of t, for rules that must know it.
func (c *call) axis(i int, t *Tensor) int {
	values, known := c.integers(i)
	if !known {
		panic(c.refuse(fmt.Sprintf("unless its input %d, the axis, is a constant", i)))
	}
	return axisOf(c.kernel.def.Name, t, values[0])
}

// unbroadcast sums g, which has the shape that c.x was broadcast to, back to c.x's.
func (c *call) unbroadcast(g *Tensor) *Tensor {
	x := c.x
	if sameShape(g, x) {
		return g
	}
	if g.shape == nil || !fullyKnown(x.shape) {
		axes := apply("BroadcastGradientArgs", nil, shapeOf(x), shapeOf(g))
		return g.sumOver(axes).shapedLike(x)
	}
	var room [8]int
	axes, added := room[:0], len(g.shape)-len(x.shape)
	for axis, d := range g.shape {
		if axis < added || x.shape[axis-added] == 1 && d != 1 {
			axes = append(axes, axis)
		}
	}
	if added == 0 && len(axes) > 0 {
		return g.SumKeepDims(axes...).shapedLike(x)
	}
	return g.sumOver(int32s("Sum", axes...)).shapedLike(x)
}

// sumOver is Sum for axes in a tensor, where none means none.
func (t *Tensor) sumOver(axes *Tensor) *Tensor {
	return t.accumulated("Sum", func(t *Tensor) *Tensor { return apply("Sum", nil, t, axes) })
}

// Partials that many rules share.

func passOn(c *call) *Tensor { return c.g }

// flat is the partial of an op that is constant between its jumps.
func flat(c *call) *Tensor { return ZerosLike(c.x) }

// again is the partial of a linear op that is its own transpose, or whose
// transpose is op: that op, on the gradient and the other inputs.
func again(op, attrs string) partial {
	return func(c *call) *Tensor {
		inputs := slices.Clone(c.in)
		inputs[c.i] = c.g
		return apply(op, c.attrs(attrs), inputs...)
	}
}
