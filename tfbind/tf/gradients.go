package tf

import (
	"cmp"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
)

// Gradients calls f and returns its result, with the gradient of that result for
// each of sources: variables or any other tensors of floats or complex numbers.
// If the result is not a scalar, the gradients are those of its sum.
//
// Only ops that run during f count, in whatever goroutine. A gradient is nil if
// the result does not depend on that source through them. An op on the way that
// has no gradient is an error. Calls may be nested, for higher orders, and work
// in traced functions. On the tensors of a [Graph] the gradients are new nodes,
// and the nodes that were added before the call count too.
func Gradients(f func() *Tensor, sources ...*Tensor) (result *Tensor, gradients []*Tensor) {
	const op = "Gradients"
	if f == nil {
		panic(errorf(op, nil, "the function is nil"))
	}
	mustBeUsable(op, sources...)
	for i, t := range sources {
		if !t.dtype.IsFloat() && !t.dtype.IsComplex() {
			panic(errorf(op, []*Tensor{t}, "source %d has no gradient: want floats; write 3.0 for 3, or convert it with Cast", i))
		}
	}
	if s := currentScope(); s.hold != nil && slices.ContainsFunc(sources, (*Tensor).IsVariable) {
		s.hold = nil // which is meant for gradients that are taken outside it
		s.run(func() { result, gradients = Gradients(f, sources...) })
		return result, gradients
	}
	tp := idleTapes.Get().(*tape)
	defer tp.recycle()
	result = tp.watch(sources, func() *Tensor {
		result := f()
		if fault := result.fault(); fault != "" {
			panic(errorf(op, nil, "in the function's result, %s", fault))
		}
		return result.value()
	})
	if !result.dtype.IsFloat() && !result.dtype.IsComplex() {
		panic(errorf(op, []*Tensor{result}, "the function's result has no gradient: want floats"))
	}
	if result.graph.explicit() {
		tp.addGraph(result.graph)
	}
	tp.backward(result)
	gradients = make([]*Tensor, len(sources))
	for i, t := range sources {
		g := tp.gradientOf(t)
		mustBeAboveSuspicion([]*Tensor{g})
		// Rules pass tensors on unchanged, but each result must be the caller's own.
		if g != nil && (g.native.shared || slices.Contains(gradients[:i], g)) {
			g = apply("Identity", nil, g)
		}
		gradients[i] = g
	}
	return result, gradients
}

// backward leaves the gradients of result in the slots of the sources.
func (tp *tape) backward(result *Tensor) {
	tp.gradients = slices.Grow(tp.gradients[:0], len(tp.makers))[:len(tp.makers)]
	if !tp.follows(result) {
		return
	}
	if result.graph == nil && len(result.shape) == 0 {
		tp.accumulate(result, one(result.dtype))
	} else {
		tp.accumulate(result, OnesLike(result))
	}
	c := &tp.call
	defer c.explainPanic()
	for i := len(tp.entries) - 1; i >= 0; i-- {
		e := &tp.entries[i]
		*c = call{upstream: c.upstream[:0]}
		reached := false
		for _, t := range e.outputs {
			var g *Tensor
			if slot, ok := tp.slots[t]; ok {
				// In a graph, a source may itself be made of another.
				g = tp.gradientOf(t)
				if tp.makers[slot] >= 0 {
					tp.gradients[slot] = nil
				}
			}
			c.upstream, reached = append(c.upstream, g), reached || g != nil
		}
		switch {
		case !reached:
		case e.device == "" && e.site == nil:
			tp.propagate(e)
		default:
			placed := currentScope()
			placed.device = cmp.Or(e.device, placed.device)
			if e.site != nil {
				placed.site = e.site.backward(e.kernel.def.Name)
			}
			placed.run(func() { tp.propagate(e) })
		}
	}
}

func (tp *tape) propagate(e *entry) {
	if e.custom != nil {
		e.custom.propagate(tp, e, tp.call.upstream[0])
	} else {
		tp.call.propagate(tp, e)
	}
}

// one is the gradient that an eager scalar starts from. Rules know it by its
// address, and then skip multiplying by it.
func one(dtype DType) *Tensor { return operandAs("Gradients", 1, dtype) }

// accumulate adds g, which may be nil, to the gradient of the followed tensor t.
func (tp *tape) accumulate(t, g *Tensor) {
	sum := &tp.gradients[tp.slots[t]]
	if *sum != nil && g != nil && t.dtype.isHalf() { // backward rounds the whole sum
		*sum, g = (*sum).as(Float32), g.as(Float32)
	}
	*sum = addGradients(*sum, g)
}

