package tf

import (
	"slices"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
)

// trace is what a graph knows beyond its nodes when it is a function's body.
type trace struct {
	outer    *Graph // the graph whose tensors it may capture, or nil
	branch   bool   // of a Cond, or a part of a While; see readInto
	exported bool   // SaveModel calls it, and passes its captures
	xla      bool
	line     string // that made the outermost function
	number   uint32 // of the outermost trace; see noteStrays

	ended        atomic.Bool
	opaque       atomic.Bool // see markOpaque
	madeVariable atomic.Bool
	noRewrites   atomic.Bool
	heedsMarks   atomic.Bool // see areProbabilities
	function     *function   // once it is compiled

	params   []*Tensor // placeholders for the arguments
	captures []*Tensor // tensors from outside, which follow the arguments in a call
	embedded []*Tensor // those of the user's that became constants instead
	results  []*Tensor // of which some may be nil, or from outside
	steps    []step
	trail    []*Tensor // of a loop's body: what it keeps of each turn; see extendTrail

	// effects holds the last stateful node on each variable, and under nil the last
	// on any other state. Each waits for the one before, which keeps program order.
	effects map[*Tensor]tfbind.Node
}

var openTraces, lastTrace atomic.Uint32

// newTrace starts the body of a function, or inside outer of a Cond or While.
func newTrace(outer *Graph) *Graph {
	g := NewGraph()
	g.trace = &trace{outer: outer, effects: map[*Tensor]tfbind.Node{}}
	if outer != nil && outer.trace != nil {
		g.trace.number, g.trace.xla, g.trace.line = outer.trace.number, outer.trace.xla, outer.trace.line
	} else {
		g.trace.number = lastTrace.Add(1)
	}
	return g
}

// param adds a placeholder for the next argument.
func (g *Graph) param(name string, dtype DType, shape []int) *Tensor {
	defer g.lock("Function")()
	t := g.placeholder(g.claim("Input", name), dtype, shape)
	g.trace.params = append(g.trace.params, t)
	return t
}

// follow traces the ops of body, after which no more can join g.
func (g *Graph) follow(op, device string, body func() []*Tensor) {
	openTraces.Add(1)
	defer openTraces.Add(^uint32(0))
	defer g.trace.ended.Store(true)
	around := currentScope()
	s := scope{trace: g, device: device, site: around.site}
	if g.trace.outer != nil { // a function's own trace serves other callers too
		s.hold = around.hold
	}
	s.run(func() {
		for _, t := range body() {
			if t != nil {
				mustBeUsable(op, t)
				s.graphFor(op, []*Tensor{t})
				t = t.value()
				g.withLock(func() { g.capture(op, t) })
			}
			g.trace.results = append(g.trace.results, t)
		}
	})
}

// noteStrays marks eager results that depend on state with the latest trace. A
// goroutine that a traced function starts is outside its scope, so a trace that
// captures such a result would keep one value for ever.
func noteStrays(k *kernel, inputs, outputs []*Tensor) {
	var latest uint32
	if k.def.Stateful && !currentScope().eagerly {
		latest = lastTrace.Load()
	}
	for _, t := range inputs {
		latest = max(latest, t.stray)
	}
	for _, t := range outputs {
		t.stray = latest
	}
}

// replay dispatches the trace's ops again, with the tensors that are keys of
// values replaced, and returns its results. It adds to values.
func (tr *trace) replay(values map[*Tensor]*Tensor) []*Tensor {
	s := currentScope()
	defer explainPanicAt(&s.site)
	for _, step := range tr.steps {
		s.device, s.site = step.device, step.site
		for i, t := range s.dispatch(step.kernel, substituted(step.inputs, values), nil) {
			values[step.outputs[i]] = t
		}
	}
	results := substituted(tr.results, values)
	mustBeAboveSuspicion(results)
	return results
}

// touches reports whether the trace g has an op on the variable v so far.
func (g *Graph) touches(v *Tensor) bool {
	defer g.lock("Function")()
	_, ok := g.trace.effects[v]
	return ok
}

// step is an op of a trace as it was dispatched, so that it can be again.
type step struct {
	kernel          *kernel
	site            *site
	device          string
	inputs, outputs []*Tensor
}

// embeddedElements is the most that a captured tensor has if it becomes a
// constant. Shape inference and XLA need to see axes and shapes; data stays
// outside, where it is not copied.
const embeddedElements = 128

func (g *Graph) captureInTrace(t *Tensor) *Tensor {
	if t.stray >= g.trace.number {
		panic(errorf("Function", []*Tensor{t}, "another goroutine computed this from a variable or a random op during the trace, which would freeze its value; do that on the traced function's own goroutine"))
	}
	if t.graph == nil && t.resource == nil && t.dtype.hasValues() && t.Size() <= embeddedElements {
		if !t.native.shared {
			g.trace.embedded = append(g.trace.embedded, t)
		}
		return g.constant(t)
	}
	g.trace.captures = append(g.trace.captures, t)
	return g.standIn(t)
}

// standIn adds a placeholder for a tensor from outside; for a variable, its handle.
func (g *Graph) standIn(t *Tensor) *Tensor {
	if t.resource == nil {
		return g.placeholder(g.unique("captured"), t.dtype, t.shape)
	}
	handle := g.placeholder(g.unique("variable"), Resource, []int{})
	g.describeHandle(handle, t)
	return handle
}

func (g *Graph) addStep(name string, added step) []*Tensor {
	k, inputs := added.kernel, added.inputs
	if g.trace.ended.Load() {
		panic(errorf(k.def.Name, inputs, "the trace has ended, so its graph cannot grow"))
	}
	var state []*Tensor
	var after []tfbind.Node
	if k.def.Stateful {
		for _, t := range inputs {
			if t.resource != nil {
				state = append(state, t)
			}
		}
		if len(state) == 0 || len(k.functions) > 0 {
			state = append(state, nil)
		}
		for _, s := range state {
			if last, ok := g.trace.effects[s]; ok && !slices.Contains(after, last) {
				after = append(after, last)
			}
		}
	}
	node := g.addNode(name, k, added.device, inputs, after)
	for _, s := range state {
		g.trace.effects[s] = node
	}
	added.outputs = g.outputsOf(node)
	g.trace.steps = append(g.trace.steps, added)
	return added.outputs
}

// evaluate computes a tensor of a trace that depends on no argument and no
// state, such as the zeros that a variable made during the trace starts as.
func (g *Graph) evaluate(t *Tensor) *Tensor {
	if g.trace == nil {
		panic(errorf("Variable", []*Tensor{t}, "a node of a graph has no value; use the graph's own Variable"))
	}
	unlock := g.lock("Variable")
	steps := g.trace.steps
	unlock()
	for _, s := range steps {
		i := slices.Index(s.outputs, t)
		if i < 0 || s.kernel.def.Stateful {
			continue
		}
		inputs := slices.Clone(s.inputs)
		for j, in := range inputs {
			if in.graph != nil {
				inputs[j] = in.graph.evaluate(in)
			}
		}
		return s.kernel.execute(s.device, inputs, nil)[i]
	}
	panic(errorf("Variable", []*Tensor{t}, "while tracing, an initial value cannot depend on arguments, variables or randomness; make the variable before, or inside tf.Eagerly"))
}
