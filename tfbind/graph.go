package tfbind

// #include "bind.h"
import "C"

import "cmp"

// Graph is a TF_Graph.
type Graph struct{ c *C.TF_Graph }

// Node is a TF_Operation. It is valid as long as its graph.
type Node struct{ c *C.TF_Operation }

// Output is one result of a node. It has the layout of TF_Output.
type Output struct {
	Node  Node
	Index int32
}

func (o Output) c() C.TF_Output { return C.TF_Output{oper: o.Node.c, index: C.int(o.Index)} }

// NewGraph makes an empty graph.
func NewGraph() Graph { return Graph{C.TF_NewGraph()} }

// Delete frees g, once its sessions are deleted too.
func (g Graph) Delete() { C.TF_DeleteGraph(g.c) }

// OpDef returns the serialized definition of a registered op.
func (g Graph) OpDef(name string) ([]byte, error) {
	var text cStrings
	defer text.free()
	b := C.TF_NewBuffer()
	err := check(func(s *C.TF_Status) { C.TF_GraphGetOpDef(g.c, text.add(name), b, s) })
	return takeBuffer(b), err
}

// Import adds the nodes of a serialized GraphDef. They may use the outputs that are
// in g already and given as existing; with an index of -1, as control inputs.
func (g Graph) Import(def []byte, existing ...Output) error {
	b := C.TF_NewBufferFromString(bytesOf(def))
	defer C.TF_DeleteBuffer(b)
	options := C.TF_NewImportGraphDefOptions()
	defer C.TF_DeleteImportGraphDefOptions(options)
	for _, o := range existing {
		if name := C.TF_OperationName(o.Node.c); o.Index < 0 {
			C.TF_ImportGraphDefOptionsRemapControlDependency(options, name, o.Node.c)
		} else {
			C.TF_ImportGraphDefOptionsAddInputMapping(options, name, C.int(o.Index), o.c())
		}
	}
	return check(func(s *C.TF_Status) { C.TF_GraphImportGraphDef(g.c, b, options, s) })
}

// Export returns g as a serialized GraphDef.
func (g Graph) Export() ([]byte, error) {
	b := C.TF_NewBuffer()
	err := check(func(s *C.TF_Status) { C.TF_GraphToGraphDef(g.c, b, s) })
	return takeBuffer(b), err
}

// NodeSpec describes a node to add.
type NodeSpec struct {
	Op, Name, Device string
	Inputs           []Input
	After            []Node
	Attrs            []Attr
}

// Input is one input of an op's definition: a single output, or a list of them.
type Input struct {
	Outputs []Output
	List    bool
}

// Add adds a node and infers its shapes.
func (g Graph) Add(spec NodeSpec) (node Node, err error) {
	var text cStrings
	defer text.free()
	d := C.TF_NewOperation(g.c, text.add(spec.Op), text.add(spec.Name))
	if spec.Device != "" {
		C.TF_SetDevice(d, text.add(spec.Device))
	}
	for _, in := range spec.Inputs {
		if in.List {
			C.TF_AddInputList(d, first[C.TF_Output](in.Outputs), C.int(len(in.Outputs)))
		} else {
			C.TF_AddInput(d, in.Outputs[0].c())
		}
	}
	for _, n := range spec.After {
		C.TF_AddControlInput(d, n.c)
	}
	for _, a := range spec.Attrs {
		p, n := bytesOf(a.Value)
		err = cmp.Or(err, check(func(s *C.TF_Status) { C.TF_SetAttrValueProto(d, text.add(a.Name), p, n, s) }))
	}
	// Only finishing frees the description, so it is due after a failure too.
	err = cmp.Or(err, check(func(s *C.TF_Status) { node.c = C.TF_FinishOperation(d, s) }))
	return node, err
}

// Node finds a node by its name.
func (g Graph) Node(name string) (Node, bool) {
	var text cStrings
	defer text.free()
	c := C.TF_GraphOperationByName(g.c, text.add(name))
	return Node{c}, c != nil
}

