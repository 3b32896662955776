package tf

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// While starts from the initial tensors or Go values and, as long as cond returns
// true of them, replaces them by the results of body. It returns the last ones.
// cond and body take them as separate *Tensor parameters or as one []*Tensor. They
// must keep their dtypes, and may change shape.
//
// In a trace or graph the loop is one op, and a variable that it does not change
// is read once, before it. It has a gradient there too, except under XLA or if
// the body has a custom gradient.
func While(cond, body any, initial ...any) []*Tensor {
	l := loop{op: "While", cond: onTensors("While", cond), body: onTensors("While", body)}
	state, _ := l.run(initialState(l.op, 2, initial))
	return state
}

// WhileCollect is [While] for a body that returns, after the next state, values to
// collect. Each comes back stacked along a new first axis, with a row for each
// turn, so its shape must be the same in all. XLA cannot compile it.
func WhileCollect(cond, body any, initial ...any) (state, collected []*Tensor) {
	const op = "WhileCollect"
	return loop{op, onTensors(op, cond), onTensors(op, body), true}.run(initialState(op, 2, initial))
}

// Scan runs body once for each row of the sequences, which are equally long. body
// takes the state and then a row of each sequence, and returns the next state and
// then any values to collect. The results are those of [WhileCollect].
//
// Under XLA the loop is unrolled, so it has a gradient there as well.
func Scan(body any, sequences []*Tensor, initial ...any) (state, collected []*Tensor) {
	const op = "Scan"
	step, state := onTensors(op, body), initialState(op, 2, initial)
	length := commonLength(op, sequences)
	sequences = valuesOf(sequences)
	s := currentScope()
	s.trace = s.graphFor(op, slices.Concat(state, sequences))
	if length > 0 && (s.trace == nil || s.trace.compiledByXLA()) {
		return loop{op: op, body: step, collects: true}.unrolled(state, sequences)
	}
	s.run(func() { state, collected = scanLists(op, step, state, sequences) })
	for i, t := range collected {
		if t.shape != nil && t.shape[0] != length {
			collected[i] = apply("EnsureShape", Attrs{"shape": append([]int{length}, t.shape[1:]...)}, t)
		}
	}
	return state, collected
}

// commonLength is -1 if it is not known yet.
func commonLength(op string, sequences []*Tensor) int {
	if len(sequences) == 0 {
		panic(errorf(op, nil, "got no sequences, want at least one"))
	}
	mustBeUsable(op, sequences...)
	length := -1
	for _, t := range sequences {
		if len(t.shape) == 0 || !compatible(t.shape[:1], []int{length}) {
			panic(errorf(op, sequences, "want sequences whose first axes are equally long"))
		}
		length = max(length, t.shape[0])
	}
	return length
}

// scanLists takes the rows from lists, since the gradient of a slice would be as
// large as the whole sequence in every turn.
func scanLists(op string, step func([]*Tensor) []*Tensor, state, sequences []*Tensor) (last, collected []*Tensor) {
	length := dimOf(sequences[0], 0)
	lists := make([]*Tensor, len(sequences))
	for i, t := range sequences {
		lists[i] = apply("TensorListFromTensor", nil, t, partialShape(t.shape[1:]))
		length = length.Maximum(dimOf(t, 0)) // so that a shorter one fails
	}
	each := loop{op: op, body: step, collects: true}
	l := loop{op: op, collects: true}
	l.cond = func(state []*Tensor) []*Tensor { return []*Tensor{state[0].Less(length)} }
	l.body = func(state []*Tensor) []*Tensor {
		rows := make([]*Tensor, len(sequences))
		for i, t := range sequences {
			rows[i] = listItem(lists[i], state[0], t.dtype, partialShape(t.shape[1:]))
			rows[i].native.marks = t.native.marks
		}
		return append([]*Tensor{state[0].Add(1)}, each.next(state[1:], rows...)...)
	}
	last, collected = l.run(append([]*Tensor{index(op, 0)}, state...))
	return last[1:], collected
}

func onTensors(op string, fn any) func([]*Tensor) []*Tensor {
	f := newGoFunc(op, fn)
	return f.runOn
}

