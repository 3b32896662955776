package tf

import "slices"

// Cond runs then if the bool scalar pred is true, and otherwise the other, and
// returns the result. In a trace or graph both are traced, the choice is made on
// every run, and their results must agree in dtype. Cond has a gradient there unless
// a branch has a custom gradient, or its result depends on random numbers that it
// draws or on a variable that it changes.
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
	mustBeUsable(op, t)
	if t.dtype != Bool || len(t.shape) > 0 {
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
		} else {
			results[i].native.marks = marksOf(t, b.trace.results[i])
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
