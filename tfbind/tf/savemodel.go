package tf

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

// SaveOption is an option of [SaveModel]: an [Input], [Outputs] or a [Signature].
type SaveOption interface{ applyTo(*export) }

// export is a signature to save, with those that were given among its options.
type export struct {
	key     string
	f       *Func
	inputs  []Spec
	outputs outputNames
	others  []*export
}

type outputNames []string

func (s Spec) applyTo(e *export)            { e.inputs = append(e.inputs, s) }
func (names outputNames) applyTo(e *export) { e.outputs = append(e.outputs, names...) }
func (other *export) applyTo(e *export)     { e.others = append(append(e.others, other), other.others...) }

// Outputs names a function's results, which are otherwise output_0, output_1 and so on.
func Outputs(names ...string) SaveOption { return outputNames(slices.Clone(names)) }

// Signature adds another function to a model, under key, with options of its own.
func Signature(key string, f *Func, options ...SaveOption) SaveOption {
	return newExport(key, f, options)
}

func newExport(key string, f *Func, options []SaveOption) *export {
	e := &export{key: key, f: f}
	for _, option := range options {
		if option != nil {
			option.applyTo(e)
		}
	}
	return e
}

// SaveModel writes f as the signature "serving_default" of a SavedModel, with the
// present values of the variables that it uses. The options give an [Input] for
// each argument, in order. [LoadModel] and Python's tf.saved_model.load run it.
//
// An earlier model in dir is replaced in one step, and stays if the save fails. A
// folder that holds anything else is refused.
func SaveModel(dir string, f *Func, options ...SaveOption) error {
	if err := saveModel(dir, newExport("serving_default", f, options)); err != nil {
		return fmt.Errorf("saving %s: %w", dir, err)
	}
	return nil
}

func saveModel(dir string, first *export) (err error) {
	defer catch(&err)
	if err := checkReplaceable(dir); err != nil {
		return err
	}
	w := modelWriter{graph: NewGraph(), standIns: map[*Tensor]*Tensor{}}
	meta := pb.New().Put(metaInfoField, pb.New().PutString(tagsField, "serve").PutString(tensorFlowVersionField, Version()))
	var keys []string
	for _, e := range append([]*export{first}, first.others...) {
		if e.key == "" || strings.HasPrefix(e.key, "__") || slices.Contains(keys, e.key) {
			return fmt.Errorf("the signature key %q is empty, reserved or taken", e.key)
		}
		keys = append(keys, e.key)
		if err := Try(func() { meta = meta.PutEntry(signatureField, e.key, w.addSignature(e)) }); err != nil {
			return fmt.Errorf("%s: %w", e.key, err)
		}
	}
	meta = w.addSaver(meta)
	def, err := w.graph.Export()
	if err != nil {
		return err
	}
	model := pb.New().PutInt(modelVersionField, 1).Put(metaGraphField, meta.Put(graphField, def))
	if len(model) > math.MaxInt32 {
		return errors.New("the graph is over 2 GB")
	}
	return replace.Folder(dir, func(fresh string) error {
		return errors.Join(os.WriteFile(filepath.Join(fresh, modelFile), model, 0o666), w.writeVariables(fresh))
	})
}

