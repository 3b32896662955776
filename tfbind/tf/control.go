package tf

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// Cond runs then if the bool scalar pred is true, and otherwise the other, and
// returns the result. In a trace or graph both are traced, the choice is made on
// every run, and their results must agree in dtype. Cond has a gradient there
// unless a branch changes a variable, draws random numbers or has a custom gradient.
func Cond(pred *Tensor, then, otherwise func() *Tensor) *Tensor {
	list := func(branch func() *Tensor) func() []*Tensor {
		if branch == nil {
			return nil
		}
		return func() []*Tensor { return []*Tensor{branch()} }
	}
	return CondAll(pred, list(then), list(otherwise))[0]
}

// CondAll is [Cond] for branches with any number of results. A result may be nil
// if it is in both.
func CondAll(pred *Tensor, then, otherwise func() []*Tensor) []*Tensor {
	pred = predicate("Cond", pred)
	if then == nil || otherwise == nil {
		panic(errorf("Cond", nil, "a branch is nil"))
	}
	switch {
	case pred.graph != nil:
		return traceCond(pred, then, otherwise)
	case pred.Item() != 0:
		return valuesOf(then())
	}
	return valuesOf(otherwise())
}

func predicate(op string, t *Tensor) *Tensor {
	if mustBeUsable(op, t); t.dtype != Bool || len(t.shape) > 0 {
		panic(errorf(op, []*Tensor{t}, "want a bool scalar as the condition"))
	}
	return t.value()
}

func traceCond(pred *Tensor, then, otherwise func() []*Tensor) []*Tensor {
	s := currentScope()
	s.trace = s.graphFor("Cond", []*Tensor{pred})
	a, b := newTrace(s.trace), newTrace(s.trace)
	a.trace.branch, b.trace.branch = true, true
	a.follow("Cond", s.device, then)
	b.follow("Cond", s.device, otherwise)
	if !slices.EqualFunc(a.trace.results, b.trace.results, func(x, y *Tensor) bool { return x == y || x != nil && y != nil && x.dtype == y.dtype }) {
		panic(errorf("Cond", nil, "the branches return (%s) and (%s), want the same dtypes", describeAll(a.trace.results), describeAll(b.trace.results)))
	}
	outside := usedFromOutside(a, b)
	fa, fb := a.compile(outside, false), b.compile(outside, false)
	dtypes, shapes := signatureOf(fa.outputs)
	for i, t := range fb.outputs {
		shapes[i] = looser(shapes[i], t.shape)
	}
	op := "StatelessIf"
	if fa.stateful() || fb.stateful() {
		op = "If"
	}
	inputs := append([]*Tensor{pred}, outside...)
	k := callerKernel(op, Attrs{"then_branch": a, "else_branch": b, "Tout": dtypes, "output_shapes": shapes}, inputs)
	results := s.dispatch(k, inputs, nil)
	for i, t := range a.trace.results {
		if t == nil {
			results = slices.Insert(results, i, nil)
		}
	}
	return results
}

// usedFromOutside includes what became constants, so that a tape sees the op depend on them.
func usedFromOutside(a, b *Graph) (outside []*Tensor) {
	for _, t := range slices.Concat(a.trace.captures, b.trace.captures, a.trace.embedded, b.trace.embedded) {
		if !slices.Contains(outside, t) {
			outside = append(outside, t)
		}
	}
	return outside
}

// looser returns the most that is known of a shape that may be a or b.
func looser(a, b []int) []int {
	if a == nil || b == nil || len(a) != len(b) {
		return nil
	}
	shape := slices.Clone(a)
	for i := range shape {
		if a[i] != b[i] {
			shape[i] = -1
		}
	}
	return shape
}

// While starts from the initial tensors or Go values and, as long as cond returns
// true of them, replaces them by the results of body. It returns the last ones.
// cond and body take them as separate *Tensor parameters or as one []*Tensor. They
// must keep their dtypes, and may change shape.
//
// In a trace or graph the loop is one op, which has no gradient. To differentiate
// a loop there, write it in Go, which unrolls it.
func While(cond, body any, initial ...any) []*Tensor {
	l := loop{newGoFunc("While", cond), newGoFunc("While", body)}
	state := make([]*Tensor, len(initial))
	for i, v := range initial {
		state[i] = l.body.tensorArgument(i+2, v)
	}
	mustBeUsable("While", state...)
	state = valuesOf(state)
	s, interrupt := currentScope(), caller.Context()
	for interrupt.Err() == nil {
		if s.trace = s.graphFor("While", state); s.trace != nil {
			return l.trace(s, state)
		}
		pred := l.test(state)
		if s.trace = pred.graph; s.trace != nil {
			return l.trace(s, state)
		}
		if pred.Item() == 0 {
			return state
		}
		state = l.next(state)
	}
	panic(wrapError("While", interrupt.Err()))
}

type loop struct{ cond, body goFunc }

func (l loop) test(state []*Tensor) *Tensor {
	results := l.cond.runOn(state)
	if len(results) != 1 {
		panic(errorf("While", nil, "the condition returns %d tensors, want one bool scalar", len(results)))
	}
	return predicate("While", results[0])
}

func (l loop) next(state []*Tensor) []*Tensor {
	next := l.body.runOn(state)
	if !slices.EqualFunc(state, next, func(x, y *Tensor) bool { return y != nil && x.dtype == y.dtype }) {
		panic(errorf("While", nil, "the body takes (%s) and returns (%s), want the same dtypes", describeAll(state), describeAll(next)))
	}
	return valuesOf(next)
}

func (l loop) trace(s scope, state []*Tensor) []*Tensor {
	dtypes, shapes := signatureOf(state)
	follow := func(f func([]*Tensor) []*Tensor) *Graph {
		g := newTrace(s.trace)
		for i := range state {
			g.param("state", dtypes[i], shapes[i])
		}
		g.follow("While", s.device, func() []*Tensor { return f(g.trace.params) })
		return g
	}
	// The body is traced again until the shapes hold for every turn.
	var body *Graph
	for settled := false; !settled; {
		body, settled = follow(l.next), true
		for i, t := range body.trace.results {
			if shape := looser(shapes[i], t.shape); !slices.Equal(shape, shapes[i]) || (shape == nil) != (shapes[i] == nil) {
				shapes[i], settled = shape, false
			}
		}
	}
	cond := follow(func(state []*Tensor) []*Tensor { return []*Tensor{l.test(state)} })
	outside := usedFromOutside(cond, body)
	op := "StatelessWhile"
	if c, b := cond.compile(outside, false), body.compile(outside, true); c.stateful() || b.stateful() {
		op = "While"
	}
	_, passedShapes := signatureOf(body.trace.function.outputs[len(state):])
	inputs := slices.Concat(state, outside)
	k := callerKernel(op, Attrs{"cond": cond, "body": body, "output_shapes": append(shapes, passedShapes...)}, inputs)
	// Only a loop that is rewritten into the graph around it heeds cancellation,
	// but XLA cannot compile that.
	if !body.trace.xla {
		k.attrs = append(k.attrs, flagAttr("_lower_using_switch_merge"))
	}
	return s.dispatch(k, inputs, nil)[:len(state)]
}
