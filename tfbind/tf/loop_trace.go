package tf

import "slices"

// A tracedLoop is a loop on its way to being one While op. The op's state is the
// user's, then a list for each value that is collected, then the trail, if any.
type tracedLoop struct {
	loop
	scope   scope
	initial []*Tensor
	shapes  [][]int   // of the user's state, as they hold for every turn
	changed []*Tensor // the variables that must be read anew in each turn

	values []*Tensor // that the body collects
}

func (l loop) trace(s scope, initial []*Tensor) (last, collected []*Tensor) {
	t := &tracedLoop{loop: l, scope: s, initial: initial}
	_, t.shapes = signatureOf(initial)
	cond, body := t.settle()
	if len(t.values) > 0 && body.trace.xla {
		panic(errorf(l.op, nil, "XLA cannot collect values from a loop of unknown length; use Scan on sequences of a known one"))
	}
	inputs := slices.Clone(initial)
	s.run(func() {
		for _, value := range t.values {
			inputs = append(inputs, emptyList(value.dtype))
		}
		if body.trace.trail != nil {
			inputs = append(inputs, emptyTrail(body.trace.trail)...)
		}
	})
	outside := usedFromOutside(cond, body)
	op := "StatelessWhile"
	if c, b := cond.compile(outside, false), body.compile(outside, true); c.stateful() || b.stateful() {
		op = "While"
	}
	_, shapes := signatureOf(slices.Concat(body.trace.params, body.trace.function.outputs[len(inputs):]))
	inputs = append(inputs, outside...)
	k := callerKernel(op, Attrs{"cond": cond, "body": body, "output_shapes": shapes}, inputs)
	// Only a loop that is rewritten into the graph around it heeds cancellation,
	// but XLA cannot compile that.
	if !body.trace.xla {
		k.attrs = append(k.attrs, flagAttr("_lower_using_switch_merge"))
	}
	outputs := s.dispatch(k, inputs, nil)
	s.run(func() {
		if body.trace.trail == nil && !repeatable(cond.trace, body.trace) {
			markOpaque() // a later gradient cannot run this op again, but it can the Go function
		}
		for i, value := range t.values {
			collected = append(collected, stackList(outputs[len(initial)+i], value))
		}
	})
	return outputs[:len(initial):len(initial)], collected
}

// settle traces the loop again until what it assumed of shapes and variables holds.
func (t *tracedLoop) settle() (cond, body *Graph) {
	for {
		body = t.follow(nil, t.turn)
		if t.loosenShapes(body) {
			continue
		}
		cond = t.follow(body.trace.params[len(t.initial):], func(_ *Graph, state []*Tensor) []*Tensor { return []*Tensor{t.test(state)} })
		if !t.noteChanged(cond, body) {
			return cond, body
		}
	}
}

// follow traces f on the user's state. The trace also has parameters like more.
func (t *tracedLoop) follow(more []*Tensor, f func(g *Graph, state []*Tensor) []*Tensor) *Graph {
	g := newTrace(t.scope.trace)
	g.trace.branch = true
	var state []*Tensor
	for i, initial := range t.initial {
		state = append(state, g.param("state", initial.dtype, t.shapes[i]))
	}
	for _, like := range more {
		g.param("state", like.dtype, like.shape)
	}
	g.follow(t.op, t.scope.device, func() []*Tensor {
		for _, v := range t.changed {
			dispatch(v.readKernel(), []*Tensor{v}, nil) // once g has touched v, later reads stay in g
		}
		return f(g, state)
	})
	return g
}

func (t *tracedLoop) turn(g *Graph, state []*Tensor) []*Tensor {
	next := t.next(state)
	next, t.values = slices.Clip(next[:len(state)]), next[len(state):]
	for _, value := range t.values {
		next = append(next, pushBack(g.param("collected", Variant, []int{}), value))
	}
	if !t.wantsTrail(g.trace, next) {
		return next
	}
	kept := g.trace.worthKeeping(next)
	trail := []*Tensor{g.param("turns", Int32, []int{})}
	for range kept {
		trail = append(trail, g.param("trail", Variant, []int{}))
	}
	g.trace.trail = kept
	return append(next, extendTrail(trail, kept)...)
}

