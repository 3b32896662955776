package tf

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/element"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
)

// CheckNaN runs f, and makes the first op fail that makes a NaN of operands that
// have none, or an infinity of finite ones. The error gives the op, the ranges of its
// operands, the element and the line. What an op only passes on, such as the minus
// infinity of a mask, is no fault.
//
// It checks the ops of all goroutines while f runs, and those of gradients. Traced
// functions run op by op, so f takes longer. A session's run counts as one op.
func CheckNaN(f func()) {
	if f == nil {
		panic(errorf("CheckNaN", nil, "the function is nil"))
	}
	watch.NaNChecks.Add(1)
	defer watch.NaNChecks.Add(-1)
	f()
}

func checkingNaN() bool { return watch.NaNChecks.Load() != 0 }

// checked runs k eagerly, and what is inside it op by op.
func (s scope) checked(k *kernel, inputs []*Tensor) []*Tensor {
	w := walker{ctx: caller.Context(), run: step.executeChecked}
	return w.op(step{kernel: k, site: s.site, device: s.device, inputs: inputs})
}

// executeChecked takes the variables that s assigns for both operands and results,
// and gives them their values back if it fails.
func (s step) executeChecked() []*Tensor {
	operands := slices.Clone(s.inputs)
	var assigned []int
	for i, t := range operands {
		if t.resource == nil {
			continue
		}
		operands[i] = t.snapshot()
		defer operands[i].Close()
		if s.assigns() {
			assigned = append(assigned, i)
		}
	}
	outputs := s.kernel.executeRecorded(s.device, s.inputs, nil)
	results := slices.Clone(outputs)
	for _, i := range assigned {
		results = append(results, s.inputs[i].snapshot())
		defer results[len(results)-1].Close()
	}
	if e := checkNumbers(s.kernel.def.Name, s.site, operands, results); e != nil {
		for _, i := range assigned {
			in := []*Tensor{s.inputs[i], operands[i]}
			assignVariableOp.prepared().kernelFor(in, nil).execute("", in, nil)
		}
		panic(e)
	}
	return outputs
}

// Gradient rules compute slopes that are not finite and then drop them where the
// result does not use the element. So what an op of a rule makes is only suspect,
// and a fault once it reaches anything but a rule.
var suspects sync.Map // weak.Pointer[Tensor] to *Error

func suspect(t *Tensor, e *Error) {
	key := weak.Make(t)
	suspects.Store(key, e)
	runtime.AddCleanup(t, func(key weak.Pointer[Tensor]) { suspects.Delete(key) }, key)
}

func suspicionOf(tensors []*Tensor) *Error {
	for _, t := range tensors {
		if e, found := suspects.Load(weak.Make(t)); found {
			return e.(*Error)
		}
	}
	return nil
}

// mustBeAboveSuspicion is for gradients that go to the user. Some may be nil.
func mustBeAboveSuspicion(tensors []*Tensor) {
	if !checkingNaN() || currentScope().site.isGradient() {
		return
	}
	if e := suspicionOf(tensors); e != nil {
		panic(e)
	}
}

// checkNumbers returns the error of an op that has run, or nil. A nil site is the caller's.
func checkNumbers(op string, at *site, operands, results []*Tensor) *Error {
	e := suspicionOf(operands)
	if e != nil && !at.isGradient() {
		return e
	}
	for _, t := range results {
		if !t.differentiable() || t.dtype != Variant && extentOf(t).finite() { // a list may hide anything
			continue
		}
		if e == nil {
			e = birthOf(op, at, operands, t)
		}
		switch {
		case e == nil:
		case at.isGradient():
			suspect(t, e)
		default:
			return e
		}
	}
	return nil
}

// birthOf returns the error for the first element of result that is not finite by
// the op's own doing, or nil.
func birthOf(op string, at *site, operands []*Tensor, result *Tensor) *Error {
	// What is read, parsed or taken from a list was made elsewhere.
	fetches := func(t *Tensor) bool { return t.dtype == String || !t.dtype.hasValues() }
	if fetches(result) || len(operands) == 0 || slices.ContainsFunc(operands, fetches) || op == "Bitcast" || op == "Empty" {
		return nil
	}
	sources := sourcesOf(op, operands, result)
	values := realParts(result)
	for i, v := range values {
		if isFinite(v) {
			continue
		}
		place := i / (len(values) / result.Size())
		from, exact := sources(place)
		if slices.ContainsFunc(from, math.IsNaN) || !math.IsNaN(v) && !allFinite(from) {
			continue
		}
		e := errorf(op, nil, "it made %v%s", v, indexText(place, result.shape))
		if exact {
			e.Message += " of " + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.6g", from), "[]"), " ", " and ")
		}
		for _, t := range operands {
			e.Operands = append(e.Operands, t.describe()+extentOf(t).String())
		}
		if at == nil {
			at = scope{}.here()
		}
		return at.explain(e)
	}
	return nil
}

