package tf

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
	"github.com/tfrepl/tfrepl/tfbind/hook/optime"
	"github.com/tfrepl/tfrepl/tfbind/hook/traces"
)

// Func is a Go function that runs as one TensorFlow function. See [Function].
type Func struct {
	body            goFunc
	xla, noRewrites bool
	line            string // that made it

	variants atomic.Pointer[[]*variant] // oldest first
	tracing  sync.Mutex
	tracer   atomic.Uintptr // the goroutine that holds tracing
}

// FuncOption is an option of [Function].
type FuncOption int

const (
	// XLA compiles a function. That pays when it has many ops on large tensors; a
	// small function gets slower.
	XLA FuncOption = 1
	// NoRewrites runs the ops as they were written. Otherwise TensorFlow rewrites
	// them for speed, as if floats were exact: x + 1e8 - 1e8 becomes x. A function
	// that calls one with this option has it too.
	NoRewrites FuncOption = 2
)

// Function wraps fn so that a call runs all its ops in TensorFlow at once.
//
// fn takes and returns any number of *Tensor and []*Tensor, which may be nil. It
// may also take comparable Go values, such as a bool. It runs only to be traced:
// once for each combination of dtypes, shapes, variables and Go values among the
// arguments, including what their pointers lead to. Variables are read and changed
// in program order on every call, and random ops stay random. All else that fn
// uses is fixed by the trace. If fn returns an argument's values or gives them to one
// of nn's metrics or losses, the result of a Sigmoid or a Softmax gets its own trace.
//
// While fn is traced its tensors have no values, so it branches and loops on them
// with [Cond] and [While]. Its variable and random ops must be on its own goroutine.
func Function(fn any, options ...FuncOption) *Func {
	for _, option := range options {
		if option != XLA && option != NoRewrites {
			panic(errorf("Function", nil, "there is no option %d; want tf.XLA or tf.NoRewrites", option))
		}
	}
	f := &Func{body: newGoFunc("Function", fn), line: caller.Line()}
	f.xla, f.noRewrites = slices.Contains(options, XLA), slices.Contains(options, NoRewrites)
	f.mustSuit(f.xla)
	return f
}

func (f *Func) mustSuit(xla bool) {
	if xla && f.noRewrites {
		panic(errorf("Function", nil, "XLA always rewrites arithmetic, so it cannot compile a function with tf.NoRewrites"))
	}
}

// Call runs f and returns its first result, or nil if it has none. A Go value
// given for a tensor is converted by [Const].
//
// A call inside another trace, or on a graph's tensors, adds f's ops to that. A
// call that [Gradients] follows runs the traced ops one by one.
func (f *Func) Call(args ...any) *Tensor {
	var room [1]*Tensor
	if results := f.call(args, room[:0]); len(results) > 0 {
		return results[0]
	}
	return nil
}

// CallAll is [Func.Call] but returns every result, with lists flattened.
func (f *Func) CallAll(args ...any) []*Tensor { return f.call(args, nil) }

func (f *Func) call(args []any, results []*Tensor) []*Tensor {
	f.mustExist()
	var (
		flatRoom  [8]any
		inputRoom [32]*Tensor
	)
	flat, inputs := f.body.flatten(flatRoom[:0], args), inputRoom[:0]
	s := currentScope()
	for _, arg := range flat {
		if t, _ := arg.(*Tensor); t != nil {
			s.trace = s.graphFor("Function", []*Tensor{t})
			if t.resource == nil {
				inputs = append(inputs, t)
			}
		}
	}
	if s.trace != nil {
		if tr := s.trace.outermost().trace; tr != nil && f.noRewrites {
			f.mustSuit(tr.xla)
			tr.noRewrites.Store(true)
		}
		return f.inline(s, slices.Clone(flat))
	}
	v := f.variantFor(s.device, flat)
	tr := v.graph.trace
	if slices.ContainsFunc(inputs, recording) || slices.ContainsFunc(tr.captures, recording) || slices.ContainsFunc(tr.embedded, recording) {
		if tr.opaque.Load() {
			return f.inline(s, slices.Clone(flat))
		}
		values := map[*Tensor]*Tensor{}
		for i, param := range tr.params {
			values[param] = inputs[i]
		}
		return tr.markResults(tr.replay(values))
	}
	if checkingNaN() {
		results = append(results, s.checked(v.kernel, slices.Concat(inputs, tr.captures))...)
	} else {
		results = v.kernel.executeRecorded(s.device, append(inputs, tr.captures...), results)
	}
	for i, t := range tr.results {
		if t == nil {
			results = slices.Insert(results, i, nil)
		}
	}
	return tr.markResults(results)
}

func (f *Func) inline(s scope, flat []any) (results []*Tensor) {
	s.run(func() { results = valuesOf(f.body.run(flat)) })
	return results
}

func (f *Func) mustExist() {
	if f == nil || !f.body.fn.IsValid() {
		panic(errorf("Function", nil, "the function is nil; make one with tf.Function"))
	}
}

// variant is a trace with the calls that it serves.
type variant struct {
	epoch  uint64
	device string
	args   []any // flat, with the placeholder for each tensor that is no variable
	graph  *Graph
	kernel *kernel
	frozen any // the interpreter's record of the variables that the trace has read
}

// mostVariants bounds the memory of a function that meets ever new shapes.
const mostVariants = 256

func (v *variant) serves(device string, flat []any) bool {
	return v.device == device && slices.EqualFunc(v.args, flat, sameArgument)
}