// gradientOf returns what has been accumulated for the followed tensor t, or nil.
func (tp *tape) gradientOf(t *Tensor) *Tensor {
	g := tp.gradients[tp.slots[t]]
	if g != nil && t.dtype.isHalf() {
		return g.as(t.dtype)
	}
	return g
}

func addGradients(a, b *Tensor) *Tensor {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.dtype == Variant:
		return apply("AddN", nil, a, b)
	}
	return a.Add(b)
}

// StopGradient returns t's value as a constant: no gradient flows back through it.
func (t *Tensor) StopGradient() *Tensor { return apply("StopGradient", nil, t) }

// CustomGradient returns the value of y, which was computed from inputs, with
// backward in place of the gradients of the ops that computed it. backward gets
// the gradient for y, and returns one for each input, of that input's dtype and
// shape, or nil for none. If y also depends on a source of [Gradients] that the
// inputs do not account for, that is an error.
func CustomGradient(y *Tensor, backward func(upstream *Tensor) []*Tensor, inputs ...*Tensor) *Tensor {
	const op = "CustomGradient"
	mustBeUsable(op, append([]*Tensor{y}, inputs...)...)
	if backward == nil || !y.differentiable() {
		panic(errorf(op, []*Tensor{y}, "want a tensor of floats, and a function for its gradient"))
	}
	markOpaque()
	y = y.value()
	if currentScope().hold != nil {
		inputs = valuesOf(inputs) // or the rule would reach a variable past its reads
	}
	result := y.awaitingRule()
	tell(&customRule{name: op, replaced: y, backward: backward}, inputs, []*Tensor{result})
	return result
}

// awaitingRule is StopGradient for a value that gets a custom rule. No file holds the
// rule, so the node is marked, or a saved model would seem to mean the stop.
func (t *Tensor) awaitingRule() *Tensor {
	if t.graph == nil {
		return t.StopGradient()
	}
	inputs := []*Tensor{t}
	k := callerKernel("StopGradient", nil, inputs)
	k.attrs = append(k.attrs, flagAttr(graphdef.CustomMark))
	return dispatch(k, inputs, nil)[0]
}

// customRule stands on a tape in place of ops. Without backward, it is an error
// to reach it, for the reason given.
type customRule struct {
	name, reason string
	replaced     *Tensor // the result as the ops made it
	backward     func(*Tensor) []*Tensor
}

func (r *customRule) propagate(tp *tape, e *entry, upstream *Tensor) {
	if r.backward == nil {
		panic(noGradient(r.name, e.inputs, r.reason))
	}
	if source := tp.sourceOf(r.replaced, e.inputs); source != nil {
		panic(errorf(r.name, nil, "the value also depends on a %s that is not among the inputs, whose gradient would be lost; add it, or use StopGradient on it", source.describe()))
	}
	if !slices.ContainsFunc(e.inputs, tp.follows) {
		return
	}
	gradients := r.backward(upstream)
	if len(gradients) != len(e.inputs) {
		panic(errorf(r.name, nil, "got %d gradients, want one for each of the %d inputs", len(gradients), len(e.inputs)))
	}
	for i, t := range e.inputs {
		g := gradients[i]
		if g == nil || !tp.follows(t) {
			continue
		}
		mustBeUsable(r.name, g)
		if g.dtype != t.dtype || !compatible(g.shape, t.shape) {
			panic(errorf(r.name, nil, "gradient %d is %s, want %s like its input", i, g.describe(), t.describe()))
		}
		tp.accumulate(t, g.value())
	}
}

// sourceOf returns a source that t depends on by a way that passes none of avoid.
func (tp *tape) sourceOf(t *Tensor, avoid []*Tensor) *Tensor {
	seen := map[*Tensor]bool{}
	for _, t := range avoid {
		seen[t] = true
	}
	for todo := []*Tensor{t}; len(todo) > 0; {
		t, todo = todo[len(todo)-1], todo[:len(todo)-1]
		slot, followed := tp.slots[t]
		switch {
		case !followed || seen[t]:
		case tp.makers[slot] < 0:
			return t
		default:
			seen[t], todo = true, append(todo, tp.entries[tp.makers[slot]].inputs...)
		}
	}
	return nil
}