// checkReplaceable refuses a folder whose replacement would lose more than a model.
func checkReplaceable(dir string) error {
	if dir == "" {
		return errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	parts := []string{".DS_Store"}
	if exists(filepath.Join(dir, modelFile)) {
		parts = append(parts, modelFile, variablesFolder, "assets", "fingerprint.pb", "keras_metadata.pb")
	}
	for _, entry := range entries {
		if !slices.Contains(parts, entry.Name()) {
			return fmt.Errorf("the folder holds %s, which is no part of a model and would be lost; move that, or choose a new folder", entry.Name())
		}
	}
	target, _ := os.Stat(dir)
	if working, err := os.Stat("."); err == nil && os.SameFile(target, working) {
		return errors.New("the working folder cannot be replaced; choose a folder inside it")
	}
	return nil
}

// modelWriter builds the graph of a SavedModel in TensorFlow 1's form, which every
// loader reads: placeholders, a call for each signature, variables and a saver.
type modelWriter struct {
	graph    *Graph
	saved    []*Tensor           // variables, and tensors too large to be constants
	names    []string            // of saved
	standIns map[*Tensor]*Tensor // saved, to the handles of the graph's variables
}

// addSignature returns a SignatureDef.
func (w *modelWriter) addSignature(e *export) (def pb.Message) {
	var names []string
	for _, in := range e.inputs {
		names = append(names, in.Name)
	}
	mustBeDistinct("Input", names)
	if e.f.mustExist(); len(e.inputs) < len(e.f.body.params) {
		panic(errorf("", nil, "got %d inputs, want a tf.Input for each argument of %v", len(e.inputs), e.f.body.fn.Type()))
	}
	body := e.f.Trace(e.inputs...)
	tr := body.trace
	if len(tr.results) == 0 || slices.Contains(tr.results, nil) {
		panic(errorf("", nil, "the function returns (%s), want at least one tensor and no nil", describeAll(tr.results)))
	}
	names = e.outputs
	if names == nil {
		for i := range tr.results {
			names = append(names, fmt.Sprint("output_", i))
		}
	}
	if mustBeDistinct("Outputs", names); len(names) != len(tr.results) {
		panic(errorf("Outputs", nil, "got %d names, want one for each of the %d results", len(names), len(tr.results)))
	}

	g := w.graph
	defer g.lock("SaveModel")()
	var inputs []*Tensor
	for _, in := range e.inputs {
		inputs = append(inputs, g.placeholder(g.unique("input/"+in.Name), in.DType, in.Shape))
		def = def.PutEntry(inputsField, in.Name, tensorInfo(inputs[len(inputs)-1], in.Shape))
	}
	for _, t := range tr.captures {
		if handle := w.standIn(t); t.resource != nil {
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
	for i, t := range g.outputsOf(g.addNode(g.unique("call"), k, "", inputs, nil)) {
		def = def.PutEntry(outputsField, names[i], tensorInfo(t, shapes[i]))
	}
	return def.PutString(methodField, "tensorflow/serving/predict")
}

func mustBeDistinct(op string, names []string) {
	for i, name := range names {
		if name == "" || slices.Contains(names[:i], name) {
			panic(errorf(op, nil, "the name %q is empty or is given twice", name))
		}
	}
}

func tensorInfo(t *Tensor, shape []int) pb.Message {
	name := fmt.Sprintf("%s:%d", t.output.Node.Name(), t.output.Index)
	return pb.New().PutString(infoNameField, name).PutInt(infoDTypeField, int(t.dtype)).PutShape(infoShapeField, shape)
}

// standIn returns the handle of the variable that holds t in the model.
func (w *modelWriter) standIn(t *Tensor) *Tensor {
	if !t.dtype.hasValues() {
		panic(errorf("", nil, "the function uses a %v made outside it, such as a table or a queue, which cannot be saved", t.dtype))
	}
	if w.standIns[t] == nil {
		name := fmt.Sprint("variable_", len(w.saved))
		w.standIns[t] = w.graph.add(name, "VarHandleOp", Attrs{"dtype": t.dtype, "shape": t.shape, "shared_name": name})
		w.saved, w.names = append(w.saved, t), append(w.names, name)
	}
	return w.standIns[t]
}

// addSaver adds the nodes that restore and save the variables, and describes both
// in meta. The field numbers are saver.proto's and variable.proto's.
func (w *modelWriter) addSaver(meta pb.Message) pb.Message {
	if len(w.saved) == 0 {
		return meta
	}
	g := w.graph
	defer g.lock("SaveModel")()
	path := g.add("save/path", "PlaceholderWithDefault", Attrs{"shape": []int{}}, operandAs("SaveModel", "model", String))
	index := []*Tensor{path, operandAs("SaveModel", w.names, String), operandAs("SaveModel", make([]string, len(w.names)), String)}
	dtypes, _ := signatureOf(w.saved)
	var (
		variables pb.Message
		assigns   []tfbind.Node
	)
	toSave := slices.Clone(index)
	for i, value := range g.outputsOf(g.addAfter(nil, "save/restore", "RestoreV2", Attrs{"dtypes": dtypes}, index...)) {
		name, handle := w.names[i], w.standIns[w.saved[i]]
		assigns = append(assigns, g.addAfter(nil, name+"/assign", "AssignVariableOp", nil, handle, value))
		toSave = append(toSave, g.add(name+"/read", "ReadVariableOp", Attrs{"dtype": value.dtype}, handle))
		variables = variables.Put(1, pb.New().PutString(1, name+":0").PutString(2, name+"/assign").PutString(3, name+"/read:0").
			PutBool(5, true).PutBool(7, w.saved[i].IsVariable() && value.dtype.IsFloat()))
	}
	g.addAfter(assigns, "save/restore_all", "NoOp", nil)
	g.addAfter([]tfbind.Node{g.addAfter(nil, "save/save", "SaveV2", nil, toSave...)}, "save/done", "Identity", nil, path)
	const bytesListField, formatV2 = 2, 2
	return meta.PutEntry(collectionField, "variables", pb.New().Put(bytesListField, variables)).
		Put(saverField, pb.New().PutString(1, "save/path:0").PutString(2, "save/done:0").PutString(3, "save/restore_all").PutInt(7, formatV2))
}

func (w *modelWriter) writeVariables(dir string) (err error) {
	if len(w.saved) == 0 {
		return nil
	}
	defer catch(&err)
	prefix := filepath.Join(dir, variablesFolder, "variables")
	scope{eagerly: true}.run(func() { Op("SaveV2", []any{prefix, w.names, make([]string, len(w.names)), w.saved}, nil) })
	return nil
}
