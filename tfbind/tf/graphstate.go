package tf

import (
	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// graphState is what a graph that the user builds knows beyond its nodes.
type graphState struct {
	reads        map[*Tensor]*Tensor // a variable, to its value at the start of a run
	eager        []*Tensor           // the eager ones among them, which every run feeds
	initializers []tfbind.Node       // of the graph's own; sessions run them

	entries map[tfbind.Node]entry // for Gradients
}

// Variable adds a variable of which each [Session] has its own copy, starting
// as initial. Within a run, ops see the value from before that run's updates.
// In a saved graph, the node name+"/init" sets the initial value.
func (g *Graph) Variable(name string, initial any) *Tensor {
	value := operandAs("Variable", initial, 0)
	if value.resource != nil || value.graph == nil {
		value = g.Const(value)
	}
	if value.graph != g || !fullyKnown(value.shape) {
		panic(errorf("Variable", []*Tensor{value}, "want an initial value of this graph, with a known shape"))
	}
	defer g.lock("Variable")()
	g.claim("Variable", name)
	g.claim("Variable", name+"/init")
	v := &Tensor{dtype: value.dtype, shape: value.shape, graph: g}
	v.resource = g.add(g.unique(name+"/handle"), "VarHandleOp", Attrs{"dtype": v.dtype, "shape": v.shape, "shared_name": name})
	g.state.initializers = append(g.state.initializers, g.addAfter(nil, name+"/init", "AssignVariableOp", nil, v, value))
	g.noteRead(v, g.add(name, "ReadVariableOp", Attrs{"dtype": v.dtype}, v))
	v.output = g.state.reads[v].output
	return v
}

// Group adds a node without outputs that runs all of tensors, such as the
// results of several assignments, when its name is fetched.
func (g *Graph) Group(name string, tensors ...*Tensor) {
	mustBeUsable("Group", tensors...)
	defer g.lock("Group")()
	var after []tfbind.Node
	for _, t := range tensors {
		if t.graph != g {
			panic(errorf("Group", []*Tensor{t}, "want tensors of this graph"))
		}
		after = append(after, t.output.Node)
	}
	g.addAfter(after, g.claim("Group", name), "NoOp", nil)
}

// valueAtStart returns the one node through which g reads the variable v.
func (g *Graph) valueAtStart(v *Tensor) *Tensor {
	if g.state.reads[v] == nil {
		g.noteRead(v, g.add(g.unique("variable"), "PlaceholderWithDefault", Attrs{"shape": v.shape}, g.constant(v.snapshot())))
		g.state.eager = append(g.state.eager, v)
	}
	return g.state.reads[v]
}

func (g *Graph) noteRead(v, read *Tensor) {
	if g.state.reads == nil {
		g.state.reads = map[*Tensor]*Tensor{}
	}
	g.state.reads[v] = read
}

// update adds an assignment to g's own variable v, and returns the value after it.
func (g *Graph) update(op *fixedOp, v, value *Tensor) *Tensor {
	scope{}.graphFor(op.name, []*Tensor{v, value})
	value = value.value()
	defer g.lock(op.name)()
	assign := g.addAfter([]tfbind.Node{v.output.Node}, g.unique(op.name), op.name, nil, v, value)
	return g.outputsOf(g.addAfter([]tfbind.Node{assign}, g.unique("ReadVariableOp"), "ReadVariableOp", Attrs{"dtype": v.dtype}, v))[0]
}

// describeHandle tells shape inference that handle is to the variable v.
func (g *Graph) describeHandle(handle, v *Tensor) {
	held := pb.New().PutShape(field.HandleShapeAndTypeShape, v.shape).PutInt(field.HandleShapeAndTypeDType, int(v.dtype))
	data := pb.New().PutBool(field.HandleDataIsSet, true).Put(field.HandleDataShapeAndType, held)
	if err := g.native.SetHandleData(handle.output, data); err != nil {
		panic(wrapError("Function", err, v))
	}
}
