package nn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A score is a value that is reported beside the total loss.
type score struct {
	name   string
	output int
	isLoss bool // that of the output; or else it is the metric
	metric Metric
}

func (t Trainer) outputs() []Output {
	if len(t.Outputs) > 0 {
		return t.Outputs
	}
	return []Output{{Loss: t.Loss, Metrics: t.Metrics, ClassWeights: t.ClassWeights}}
}

func (t Trainer) scores() (scores []score) {
	for i, o := range t.outputs() {
		prefix := ""
		if o.Name != "" {
			prefix = o.Name + "_"
			scores = append(scores, score{name: prefix + lossName, output: i, isLoss: true})
		}
		for _, name := range slices.Sorted(maps.Keys(o.Metrics)) {
			scores = append(scores, score{name: prefix + name, output: i, metric: o.Metrics[name]})
		}
	}
	return scores
}

// examples are the targets and one output of a batch.
type examples struct {
	y, outputs *tf.Tensor
	weights    *tf.Tensor // nil, or shaped as the first axes of both
}

// with applies f to all.
func (e examples) with(f func(*tf.Tensor) *tf.Tensor) examples {
	changed := examples{y: f(e.y), outputs: f(e.outputs)}
	if e.weights != nil {
		changed.weights = f(e.weights)
	}
	return changed
}

func startsWith(t *tf.Tensor, shape []int) bool {
	return t.Rank() >= len(shape) && shapes.Compatible(t.Shape()[:len(shape)], shape)
}

func (e examples) mustStartWith(t *tf.Tensor, what string) {
	if !startsWith(e.y, t.Shape()) || !startsWith(e.outputs, t.Shape()) {
		panic(misuse(lossName, "want "+what+" with the shape of the first axes of the targets and the outputs", t, e.y, e.outputs))
	}
}

// unmasked makes an example of each step that is no padding.
func (e examples) unmasked(mask *tf.Tensor) examples {
	e.mustStartWith(mask, "a mask")
	if e.weights != nil {
		e.weights = times(e.weights, tf.OnesLike(mask.Cast(tf.Float32)))
	}
	return e.with(func(t *tf.Tensor) *tf.Tensor { return t.Mask(mask) })
}

// times multiplies tensors of which one is shaped as the first axes of the other.
func times(a, b *tf.Tensor) *tf.Tensor {
	for a.Rank() < b.Rank() {
		a = a.ExpandDims(-1)
	}
	for b.Rank() < a.Rank() {
		b = b.ExpandDims(-1)
	}
	return a.Cast(b.DType()).Mul(b)
}

func (e examples) weighedByClass(weights map[int]float64) examples {
	const owner = "ClassWeights"
	labels, classes := classesOf(owner, e.y, e.outputs)
	table := slices.Repeat([]float64{1}, classes)
	for class, weight := range weights {
		mustBe(class >= 0 && class < classes, owner, "class", class, fmt.Sprint("one from 0 to ", classes-1))
		mustNotBeNegative(owner, "weight", weight)
		table[class] = weight
	}
	byClass := tf.Const(table).Gather(labels)
	if e.weights != nil {
		byClass = times(e.weights, byClass)
	}
	e.weights = byClass
	return e
}

// loss returns the mean of the examples' losses times their weights.
func (e examples) loss(name string, loss Metric, check func(account)) *tf.Tensor {
	if e.weights != nil && e.weights.Rank() > 1 {
		e = e.with(mergeAxes(e.weights.Rank()))
	}
	a := examine(name, loss, e.y, e.outputs)
	check(a)
	switch {
	case e.weights == nil:
		return a.result
	case a.each != nil && startsWith(a.each, e.weights.Shape()):
		return times(e.weights, widened(a.each)).Mean()
	}
	// The function gives only a mean, so it gets one row at a time.
	_, each := tf.Scan(func(y, outputs *tf.Tensor) *tf.Tensor {
		return meanOf(name, loss(y.ExpandDims(0), outputs.ExpandDims(0)))
	}, []*tf.Tensor{e.y, e.outputs})
	return times(e.weights, widened(each[0])).Mean()
}

// mergeAxes returns what makes one axis of a tensor's first n.
func mergeAxes(n int) func(*tf.Tensor) *tf.Tensor {
	return func(t *tf.Tensor) *tf.Tensor { return t.Reshape(append([]int{-1}, t.Shape()[n:]...)...) }
}

// A method is how the batches' values of a score make that of a pass. The zero
// one is their mean.
type method struct {
	finish func(counts *tf.Tensor) *tf.Tensor // if each batch gives counts
	whole  bool                               // each batch gives its targets and outputs
}

// A result is what a step gives: the loss, the value of each score and the number
// of examples, and then the tensors that the scores' methods take.
type result struct {
	values []float64
	parts  []*tf.Tensor
}

// totals make the values of a pass from the results of its steps.
type totals struct {
	scores  []score
	methods []method

	loss           float64
	sums           []float64
	counts         []*tf.Tensor
	gathered       [][]examples
	rows, examples float64
	batches        int
}

func newTotals(scores []score, methods []method) *totals {
	n := len(scores)
	return &totals{scores: scores, methods: methods, sums: make([]float64, n), counts: make([]*tf.Tensor, n), gathered: make([][]examples, n)}
}

func (t *totals) add(r result, rows int) {
	n := r.values[len(r.values)-1]
	t.loss += r.values[0] * float64(rows)
	for i, m := range t.methods {
		switch {
		case m.whole:
			t.gathered[i], r.parts = append(t.gathered[i], examples{y: r.parts[0], outputs: r.parts[1]}), r.parts[2:]
		case m.finish != nil:
			counts := r.parts[0]
			if t.counts[i] != nil {
				counts = counts.Add(t.counts[i])
			}
			t.counts[i], r.parts = counts, r.parts[1:]
		case n > 0:
			t.sums[i] += r.values[1+i] * n
		}
	}
	t.rows, t.examples, t.batches = t.rows+float64(rows), t.examples+n, t.batches+1
}

// soFar leaves out the whole metrics, which would cost more with every batch.
func (t *totals) soFar() map[string]float64 {
	values := map[string]float64{lossName: t.loss / t.rows}
	for i, m := range t.methods {
		switch {
		case m.whole:
		case m.finish != nil:
			values[t.scores[i].name] = m.finish(t.counts[i]).Item()
		default:
			values[t.scores[i].name] = t.sums[i] / cmp.Or(t.examples, math.NaN())
		}
	}
	return values
}

func (t *totals) final() map[string]float64 {
	values := t.soFar()
	for i, m := range t.methods {
		if !m.whole {
			continue
		}
		all, s := concatenated(t.gathered[i]), t.scores[i]
		values[s.name] = meanOf(s.name, s.metric(all.y, all.outputs)).Item()
	}
	return values
}

// concatenated makes an example of each step if the batches' sequences differ in length.
func concatenated(batches []examples) examples {
	first := batches[0].outputs.Shape()
	if slices.ContainsFunc(batches, func(e examples) bool {
		return e.outputs.Rank() > 1 && e.y.Rank() > 1 && e.outputs.Shape()[1] != first[1]
	}) {
		batches = mapped(batches, func(e examples) examples { return e.with(mergeAxes(2)) })
	}
	return examples{
		y:       tf.Concat(0, mapped(batches, func(e examples) *tf.Tensor { return e.y })...),
		outputs: tf.Concat(0, mapped(batches, func(e examples) *tf.Tensor { return e.outputs })...),
	}
}
