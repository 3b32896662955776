package tf

import (
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
)

// A graph that the user builds keeps its own entries, in place of the tapes. So
// a gradient there also passes through nodes that were added before Gradients
// was called, as anyone who can see the graph would expect.

// explicit reports whether g is a graph that the user builds, not a trace.
func (g *Graph) explicit() bool { return g != nil && g.trace == nil }

// remember keeps an entry whose outputs are those of one of g's nodes.
func (g *Graph) remember(k *kernel, custom *customRule, inputs, outputs []*Tensor) {
	defer g.lock("Gradients")()
	if g.state.entries == nil {
		g.state.entries = map[tfbind.Node]entry{}
	}
	g.state.entries[outputs[0].output.Node] = entry{k, custom, nil, currentScope().device, slices.Clone(inputs), slices.Clone(outputs)}
}

// addGraph puts on the tape all of g's nodes that depend on what it follows.
func (tp *tape) addGraph(g *Graph) {
	defer g.lock("Gradients")()
	tp.mu.Lock()
	defer tp.mu.Unlock()
	defs := sync.OnceValue(func() *graphdef.Graph {
		def, err := g.native.Export()
		if err != nil {
			panic(wrapError("Gradients", err))
		}
		return graphdef.New(def, nil)
	})
	for _, node := range g.visibleNodes() {
		e, known := g.state.entries[node]
		if !known {
			for _, in := range node.Inputs() {
				e.inputs = append(e.inputs, g.tensorOf(in))
			}
			if !slices.ContainsFunc(e.inputs, tp.follows) || stopsGradient(node.Op()) && defs().Node(node.Name()).Attrs[graphdef.CustomMark] == nil {
				continue
			}
			e = loadedEntry(defs(), node, e.inputs, g.outputsOf(node))
		}
		tp.note(e.kernel, e.custom, nil, e.device, e.inputs, e.outputs)
	}
}

// loadedEntry stands for a node that came from a file.
func loadedEntry(defs *graphdef.Graph, node tfbind.Node, inputs, outputs []*Tensor) entry {
	e, n := entry{inputs: inputs, outputs: outputs}, defs.Node(node.Name())
	const reason = "as a node of a loaded graph it has no gradient, though in the graph's Func it may"
	_, hasRule := rules()[n.Op]
	switch {
	case n.Op == "NextIteration": // it leads back to nodes that have been passed over already
		panic(noGradient(n.Op, inputs, reason))
	case !hasRule || callsFunctions(n) || n.Text("_gradient_op_type") != "" || n.Attrs[graphdef.CustomMark] != nil:
		e.custom = &customRule{name: n.Op, reason: reason}
		return e
	}
	for i, t := range inputs {
		if t.dtype.IsInteger() && t.output.Node.Op() == "Const" { // rules need to see axes
			inputs[i] = loadedConstant(defs.Node(t.output.Node.Name()))
		}
	}
	e.kernel = loadedKernel(definition(n.Op), n, inputs)
	return e
}
