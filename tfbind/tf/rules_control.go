package tf

import (
	"cmp"
	"slices"
)

func controlRules(rs ruleSet) {
	rs.add("If StatelessIf", anyDType|everyOutput, nil, func(c *call) *Tensor { return c.once(c.throughBranches)[c.i] })
	rs.add("While StatelessWhile", anyDType|everyOutput, func(c *call) *Tensor { return c.once(c.throughLoop)[c.i] })
	listRules(rs)
}

// throughBranches returns the gradients for the followed inputs of a Cond. The
// branch that was taken runs again under a tape, without its side effects.
func (c *call) throughBranches() []*Tensor {
	branch := func(f *function) func() []*Tensor {
		switch {
		case !repeatable(f.body.trace):
			panic(c.refuse("when a branch of a traced Cond changes state that its result depends on, or draws random numbers"))
		case f.body.trace.opaque.Load():
			panic(c.refuse("when a branch of a traced Cond has a custom gradient"))
		}
		return func() []*Tensor { return c.throughBranch(f) }
	}
	return CondAll(c.in[0].as(Bool), branch(c.kernel.functions[0]), branch(c.kernel.functions[1]))
}

func (c *call) throughBranch(f *function) []*Tensor {
	tr := f.body.trace
	values := f.bind(c.in[1:])
	var formals []*Tensor
	var positions []int
	for i, formal := range f.formals() {
		if t := c.in[i+1]; c.tape.follows(t) && t.resource == nil {
			formals, positions = append(formals, formal), append(positions, i+1)
		}
	}
	results := slices.DeleteFunc(slices.Clone(tr.results), func(y *Tensor) bool { return y == nil })
	gradients := make([]*Tensor, len(c.in))
	for i, g := range tr.pullBack(values, formals, results, c.upstream) {
		gradients[positions[i]] = orZeros(g, values[formals[i]])
	}
	return gradients
}

// formals returns the tensors that stand for a call's inputs in f's trace.
func (f *function) formals() []*Tensor { return slices.Concat(f.body.trace.params, f.outside) }

func (f *function) bind(inputs []*Tensor) map[*Tensor]*Tensor {
	values := map[*Tensor]*Tensor{}
	for i, formal := range f.formals() {
		values[formal] = inputs[i]
	}
	return values
}

func orZeros(g, like *Tensor) *Tensor {
	if g == nil {
		return ZerosLike(like)
	}
	return g
}

// recompute dispatches the steps that results need, on the given values, to which
// it adds. No stateful op runs twice: the tapes are told of it with the outputs
// that values holds.
func (tr *trace) recompute(values map[*Tensor]*Tensor, results []*Tensor) []*Tensor {
	s := currentScope()
	for _, step := range tr.stepsFor(results) {
		inputs := substituted(step.inputs, values)
		if step.kernel.def.Stateful {
			record(step.kernel, step.site, inputs, substituted(step.outputs, values))
			continue
		}
		s.device, s.site = step.device, step.site
		for i, t := range s.dispatch(step.kernel, inputs, nil) {
			values[step.outputs[i]] = t
		}
	}
	return substituted(results, values)
}

func substituted(tensors []*Tensor, values map[*Tensor]*Tensor) []*Tensor {
	tensors = slices.Clone(tensors)
	for i, t := range tensors {
		tensors[i] = cmp.Or(values[t], t)
	}
	return tensors
}

// pullBack returns the gradient, or nil, for the value of each of formals, given
// those of the results, of which some may be nil.
func (tr *trace) pullBack(values map[*Tensor]*Tensor, formals, results, upstream []*Tensor) []*Tensor {
	for _, formal := range formals {
		if t := values[formal]; t.resource == nil {
			values[formal] = identityOp.call(t) // one tensor may be several inputs
		}
	}
	sources := substituted(formals, values)
	tp := idleTapes.Get().(*tape)
	defer tp.recycle()
	tp.backward(tp.watch(sources, func() *Tensor {
		outputs, end := tr.recompute(values, results), Const(0.0)
		seed := &customRule{name: "Gradients", backward: func(*Tensor) []*Tensor { return upstream }}
		tp.mu.Lock()
		defer tp.mu.Unlock()
		tp.note(nil, seed, nil, "", outputs, []*Tensor{end})
		return end
	}))
	gradients := make([]*Tensor, len(sources))
	for i, t := range sources {
		gradients[i] = tp.gradientOf(t)
	}
	return gradients
}

