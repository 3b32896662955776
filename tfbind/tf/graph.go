package tf

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
)

// Graph is a dataflow graph. An op on one of its tensors joins it, and a
// [Session] runs it. The zero Graph is not usable; call [NewGraph].
type Graph struct {
	native  tfbind.Graph
	cleanup runtime.Cleanup
	trace   *trace // of a traced function; nil in a graph that the user builds

	// Of an outermost graph; see unknownsize.go.
	toldUnknown atomic.Bool
	pretend     sizesByAxis

	copying sync.Mutex // held while a session adds its guarded copy of some nodes

	mu       sync.Mutex
	suffixes map[string]int            // the next to try after each name
	captured map[*Tensor]*Tensor       // tensors from outside, to their nodes here
	tensors  map[tfbind.Output]*Tensor // so that a node is one tensor to a tape
	state    graphState

	functions []*function // that its nodes call, at any depth
	blocks    bool        // a run may wait for ever
	keeps     bool        // a kernel of it keeps state
	hasRefs   bool        // it has old-style variables, which change in place
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	eagerContext()
	g := &Graph{native: tfbind.NewGraph(), suffixes: map[string]int{}, captured: map[*Tensor]*Tensor{}, tensors: map[tfbind.Output]*Tensor{}}
	g.cleanup = runtime.AddCleanup(g, tfbind.Graph.Delete, g.native)
	return g
}

// lock guards g's maps, and keeps g alive while C has it: defer g.lock(op)().
func (g *Graph) lock(op string) (unlock func()) {
	if g == nil || g.tensors == nil {
		panic(errorf(op, nil, "the graph is nil; make one with tf.NewGraph or tf.LoadGraph"))
	}
	g.mu.Lock()
	return g.mu.Unlock
}

func (g *Graph) withLock(f func()) {
	defer g.lock("")()
	f()
}

// Placeholder adds an input, which a run must feed. A dimension of -1 takes any
// size, and no dimensions make a scalar.
func (g *Graph) Placeholder(name string, dtype DType, shape ...int) *Tensor {
	defer g.lock("Placeholder")()
	return g.placeholder(g.claim("Placeholder", name), dtype, append([]int{}, shape...))
}

func (g *Graph) placeholder(name string, dtype DType, shape []int) *Tensor {
	return g.add(name, "Placeholder", Attrs{"dtype": dtype, "shape": shape})
}

// Const adds a constant, converted as [Const] does. A variable is frozen at its
// present value.
func (g *Graph) Const(value any, dtype ...DType) *Tensor {
	var t *Tensor
	Eagerly(func() { t = Const(value, dtype...) })
	defer g.lock("Const")()
	return g.constant(t)
}

func (g *Graph) constant(t *Tensor) *Tensor {
	return g.add(g.unique("Const"), "Const", Attrs{"dtype": t.dtype, "value": t})
}

// Op is the function [Op], but adds the op to g even if no input is a tensor of g,
// as for a queue or a random op.
func (g *Graph) Op(name string, inputs []any, attrs Attrs) (outputs []*Tensor) {
	g.lock(name)()
	s := currentScope()
	s.trace = g
	s.run(func() { outputs = Op(name, inputs, attrs) })
	return outputs
}

// Named gives a tensor of a graph a name to fetch it by. It adds an Identity
// node, and returns that. A name that is taken is an error. In a trace, a taken
// name gets a suffix; on an eager tensor, Named does nothing.
func (t *Tensor) Named(name string) *Tensor {
	mustBeUsable("Named", t)
	s := currentScope()
	g := s.graphFor("Named", []*Tensor{t})
	if g == nil {
		return t
	}
	inputs := []*Tensor{t.value()}
	k := lookup("Identity", nil).kernelFor(inputs, nil)
	at := s.siteToKeep(g)
	outputs := g.apply(name, step{kernel: k, site: at, device: s.device, inputs: inputs})
	record(k, at, inputs, outputs)
	return outputs[0]
}

// Name returns the name of a graph's tensor, as "y" or "split:1", or of a loaded
// model's variable, as "dense/kernel", or else "".
func (t *Tensor) Name() string {
	switch {
	case t != nil && t.origin != nil && t.resource != nil:
		return t.origin.name
	case t == nil || t.graph == nil:
		return ""
	}
	defer runtime.KeepAlive(t)
	return outputName(t.output)
}

