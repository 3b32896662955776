package tf

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Go cannot tell the -1 of an unknown size from a number, so a function that
// computes with it traces to something else than it means. checkUnknownSizes finds
// that out in two steps. It traces again while Shape reports other numbers: if the
// ops stay the same, they owe nothing to the -1. If they change, the function may
// still treat -1 apart on purpose, so it is compared with traces for real sizes.

// tellUnknown returns what the user is told of a size or rank of t that is unknown.
func (t *Tensor) tellUnknown(axis int) int {
	if t.graph == nil {
		return -1
	}
	g := t.graph.outermost()
	g.toldUnknown.Store(true)
	if g.pretend == nil {
		return -1
	}
	return g.pretend.at(axis)
}

// sizesByAxis has a size for each axis; the last serves all further ones.
type sizesByAxis []int

func (s sizesByAxis) at(axis int) int { return s[min(axis, len(s)-1)] }

// trialSizes are odd, even, equal, rising, falling and a batch of one, since Go code tests for each.
var trialSizes = []sizesByAxis{{5}, {3, 7, 4, 6}, {2, 64}, {6, 2}, {1, 3}}

// checkUnknownSizes panics unless body, which is f's trace for inputs, is right for any size.
func (f *Func) checkUnknownSizes(body *Graph, inputs []Spec) {
	if !body.toldUnknown.Load() {
		return
	}
	if fault := f.faultWithOtherSizes(body.trace, inputs); fault != "" {
		panic(errorf("", nil, "the function uses the -1 that Shape, Size or Rank gives for an unknown size, and %s; take the size at run time from op.Shape, or give it in tf.Input", fault))
	}
}

// faultWithOtherSizes returns "" if general owes nothing to the -1, or treats it rightly.
func (f *Func) faultWithOtherSizes(general *trace, inputs []Spec) string {
	anyTaken := false
	for _, sizes := range trialSizes {
		other, isTaken := f.pretending(sizes, inputs)
		anyTaken = anyTaken || isTaken
		switch {
		case !isTaken || sameTraces(general, other, false):
		case sameTraces(general, other, true): // which made-up inputs might not show
			return "computes a floating-point constant from it"
		default:
			return f.compareOnSamples(general, inputs)
		}
	}
	const large = 4099
	other, isTaken := f.pretending(sizesByAxis{large}, inputs)
	switch {
	case isTaken && !sameTraces(general, other, false):
		return "it runs other ops when that size is large"
	case !isTaken && !anyTaken:
		return "panics for each size that was tried in its place"
	}
	return ""
}

// pretending traces f while Shape reports sizes. The trace is nil if an op fails, and
// isTaken false if f's own code panics.
func (f *Func) pretending(sizes sizesByAxis, inputs []Spec) (tr *trace, isTaken bool) {
	isRefused := refuses(func() { _ = Try(func() { tr = f.traceFor(inputs, sizes).trace }) })
	return tr, !isRefused
}

// sameTraces is false if other is nil. anyFloats is as in [tracePairing].
func sameTraces(general, other *trace, anyFloats bool) (same bool) {
	if other != nil {
		_ = Try(func() { same = tracePairing{map[*Tensor]*Tensor{}, anyFloats}.same(general, other) })
	}
	return same
}

// refuses reports whether trace panics, as a function may that checks a made-up size.
func refuses(trace func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	trace()
	return false
}

// tracePairing maps the nodes of one trace to their twins in another.
type tracePairing struct {
	twins     map[*Tensor]*Tensor
	anyFloats bool // lets the values of floating-point constants differ
}

func (p tracePairing) same(a, b *trace) bool {
	return p.pair(a.params, b.params) && slices.EqualFunc(a.steps, b.steps, p.sameStep) && slices.EqualFunc(a.results, b.results, p.sameTensor)
}

func (p tracePairing) pair(a, b []*Tensor) bool {
	return slices.EqualFunc(a, b, func(x, y *Tensor) bool {
		p.twins[x] = y
		return true
	})
}

func (p tracePairing) sameStep(a, b step) bool {
	def := a.kernel.def
	differs := func(attr opdef.Attr) bool {
		follows := attr.Type == "func" || attr.Type == "list(func)" || attr.Name == "output_shapes"
		return !follows && !reflect.DeepEqual(a.kernel.attr(attr.Name), b.kernel.attr(attr.Name))
	}
	sameBody := func(f, g *function) bool { return p.same(f.body.trace, g.body.trace) }
	if def != b.kernel.def || slices.ContainsFunc(def.Attrs, differs) || !slices.EqualFunc(a.kernel.functions, b.kernel.functions, sameBody) {
		return false
	}
	sameInputs := slices.EqualFunc(a.inputs, b.inputs, p.sameTensor) ||
		def.Name == "Reshape" && p.sameTensor(a.inputs[0], b.inputs[0]) && worksOutTo(a.inputs[1], b.inputs[1])
	return sameInputs && p.pair(a.outputs, b.outputs)
}