// wantsTrail reports whether a gradient is in sight. Without a trail it has to
// run the loop again, which takes time and cannot repeat randomness.
func (t *tracedLoop) wantsTrail(body *trace, next []*Tensor) bool {
	if body.xla || !slices.ContainsFunc(next, (*Tensor).differentiable) {
		return false
	}
	// No tape follows the state of a loop around this one.
	nested := t.scope.trace.trace != nil && t.scope.trace.trace.branch
	return nested && len(body.effects) > 0 && len(tapesOpen()) > 0 ||
		slices.ContainsFunc(slices.Concat(t.initial, body.captures, body.embedded, next), recording)
}

func (t *tracedLoop) loosenShapes(body *Graph) (loosened bool) {
	for i, old := range t.shapes {
		t.shapes[i] = looser(old, body.trace.results[i].shape)
		loosened = loosened || !slices.Equal(t.shapes[i], old) || (t.shapes[i] == nil) != (old == nil)
	}
	return loosened
}

// noteChanged finds the variables whose handles the traces take. An earlier read
// of one was moved out of the loop, and so would miss the last turn's change.
func (t *tracedLoop) noteChanged(traces ...*Graph) (found bool) {
	for _, g := range traces {
		for _, v := range g.trace.captures {
			if v.resource != nil && !slices.Contains(t.changed, v) {
				t.changed, found = append(t.changed, v), true
			}
		}
	}
	return found
}

func (g *Graph) compiledByXLA() bool { return g != nil && g.trace != nil && g.trace.xla }

// A trail is what a loop keeps so that its gradient can go through the turns
// backwards: their number, then for each tensor that is worth keeping a list of
// its values.

func emptyTrail(kept []*Tensor) []*Tensor {
	trail := []*Tensor{index("While", 0)}
	for _, t := range kept {
		trail = append(trail, emptyList(t.dtype))
	}
	return trail
}

func extendTrail(trail, values []*Tensor) []*Tensor {
	next := []*Tensor{trail[0].Add(1)}
	for i, t := range values {
		next = append(next, pushBack(trail[1+i], t))
	}
	return next
}

// worthKeeping returns, never as nil, what it takes to compute a turn's results
// again: the state that changes, and what stateful ops gave.
func (tr *trace) worthKeeping(results []*Tensor) []*Tensor {
	kept := []*Tensor{}
	for i, param := range tr.params {
		if results[i] != param && !tr.onlyFills(param, results[i]) {
			kept = append(kept, param)
		}
	}
	for _, s := range tr.stepsFor(results) {
		for _, t := range s.outputs {
			if s.kernel.def.Stateful && t.dtype != Resource {
				kept = append(kept, t)
			}
		}
	}
	return kept
}

// onlyFills reports whether the body adds an item to a list and never looks into
// it. To keep each version of such a list would take quadratic memory.
func (tr *trace) onlyFills(list, result *Tensor) bool {
	fills := false
	for _, s := range tr.steps {
		switch op := s.kernel.def.Name; {
		case (op == "TensorListPushBack" || op == "TensorListSetItem") && s.inputs[0] == list && s.outputs[0] == result:
			fills = true
		case slices.Contains(s.inputs, list) || slices.Contains(s.inputs, result):
			return false
		}
	}
	return fills
}

// stepsFor returns the steps that the results are computed by, in order.
func (tr *trace) stepsFor(results []*Tensor) []step {
	return tr.stepsWhere(results, func(step) bool { return false })
}

// stepsWhere is stepsFor, with the wanted steps and what they need as well.
func (tr *trace) stepsWhere(results []*Tensor, wanted func(step) bool) (steps []step) {
	needed := map[*Tensor]bool{}
	for _, t := range results {
		needed[t] = true
	}
	for _, s := range slices.Backward(tr.steps) {
		if wanted(s) || slices.ContainsFunc(s.outputs, func(t *Tensor) bool { return needed[t] }) {
			steps = append(steps, s)
			for _, t := range s.inputs {
				needed[t] = true
			}
		}
	}
	slices.Reverse(steps)
	return steps
}

// repeatable reports whether the traces' results follow from their inputs alone.
func repeatable(traces ...*trace) bool {
	return !slices.ContainsFunc(traces, func(tr *trace) bool {
		return slices.ContainsFunc(tr.stepsFor(tr.results), func(s step) bool { return s.kernel.def.Stateful })
	})
}
