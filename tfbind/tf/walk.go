package tf

import (
	"context"
	"slices"
)

// A walker runs a traced function op by op, with its branches and loops, unseen by
// tapes. TensorFlow tells nothing of what happens inside a function that it runs.
type walker struct {
	ctx context.Context
	// run runs one op that holds no others. Its outputs are eager, and its own.
	run   func(step) []*Tensor
	plans map[*trace]*plan
}

// A plan is the steps of a trace that TensorFlow would not prune.
type plan struct {
	steps   []step
	lastUse map[*Tensor]int // a step's number, or -1 for a result
}

// walkable reports whether k's op only runs traces. A raw If or While may have a
// condition of another dtype.
func (k *kernel) walkable() bool {
	switch k.def.Name {
	case "If", "StatelessIf":
		return len(k.functions) == 2 && k.dtypes[0] == Bool
	case "While", "StatelessWhile":
		return len(k.functions) == 2 && len(k.functions[0].outputs) == 1 && k.functions[0].outputs[0].dtype == Bool
	}
	return k.runs != k.def.Name
}

// op runs s on its inputs, which are eager.
func (w *walker) op(s step) []*Tensor {
	k := s.kernel
	if err := w.ctx.Err(); err != nil {
		panic(wrapError(k.def.Name, err))
	}
	if !k.walkable() {
		defer explainPanicAt(&s.site)
		return w.run(s)
	}
	results := s.inputs
	switch k.def.Name {
	case "If", "StatelessIf":
		branch := k.functions[1]
		if holds(s.inputs[0]) {
			branch = k.functions[0]
		}
		results = w.call(branch, s.inputs[1:])
	case "While", "StatelessWhile":
		for holds(w.call(k.functions[0], results)[0]) {
			if err := w.ctx.Err(); err != nil {
				panic(wrapError(k.def.Name, err))
			}
			next := w.call(k.functions[1], results)
			results = append(next, results[len(next):]...)
		}
	default:
		results = w.call(k.functions[0], s.inputs)
	}
	// A result may be an input or a constant, which the caller must not own.
	outputs := make([]*Tensor, len(results))
	for i, t := range results {
		in := []*Tensor{t.handleOrSelf()}
		outputs[i] = w.run(step{kernel: identityOp.prepared().kernelFor(in, nil), site: s.site, inputs: in})[0]
	}
	return outputs
}

// holds is TensorFlow's test of a condition of bools.
func holds(condition *Tensor) bool {
	if len(condition.shape) > 0 {
		return condition.Size() > 0
	}
	return condition.Item() != 0
}

func (w *walker) call(f *function, args []*Tensor) []*Tensor {
	tr := f.body.trace
	values, p := f.bind(args), w.planOf(tr)
	for i, s := range p.steps {
		formals := s.inputs
		s.inputs = substituted(formals, values)
		for j, t := range w.op(s) {
			values[s.outputs[j]] = t
		}
		for _, t := range formals {
			if p.lastUse[t] == i {
				delete(values, t)
			}
		}
	}
	return slices.DeleteFunc(substituted(tr.results, values), func(t *Tensor) bool { return t == nil })
}

func (w *walker) planOf(tr *trace) *plan {
	if p := w.plans[tr]; p != nil {
		return p
	}
	p := &plan{lastUse: map[*Tensor]int{}}
	p.steps = tr.stepsWhere(tr.results, func(s step) bool { return s.kernel.def.Stateful })
	for i, s := range p.steps {
		for _, t := range s.inputs {
			p.lastUse[t] = i
		}
	}
	for _, t := range tr.results {
		p.lastUse[t] = -1
	}
	if w.plans == nil {
		w.plans = map[*trace]*plan{}
	}
	w.plans[tr] = p
	return p
}

// assigns reports whether s may change a variable.
func (s step) assigns() bool {
	reads := readsVariable(s.kernel.def.Name) || s.kernel.def.Name == "VariableShape"
	return !reads && slices.ContainsFunc(s.inputs, (*Tensor).IsVariable)
}