// Graph returns the graph or trace that t is a node of, or nil.
func (t *Tensor) Graph() *Graph {
	t.mustExist("Graph")
	return t.graph
}

func outputName(o tfbind.Output) string {
	if o.Index == 0 {
		return o.Node.Name()
	}
	return fmt.Sprintf("%s:%d", o.Node.Name(), o.Index)
}

// Tensor looks up a node's output by a name such as "y" or "y:0".
func (g *Graph) Tensor(name string) (t *Tensor, err error) {
	defer catch(&err)
	defer g.lock("Tensor")()
	o, err := g.find(name)
	if err == nil && o.Index < 0 {
		err = fmt.Errorf("the node %q has no outputs", name)
	}
	if err != nil {
		return nil, err
	}
	return g.tensorOf(o), nil
}

// find looks up an output. For a node without outputs the index is -1.
func (g *Graph) find(name string) (tfbind.Output, error) {
	nodeName, suffix, indexed := strings.Cut(name, ":")
	node, ok := g.native.Node(nodeName)
	if !ok || node.Name() != nodeName {
		var names []string
		for _, n := range g.visibleNodes() {
			names = append(names, n.Name())
		}
		return tfbind.Output{}, fmt.Errorf("the graph has no node %q%s", nodeName, spell.Choices(nodeName, "nodes", names))
	}
	count := node.NumOutputs()
	if !indexed {
		return tfbind.Output{Node: node, Index: int32(min(0, count-1))}, nil
	}
	index, err := strconv.Atoi(suffix)
	if err != nil || index < 0 || index >= count {
		return tfbind.Output{}, fmt.Errorf("the graph has no tensor %q: the number of %q's outputs is %d", name, nodeName, count)
	}
	return tfbind.Output{Node: node, Index: int32(index)}, nil
}

// Node describes one node of a graph.
type Node struct {
	Name, Op string
	Device   string    // as asked for, or ""
	Inputs   []string  // tensors' names, then "^name" for each node that must run first
	Outputs  []*Tensor // with their dtypes and inferred shapes
}