// Nodes returns the nodes in the order that they were added.
func (g Graph) Nodes() (nodes []Node) {
	var pos C.size_t
	for c := C.TF_GraphNextOperation(g.c, &pos); c != nil; c = C.TF_GraphNextOperation(g.c, &pos) {
		nodes = append(nodes, Node{c})
	}
	return nodes
}

// Shape returns o's inferred dimensions, -1 where unknown; nil if the rank is.
func (g Graph) Shape(o Output) (dims []int, err error) {
	err = check(func(s *C.TF_Status) {
		if rank := C.TF_GraphGetTensorNumDims(g.c, o.c(), s); rank >= 0 {
			dims = make([]int, rank)
			C.TF_GraphGetTensorShape(g.c, o.c(), first[C.int64_t](dims), rank, s)
		}
	})
	return dims, err
}

// SetHandleData says what the resource o holds, by a serialized HandleData.
func (g Graph) SetHandleData(o Output, data []byte) error {
	p, n := bytesOf(data)
	return check(func(s *C.TF_Status) { C.TF_SetHandleShapeAndType(g.c, o.c(), p, n, s) })
}

// Name is TF_OperationName.
func (n Node) Name() string { return C.GoString(C.TF_OperationName(n.c)) }

// Op is TF_OperationOpType.
func (n Node) Op() string { return C.GoString(C.TF_OperationOpType(n.c)) }

// Device is TF_OperationDevice.
func (n Node) Device() string { return C.GoString(C.TF_OperationDevice(n.c)) }

// NumOutputs is TF_OperationNumOutputs.
func (n Node) NumOutputs() int { return int(C.TF_OperationNumOutputs(n.c)) }

// Inputs returns the outputs that n reads.
func (n Node) Inputs() []Output {
	in := make([]Output, C.TF_OperationNumInputs(n.c))
	C.TF_OperationAllInputs(n.c, first[C.TF_Output](in), C.int(len(in)))
	return in
}

// After returns n's control inputs.
func (n Node) After() []Node {
	in := make([]Node, C.TF_OperationNumControlInputs(n.c))
	return in[:C.TF_OperationGetControlInputs(n.c, first[*C.TF_Operation](in), C.int(len(in)))]
}

// DType is TF_OperationOutputType.
func (o Output) DType() int32 { return int32(C.TF_OperationOutputType(o.c())) }

// Function is a TF_Function.
type Function struct{ c *C.TF_Function }

// ToFunction turns all of g into a function, whose name gains a hash of its body.
// The effects run on every call.
func (g Graph) ToFunction(name string, in, out []Output, effects []Node) (f Function, err error) {
	var text cStrings
	defer text.free()
	err = check(func(s *C.TF_Status) {
		f.c = C.TF_GraphToFunctionWithControlOutputs(g.c, text.add(name), 1, -1, nil,
			C.int(len(in)), first[C.TF_Output](in), C.int(len(out)), first[C.TF_Output](out), nil,
			C.int(len(effects)), first[*C.TF_Operation](effects), nil, nil, nil, s)
	})
	return f, err
}

// AddFunction copies f into g's library.
func (g Graph) AddFunction(f Function) error {
	return check(func(s *C.TF_Status) { C.TF_GraphCopyFunction(g.c, f.c, nil, s) })
}

// Name is TF_FunctionName.
func (f Function) Name() string { return C.GoString(C.TF_FunctionName(f.c)) }

// SetAttr sets an attribute of f.
func (f Function) SetAttr(a Attr) error {
	var text cStrings
	defer text.free()
	p, n := bytesOf(a.Value)
	return check(func(s *C.TF_Status) { C.TF_FunctionSetAttrValueProto(f.c, text.add(a.Name), p, n, s) })
}

// Delete frees f. Graphs and contexts keep copies of their own.
func (f Function) Delete() { C.TF_DeleteFunction(f.c) }
