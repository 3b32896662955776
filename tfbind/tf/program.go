package tf

import (
	"cmp"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// A program runs a loaded graph's nodes as this package's own ops. So tapes and
// traces see them as they would a Go function's, and every rule applies.
type program struct {
	// values holds the outputs that are the same in every run: constants, variables and tables.
	values map[*graphdef.Node]*Tensor
	frozen map[*Tensor]bool // variables that get no gradient
}

// load checks that all of b's nodes can run, and fills in p.values. state returns
// the variable or table that a node stands for.
func (p *program) load(b *graphdef.Block, state func(*graphdef.Node) *Tensor) {
	for _, n := range b.Nodes {
		for _, inner := range n.Blocks {
			p.load(inner, state)
		}
		if n.Gradient != nil {
			p.load(n.Gradient.Block, state)
		}
		switch {
		case n.Op == "Const":
			p.values[n] = loadedConstant(n)
		case n.Op == "Placeholder" || n.Op == "PlaceholderV2":
			panic(errorf("", nil, "it needs the placeholder %s, which is not among the inputs", n.Name))
		case isVariableOp(n.Op) || namedTableOps[n.Op] == "HashTableV2":
			p.values[n] = state(n)
		case n.Op != "Alias" && n.Blocks == nil && tensorArrayOps()[n.Op] == nil:
			mustRunAlone(n)
		}
	}
}

func isVariableOp(op string) bool { return op == "VarHandleOp" || isRefVariable(op) }

func loadedConstant(n *graphdef.Node) *Tensor {
	proto := []*Tensor{operandAs(n.Op, string(n.Attrs["value"].Get(field.AttrValueTensor)), String)}
	t := lookup("ParseTensor", Attrs{"out_type": DType(n.Type("dtype"))}).kernelFor(proto, nil).execute("", proto, nil)[0]
	proto[0].Close()
	t.native.shared = true
	return t
}

// mustRunAlone refuses a node that holds state which only the model's session has,
// or that hands functions to TensorFlow.
func mustRunAlone(n *graphdef.Node) {
	def := definition(onResources(n.Op))
	makesState := slices.ContainsFunc(def.Outputs, func(out opdef.Arg) bool { return out.Ref || DType(out.Type) == Resource })
	if makesState || callsFunctions(n) {
		panic(errorf("", nil, "it has a %s, the node %s, which runs only in a session, as by the model's Call", n.Op, n.Name))
	}
}

func callsFunctions(n *graphdef.Node) bool {
	for _, value := range n.Attrs {
		if value.Get(field.AttrValueFunc) != nil || value.Get(field.AttrValueList).Get(field.ListValueFunc) != nil {
			return true
		}
	}
	return false
}

// onResources returns the op that does to our variables and tables what op does to
// TensorFlow 1's references, or op itself if that takes none.
func onResources(op string) string {
	if !slices.ContainsFunc(definition(op).Inputs, func(in opdef.Arg) bool { return in.Ref }) {
		return op
	}
	for _, twin := range []string{op + "VariableOp", "Resource" + op, op + "V2"} {
		if _, err := opdef.Lookup(twin); err == nil {
			return twin
		}
	}
	panic(errorf("", nil, "it has a %s, which runs only in a session, as by the model's Call", op))
}

// run returns the results of b, of which some may be arguments, constants or variables.
func (p *program) run(b *graphdef.Block, args []*Tensor) []*Tensor {
	values := make(map[graphdef.Value]*Tensor, len(b.Nodes))
	for i, param := range b.Params {
		values[param] = args[i]
	}
	get := func(wanted []graphdef.Value) []*Tensor {
		tensors := make([]*Tensor, len(wanted))
		for i, v := range wanted {
			if values[v] == nil {
				panic(errorf("", nil, "the node %s gives no output %d", v.Node.Name, v.Index))
			}
			tensors[i] = values[v]
		}
		return tensors
	}
	for _, n := range b.Nodes {
		inputs := get(n.Inputs)
		outputs := p.node(n, inputs)
		if n.Gradient != nil {
			outputs = p.withGradient(n.Gradient, inputs, get(n.Gradient.Captures))
		} else if n.Custom {
			outputs = withLostGradient(outputs)
		}
		for i, t := range outputs {
			if v := (graphdef.Value{Node: n, Index: i}); values[v] == nil {
				values[v] = withSavedRank(t, v)
			}
		}
	}
	return get(b.Results)
}

// withSavedRank restores what inference here cannot know, such as the shape of a list's items.
func withSavedRank(t *Tensor, v graphdef.Value) *Tensor {
	if t.shape == nil && t.dtype.hasValues() && v.Shape() != nil {
		return apply("EnsureShape", Attrs{"shape": v.Shape()}, t)
	}
	return t
}

// read returns the value of t, if that is a variable.
func (p *program) read(t *Tensor) *Tensor {
	if p.frozen[t] {
		return t.readInto(currentScope().graphFor("ReadVariableOp", []*Tensor{t}), new(hold))
	}
	return t.value()
}

func (p *program) readAll(tensors []*Tensor) []*Tensor {
	values := make([]*Tensor, len(tensors))
	for i, t := range tensors {
		values[i] = p.read(t)
	}
	return values
}

func (p *program) node(n *graphdef.Node, in []*Tensor) []*Tensor {
	if t := p.values[n]; t != nil {
		return []*Tensor{t}
	}
	switch n.Op {
	case "Alias":
		return in
	case "NoOp":
		return nil
	case "Identity", "ReadVariableOp":
		if DType(n.Type("T")) == Resource {
			return in
		}
		return p.readAll(in)
	case "Shape":
		if fullyKnown(in[0].shape) { // rules then know the axes and sizes that come of it
			return []*Tensor{operandAs(n.Op, in[0].shape, cmp.Or(DType(n.Type("out_type")), Int32))}
		}
	case "If":
		return CondAll(loadedCondition(p.read(in[0])), p.branch(n.Blocks[0], in[1:]), p.branch(n.Blocks[1], in[1:]))
	case "Case":
		return p.choose(p.read(in[0]), 0, n.Blocks, in[1:])
	case "While":
		return p.loop(n.Blocks[0], n.Blocks[1], in)
	}
	if translate := tensorArrayOps()[n.Op]; translate != nil {
		return translate(n, p.readAll(in))
	}
	return p.op(n, in)
}

func (p *program) op(n *graphdef.Node, in []*Tensor) []*Tensor {
	def := definition(onResources(n.Op))
	k := loadedKernel(def, n, in)
	frozen := false
	for i, t := range in {
		if k.handles[i] {
			frozen = frozen || p.frozen[t]
		} else {
			in[i] = p.read(t)
		}
	}
	outputs := dispatch(k, in, nil)
	if def.Name != n.Op && len(outputs) == 0 {
		return in[:1] // an update of a reference returns that
	}
	for i, t := range outputs {
		if frozen {
			outputs[i] = t.StopGradient()
		}
	}
	return outputs
}

// loadedKernel gives def the attributes of n, but for those that follow from the inputs.
func loadedKernel(def *opdef.Op, n *graphdef.Node, inputs []*Tensor) *kernel {
	key := pb.Message(def.Name + "\x00")
	for i, a := range def.Attrs {
		if value, given := n.Attrs[a.Name]; given && !a.Inferred {
			key = key.Put(i+1, value)
		}
	}
	var counts []int
	total := 0
	for _, arg := range def.Inputs {
		counts, total = append(counts, n.Length(arg)), total+n.Length(arg)
	}
	if total != len(inputs) {
		panic(errorf(n.Op, inputs, "the node %s wants %d inputs", n.Name, total))
	}
	return lookupKey(def.Name, key).kernelFor(inputs, counts)
}

func loadedCondition(t *Tensor) *Tensor {
	if t.shape == nil || len(t.shape) > 0 {
		t = t.Reshape()
	}
	return t.truth("If")
}

func (p *program) branch(b *graphdef.Block, args []*Tensor) func() []*Tensor {
	return func() []*Tensor { return p.readAll(p.run(b, args)) }
}

// choose runs the branch of that number, or else the last.
func (p *program) choose(number *Tensor, first int, branches []*graphdef.Block, args []*Tensor) []*Tensor {
	if first == len(branches)-1 {
		return p.branch(branches[first], args)()
	}
	return CondAll(number.Equal(first), p.branch(branches[first], args), func() []*Tensor { return p.choose(number, first+1, branches, args) })
}

// loop leaves out of the state what the body only passes on, such as variables.
func (p *program) loop(cond, body *graphdef.Block, all []*Tensor) []*Tensor {
	var changing []int
	for i := range all {
		if !body.Keeps(i) {
			changing = append(changing, i)
		}
	}
	whole := func(state []*Tensor) []*Tensor {
		tensors := slices.Clone(all)
		for j, i := range changing {
			tensors[i] = state[j]
		}
		return tensors
	}
	stateOf := func(tensors []*Tensor) (state []*Tensor) {
		for _, i := range changing {
			state = append(state, p.read(tensors[i]))
		}
		return state
	}
	l := loop{op: "While"}
	l.cond = func(state []*Tensor) []*Tensor {
		return []*Tensor{loadedCondition(p.read(p.run(cond, whole(state))[0]))}
	}
	l.body = func(state []*Tensor) []*Tensor { return stateOf(p.run(body, whole(state))) }
	last, _ := l.run(stateOf(all))
	return whole(last)
}

// withGradient returns the inputs, and gives the results among them the saved gradient.
func (p *program) withGradient(g *graphdef.Gradient, inputs, captures []*Tensor) []*Tensor {
	markOpaque()
	outputs := slices.Clone(inputs)
	for i, y := range inputs {
		if !y.differentiable() || y.resource != nil || slices.Contains(g.Inputs, i) {
			continue
		}
		backward := func(upstream *Tensor) []*Tensor {
			all := slices.Clone(inputs)
			for j, t := range inputs {
				all[j] = upstream
				if j != i {
					all[j] = ZerosLike(t)
				}
			}
			gradients := make([]*Tensor, len(inputs))
			for j, gradient := range p.run(g.Block, append(all, captures...)) {
				if at := g.Inputs[j]; !p.frozen[inputs[at]] {
					gradients[at] = gradient
				}
			}
			return gradients
		}
		outputs[i] = y.awaitingRule()
		tell(&customRule{name: "CustomGradient", backward: backward}, inputs, outputs[i:i+1])
	}
	return outputs
}

// withLostGradient says so if a gradient passes where Python would use another rule.
func withLostGradient(outputs []*Tensor) []*Tensor {
	outputs = slices.Clone(outputs)
	for i, y := range outputs {
		if y.differentiable() && y.resource == nil {
			outputs[i] = CustomGradient(y, func(g *Tensor) []*Tensor {
				notice.Give("the model has a custom gradient that was not saved with it, so its ops are differentiated as they stand; if that differs, use the function that it was saved from, or export it from TensorFlow 2 in Python")
				return []*Tensor{g}
			}, y)
		}
	}
	return outputs
}
