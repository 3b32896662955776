// Package tfdata streams data that may be larger than memory: TensorFlow's own
// tf.data runtime behind a Go iterator.
//
//	d := tfdata.Rows(x, labels).Shuffle(1000).Map(augment).Batch(32)
//	for element, err := range d.All() { ... }
//
// A [Dataset] is a sequence of elements, each a fixed number of tensors. A source
// makes one, and a step makes a new one of it; nothing is read before a pass. A
// source or step that is misused panics with a [*tf.Error], as an op does. What is
// wrong with the data is an error of the pass.
//
// Of tfrepl's packages it imports tf, tfio, display and those that are not stable API.
package tfdata

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Dataset is a recipe for a sequence of elements. It never changes, and any
// number of passes may run over it at once.
type Dataset struct {
	specs []tf.Spec
	// build makes TensorFlow's dataset for one pass. Making it anew each time is
	// what lets a pass depend on nothing but the random keys that it draws.
	build func(*pass) *tf.Tensor
	traits
}

// traits are what steps must know of the datasets before them.
type traits struct {
	random     randomness
	paths      bool // its elements are the paths of files
	hasEffects bool // a pass may change something, so none runs just to show it
}

func (d *Dataset) mustExist(op string) {
	if d == nil || d.build == nil {
		panic(misuse(op, "the dataset is nil; make one with a source, such as tfdata.Rows"))
	}
}

// All makes one pass. An error ends it, and comes with a nil element. Leaving the
// loop early stops the pipeline, and frees its threads and files.
func (d *Dataset) All() iter.Seq2[[]*tf.Tensor, error] {
	d.mustExist("All")
	return func(yield func([]*tf.Tensor, error) bool) {
		err := d.run(tf.RandomKey, func(element []*tf.Tensor) bool { return yield(element, nil) })
		if err != nil {
			yield(nil, err)
		}
	}
}

// Each is [Dataset.All] for elements that are inputs and targets. It makes d an
// nn.Dataset.
func (d *Dataset) Each(yield func(x, y *tf.Tensor) bool) error {
	d.mustExist("Each")
	if len(d.specs) != 2 {
		return misuse("Each", "the elements are %s, want inputs and targets; Map can make them so, or an nn.BatchStream over All can tell several inputs or targets from sample weights", describe(d.specs))
	}
	return d.run(tf.RandomKey, func(element []*tf.Tensor) bool { return yield(element[0], element[1]) })
}

// Specs returns the dtype and shape of each tensor of an element. A size that
// varies is -1.
func (d *Dataset) Specs() []tf.Spec {
	d.mustExist("Specs")
	return cloneSpecs(d.specs)
}

func cloneSpecs(specs []tf.Spec) []tf.Spec {
	specs = slices.Clone(specs)
	for i := range specs {
		specs[i].Shape = slices.Clone(specs[i].Shape)
	}
	return specs
}

// Len returns the number of elements, or -1 if it is endless or only a pass can tell.
func (d *Dataset) Len() int {
	d.mustExist("Len")
	count := -1
	p := newPass()
	defer p.end()
	// What fails here fails the pass too, which can report it.
	_ = p.try(func() {
		count = max(-1, int(op("DatasetCardinality", nil, p.buildApart(d, keysFrom(nil))).Value().(int64)))
	})
	return count
}

// String gives the dtypes and shapes of d's elements, and their number if it is known.
func (d *Dataset) String() string {
	if d == nil || d.build == nil {
		return "<nil>"
	}
	if n := d.Len(); n >= 0 {
		return fmt.Sprintf("dataset of %s %s", grid.Count(n, "element"), describe(d.specs))
	}
	return "dataset of elements " + describe(d.specs)
}

// How much of a dataset shows by itself.
const shownElements, shownWidth = 3, 100

// Display shows d with its first elements. It leaves tf's randomness as it is, so
// a shuffled dataset shows one fixed order. It runs no Go iterator, and no function
// that changes a variable.
func (d *Dataset) Display() any {
	lines := []string{d.String()}
	if d != nil && d.build != nil && !d.hasEffects {
		shown := 0
		err := d.run(keysFrom(nil), func(element []*tf.Tensor) bool {
			label := fmt.Sprint(shown, ": ")
			for _, t := range element {
				lines, label = append(lines, label+cutAtSpace(t.String())), "   "
			}
			shown++
			return shown < shownElements
		})
		if err != nil {
			lines = append(lines, "error: "+err.Error())
		}
	}
	return display.Bundle{Data: map[string]any{"text/plain": strings.Join(lines, "\n")}}
}

// cutAtSpace shortens a tensor's text without leaving a part of a number.
func cutAtSpace(text string) string {
	cut := grid.Cut(text, shownWidth)
	if at := strings.LastIndexByte(cut, ' '); cut != text && at > shownWidth/2 {
		return cut[:at] + " …"
	}
	return cut
}

func describe(specs []tf.Spec) string {
	texts := make([]string, len(specs))
	for i, s := range specs {
		texts[i] = shapes.Describe(s.DType.String(), s.Shape)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func specsOf(tensors []*tf.Tensor) []tf.Spec {
	specs := make([]tf.Spec, len(tensors))
	for i, t := range tensors {
		specs[i] = tf.Spec{DType: t.DType(), Shape: t.Shape()}
	}
	return specs
}

func misuse(op, format string, args ...any) *tf.Error {
	return &tf.Error{Op: op, Message: fmt.Sprintf(format, args...)}
}

// as runs f, and puts the name of what the user called on an op's error in it.
func as(name string, f func()) {
	if e, ok := tf.Try(f).(*tf.Error); ok { //nolint:errorlint // tf.Try does not wrap
		renamed := *e
		renamed.Op = name
		panic(&renamed)
	}
}
