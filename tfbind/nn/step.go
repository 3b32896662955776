package nn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A stepper runs a trainer's model on batches.
type stepper struct {
	Trainer
	names  []string                                     // of the loss and the metrics, in the order that a step returns them
	input  *inputSpec                                   // of the first batch, after conversion
	dtypes map[tf.DType]tf.DType                        // what each dtype of input is converted to
	traced map[bool]*tf.Func                            // by whether it trains
	run    func(x *tf.Tensor, training bool) *tf.Tensor // the model, on one device or several
}

func newStepper(t Trainer) *stepper {
	names := append([]string{lossName}, slices.Sorted(maps.Keys(t.Metrics))...)
	return &stepper{Trainer: t, names: names, dtypes: map[tf.DType]tf.DType{}, traced: map[bool]*tf.Func{}, run: t.Model.Forward}
}

func (s *stepper) weights() []*tf.Tensor { return distinct(s.Model.Weights()) }

func (s *stepper) evaluate(data Dataset) (map[string]float64, error) {
	if b, ok := data.(batches); ok {
		b.inOrder = true // so that scoring a model leaves the randomness of training alone
		data = b
	}
	return s.pass(data, false, func(float64, *means) error { return nil })
}

// pass takes a step on each batch, calls after, and returns the means.
func (s *stepper) pass(data Dataset, training bool, after func(loss float64, so *means) error) (map[string]float64, error) {
	interrupt := caller.Context()
	m := &means{names: s.names, sums: make([]float64, len(s.names))}
	var failed error
	err := data.Each(func(x, y *tf.Tensor) bool {
		if failed == nil {
			failed = catching(func() error {
				if err := interrupt.Err(); err != nil {
					return fmt.Errorf("interrupted: %w", err)
				}
				var scores []float64
				if err := tf.Try(func() { scores = s.step(x, y, training) }); err != nil {
					return fmt.Errorf("batch %d: %w", m.batches+1, explain(err))
				}
				m.add(scores, rows(x))
				return after(scores[0], m)
			})
		}
		return failed == nil
	})
	switch {
	case err != nil && (failed == nil || errors.Is(failed, ErrStop)):
		return nil, err
	case failed != nil:
		return nil, failed
	case m.rows == 0:
		return nil, errors.New("the dataset gave no batch; it must start again for each pass")
	}
	return m.values(), nil
}

const notFinite = "the loss or a gradient is NaN or infinite"

// explain puts the error of a step in the user's terms.
func explain(err error) error {
	e, ok := errors.AsType[*tf.Error](err)
	switch {
	case ok && strings.Contains(e.Message, notFinite):
		return errors.New(notFinite + ", so the step was not taken; look for such values in the data, lower the learning rate, or clip the gradients")
	case ok && e.Op == "Function": // whose operands are all the weights and slots
		plain := *e
		plain.Op, plain.Operands = "step", nil
		return &plain
	}
	return err
}

// step returns the loss and the metrics of one batch.
func (s *stepper) step(x, y *tf.Tensor, training bool) []float64 {
	mustBeBatch("Dataset", x, y)
	if _, known := s.dtypes[x.DType()]; !known {
		// This eager call also makes the weights, which a layer could not do in a trace.
		_, dtype := tryInput(s.Model, x)
		s.dtypes[x.DType()], s.input = dtype, &inputSpec{dtype, x.Shape()}
		if len(s.Devices) > 0 {
			s.run = newSpread(s.Devices, s.Model, x.Cast(dtype)).forward
		}
	}
	if s.Eager {
		return s.score(x, y, training).Flat().([]float64)
	}
	f := s.traced[training]
	if f == nil {
		score := func(x, y *tf.Tensor) *tf.Tensor { return s.score(x, y, training) }
		if s.XLA {
			f = tf.Function(score, tf.XLA)
		} else {
			f = tf.Function(score)
		}
		s.traced[training] = f
	}
	return f.Call(x, y).Flat().([]float64)
}

// score is a step in ops. It returns one tensor, so that one copy fetches everything.
func (s *stepper) score(x, y *tf.Tensor, training bool) *tf.Tensor {
	x = x.Cast(s.dtypes[x.DType()])
	var outputs, loss *tf.Tensor
	forward := func() *tf.Tensor {
		outputs = s.run(x, training)
		loss = meanOf(lossName, s.Loss(y, outputs))
		return loss
	}
	var weights, grads []*tf.Tensor
	if training {
		weights = s.weights()
		if _, grads = tf.Gradients(forward, weights...); len(s.weights()) != len(weights) {
			panic(misuse(nameOf(s.Model), "made weights after its first Forward, which is not in training; make them all in that one"))
		}
	} else {
		forward()
	}
	scores := []*tf.Tensor{loss.Cast(tf.Float64)}
	for _, name := range s.names[1:] {
		scores = append(scores, meanOf(name, s.Metrics[name](y, outputs)).Cast(tf.Float64))
	}
	if training {
		s.Optimizer.applyIfFinite(loss, weights, grads)
	}
	return apply("Pack", nil, scores)
}

// meanOf also lets a metric return a value for each example.
func meanOf(name string, score *tf.Tensor) *tf.Tensor {
	switch {
	case score == nil:
		panic(misuse(name, "the function returned nil"))
	case score.Rank() == 0:
		return score
	}
	return score.Mean()
}

// means averages the scores of batches over their rows.
type means struct {
	names         []string
	sums          []float64
	rows, batches int
}

func (m *means) add(scores []float64, rows int) {
	for i, score := range scores {
		m.sums[i] += score * float64(rows)
	}
	m.rows += rows
	m.batches++
}

func (m *means) values() map[string]float64 {
	values := make(map[string]float64, len(m.names))
	for i, name := range m.names {
		values[name] = m.sums[i] / float64(m.rows)
	}
	return values
}
