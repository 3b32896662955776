package tf

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// Func returns a signature as a function over the model's own [Model.Variables]. It
// can be differentiated, called in a trace and saved like any other. It takes the
// inputs and returns the outputs in the order of [Model.Signature].
//
// No gradient reaches the variables given as frozen, nor those that the model
// holds as not trainable.
func (m *Model) Func(key string, frozen ...*Tensor) (*Func, error) {
	return m.part("Func", key, nil, nil, frozen)
}

// Part is [Model.Func] for the part of a signature between some tensors. A name is
// that of one of the signature's inputs or outputs, or one of [Model.TensorNames], of
// which an end after a slash will do if it fits no other. Without inputs or
// without outputs, the signature's are taken.
func (m *Model) Part(key string, inputs, outputs []string, frozen ...*Tensor) (*Func, error) {
	return m.part("Part", key, inputs, outputs, frozen)
}

// TensorNames returns the names of what a signature computes from its inputs, in order.
// What is inside a branch or a loop is left out.
func (m *Model) TensorNames(key string) (names []string, err error) {
	defer catch(&err)
	for _, n := range m.block("TensorNames", key).Names() {
		names = append(names, n.Name)
	}
	return names, nil
}

// block reads the nodes of a signature.
func (m *Model) block(op, key string) *graphdef.Block {
	if fault := m.find(op, key).fault; fault != nil {
		panic(wrapError(key, fault))
	}
	names := func(tensors []savedmodel.Tensor) (names []string) {
		for _, t := range tensors {
			names = append(names, t.Name)
		}
		return names
	}
	sig := m.meta.Signatures()[key]
	b, err := m.graphDef().Block(names(sig.Inputs), names(sig.Outputs))
	if err != nil {
		panic(wrapError(key, err))
	}
	return b
}

func (m *Model) part(op, key string, inputs, outputs []string, frozen []*Tensor) (f *Func, err error) {
	defer catch(&err)
	whole, sig := m.block(op, key), m.signatures[key]
	pick := func(names []string, own []signatureTensor, values []graphdef.Value) (picked []graphdef.Value, specs []Spec) {
		if len(names) == 0 {
			return values, specsOf(own)
		}
		for _, name := range names {
			if i := slices.IndexFunc(own, func(t signatureTensor) bool { return t.Name == name }); i >= 0 {
				picked, specs = append(picked, values[i]), append(specs, own[i].Spec)
				continue
			}
			v, err := whole.Find(name)
			if err != nil {
				panic(wrapError(key, err))
			}
			picked, specs = append(picked, v), append(specs, Spec{Name: name, Shape: v.Shape()})
		}
		return picked, specs
	}
	mustBeDistinct(key, inputs)
	params, specs := pick(inputs, sig.inputs, whole.Params)
	results, _ := pick(outputs, sig.outputs, whole.Results)
	b, missing := whole.Part(params, results)
	if b == nil {
		return nil, errorf(key, nil, "the outputs also need %s, or a tensor computed from it; add that to the inputs", sig.inputs[missing].Name)
	}
	p := &program{values: map[*graphdef.Node]*Tensor{}, frozen: map[*Tensor]bool{}}
	all := m.Variables()
	for _, v := range frozen {
		if !slices.Contains(all, v) {
			return nil, errorf(op, []*Tensor{v}, "want one of the model's Variables to freeze")
		}
	}
	for _, v := range all {
		p.frozen[v] = !v.origin.trainable || slices.Contains(frozen, v)
	}
	if err := Try(func() { p.load(b, m.stateOf) }); err != nil {
		return nil, wrapError(key, err)
	}
	return p.function(key, b, specs), nil
}

// Func returns the part of g between some of its tensors as a function, which can be
// differentiated, traced and saved. It is for a loaded graph that is frozen: one
// whose weights are constants.
func (g *Graph) Func(inputs, outputs []string) (f *Func, err error) {
	const op = "Func"
	defer catch(&err)
	mustBeDistinct(op, inputs)
	var specs []Spec
	for _, name := range slices.Concat(inputs, outputs) {
		t, err := g.Tensor(name)
		if err != nil {
			return nil, err
		}
		specs = append(specs, Spec{name, t.dtype, t.shape})
	}
	def, err := g.Export()
	if err != nil {
		return nil, err
	}
	b, err := graphdef.New(def, nil).Block(inputs, outputs)
	if err != nil {
		return nil, wrapError(op, err)
	}
	p := &program{values: map[*graphdef.Node]*Tensor{}}
	p.load(b, func(n *graphdef.Node) *Tensor {
		panic(errorf(op, nil, "%s is a variable or table, whose contents a graph does not hold; freeze the graph, or load a SavedModel", n.Name))
	})
	return p.function(op, b, specs[:len(inputs)]), nil
}

// function wraps b, whose parameters are as specs say; a dtype of 0 is any.
func (p *program) function(name string, b *graphdef.Block, specs []Spec) *Func {
	tensors := func(n int) []reflect.Type { return slices.Repeat([]reflect.Type{tensorType}, n) }
	body := reflect.MakeFunc(reflect.FuncOf(tensors(len(specs)), []reflect.Type{listType}, false), func(in []reflect.Value) []reflect.Value {
		args := make([]*Tensor, len(in))
		for i, spec := range specs {
			t := in[i].Interface().(*Tensor)
			if t == nil || spec.DType != 0 && t.dtype != spec.DType || !compatible(t.shape, spec.Shape) {
				want := shapes.Text(spec.Shape)
				if spec.DType != 0 {
					want = describe(spec.DType, spec.Shape)
				}
				panic(errorf(name, nil, "input %q: got %s, want %s", spec.Name, t.describe(), want))
			}
			args[i] = t.value()
		}
		results := p.readAll(p.run(b, args))
		for i, t := range results {
			results[i] = identityOp.call(t) // or the caller would own an argument or a constant
		}
		return []reflect.Value{reflect.ValueOf(results)}
	})
	f := &Func{body: newGoFunc(name, body.Interface())}
	for _, spec := range specs {
		f.body.dtypes = append(f.body.dtypes, spec.DType)
	}
	return f
}
