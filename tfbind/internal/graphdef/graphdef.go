// Package graphdef reads a GraphDef into a form that can be run node by node: calls
// are inlined, and every branch and loop, of TensorFlow 1 or 2, is one node that
// holds its blocks. It also writes the copy of a graph that a session can stop. It runs
// nothing, and may import opdef and tfbind's internal packages.
package graphdef

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Node is one op. Beside TensorFlow's own, these occur:
//
//	Case   inputs: a branch's number, then the arguments; a block for each branch
//	If     inputs: a condition, then the arguments; blocks: then and else
//	While  inputs: the state; blocks: the condition and the body
//	Alias  outputs: its inputs, of which a variable stays that variable
type Node struct {
	Name, Op string
	Attrs    map[string]pb.Message // AttrValues
	Inputs   []Value
	After    []*Node // must run first
	Blocks   []*Block

	// Custom says that Python differentiates the node by a function of its user's.
	// If Gradient is not nil, it is that function.
	Custom   bool
	Gradient *Gradient
}

// CustomMark is an attribute of a StopGradient that stands for a gradient written in Go.
const CustomMark = "_tfrepl_custom_gradient"

// Value is an output of a node.
type Value struct {
	Node  *Node
	Index int
}

// Block computes its results from its parameters.
type Block struct {
	Params, Results []Value
	Nodes           []*Node // each after those that it needs
}

// Gradient is the custom gradient of an IdentityN, whose inputs are the results of
// a function and then its arguments.
type Gradient struct {
	// Block takes a gradient for each of the node's outputs, and then the Captures.
	Block    *Block
	Captures []Value
	// Inputs says for which of the node's inputs each of the block's results is.
	Inputs []int
}

// Text returns a string attribute.
func (n *Node) Text(attr string) string { return n.Attrs[attr].Text(field.AttrValueS) }

// Type returns a dtype attribute.
func (n *Node) Type(attr string) int { return n.Attrs[attr].Int(field.AttrValueType) }

// Length returns how many tensors an input or output of the node's op stands for.
func (n *Node) Length(arg opdef.Arg) int {
	switch {
	case arg.NumberAttr != "":
		// A saved node may leave out an attribute that has its default.
		if value, given := n.Attrs[arg.NumberAttr]; given {
			return value.Int(field.AttrValueI)
		}
		return 1
	case arg.TypeListAttr != "":
		return len(n.Attrs[arg.TypeListAttr].Get(field.AttrValueList).Ints(field.AttrValueType))
	}
	return 1
}

// Shape returns what was known of v's shape when the graph was saved, or nil.
func (v Value) Shape() []int {
	if all := v.Node.Attrs["_output_shapes"].Get(field.AttrValueList).All(field.AttrValueShape); v.Index < len(all) {
		return all[v.Index].Shape()
	}
	return nil
}

func (v Value) passesOn() bool {
	return v.Index < len(v.Node.Inputs) && (v.Node.Op == "Identity" || v.Node.Op == "Alias") && !v.Node.Custom
}

// source returns the value that v passes on unchanged, which may be v.
func (v Value) source() Value {
	for v.passesOn() {
		v = v.Node.Inputs[v.Index]
	}
	return v
}

// Origin returns the node whose value v is, past copies and past the reading of a variable.
func (v Value) Origin() *Node {
	v = v.source()
	if v.Node.Op == "ReadVariableOp" {
		v = v.Node.Inputs[0].source()
	}
	return v.Node
}

func (n *Node) values() []Value {
	if n.Gradient != nil {
		return slices.Concat(n.Inputs, n.Gradient.Captures)
	}
	return n.Inputs
}

// newBlock orders what the results and the effects need, up to the parameters. It
// does not enter the nodes for which outside is true.
func newBlock(params, results []Value, effects []*Node, outside func(*Node) bool) *Block {
	b, seen := &Block{Params: params, Results: results}, map[*Node]bool{}
	given := func(n *Node) bool { return slices.ContainsFunc(params, func(v Value) bool { return v.Node == n }) }
	var visit func(values []Value, nodes []*Node)
	enter := func(n *Node) {
		if !seen[n] && (outside == nil || !outside(n)) {
			seen[n] = true
			visit(n.values(), n.After)
			b.Nodes = append(b.Nodes, n)
		}
	}
	visit = func(values []Value, nodes []*Node) {
		for _, v := range values {
			if !slices.Contains(params, v) {
				enter(v.Node)
			}
		}
		for _, n := range nodes {
			if !given(n) {
				enter(n)
			}
		}
	}
	visit(results, effects)
	return b
}

// Part returns the block from some of b's values to others. If the results need
// a parameter of b's that is not given, its position is returned instead.
func (b *Block) Part(params, results []Value) (part *Block, missing int) {
	// lacks holds a missing parameter's position for each node that is computed from one.
	lacks := map[*Node]int{}
	lacking := func(values []Value) int {
		for _, v := range values {
			if at, ok := lacks[v.Node]; ok && !slices.Contains(params, v) {
				return at
			}
		}
		return -1
	}
	for i, v := range b.Params {
		lacks[v.Node] = i
	}
	for _, n := range b.Nodes {
		if at := lacking(n.values()); at >= 0 {
			lacks[n] = at
		}
	}
	if at := lacking(results); at >= 0 {
		return nil, at
	}
	// What the results only wait for, such as a check of the model's input, is left out.
	return newBlock(params, results, nil, func(n *Node) bool { _, ok := lacks[n]; return ok }), -1
}

// Keeps reports whether the loop body b returns its parameter i unchanged.
func (b *Block) Keeps(i int) bool {
	v := b.Results[i]
	for !slices.Contains(b.Params, v) && v.passesOn() {
		v = v.Node.Inputs[v.Index]
	}
	return v == b.Params[i]
}