func (p tracePairing) sameTensor(a, b *Tensor) bool {
	if a == b || p.twins[a] == b {
		return true
	}
	return a.isConstant() && b.isConstant() && (sameValue(a, b) || p.anyFloats && a.dtype.IsFloat() && sameShape(a, b))
}

func (t *Tensor) isConstant() bool { return t.HasValue() && t.resource == nil }

// sameValue compares two eager values bit for bit.
func sameValue(a, b *Tensor) (same bool) {
	if a.dtype != b.dtype || !slices.Equal(a.shape, b.shape) {
		return false
	}
	if a.dtype == String {
		return reflect.DeepEqual(a.Flat(), b.Flat())
	}
	a.lend("Equal", func(x []byte) { b.lend("Equal", func(y []byte) { same = bytes.Equal(x, y) }) })
	return same
}

// worksOutTo reports whether the shape a is b with a -1, for Reshape to work out.
func worksOutTo(a, b *Tensor) bool {
	if !a.isConstant() || !b.isConstant() {
		return false
	}
	open, _ := a.Flat().([]int32)
	full, _ := b.Flat().([]int32)
	return open != nil && slices.EqualFunc(open, full, func(x, y int32) bool { return x == y || x == -1 })
}

// compareOnSamples returns "" if general gives what f's traces for real sizes give.
func (f *Func) compareOnSamples(general *trace, inputs []Spec) (fault string) {
	fault = "no trial with real sizes could show that it does so rightly"
	for _, sizes := range trialSizes {
		specs, samples := sampleInputs(inputs, sizes)
		var want []*Tensor
		if refuses(func() { want = f.Trace(specs...).trace.dryRun(samples) }) {
			continue
		}
		err := Try(func() {
			got := general.dryRun(samples)
			if len(got) != len(want) || !slices.EqualFunc(got, want, sameShape) {
				panic(errorf("", nil, "got (%s), want (%s)", describeAll(got), describeAll(want)))
			}
			for i, t := range got {
				tolerance := Tolerance{Rel: 1e-3, Abs: 1e-4}
				if t.dtype.isHalf() {
					tolerance = Tolerance{Rel: 3e-2, Abs: 3e-2}
				} else if t.dtype.isExact() {
					tolerance = Tolerance{}
				}
				AssertClose(t, want[i], tolerance)
			}
		})
		if e, failed := errors.AsType[*Error](err); failed {
			return fmt.Sprintf("would be wrong for (%s): %s", describeAll(samples), e.Message)
		}
		fault = ""
	}
	return fault
}

// sampleInputs makes up values that most functions take: fractions, and ids of 0 and 1.
func sampleInputs(inputs []Spec, sizes sizesByAxis) (specs []Spec, samples []*Tensor) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, in := range inputs {
		if in.Shape == nil {
			in.Shape = []int{-1, -1}
		}
		in.Shape = slices.Clone(in.Shape)
		for axis, size := range in.Shape {
			if size < 0 {
				in.Shape[axis] = sizes.at(axis)
			}
		}
		values := make([]float64, elements(in.Shape))
		for i := range values {
			values[i] = random.Float64()
		}
		Eagerly(func() {
			switch t := Const(values).Reshape(in.Shape...); {
			case in.DType == String:
				samples = append(samples, apply("AsString", nil, t))
			case in.DType.isExact():
				samples = append(samples, t.Round().as(in.DType))
			default:
				samples = append(samples, t.as(in.DType))
			}
		})
		specs = append(specs, in)
	}
	return specs, samples
}

// dryRun runs the trace eagerly on copies of its variables. It returns the results,
// and then the last values of the variables that it changed.
func (tr *trace) dryRun(args []*Tensor) (results []*Tensor) {
	if !tr.onlyChangesVariables() {
		panic(errorf("", nil, "running it would have effects"))
	}
	values := map[*Tensor]*Tensor{}
	for i, param := range tr.params {
		values[param] = args[i]
	}
	scope{eagerly: true}.run(func() {
		variables := slices.DeleteFunc(slices.Clone(tr.captures), func(t *Tensor) bool { return t.resource == nil })
		for _, v := range variables {
			values[v] = Variable(v)
		}
		results = tr.replay(values)
		for _, v := range variables {
			if last := values[v].snapshot(); !sameValue(last, v.snapshot()) {
				results = append(results, last)
			}
		}
	})
	return results
}

func (tr *trace) onlyChangesVariables() bool {
	return !slices.ContainsFunc(tr.steps, func(s step) bool {
		k := s.kernel
		if len(k.functions) > 0 {
			return slices.ContainsFunc(k.functions, func(f *function) bool { return !f.body.trace.onlyChangesVariables() })
		}
		harmless := slices.Contains([]string{"Assert", "LookupTableFindV2", "LookupTableSizeV2"}, k.def.Name)
		return k.def.Stateful && !harmless && !slices.ContainsFunc(s.inputs, (*Tensor).IsVariable)
	})
}
