package tf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/hook/optime"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestAFailureInATraceNamesTheOpAndItsLine(t *testing.T) {
	var m marker
	for name, run := range waysToRun(func(x *tf.Tensor) *tf.Tensor { return m.at(x.Add(1).Gather(x.Cast(tf.Int64))) }) {
		err := tf.Try(func() { run(tf.Const([]float32{0, 7})) })
		if want := "GatherV2: got float32[2], int64[2] and int32[]; indices[1] = 7 is not in [0, 2) " + m.line; fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestFindingAFailureHasNoEffect(t *testing.T) {
	queue := tf.Op("FIFOQueueV2", nil, tf.Attrs{"component_types": []tf.DType{tf.Int64}, "shared_name": t.Name()})[0]
	push := func(x *tf.Tensor) { tf.Op("QueueEnqueueV2", []any{queue, []*tf.Tensor{x}}, nil) }
	pop := func() *tf.Tensor {
		return tf.Op("QueueDequeueV2", []any{queue}, tf.Attrs{"component_types": []tf.DType{tf.Int64}})[0]
	}
	push(tf.Const(7))
	f := tf.Function(func(x *tf.Tensor) *tf.Tensor { push(tf.Const(8)); return x.Gather(pop()) })
	wantPanicWith(t, func() { f.Call(tf.Ones(2)) }, "Function: got float32[2]; ", "7 is not in")
	wantPrinted(t, []any{raw("QueueSizeV2", queue).Item(), pop().Item()}, "[1 8]")

	n := tf.Variable(6)
	f = tf.Function(func(x *tf.Tensor) *tf.Tensor { return x.Gather(n.AssignAdd(1)) })
	wantPanicWith(t, func() { f.Call(tf.Ones(2)) }, "GatherV2: ", "7 is not in")
	wantPrinted(t, n.Item(), "7")

	// The second run would fail at another op than the first did.
	n.Assign(0)
	f = tf.Function(func(x *tf.Tensor) *tf.Tensor {
		return x.Gather(n.Add(0)).Add(raw("Fill", n.AssignAdd(5).Neg().Reshape(1), float32(1)))
	})
	wantPanicWith(t, func() { f.Call(tf.Ones(2)) }, "Function: ", "-5")
}

func findOp(t *testing.T, report optime.Report, name, operands string) optime.Op {
	t.Helper()
	at := slices.IndexFunc(report.Ops, func(op optime.Op) bool { return op.Name == name && op.Operands == operands })
	if at < 0 {
		t.Fatalf("no %s of %s in %+v", name, operands, report.Ops)
	}
	return report.Ops[at]
}

func TestAProfileCountsOpsByShape(t *testing.T) {
	var m marker
	a, b, calls := tf.Ones(2, 3), tf.Ones(3, 3), tf.Variable(0)
	f := tf.Function(func(x *tf.Tensor) *tf.Tensor {
		calls.AssignAdd(1)
		return repeat(5, x, func(_, h *tf.Tensor) *tf.Tensor { return m.at(h.MatMul(b)) })
	})
	recorder := optime.Start()
	for range 3 {
		a.Exp()
		b.Exp().Exp()
		x := tf.Ones(4, 3)
		f.Call(x)
		x.Close()
	}
	report := recorder.Stop()
	a.Exp()
	inner := findOp(t, report, "MatMul", "float32[4,3], float32[3,3]")
	got := fmt.Sprint(findOp(t, report, "Exp", "float32[2,3]").Calls, findOp(t, report, "Exp", "float32[3,3]").Calls, inner.Calls, inner.Traced, calls.Item())
	if got != "3 6 15 true 3" || "(at "+inner.Line+")" != m.line || inner.Time <= 0 {
		t.Errorf("got %s and %+v", got, inner)
	}
}

func TestAProfileTellsWhyAFunctionWasTracedAgain(t *testing.T) {
	scale := func(x *tf.Tensor, by int) *tf.Tensor { return x.Mul(by) }
	shapes := tf.Function(scale)
	values := tf.Function(scale)
	recorder := optime.Start()
	for i := range 3 {
		shapes.Call(tf.Ones(i), 2)
		values.Call(1.0, i%2)
		tf.Function(scale).Call(1.0, 2)
	}
	var got []string
	for _, trace := range recorder.Stop().Traces {
		file, _, _ := strings.Cut(trace.Function, ":")
		got = append(got, fmt.Sprintf("%s %d %d %s", file, trace.Count, trace.Again, trace.Reason))
	}
	slices.Sort(got)
	wantPrinted(t, strings.Join(got, "\n"), `inspect_test.go 2 1 an argument is 1, and was 0
inspect_test.go 3 2 an argument is float32[2], and was float32[1]
inspect_test.go 3 2 the function was made anew`)
}