// Nodes lists g's nodes in the order that they were added.
func (g *Graph) Nodes() []Node {
	defer g.lock("Nodes")()
	var nodes []Node
	for _, n := range g.visibleNodes() {
		node := Node{Name: n.Name(), Op: n.Op(), Device: n.Device(), Outputs: g.outputsOf(n)}
		for _, in := range n.Inputs() {
			node.Inputs = append(node.Inputs, outputName(in))
		}
		for _, before := range n.After() {
			node.Inputs = append(node.Inputs, "^"+before.Name())
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// String returns the number of g's nodes, as "graph of 7 nodes".
func (g *Graph) String() string {
	if g == nil {
		return "<nil>"
	}
	defer g.lock("String")()
	return fmt.Sprintf("graph of %d nodes", len(g.visibleNodes()))
}

// hiddenPrefix starts the names of nodes that sessions add for their own use.
const hiddenPrefix = graphdef.HiddenPrefix

func (g *Graph) visibleNodes() []tfbind.Node {
	return slices.DeleteFunc(g.native.Nodes(), func(n tfbind.Node) bool { return strings.HasPrefix(n.Name(), hiddenPrefix) })
}

var nodeName = lazyRegexp(`^[A-Za-z0-9.][A-Za-z0-9_.\-/]*$`)

// claim checks a name that the user chose.
func (g *Graph) claim(op, name string) string {
	if !nodeName().MatchString(name) || strings.HasPrefix(name, hiddenPrefix) {
		panic(errorf(op, nil, "%q cannot name a node: use letters, digits and _ . - /, and start with a letter or digit", name))
	}
	if g.trace != nil {
		return g.unique(name)
	}
	if _, taken := g.native.Node(name); taken {
		panic(errorf(op, nil, "the name %q is already taken in this graph", name))
	}
	return name
}

// unique returns base, with a suffix if a node has that name.
func (g *Graph) unique(base string) string {
	for {
		name, n := base, g.suffixes[base]
		g.suffixes[base]++
		if n > 0 {
			name = fmt.Sprint(base, "_", n)
		}
		if _, taken := g.native.Node(name); !taken {
			return name
		}
	}
}

// apply adds an op for dispatch, under a name of its own if name is "".
func (g *Graph) apply(name string, s step) []*Tensor {
	k, inputs := s.kernel, s.inputs
	defer g.lock(k.def.Name)()
	if name == "" {
		name = g.unique(strings.TrimLeft(k.def.Name, "_"))
	} else {
		name = g.claim("Named", name)
	}
	if g.trace != nil {
		return g.addStep(name, s)
	}
	if k.def.Name == "ReadVariableOp" && inputs[0].resource != nil {
		return []*Tensor{g.add(name, "Identity", nil, g.valueAtStart(inputs[0]))}
	}
	return g.outputsOf(g.addNode(name, k, s.device, inputs, nil))
}

// add adds a node that traces and tapes need not know of, and returns its first output.
func (g *Graph) add(name, op string, attrs Attrs, inputs ...*Tensor) *Tensor {
	return g.tensorOf(tfbind.Output{Node: g.addAfter(nil, name, op, attrs, inputs...)})
}

func (g *Graph) addAfter(after []tfbind.Node, name, op string, attrs Attrs, inputs ...*Tensor) tfbind.Node {
	return g.addNode(name, lookup(op, attrs).kernelFor(inputs, nil), "", inputs, after)
}

func (g *Graph) addNode(name string, k *kernel, device string, inputs []*Tensor, after []tfbind.Node) tfbind.Node {
	spec := tfbind.NodeSpec{Op: k.def.Name, Name: name, Device: device, Attrs: k.attrs, After: after}
	rest := inputs
	for i, arg := range k.def.Inputs {
		in := tfbind.Input{List: arg.IsList()}
		for _, t := range rest[:k.counts[i]] {
			in.Outputs = append(in.Outputs, g.capture(k.def.Name, t).output)
		}
		spec.Inputs, rest = append(spec.Inputs, in), rest[k.counts[i]:]
	}
	g.addFunctions(k.functions)
	g.blocks, g.keeps, g.hasRefs = g.blocks || k.blocks, g.keeps || k.keeps, g.hasRefs || isRefVariable(k.def.Name)
	node, err := g.native.Add(spec)
	if err != nil {
		panic(wrapError(k.def.Name, err, inputs...))
	}
	return node
}

// capture returns the node that stands for t in g; for a variable, its handle.
func (g *Graph) capture(op string, t *Tensor) *Tensor {
	if t.graph == g {
		return t.handleOrSelf()
	}
	node, ok := g.captured[t]
	switch {
	case ok:
		return node
	case g.trace != nil:
		node = g.captureInTrace(t)
	case t.resource != nil || !t.dtype.hasValues():
		panic(errorf(op, []*Tensor{t}, "a graph can read an eager variable but not change it, hold its handle or read it in a While; use the graph's own Variable, or tf.Function"))
	default:
		node = g.constant(t)
	}
	g.captured[t] = node
	return node
}

func (g *Graph) outputsOf(node tfbind.Node) []*Tensor {
	outputs := make([]*Tensor, node.NumOutputs())
	for i := range outputs {
		outputs[i] = g.tensorOf(tfbind.Output{Node: node, Index: int32(i)})
	}
	return outputs
}

func (g *Graph) tensorOf(o tfbind.Output) *Tensor {
	t, ok := g.tensors[o]
	if !ok {
		t = &Tensor{graph: g, output: o}
		t.dtype, t.shape = g.infer(o)
		g.tensors[o] = t
	}
	return t
}

// referenceDType is added to the dtype of an old-style variable.
const referenceDType = 100

func (g *Graph) infer(o tfbind.Output) (DType, []int) {
	shape, _ := g.native.Shape(o) // a failure leaves the shape unknown
	return DType(o.DType() % referenceDType), shape
}

func isRefVariable(op string) bool { return op == "VariableV2" || op == "Variable" }

// outermost returns the trace or graph that g runs inside, or g itself.
func (g *Graph) outermost() *Graph {
	for g.trace != nil && g.trace.outer != nil {
		g = g.trace.outer
	}
	return g
}

// within reports whether g is a trace that runs, at any depth, inside outer.
func (g *Graph) within(outer *Graph) bool {
	return g.trace != nil && g.trace.outer != nil && (g.trace.outer == outer || g.trace.outer.within(outer))
}
