// Package optime records where TensorFlow's time goes: package tf tells it, and a
// profile asks. It serves tfrepl's own packages and is not part of the stable API.
package optime

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Report is what a recording found, each list with the most time first.
type Report struct {
	Ops    []Op
	Traces []Trace
}

// An Op sums the runs of one op on operands of the same dtypes and shapes.
type Op struct {
	Name     string // "MatMul"; "Function" for a traced function that cannot be split
	Operands string // "float32[2,3], float32[3,4]"
	// Traced ops ran inside a traced function, to which Line added them. Their calls
	// and times are estimates, which add up to the function's real time.
	Line   string
	Traced bool
	Calls  int
	Time   time.Duration
}

// Preparing names the Op for what the first call of a trace takes beyond the
// others, while TensorFlow optimizes or compiles it.
const Preparing = "(preparing a function)"

// A Trace sums the tracing of the functions that one line made.
type Trace struct {
	Function     string // the line of the call of tf.Function
	Count, Again int    // all traces, and those that followed another
	Reason       string // for the last of those
	Time         time.Duration
}

// A Recorder hears of the ops of all goroutines. Its methods may be called from any.
type Recorder struct {
	mu        sync.Mutex
	ops       map[string]*Op
	functions map[any]*function
	traces    map[string]*Trace
}

// A Rehearsal runs a function again op by op, without effects, and returns the
// ops. It returns none if it cannot.
type Rehearsal func() []Op

type function struct {
	Op
	first    time.Duration // of the call that prepared it, if that was recorded
	rehearse Rehearsal
}

// These bound a recording's memory. A function's rehearsal holds its arguments.
const (
	mostOps       = 50_000
	mostFunctions = 200
)

var active atomic.Pointer[Recorder]

// Start begins a recording, which takes the place of any other.
func Start() *Recorder {
	r := &Recorder{ops: map[string]*Op{}, functions: map[any]*function{}, traces: map[string]*Trace{}}
	active.Store(r)
	return r
}

// Active returns the recorder that is to be told, or nil.
func Active() *Recorder { return active.Load() }

// Ran counts a run of an op. describe is called once for each key.
func (r *Recorder) Ran(key []byte, took time.Duration, describe func() Op) {
	r.mu.Lock()
	defer r.mu.Unlock()
	op := r.ops[string(key)]
	if op == nil {
		op = r.entry(string(key), describe())
	}
	op.Calls, op.Time = op.Calls+1, op.Time+took
}

func (r *Recorder) entry(key string, op Op) *Op {
	if len(r.ops) >= mostOps {
		key, op.Operands = op.Name, "other shapes"
	}
	if r.ops[key] == nil {
		r.ops[key] = &op
	}
	return r.ops[key]
}

// Called counts a call of a traced function; first says that it had never run.
// describe is called once for each id.
func (r *Recorder) Called(id any, took time.Duration, first bool, describe func() (Op, Rehearsal)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.functions[id]
	if f == nil {
		f = &function{}
		if len(r.functions) >= mostFunctions {
			rest := r.entry("Function", Op{Name: "Function", Operands: "other traces"})
			rest.Calls, rest.Time = rest.Calls+1, rest.Time+took
			return
		}
		f.Op, f.rehearse = describe()
		r.functions[id] = f
	}
	f.Calls, f.Time = f.Calls+1, f.Time+took
	if first {
		f.first = took
	}
}

// Traced counts a trace of a function that line made. reason is "" for its first.
func (r *Recorder) Traced(line, reason string, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.traces[line]
	if t == nil {
		t = &Trace{Function: line}
		r.traces[line] = t
	} else if reason == "" {
		reason = "the function was made anew"
	}
	t.Count, t.Time = t.Count+1, t.Time+took
	if reason != "" {
		t.Again, t.Reason = t.Again+1, reason
	}
}

// Stop ends the recording. It takes time, since it rehearses the traced functions.
func (r *Recorder) Stop() (report Report) {
	active.CompareAndSwap(r, nil)
	r.mu.Lock()
	var total time.Duration
	for _, op := range r.ops {
		report.Ops, total = append(report.Ops, *op), total+op.Time
	}
	for _, t := range r.traces {
		report.Traces = append(report.Traces, *t)
	}
	var functions []function
	for f := range maps.Values(r.functions) {
		functions, total = append(functions, *f), total+f.Time
	}
	clear(r.functions)
	r.mu.Unlock()

	for _, f := range functions {
		var inner []Op
		if f.Time >= total/100 {
			inner = f.rehearse()
		}
		report.Ops = append(report.Ops, f.split(inner)...)
	}
	report.Ops = merged(report.Ops)
	slices.SortFunc(report.Traces, func(a, b Trace) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Function, b.Function)) })
	return report
}

// split shares f's time among the ops of its rehearsal, by the time that they took there.
func (f function) split(inner []Op) (ops []Op) {
	var rehearsed time.Duration
	for _, op := range inner {
		rehearsed += op.Time
	}
	usual := cmp.Or(rehearsed, f.first)
	if f.Calls > 1 {
		usual = (f.Time - f.first) / time.Duration(f.Calls-1)
	}
	if extra := f.first - usual; extra > 0 {
		ops, f.Time = append(ops, Op{Name: Preparing, Line: f.Line, Traced: true, Calls: 1, Time: extra}), f.Time-extra
	}
	if rehearsed == 0 {
		return append(ops, f.Op)
	}
	for _, op := range inner {
		op.Calls, op.Time = op.Calls*f.Calls, time.Duration(float64(op.Time)/float64(rehearsed)*float64(f.Time))
		ops = append(ops, op)
	}
	return ops
}

// merged sums the ops that differ only in their calls and times, and sorts them.
func merged(ops []Op) (sums []Op) {
	places := map[Op]int{}
	for _, op := range ops {
		kind := op
		kind.Calls, kind.Time = 0, 0
		at, seen := places[kind]
		if !seen {
			at, sums = len(sums), append(sums, kind)
			places[kind] = at
		}
		sums[at].Calls += op.Calls
		sums[at].Time += op.Time
	}
	slices.SortFunc(sums, func(a, b Op) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Operands, b.Operands), cmp.Compare(a.Line, b.Line))
	})
	return sums
}
