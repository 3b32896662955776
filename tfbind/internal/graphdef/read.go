package graphdef

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Graph is a GraphDef with its functions.
type Graph struct {
	nodes     map[string]pb.Message
	functions map[string]pb.Message
	custom    map[string]bool // the functions that have a gradient of their own
	gradients map[string]SavedGradient
	versions  pb.Message
	hasSwitch bool
}

// SavedGradient is what a SavedModel tells of a custom gradient.
type SavedGradient struct {
	Function string
	// Captures name the tensors, of the function Forward, that follow the arguments.
	Forward  string
	Captures []string
	// Inputs is as in [Gradient].
	Inputs []int
}

// New indexes a GraphDef. The gradients are by their _gradient_op_type.
func New(def pb.Message, gradients map[string]SavedGradient) *Graph {
	g := &Graph{nodes: byName(def.All(field.GraphDefNode)), functions: map[string]pb.Message{}, custom: map[string]bool{}, gradients: gradients}
	library := def.Get(field.GraphDefLibrary)
	g.versions = def.Get(field.GraphDefVersions)
	for _, f := range library.All(field.FunctionDefLibraryFunction) {
		g.functions[f.Get(field.FunctionDefSignature).Text(field.OpDefName)] = f
	}
	for _, gradient := range library.All(field.FunctionDefLibraryGradient) {
		g.custom[gradient.Text(field.GradientDefFunctionName)] = true
	}
	for _, node := range g.nodes {
		g.hasSwitch = g.hasSwitch || node.Text(field.NodeDefOp) == "Switch"
	}
	return g
}

func byName(defs []pb.Message) map[string]pb.Message {
	nodes := make(map[string]pb.Message, len(defs))
	for _, def := range defs {
		nodes[def.Text(field.NodeDefName)] = def
	}
	return nodes
}

// Node returns a node by itself, with neither inputs nor blocks.
func (g *Graph) Node(name string) *Node { return bareNode(name, g.nodes[name]) }

func bareNode(name string, def pb.Message) *Node {
	return &Node{Name: name, Op: def.Text(field.NodeDefOp), Attrs: def.Entries(field.NodeDefAttr)}
}

// fault is what reading panics with, to end its recursion.
type fault struct{ error }

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// Block returns what computes some tensors of the graph from others.
func (g *Graph) Block(inputs, outputs []string) (b *Block, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fault:
			err = r.error
		default:
			panic(r)
		}
	}()
	top := &body{graph: g, defs: g.nodes, nodes: map[string]*Node{}, fed: map[string]Value{}}
	var params, results []Value
	for _, name := range inputs {
		name = strings.TrimSuffix(name, ":0")
		top.fed[name] = Value{Node: &Node{Name: name, Op: "Placeholder"}}
		params = append(params, top.fed[name])
	}
	for _, name := range outputs {
		results = append(results, top.value(name))
	}
	top.closeLoops()
	structure(params, results)
	return newBlock(params, results, nil, nil), nil
}

// body is the graph, or one use of a function. It reads nodes as they are asked for.
type body struct {
	graph *Graph
	defs  map[string]pb.Message
	nodes map[string]*Node
	fed   map[string]Value // by the names of tensors, or of a function's arguments
	// unread holds the ways back in TensorFlow 1's loops. They are followed last, so
	// that no node is asked for while it is being read.
	unread []string

	function pb.Message // nil for the graph
	prefix   string     // of its nodes' names
	after    []*Node    // what the call waits for
	depth    int
}

func (b *body) name() string { return b.function.Get(field.FunctionDefSignature).Text(field.OpDefName) }