// elementwiseOps are those that can make a NaN or an infinity in one element
// while they pass one on in another.
var elementwiseOps = sync.OnceValue(func() []string {
	return strings.Fields(`Add AddV2 AddN Sub Mul MulNoNan Div RealDiv DivNoNan FloorDiv FloorMod Mod TruncateMod Pow SquaredDifference
		Xdivy Xlogy Xlog1py Cast Square Sqrt Rsqrt Reciprocal Inv Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Sinh Cosh Acosh Atanh
		Lgamma Digamma Erfinv Ndtri TanhGrad SigmoidGrad`)
})

// sourcesOf returns what gives the values that an element of result was made of. If
// that is not exact, they stand for all the elements of the operands.
func sourcesOf(op string, operands []*Tensor, result *Tensor) func(place int) (values []float64, exact bool) {
	if !slices.Contains(elementwiseOps(), op) || result.dtype.IsComplex() || operands[0].dtype.IsComplex() {
		var extremes []float64
		for _, t := range operands {
			extremes = append(extremes, extentOf(t).notFinite...)
		}
		return func(int) ([]float64, bool) { return extremes, false }
	}
	spread := make([][]float64, len(operands))
	for i, t := range operands {
		in := []*Tensor{t, int32s(op, result.shape...)}
		spread[i] = realParts(lookup("BroadcastTo", nil).kernelFor(in, nil).execute("", in, nil)[0])
	}
	values := make([]float64, len(operands))
	return func(place int) ([]float64, bool) {
		for i := range values {
			values[i] = spread[i][place]
		}
		return values, true
	}
}

func indexText(place int, shape []int) string {
	if len(shape) == 0 {
		return ""
	}
	index := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis], place = place%size, place/size
	}
	return fmt.Sprint(" at ", index)
}

func isFinite(v float64) bool { return v-v == 0 }

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !isFinite(v) })
}

// realParts returns a copy of t's elements, each complex one as two.
func realParts(t *Tensor) (values []float64) {
	dtype, in := Float64, []*Tensor{t}
	if t.dtype.IsComplex() {
		dtype = Complex128
	}
	wide := lookup("Cast", Attrs{"DstT": dtype}).kernelFor(in, nil).execute("", in, nil)[0]
	defer wide.Close()
	wide.lend("CheckNaN", func(b []byte) { values = element.Clone[float64](b) })
	return values
}

// An extent is the range of a tensor's finite elements, and one of each kind of the others.
type extent struct {
	least, greatest float64
	notFinite       []float64
}

func extentOf(t *Tensor) extent {
	s := extent{least: math.Inf(1), greatest: math.Inf(-1)}
	switch {
	case t.dtype == Float32:
		t.lend("CheckNaN", func(b []byte) { widenExtent(&s, element.View[float32](b)) })
	case t.dtype.IsFloat() || t.dtype.IsComplex() || t.dtype.IsInteger():
		widenExtent(&s, realParts(t))
	}
	return s
}

func widenExtent[T float32 | float64](s *extent, values []T) {
	for _, value := range values {
		v := float64(value)
		if v >= s.least && v <= s.greatest {
			continue
		}
		if isFinite(v) {
			s.least, s.greatest = min(s.least, v), max(s.greatest, v)
		} else if !slices.ContainsFunc(s.notFinite, func(seen float64) bool { return seen == v || math.IsNaN(seen) && math.IsNaN(v) }) {
			s.notFinite = append(s.notFinite, v)
		}
	}
}

func (s extent) finite() bool { return len(s.notFinite) == 0 }

// String returns what follows a tensor's description, as " (-1 to 3, -Inf)".
func (s extent) String() string {
	var parts []string
	switch {
	case s.least == s.greatest:
		parts = append(parts, fmt.Sprintf("%.4g", s.least))
	case s.least < s.greatest:
		parts = append(parts, fmt.Sprintf("%.4g to %.4g", s.least, s.greatest))
	}
	for _, v := range s.notFinite {
		parts = append(parts, fmt.Sprint(v))
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
