package tf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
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
	if err := savedmodel.CheckReplaceable(dir); err != nil {
		return err
	}
	w := modelWriter{graph: NewGraph(), standIns: map[*Tensor]*Tensor{}}
	meta := savedmodel.NewMetaGraph(Version())
	var keys []string
	exports := append([]*export{first}, first.others...)
	outputs := make([][]string, len(exports))
	w.bodies = make([]*Graph, len(exports))
	for i, e := range exports {
		if e.key == "" || strings.HasPrefix(e.key, "__") || slices.Contains(keys, e.key) {
			return fmt.Errorf("the signature key %q is empty, reserved or taken", e.key)
		}
		keys = append(keys, e.key)
		if err := Try(func() { w.bodies[i], outputs[i] = e.trace() }); err != nil {
			return fmt.Errorf("%s: %w", e.key, err)
		}
	}
	for i, e := range exports {
		if err := Try(func() { meta = meta.WithSignature(e.key, w.addSignature(e, w.bodies[i], outputs[i])) }); err != nil {
			return fmt.Errorf("%s: %w", e.key, err)
		}
	}
	if len(w.entries) > 0 {
		meta = meta.WithSaver(w.addSaver())
	}
	def, err := w.graph.Export()
	if err != nil {
		return err
	}
	return savedmodel.Write(dir, meta.WithGraph(def), w.writeCheckpoint)
}

// trace checks e, and returns its function's body and the names of its results.
func (e *export) trace() (body *Graph, names []string) {
	for _, in := range e.inputs {
		names = append(names, in.Name)
	}
	mustBeDistinct("Input", names)
	e.f.mustExist()
	if len(e.inputs) < len(e.f.body.params) {
		panic(errorf("", nil, "got %d inputs, want a tf.Input for each argument of %v", len(e.inputs), e.f.body.fn.Type()))
	}
	body = e.f.Trace(e.inputs...)
	results := body.trace.results
	if len(results) == 0 || slices.Contains(results, nil) {
		panic(errorf("", nil, "the function returns (%s), want at least one tensor and no nil", describeAll(results)))
	}
	names = e.outputs
	if names == nil {
		for i := range results {
			names = append(names, fmt.Sprint("output_", i))
		}
	}
	mustBeDistinct("Outputs", names)
	if len(names) != len(results) {
		panic(errorf("Outputs", nil, "got %d names, want one for each of the %d results", len(names), len(results)))
	}
	e.f.checkUnknownSizes(body, e.inputs)
	return body, names
}

func mustBeDistinct(op string, names []string) {
	for i, name := range names {
		if name == "" || slices.Contains(names[:i], name) {
			panic(errorf(op, nil, "the name %q is empty or is given twice", name))
		}
	}
}