// enter starts a use of a function, whose nodes take their names' prefix from the caller.
func (b *body) enter(function string, call *Node, args []Value) *body {
	def := b.graph.functions[function]
	params := def.Get(field.FunctionDefSignature).All(field.OpDefInputArg)
	const deepest = 100
	switch {
	case def == nil || len(params) != len(args):
		fail("the node %s calls %s, and the graph has no such function of %d arguments", call.Name, function, len(args))
	case b.depth == deepest:
		fail("the function %s calls itself, or calls nest more than %d deep", function, deepest)
	}
	prefix, _ := path.Split(call.Name)
	inner := &body{
		graph: b.graph, defs: byName(def.All(field.FunctionDefNodeDef)), nodes: map[string]*Node{}, fed: map[string]Value{},
		function: def, prefix: prefix, depth: b.depth + 1,
	}
	for i, param := range params {
		inner.fed[param.Text(field.ArgDefName)] = args[i]
	}
	return inner
}

// returns gives a function's results, and the nodes that run for their effects.
func (b *body) returns() (results []Value, effects []*Node) {
	signature, returned := b.function.Get(field.FunctionDefSignature), b.function.Entries(field.FunctionDefRet)
	for _, result := range signature.All(field.OpDefOutputArg) {
		results = append(results, b.value(string(returned[result.Text(field.ArgDefName)])))
	}
	controls := b.function.Entries(field.FunctionDefControlRet)
	for _, key := range slices.Sorted(maps.Keys(controls)) {
		effects = append(effects, b.awaited(string(controls[key]))...)
	}
	b.closeLoops()
	return results, effects
}

func (b *body) closeLoops() {
	for ; len(b.unread) > 0; b.unread = b.unread[1:] {
		b.connect(b.nodes[b.unread[0]], b.defs[b.unread[0]])
	}
}

// block reads a function of so many arguments that a node holds.
func (b *body) block(function string, owner *Node, args int) *Block {
	params, source := make([]Value, args), &Node{Name: function, Op: "Placeholder"}
	for i := range params {
		params[i] = Value{source, i}
	}
	results, effects := b.enter(function, owner, params).returns()
	structure(params, results, effects...)
	return newBlock(params, results, effects, nil)
}

// value finds "node", "node:1" or, as functions have it, "node:output:0".
func (b *body) value(name string) Value {
	if v, ok := b.fed[strings.TrimSuffix(name, ":0")]; ok {
		return v
	}
	parts := strings.Split(name, ":")
	v := Value{Node: b.node(parts[0])}
	if len(parts) > 1 {
		v.Index, _ = strconv.Atoi(parts[len(parts)-1]) // TensorFlow has checked the names
	}
	if len(parts) > 2 {
		v.Index += b.offset(bareNode("", b.defs[parts[0]]), parts[1])
	}
	if v.Node.Op == "Call" {
		return b.resultOf(v.Node, v.Index)
	}
	return v
}

// offset counts n's outputs that come before the one of that name.
func (b *body) offset(n *Node, output string) (count int) {
	if function := b.graph.functions[n.Op]; function != nil {
		return slices.IndexFunc(function.Get(field.FunctionDefSignature).All(field.OpDefOutputArg), func(arg pb.Message) bool {
			return arg.Text(field.ArgDefName) == output
		})
	}
	def, err := opdef.Lookup(n.Op)
	if err != nil {
		panic(fault{err})
	}
	for _, arg := range def.Outputs {
		if arg.Name == output {
			break
		}
		count += n.Length(arg)
	}
	return count
}

// resultOf gives each result of a call a node of its own, so that it needs no other.
func (b *body) resultOf(call *Node, index int) Value {
	key := fmt.Sprint(call.Name, ":", index)
	if b.nodes[key] == nil {
		if index < 0 || index >= len(call.Inputs) {
			fail("the call %s has no result %d", call.Name, index)
		}
		b.nodes[key] = &Node{Name: call.Name, Op: "Alias", Inputs: call.Inputs[index : index+1], After: call.After, Custom: call.Custom}
	}
	return Value{Node: b.nodes[key]}
}

// awaited returns the node that stands for a control input.
func (b *body) awaited(name string) []*Node {
	if v, ok := b.fed[name]; ok {
		return []*Node{v.Node}
	}
	n := b.node(name)
	if n.Op == "Call" {
		return n.After
	}
	return []*Node{n}
}