// initialState converts arguments that follow so many others.
func initialState(op string, before int, initial []any) []*Tensor {
	f := goFunc{op: op}
	state := make([]*Tensor, len(initial))
	for i, v := range initial {
		state[i] = f.tensorArgument(before+i, v)
	}
	mustBeUsable(op, state...)
	return valuesOf(state)
}

type loop struct {
	op         string
	cond, body func([]*Tensor) []*Tensor
	collects   bool // the body may return more than the state
}

// run takes turns eagerly until the state or the condition is a graph's.
func (l loop) run(state []*Tensor) (last, collected []*Tensor) {
	var turns [][]*Tensor
	s, interrupt := currentScope(), caller.Context()
	for interrupt.Err() == nil {
		var pred *Tensor
		s.trace = s.graphFor(l.op, state)
		if s.trace == nil {
			pred = l.test(state)
			s.trace = pred.graph
		}
		if s.trace != nil {
			last, collected = l.trace(s, state)
			for i, before := range l.stacked(turns) {
				collected[i] = Concat(0, before, collected[i])
			}
			return last, collected
		}
		if pred.Item() == 0 {
			if l.collects && turns == nil {
				return state, l.collectNothing(state)
			}
			return state, l.stacked(turns)
		}
		next := l.next(state)
		state = next[:len(state):len(state)]
		if l.collects {
			turns = append(turns, next[len(state):])
		}
	}
	panic(wrapError(l.op, interrupt.Err()))
}

func (l loop) unrolled(state, sequences []*Tensor) (last, collected []*Tensor) {
	rows := make([][]*Tensor, len(sequences))
	for i, t := range sequences {
		rows[i] = applyAll("Unpack", Attrs{"num": commonLength(l.op, sequences)}, t)
	}
	var turns [][]*Tensor
	interrupt := caller.Context()
	for turn := range rows[0] {
		if err := interrupt.Err(); err != nil {
			panic(wrapError(l.op, err))
		}
		next := l.next(state, column(rows, turn)...)
		state, turns = next[:len(state):len(state)], append(turns, next[len(state):])
	}
	return state, l.stacked(turns)
}

func column(table [][]*Tensor, i int) []*Tensor {
	tensors := make([]*Tensor, len(table))
	for j, row := range table {
		tensors[j] = row[i]
	}
	return tensors
}

func (l loop) test(state []*Tensor) *Tensor {
	results := l.cond(state)
	if len(results) != 1 {
		panic(errorf(l.op, nil, "the condition returns %d tensors, want one bool scalar", len(results)))
	}
	return predicate(l.op, results[0])
}

// next returns the next state, and after it the values to collect.
func (l loop) next(state []*Tensor, rows ...*Tensor) []*Tensor {
	next := l.body(slices.Concat(state, rows))
	own := next
	if l.collects {
		own = next[:min(len(next), len(state))]
	}
	if !slices.EqualFunc(state, own, func(x, y *Tensor) bool { return y != nil && x.dtype == y.dtype }) {
		panic(errorf(l.op, nil, "the body takes (%s) and returns (%s), want the same dtypes", describeAll(state), describeAll(own)))
	}
	mustBeUsable(l.op, next...)
	return valuesOf(next)
}

// stacked joins the values that eager turns collected.
func (l loop) stacked(turns [][]*Tensor) (collected []*Tensor) {
	if len(turns) == 0 {
		return nil
	}
	for turn, values := range turns {
		if !slices.EqualFunc(turns[0], values, func(a, b *Tensor) bool { return a.dtype == b.dtype && compatible(a.shape, b.shape) }) {
			panic(errorf(l.op, nil, "the first turn collects (%s) and turn %d (%s), want the same dtypes and shapes", describeAll(turns[0]), turn+1, describeAll(values)))
		}
	}
	for i := range turns[0] {
		collected = append(collected, Stack(0, column(turns, i)...))
	}
	return collected
}

// collectNothing traces the body, which never ran, for the dtypes and shapes of its values.
func (l loop) collectNothing(state []*Tensor) (collected []*Tensor) {
	g := newTrace(nil)
	for _, t := range state {
		g.param("state", t.dtype, t.shape)
	}
	g.follow(l.op, currentScope().device, func() []*Tensor { return l.next(g.trace.params) })
	for _, t := range g.trace.results[len(state):] {
		collected = append(collected, stackList(emptyList(t.dtype), t))
	}
	return collected
}