func sameArgument(own, given any) bool {
	if plain, ok := own.(plainValue); ok {
		other, _ := given.(plainValue)
		return plain.same(other)
	}
	param, _ := own.(*Tensor)
	t, _ := given.(*Tensor)
	if param == nil || t == nil || param.resource != nil || t.resource != nil {
		return own == given
	}
	return param.dtype == t.dtype && slices.Equal(param.shape, t.shape) &&
		(param.native.probabilities == t.native.probabilities || !param.graph.trace.heedsMarks.Load())
}

// current returns the variants that are not stale.
func (f *Func) current() []*variant {
	if list := f.variants.Load(); list != nil && (*list)[0].epoch == traces.Epoch() {
		return *list
	}
	return nil
}

func (f *Func) find(device string, flat []any) *variant {
	for _, v := range f.current() {
		if v.serves(device, flat) {
			return v
		}
	}
	return nil
}

func (f *Func) variantFor(device string, flat []any) *variant {
	if v := f.find(device, flat); v != nil {
		return v
	}
	return f.addVariant(device, slices.Clone(flat))
}

func (f *Func) addVariant(device string, flat []any) *variant {
	defer f.lock()()
	if v := f.find(device, flat); v != nil {
		return v
	}
	if r := optime.Active(); r != nil {
		reason, began := f.whyAgain(device, flat), time.Now()
		defer func() { r.Traced(f.line, reason, time.Since(began)) }()
	}
	v := &variant{epoch: traces.Epoch(), device: device}
	known := f.current()
	arguments := func(g *Graph) []any {
		v.args = slices.Clone(flat)
		for i, arg := range flat {
			if t, _ := arg.(*Tensor); t != nil && t.resource == nil {
				param := g.param("input", t.dtype, t.Shape())
				v.args[i], param.native.marks = param, marks{t.native.probabilities, true}
			}
		}
		return v.args
	}
	v.frozen = traces.Watch(func() { v.graph = f.trace(device, arguments) })
	for _, t := range v.graph.trace.results {
		if t != nil {
			t.areProbabilities() // as each call will ask
		}
	}
	// What the trace itself changed, as by building a layer, calls for no new one.
	for i, arg := range v.args {
		if plain, ok := arg.(plainValue); ok {
			v.args[i] = newPlainValue(plain.value)
		}
	}
	v.kernel = v.graph.trace.function.callKernel()
	f.variants.Store(new(slices.Concat(known[max(0, len(known)+1-mostVariants):], []*variant{v})))
	return v
}

// lock lets one goroutine at a time trace f, since f may make state at first.
func (f *Func) lock() (unlock func()) {
	if f.tracer.Load() == goid.Current() {
		panic(errorf("Function", nil, "the function calls itself eagerly while it is being traced"))
	}
	f.tracing.Lock()
	f.tracer.Store(goid.Current())
	return func() {
		f.tracer.Store(0)
		f.tracing.Unlock()
	}
}

// trace traces and compiles f on the flat arguments that arguments makes.
func (f *Func) trace(device string, arguments func(*Graph) []any) *Graph {
	// A variable made on every run would be fresh in Go, but shared by traced calls.
	for range 2 {
		g := newTrace(nil)
		g.trace.xla, g.trace.line = f.xla, f.line
		g.trace.noRewrites.Store(f.noRewrites)
		flat := arguments(g)
		g.follow("Function", device, func() []*Tensor { return f.body.run(flat) })
		if !g.trace.madeVariable.Load() {
			g.compile(g.trace.captures, false)
			return g
		}
	}
	panic(errorf("Function", nil, "the function makes a new variable each time it runs; make it outside, or only the first time"))
}

// Trace traces f for arguments of the given dtypes and shapes, and returns its
// body: to look at, or to give to an op as a function attribute.
func (f *Func) Trace(inputs ...Spec) *Graph { return f.traceFor(inputs, nil) }

// DropTraces has every [Func] traced again at its next call, so that it sees the present
// values of the Go variables that it reads. A cell that declares a name again does this.
func DropTraces() { traces.Drop() }

// traceFor is Trace, during which Shape reports unknown sizes as pretend, unless that is nil.
func (f *Func) traceFor(inputs []Spec, pretend sizesByAxis) *Graph {
	f.mustExist()
	defer f.lock()()
	return f.trace("", func(g *Graph) []any {
		g.pretend = pretend
		args := make([]any, len(inputs))
		for i, in := range inputs {
			args[i] = g.param(in.Name, in.DType, slices.Clone(in.Shape))
		}
		return f.body.flatten(nil, args)
	})
}

// Graphs returns the traces that f's calls have made, oldest first.
func (f *Func) Graphs() (graphs []*Graph) {
	f.mustExist()
	for _, v := range f.current() {
		graphs = append(graphs, v.graph)
	}
	return graphs
}

// String returns f's Go signature, then a line for each of its traces.
func (f *Func) String() string {
	if f == nil || !f.body.fn.IsValid() {
		return "<nil>"
	}
	text := "traced " + f.body.fn.Type().String()
	if f.xla {
		text += ", compiled by XLA"
	}
	for _, g := range f.Graphs() {
		text += fmt.Sprintf("\n  (%s) -> (%s)", describeAll(g.trace.params), describeAll(g.trace.results))
	}
	return text
}

// Spec names a tensor and gives its dtype and shape, in which -1 is any size. A
// nil shape is one of any rank.
type Spec struct {
	Name  string
	DType DType
	Shape []int
}

// Input describes an argument of a function, for [SaveModel] and [Func.Trace]. A
// dimension of -1 takes any size, and no dimensions make a scalar.
func Input(name string, dtype DType, shape ...int) Spec {
	return Spec{name, dtype, append([]int{}, shape...)}
}

// String returns s as "x float32[?,3]".
func (s Spec) String() string { return s.Name + " " + describe(s.DType, s.Shape) }