// throughLoop returns the gradients for the inputs of a While. A second loop goes
// through the trail backwards, and computes each turn again under a tape. Its
// state is the turn, the gradients of the state, and the sums of those of the
// tensors from outside.
func (c *call) throughLoop() []*Tensor {
	body := c.kernel.functions[1]
	tr, formals := body.body.trace, body.formals()
	switch {
	case currentScope().trace.compiledByXLA():
		panic(c.refuse("under XLA, though Scan and a Go loop have"))
	case tr.opaque.Load() && (tr.trail != nil || repeatable(tr)):
		panic(c.refuse("when the body of a traced loop has a custom gradient"))
	}
	kept, trail := c.trail()
	active := c.activeInputs()
	var sources, results []*Tensor
	state := []*Tensor{trail[0]}
	for _, i := range active {
		sources = append(sources, formals[i])
		if i < len(tr.params) {
			results, state = append(results, tr.results[i]), append(state, orZeros(c.upstream[i], c.out[i]))
		} else {
			state = append(state, summable(ZerosLike(c.in[i])))
		}
	}
	back := loop{op: "While"}
	back.cond = func(state []*Tensor) []*Tensor { return []*Tensor{state[0].Greater(0)} }
	back.body = func(state []*Tensor) []*Tensor {
		turn, sums := state[0].Sub(1), state[1:]
		values := c.valuesInTurn(turn, kept, trail[1:])
		next := []*Tensor{turn}
		for i, g := range tr.pullBack(values, sources, results, sums[:len(results)]) {
			if i < len(results) {
				g = orZeros(g, values[sources[i]])
			} else {
				g = addGradients(sums[i], summable(g))
			}
			next = append(next, likeInput(g, values[sources[i]]))
		}
		return next
	}
	state, _ = back.run(state)
	gradients := make([]*Tensor, len(c.in))
	for j, i := range active {
		gradients[i] = likeInput(state[1+j].as(c.in[i].dtype), c.in[i])
	}
	return gradients
}

// summable widens a gradient, or nil, to which many turns will add.
func summable(g *Tensor) *Tensor {
	if g != nil && g.dtype.isHalf() {
		return g.as(Float32)
	}
	return g
}

// likeInput restores what is known of a gradient's shape.
func likeInput(g, input *Tensor) *Tensor {
	if g.graph == nil || input.shape == nil || g.shape != nil && slices.Equal(g.shape, input.shape) {
		return g
	}
	return apply("EnsureShape", Attrs{"shape": input.shape}, g)
}

// trail returns the tensors of the body that the loop kept, and their trail. A
// loop that kept none runs again, without its side effects.
func (c *call) trail() (kept, trail []*Tensor) {
	cond, body := c.kernel.functions[0], c.kernel.functions[1]
	tr := body.body.trace
	n := len(tr.params)
	if tr.trail != nil {
		return tr.trail, c.out[n-len(tr.trail)-1 : n]
	}
	if !repeatable(cond.body.trace, tr) {
		panic(c.refuse("when it draws random numbers or depends on state that it changes, unless it is traced inside Gradients"))
	}
	kept = tr.worthKeeping(tr.results)
	again := loop{op: "While"}
	again.cond = func(state []*Tensor) []*Tensor {
		pred := cond.body.trace.recompute(cond.bind(slices.Concat(state[:n], c.in[n:])), cond.body.trace.results)
		return []*Tensor{pred[0].as(Bool)}
	}
	again.body = func(state []*Tensor) []*Tensor {
		values := body.bind(slices.Concat(state[:n], c.in[n:]))
		return append(tr.recompute(values, tr.results), extendTrail(state[n:], substituted(kept, values))...)
	}
	s := currentScope()
	s.trace = c.y.graph // which cannot take eager lists
	s.run(func() { trail, _ = again.run(slices.Concat(c.in[:n], emptyTrail(kept))) })
	return kept, trail[n:]
}

// valuesInTurn returns what the body's formals and stateful outputs were in a turn.
func (c *call) valuesInTurn(turn *Tensor, kept, lists []*Tensor) map[*Tensor]*Tensor {
	body := c.kernel.functions[1]
	values := body.bind(c.in)
	for i, param := range body.body.trace.params {
		if body.body.trace.results[i] != param {
			values[param] = c.out[i] // of a list that is only filled, any version long enough will do
		}
	}
	for i, t := range kept {
		values[t] = listItem(lists[i], turn, t.dtype, partialShape(t.shape))
	}
	return values
}

// activeInputs returns, in order, the positions of the loop's inputs that in some
// turn both depend on a source and bear on an output that has a gradient.
func (c *call) activeInputs() (active []int) {
	body := c.kernel.functions[1]
	tr, formals := body.body.trace, body.formals()
	forwards, backwards := map[*Tensor][]*Tensor{}, map[*Tensor][]*Tensor{}
	link := func(from, to *Tensor) {
		if from.differentiable() && to.differentiable() {
			forwards[from], backwards[to] = append(forwards[from], to), append(backwards[to], from)
		}
	}
	for _, s := range tr.steps {
		for _, in := range s.inputs {
			for _, out := range s.outputs {
				if !stopsGradient(s.kernel.def.Name) {
					link(in, out)
				}
			}
		}
	}
	var starts, ends []*Tensor
	for i, formal := range formals {
		if c.tape.follows(c.in[i]) {
			starts = append(starts, formal)
		}
	}
	for i, param := range tr.params {
		link(tr.results[i], param)
		if c.upstream[i] != nil {
			ends = append(ends, param)
		}
	}
	varied, useful := reachable(starts, forwards), reachable(ends, backwards)
	for i, formal := range formals {
		if varied[formal] && useful[formal] {
			active = append(active, i)
		}
	}
	return active
}

func reachable(from []*Tensor, links map[*Tensor][]*Tensor) map[*Tensor]bool {
	reached := map[*Tensor]bool{}
	for len(from) > 0 {
		t := from[len(from)-1]
		from = from[:len(from)-1]
		if !reached[t] {
			reached[t], from = true, append(from, links[t]...)
		}
	}
	return reached
}
