package nn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// NamedWeights returns the model's weights by the paths that Keras gives them,
// such as "dense/kernel" and "dense_1/bias": layers without a [Name] are numbered
// by kind, in the order of Weights. Variables of the user's own are "variable",
// "variable_1" and so on, unless their layer is a [NamedLayer].
func NamedWeights(model Layer) map[string]*tf.Tensor {
	if model == nil {
		panic(misuse("NamedWeights", "the model is nil"))
	}
	weights := distinct(model.Weights())
	n := namer{ofWeight: map[*tf.Tensor]string{}, ofLayer: map[*origin]string{}, taken: map[string]bool{}}
	n.reserve(model, weights)
	named := map[string]*tf.Tensor{}
	for _, w := range weights {
		name := n.weight(w)
		if named[name] != nil {
			panic(misuse("NamedWeights", fmt.Sprintf("two weights are called %q; give their layers different names", name)))
		}
		named[name] = w
	}
	return named
}

type namer struct {
	ofWeight map[*tf.Tensor]string
	ofLayer  map[*origin]string
	taken    map[string]bool // the layers' names
}

// reserve notes the names that were chosen, which numbered ones then avoid.
func (n namer) reserve(model Layer, weights []*tf.Tensor) {
	repeats := map[string]int{}
	for _, layer := range allLayers(model, true) {
		chooser, ok := layer.(NamedLayer)
		if !ok {
			continue
		}
		own, names := chooser.Weights(), chooser.WeightNames()
		if len(own) != len(names) || slices.Contains(names, "") {
			panic(misuse(nameOf(layer), fmt.Sprintf("WeightNames gives %q, want a name for each of the %d weights", names, len(own))))
		}
		for i, name := range names {
			if n.ofWeight[own[i]] != "" {
				continue
			}
			first, _, _ := strings.Cut(name, "/")
			unique := numbered(first, repeats[name])
			n.ofWeight[own[i]], n.taken[unique] = unique+name[len(first):], true
			repeats[name]++
		}
	}
	for _, w := range weights {
		if m, ok := memberships.get(w); ok {
			n.taken[m.given] = true
		}
	}
}

func (n namer) weight(w *tf.Tensor) string {
	m, builtIn := memberships.get(w)
	switch {
	case n.ofWeight[w] != "":
		return n.ofWeight[w]
	case !builtIn:
		return n.layer(&origin{kind: "variable"})
	case m.inner == nil:
		return n.layer(m.origin) + "/" + m.roles[m.index].name
	}
	direction := []string{"forward_", "backward_"}[m.index/len(m.inner.roles)]
	return n.layer(m.origin) + "/" + direction + n.layer(m.inner) + "/" + m.roles[m.index].name
}

func (n namer) layer(o *origin) string {
	if o.given != "" {
		return o.given
	}
	for i := 0; n.ofLayer[o] == ""; i++ {
		if name := numbered(o.kind, i); !n.taken[name] {
			n.ofLayer[o], n.taken[name] = name, true
		}
	}
	return n.ofLayer[o]
}

// numbered gives name, name_1, name_2 and so on.
func numbered(name string, i int) string {
	if i == 0 {
		return name
	}
	return fmt.Sprint(name, "_", i)
}

var errNoWeights = errors.New("the model has no weights; its first Forward makes them")

// SaveWeights writes [NamedWeights] to a .safetensors, .npz or .ckpt file.
func SaveWeights(path string, model Layer) error {
	return catching(func() error {
		named := NamedWeights(model)
		if len(named) == 0 {
			return fmt.Errorf("save %s: %w", path, errNoWeights)
		}
		return tfio.SaveNamed(path, named)
	})
}

