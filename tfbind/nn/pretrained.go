package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type pretrained struct {
	name          string
	f             *tf.Func
	inputs        []tf.Spec
	weights, held []*tf.Tensor // held are those of the weights that get no gradient
	probabilities bool
}

// Pretrained makes a layer of a loaded model's signature. Its weights are the
// model's own variables, under the model's names, so training it changes the model.
// It takes and returns tensors in the order of tf.Model.Signature, and converts
// floats, and integers, to the width that the signature wants. It takes [UpTo] and
// [FreezeIf].
//
// The layer computes what was exported, in training too. Keras exports without
// dropout, and with the statistics of batch normalization fixed.
func Pretrained(model *tf.Model, signature string, options ...Option) (Layer, error) {
	l := &pretrained{name: "Pretrained(" + signature + ")"}
	s := settings{}.with("Pretrained", options, "UpTo", "FreezeIf")
	err := catching(func() error { return l.load(model, signature, s) })
	if err != nil {
		return nil, fmt.Errorf("Pretrained: %w", err)
	}
	return l, nil
}

func (l *pretrained) load(model *tf.Model, signature string, s settings) (err error) {
	l.inputs, _, err = model.Signature(signature)
	if err != nil {
		return err
	}
	var chosen []*tf.Tensor
	if s.freeze != nil {
		chosen = slices.DeleteFunc(model.Variables(), func(v *tf.Tensor) bool { return !s.freeze(v.Name()) })
	}
	l.f, err = model.Part(signature, nil, s.upTo, chosen...)
	if err != nil {
		return err
	}
	used, trainable := l.survey(), model.TrainableVariables()
	l.weights = slices.DeleteFunc(model.Variables(), func(v *tf.Tensor) bool { return !slices.Contains(used, v) })
	for _, w := range l.weights {
		if slices.Contains(chosen, w) || !slices.Contains(trainable, w) {
			l.held = append(l.held, w)
		}
	}
	if s.freeze != nil && !slices.ContainsFunc(l.weights, func(w *tf.Tensor) bool { return slices.Contains(chosen, w) }) {
		return errors.New("FreezeIf chose none of the variables, whose names are " + someOf(l.WeightNames()))
	}
	return nil
}

// survey traces the function, to learn which variables it uses and what its outputs mean.
func (l *pretrained) survey() (used []*tf.Tensor) {
	tf.Function(func(inputs []*tf.Tensor) {
		used = variablesUsedBy(func() {
			outputs := l.ForwardAll(inputs, false)
			l.probabilities = len(outputs) == 1 && areProbabilities(outputs[0])
		})
	}).Trace(l.inputs...)
	return used
}

func (l *pretrained) String() string        { return l.name }
func (l *pretrained) Weights() []*tf.Tensor { return slices.Clone(l.weights) }
func (l *pretrained) WeightNames() []string { return mapped(l.weights, (*tf.Tensor).Name) }
func (l *pretrained) Probabilities() bool   { return l.probabilities }

func (l *pretrained) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	return forward(l, single(x), training).only(l)
}

func (l *pretrained) ForwardAll(inputs []*tf.Tensor, _ bool) []*tf.Tensor {
	if len(inputs) != len(l.inputs) {
		panic(misuse(l.name, fmt.Sprint("want the inputs ", l.inputs), inputs...))
	}
	args := make([]any, len(inputs))
	for i, want := range l.inputs {
		args[i] = l.fitted(inputs[i], want)
	}
	return l.f.CallAll(args...)
}

func (l *pretrained) fitted(x *tf.Tensor, want tf.Spec) *tf.Tensor {
	switch {
	case x == nil || want.Shape != nil && x.Rank() >= 0 && !shapes.Compatible(x.Shape(), want.Shape):
	case x.DType() == want.DType:
		return x
	case x.DType().IsFloat() && want.DType.IsFloat():
		return x.Cast(want.DType)
	case x.DType().IsInteger() && want.DType.IsInteger():
		cast := x.Cast(want.DType)
		assert(survives(x, cast), fmt.Sprintf("%s: the input %s has values that do not fit %v", l.name, want.Name, want.DType))
		return cast
	}
	panic(misuse(l.name, fmt.Sprint("want the input ", want), x))
}