func (b *body) node(name string) *Node {
	if n := b.nodes[name]; n != nil {
		return n
	}
	def := b.defs[name]
	if def == nil {
		fail("the graph has no node %q", name)
	}
	n := bareNode(b.prefix+name, def)
	n.After = slices.Clone(b.after)
	b.nodes[name] = n
	if n.Op == "NextIteration" || n.Op == "RefNextIteration" {
		b.unread = append(b.unread, name)
	} else {
		b.connect(n, def)
	}
	return n
}

func (b *body) connect(n *Node, def pb.Message) {
	for _, input := range def.All(field.NodeDefInput) {
		if before, isControl := strings.CutPrefix(string(input), "^"); isControl {
			n.After = append(n.After, b.awaited(before)...)
		} else {
			n.Inputs = append(n.Inputs, b.value(string(input)))
		}
	}
	b.readFunctions(n)
}

func (b *body) readFunctions(n *Node) {
	function := func(attr string) string { return n.Attrs[attr].Get(field.AttrValueFunc).Text(field.NameAttrListName) }
	hold := func(op string, args int, functions ...string) {
		n.Op = op
		for _, f := range functions {
			n.Blocks = append(n.Blocks, b.block(f, n, args))
		}
	}
	switch n.Op {
	case "PartitionedCall", "StatefulPartitionedCall":
		b.inline(n, function("f"))
	case "If", "StatelessIf":
		hold("If", len(n.Inputs)-1, function("then_branch"), function("else_branch"))
	case "Case", "StatelessCase":
		hold("Case", len(n.Inputs)-1, opdef.Decode("list(func)", n.Attrs["branches"]).([]string)...)
	case "While", "StatelessWhile":
		hold("While", len(n.Inputs), function("cond"), function("body"))
	case "StopGradient":
		if n.Attrs[CustomMark] != nil {
			n.Op, n.Custom = "Identity", true
		}
	case "IdentityN", "RefIdentity":
		n.Op, n.Custom = "Alias", n.Text("_gradient_op_type") != ""
		n.Gradient = b.gradient(n)
	default:
		n.Custom = n.Text("_gradient_op_type") != "" && n.Op != "Const"
		if b.graph.functions[n.Op] != nil {
			b.inline(n, n.Op)
		}
	}
}

// inline leaves in n the function's results and effects, for resultOf and awaited.
func (b *body) inline(n *Node, function string) {
	inner := b.enter(function, n, n.Inputs)
	inner.after = n.After
	// Only its inputs tell that a node is in one of TensorFlow 1's branches or loops.
	for _, v := range n.Inputs {
		if b.graph.hasSwitch {
			inner.after = append(inner.after, &Node{Name: n.Name, Op: "Alias", Inputs: []Value{v}})
		}
	}
	results, effects := inner.returns()
	n.Op, n.Inputs, n.After, n.Custom = "Call", results, slices.Concat(inner.after, effects), b.graph.custom[function]
}

// gradient returns nil unless all that n's custom gradient needs was saved.
func (b *body) gradient(n *Node) *Gradient {
	saved, ok := b.graph.gradients[n.Text("_gradient_op_type")]
	if !ok || len(saved.Captures) > 0 && saved.Forward != b.name() {
		return nil
	}
	g := &Gradient{Inputs: saved.Inputs}
	for _, name := range saved.Captures {
		node, _, _ := strings.Cut(name, ":")
		if b.defs[node] == nil {
			// TensorFlow respells the names of arguments.
			name = strings.ToLower(strings.NewReplacer("/", "_", ".", "_", "-", "_").Replace(node))
			if _, isArgument := b.fed[name]; !isArgument {
				return nil
			}
		}
		g.Captures = append(g.Captures, b.value(name))
	}
	g.Block = b.block(saved.Function, n, len(n.Inputs)+len(g.Captures))
	if len(g.Block.Results) != len(g.Inputs) || slices.ContainsFunc(g.Inputs, func(i int) bool { return i >= len(n.Inputs) }) {
		return nil
	}
	return g
}
