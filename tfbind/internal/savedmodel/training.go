package savedmodel

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// Declaration is how a variable was declared in Python.
type Declaration struct {
	Name      string // several may have one
	Trainable bool
}

// Declarations returns them by the names of the variables' nodes.
func (m MetaGraph) Declarations() map[string]Declaration {
	declared := map[string]Declaration{}
	// TensorFlow 1 lists them.
	collections := pb.Message(m).Entries(field.MetaGraphDefCollectionDef)
	for _, key := range []string{"variables", "trainable_variables"} {
		for _, v := range collections[key].Get(field.CollectionDefBytesList).All(field.BytesListValue) {
			name := strings.TrimSuffix(v.Text(field.VariableDefVariableName), ":0")
			declared[name] = Declaration{name, key == "trainable_variables" || v.Int(field.VariableDefTrainable) != 0}
		}
	}
	objects, _ := m.objects()
	for node, id := range m.bindings() {
		v := objects(id).Get(field.SavedObjectVariable)
		declared[node] = Declaration{v.Text(field.SavedVariableName), v.Int(field.SavedVariableTrainable) != 0}
	}
	return declared
}

// bindings returns the object for which each node stands that a call takes. TensorFlow 2
// tells which of its objects each function takes after its arguments.
func (m MetaGraph) bindings() map[string]int {
	ids := map[string]int{}
	_, functions := m.objects()
	for _, node := range m.Graph().All(field.GraphDefNode) {
		called := node.Entries(field.NodeDefAttr)["f"].Get(field.AttrValueFunc).Text(field.NameAttrListName)
		bound := functions[called].Ints(field.SavedConcreteFunctionBoundInputs)
		inputs := slices.DeleteFunc(node.All(field.NodeDefInput), func(name pb.Message) bool { return bytes.HasPrefix(name, []byte("^")) })
		for i, id := range bound {
			if at := len(inputs) - len(bound) + i; at >= 0 {
				ids[string(inputs[at])] = id
			}
		}
	}
	return ids
}

// A Double is a variable that has two nodes, as Keras 3 exports each. A session computes with
// the one, and Python, which goes by the objects, with what the checkpoint holds of the other.
type Double struct{ InSession, InPython *graphdef.Node }

// Doubles finds them from what the saver writes under each object's key. g is m's graph.
func (m MetaGraph) Doubles(g *graphdef.Graph) (doubles []Double, err error) {
	bindings := m.bindings()
	if len(bindings) == 0 {
		return nil, nil
	}
	saver, err := g.Block(nil, []string{m.Saver().Save})
	if err != nil {
		return nil, err
	}
	texts := func(constant *graphdef.Node) []pb.Message {
		if constant == nil {
			return nil
		}
		return constant.Attrs["value"].Get(field.AttrValueTensor).All(field.TensorProtoStringVal)
	}
	written := map[string]*graphdef.Node{}
	for _, n := range saver.Nodes {
		const names, tensors = 1, 3 // among the inputs
		if n.Op == "SaveV2" && len(texts(n.Inputs[names].Origin())) == len(n.Inputs)-tensors {
			for i, key := range texts(n.Inputs[names].Origin()) {
				written[string(key)] = n.Inputs[tensors+i].Origin()
			}
		}
	}
	objects := slices.Concat(texts(written["_CHECKPOINTABLE_OBJECT_GRAPH"])...).All(field.TrackableObjectGraphNodes)
	for _, name := range slices.Sorted(maps.Keys(bindings)) {
		if id := bindings[name]; 0 <= id && id < len(objects) {
			saved := written[objects[id].Get(field.TrackableObjectAttributes).Text(field.SerializedTensorCheckpointKey)]
			if used := g.Node(name); saved != nil && saved.Name != name && saved.Op == "VarHandleOp" && used.Op == saved.Op {
				doubles = append(doubles, Double{used, saved})
			}
		}
	}
	return doubles, nil
}

func (m MetaGraph) objects() (object func(id int) pb.Message, functions map[string]pb.Message) {
	graph := pb.Message(m).Get(field.MetaGraphDefObjectGraphDef)
	all := graph.All(field.SavedObjectGraphNodes)
	return func(id int) pb.Message {
		if id < 0 || id >= len(all) {
			return nil
		}
		return all[id]
	}, graph.Entries(field.SavedObjectGraphConcreteFunctions)
}

// Gradients returns the custom gradients that need only tensors of one function.
func (m MetaGraph) Gradients() map[string]graphdef.SavedGradient {
	gradients := map[string]graphdef.SavedGradient{}
	objects, functions := m.objects()
	for _, entry := range m.Graph().Get(field.GraphDefLibrary).All(field.FunctionDefLibraryRegisteredGradients) {
		g := graphdef.SavedGradient{Function: entry.Text(field.RegisteredGradientGradientFunc)}
		function := functions[g.Function]
		whole := function != nil
		for _, id := range function.Ints(field.SavedConcreteFunctionBoundInputs) {
			captured := objects(id).Get(field.SavedObjectCapturedTensor)
			owner := captured.Text(field.CapturedTensorConcreteFunction)
			g.Forward, g.Captures = cmp.Or(g.Forward, owner), append(g.Captures, captured.Text(field.CapturedTensorName))
			whole = whole && captured != nil && owner == g.Forward
		}
		results := function.Get(field.SavedConcreteFunctionOutputSignature)
		for i, result := range append(results.Get(field.StructuredValueListValue).All(field.ListValueValues), results.Get(field.StructuredValueTupleValue).All(field.TupleValueValues)...) {
			if result.Get(field.StructuredValueNoneValue) == nil {
				g.Inputs = append(g.Inputs, i)
			}
		}
		if whole {
			gradients[entry.Text(field.RegisteredGradientRegisteredOpType)] = g
		}
	}
	return gradients
}
