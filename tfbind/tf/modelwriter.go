package tf

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
)

// modelWriter builds the graph of a SavedModel in TensorFlow 1's form, which every
// loader reads: placeholders, a call for each signature, variables and a saver.
type modelWriter struct {
	graph    *Graph
	bodies   []*Graph            // the traces of all signatures
	standIns map[*Tensor]*Tensor // tensors from outside the functions, to handles in graph
	entries  []checkpointEntry
}

// checkpointEntry is a variable, a tensor too large to be a constant, or a table.
type checkpointEntry struct {
	handle    *Tensor   // in the graph
	values    []*Tensor // one, or a table's keys and values
	trainable bool
}

func (e checkpointEntry) isTable() bool { return len(e.values) == 2 }

func (w *modelWriter) addSignature(e *export, body *Graph, names []string) (sig savedmodel.Signature) {
	g, tr := w.graph, body.trace
	defer g.lock("SaveModel")()
	var inputs []*Tensor
	for _, in := range e.inputs {
		t := g.placeholder(g.unique("input/"+in.Name), in.DType, in.Shape)
		inputs, sig.Inputs = append(inputs, t), append(sig.Inputs, tensorInfo(in.Name, t, in.Shape))
	}
	for _, t := range tr.captures {
		if handle := w.standIn(t); t.resource != nil || t.dtype == Resource {
			inputs = append(inputs, handle)
		} else {
			inputs = append(inputs, g.add(g.unique("read"), "ReadVariableOp", Attrs{"dtype": t.dtype}, handle))
		}
	}
	tr.exported = true
	dtypes, shapes := signatureOf(tr.function.outputs)
	k := callerKernel("StatefulPartitionedCall", Attrs{"f": body, "Tout": dtypes}, inputs)
	if e.f.xla {
		k.attrs = append(k.attrs, flagAttr("_XlaMustCompile"))
	}
	call := g.addNode(g.unique("call"), k, "", inputs, nil)
	// Python runs only what an output needs, so each must need the call's updates. A
	// control input from the call itself would be dropped, as a repeat of the data input.
	updated := []tfbind.Node{g.addAfter([]tfbind.Node{call}, g.unique("updated"), "NoOp", nil)}
	for i, t := range g.outputsOf(call) {
		t = g.outputsOf(g.addAfter(updated, g.unique("output"), "Identity", nil, t))[0]
		sig.Outputs = append(sig.Outputs, tensorInfo(names[i], t, shapes[i]))
	}
	return sig
}

func tensorInfo(key string, t *Tensor, shape []int) savedmodel.Tensor {
	return savedmodel.Tensor{Key: key, Name: fmt.Sprintf("%s:%d", t.output.Node.Name(), t.output.Index), DType: int(t.dtype), Shape: shape}
}

// standIn returns the handle of the variable or table that holds t in the model.
func (w *modelWriter) standIn(t *Tensor) *Tensor {
	if handle := w.standIns[t]; handle != nil {
		return handle
	}
	var e checkpointEntry
	switch g := w.graph; {
	case t.dtype.hasValues():
		name := fmt.Sprint("variable_", len(w.entries))
		e.values, e.trainable = []*Tensor{t}, t.resource != nil && t.dtype.IsFloat()
		if t.origin != nil {
			e.trainable = t.origin.trainable
			if nodeName().MatchString(t.origin.name) {
				name = t.origin.name
			}
		}
		name = g.unique(name)
		e.handle = g.add(name, "VarHandleOp", Attrs{"dtype": t.dtype, "shape": t.shape, "shared_name": name})
	case t.origin != nil && t.origin.table != nil:
		// In Python, all models' tables have their names in one place.
		table := t.origin.table.usedBy(w.bodies, t)
		attrs := table.attrs(fmt.Sprintf("table_%x", rand.Uint64()))
		e.handle, e.values = g.add(g.unique("table"), table.op, attrs, table.reservedKeys...), table.contents(t)
	default:
		panic(errorf("", nil, "the function uses a %v made outside it, such as a queue or an iterator, which cannot be saved", t.dtype))
	}
	w.standIns[t], w.entries = e.handle, append(w.entries, e)
	return e.handle
}

// checkpoint returns the names and values of all entries.
func (w *modelWriter) checkpoint() (names []string, values []*Tensor) {
	for _, e := range w.entries {
		if name := e.handle.Name(); e.isTable() {
			names = append(names, name+"-keys", name+"-values")
		} else {
			names = append(names, name)
		}
		values = append(values, e.values...)
	}
	return names, values
}

// addSaver adds the nodes that restore and save the entries.
func (w *modelWriter) addSaver() (saver savedmodel.Saver, variables []savedmodel.Variable) {
	g := w.graph
	defer g.lock("SaveModel")()
	add := func(after []tfbind.Node, name, op string, attrs Attrs, inputs ...*Tensor) tfbind.Node {
		return g.addAfter(after, g.unique(name), op, attrs, inputs...)
	}
	names, values := w.checkpoint()
	dtypes, _ := signatureOf(values)
	path := g.add(g.unique("save/path"), "PlaceholderWithDefault", Attrs{"shape": []int{}}, operandAs("SaveModel", "model", String))
	index := []*Tensor{path, operandAs("SaveModel", names, String), operandAs("SaveModel", make([]string, len(names)), String)}
	restored, toSave := g.outputsOf(add(nil, "save/restore", "RestoreV2", Attrs{"dtypes": dtypes}, index...)), slices.Clone(index)
	var assigns []tfbind.Node
	for _, e := range w.entries {
		var assign, read tfbind.Node
		if name := e.handle.Name(); e.isTable() {
			assign = add(nil, name+"/import", "LookupTableImportV2", nil, e.handle, restored[0], restored[1])
			read = add(nil, name+"/export", "LookupTableExportV2", Attrs{"Tkeys": restored[0].dtype, "Tvalues": restored[1].dtype}, e.handle)
		} else {
			assign = add(nil, name+"/assign", "AssignVariableOp", nil, e.handle, restored[0])
			read = add(nil, name+"/read", "ReadVariableOp", Attrs{"dtype": restored[0].dtype}, e.handle)
			variables = append(variables, savedmodel.Variable{Handle: name, Assign: assign.Name(), Read: read.Name(), Trainable: e.trainable})
		}
		assigns, toSave, restored = append(assigns, assign), append(toSave, g.outputsOf(read)...), restored[len(e.values):]
	}
	saved := add([]tfbind.Node{add(nil, "save/save", "SaveV2", nil, toSave...)}, "save/done", "Identity", nil, path)
	return savedmodel.Saver{Path: path.Name() + ":0", Save: saved.Name() + ":0", Restore: add(assigns, "save/restore_all", "NoOp", nil).Name()}, variables
}

func (w *modelWriter) writeCheckpoint(dir string) (err error) {
	defer catch(&err)
	if names, values := w.checkpoint(); len(names) > 0 {
		scope{eagerly: true}.run(func() {
			Op("SaveV2", []any{savedmodel.Checkpoint(dir), names, make([]string, len(names)), values}, nil)
		})
	}
	return nil
}