// LoadWeights sets the weights of a model that has been called from a file of
// named tensors. A name is one of [NamedWeights], perhaps after those of enclosing
// models, as in "sequential/dense/kernel". The arr_0, arr_1 and so on of NumPy's
// savez go by the order of Weights, unless the model has a [Pretrained] layer.
// Numbers are converted to the model's width, if they fit it.
//
// Unless the file has just the model's weights, in their shapes, nothing changes.
func LoadWeights(path string, model Layer) error {
	file, err := tfio.LoadNamed(path)
	if err != nil {
		return err
	}
	if err := catching(func() error { return assignNamed(model, file) }); err != nil {
		return fmt.Errorf("load %s: %w", path, err)
	}
	return nil
}

func assignNamed(model Layer, file map[string]*tf.Tensor) error {
	isPretrained := func(l Layer) bool { _, ok := l.(*pretrained); return ok }
	if file["arr_0"] != nil && slices.ContainsFunc(allLayers(model, true), isPretrained) {
		return errors.New("its tensors go by order, and a Pretrained layer's weights are not in Keras's; save them by name, as in a .safetensors file")
	}
	named := NamedWeights(model)
	keys, err := matchNames(named, distinct(model.Weights()), file)
	if err != nil {
		return err
	}
	values := map[*tf.Tensor]*tf.Tensor{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		w, stored := named[name], file[keys[name]]
		value := stored
		if have := value.DType(); have.IsFloat() && w.DType().IsFloat() || have.IsInteger() && w.DType().IsInteger() {
			value = value.Cast(w.DType())
		}
		if m, builtIn := memberships.get(w); builtIn {
			name += " of " + m.layer
		}
		switch {
		case describe(value) != describe(w):
			return fmt.Errorf("%s is %s in the file and %s in the model", name, describe(value), describe(w))
		case survives(stored, value).All().Item() == 0:
			return fmt.Errorf("%s has values in the file that do not fit the model's %v", name, w.DType())
		case !w.IsVariable():
			return fmt.Errorf("%s is not a variable in the model", name)
		}
		values[w] = value
	}
	for w, value := range values {
		w.Assign(value)
	}
	return nil
}

// survives tells which elements of x its conversion keeps, but for the rounding of floats.
func survives(x, converted *tf.Tensor) *tf.Tensor {
	switch {
	case x.DType() == converted.DType():
		return tf.Const(true)
	case x.DType().IsFloat():
		return x.IsFinite().Equal(converted.IsFinite())
	}
	negative := func(t *tf.Tensor) *tf.Tensor { return t.Cast(tf.Float64).Less(0) }
	return converted.Cast(x.DType()).Equal(x).And(negative(converted).Equal(negative(x)))
}

// matchNames returns the file's key for each name.
func matchNames(named map[string]*tf.Tensor, weights []*tf.Tensor, file map[string]*tf.Tensor) (map[string]string, error) {
	switch {
	case len(named) == 0:
		return nil, errNoWeights
	case file[weightsPrefix+"0"] != nil:
		return nil, errors.New("it is a checkpoint, which LoadCheckpoint reads")
	}
	known := map[string]string{} // a key, or its end, to the name
	for name, w := range named {
		known[name], known[fmt.Sprint("arr_", slices.Index(weights, w))] = name, name
	}
	keys := map[string]string{}
	var unused, missing []string
	for _, key := range slices.Sorted(maps.Keys(file)) {
		end := strings.TrimSuffix(key, ":0")
		for end != "" && known[end] == "" {
			_, end, _ = strings.Cut(end, "/")
		}
		switch name := known[end]; {
		case name == "" || file[key] == nil:
			unused = append(unused, key)
		case keys[name] != "":
			return nil, fmt.Errorf("both %s and %s could be the model's %s", keys[name], key, name)
		default:
			keys[name] = key
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if keys[name] == "" {
			missing = append(missing, name)
		}
	}
	var problems []string
	if missing != nil {
		problems = append(problems, "it lacks "+someOf(missing))
	}
	if unused != nil {
		problems = append(problems, "the model has no "+someOf(unused))
	}
	if problems != nil {
		return nil, errors.New(strings.Join(problems, ", and ") + "; the option Name sets what a layer is called")
	}
	return keys, nil
}

func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
