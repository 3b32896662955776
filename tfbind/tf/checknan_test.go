package tf_test

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// marker notes the line that its at is called from, as errors give it.
type marker struct{ line string }

func (m *marker) at(t *tf.Tensor) *tf.Tensor {
	_, file, line, _ := runtime.Caller(1)
	m.line = fmt.Sprintf("(at %s:%d)", filepath.Base(file), line)
	return t
}

func checked(f func()) error { return tf.Try(func() { tf.CheckNaN(f) }) }

// waysToRun wrap a function in each kind of trace.
func waysToRun(f func(*tf.Tensor) *tf.Tensor) map[string]func(*tf.Tensor) *tf.Tensor {
	traced := func(f any, options ...tf.FuncOption) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor { return tf.Function(f, options...).Call(x) }
	}
	nested := func(x *tf.Tensor) *tf.Tensor {
		return repeat(2, x, func(i, h *tf.Tensor) *tf.Tensor {
			return tf.Cond(i.Equal(1), func() *tf.Tensor { return f(h) }, func() *tf.Tensor { return h })
		})
	}
	underTape := func(f any) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor {
			y, _ := tf.Gradients(func() *tf.Tensor { return traced(f)(x).StopGradient() }, x)
			return y
		}
	}
	return map[string]func(*tf.Tensor) *tf.Tensor{
		"traced": traced(f), "in a branch in a loop": traced(nested), "under a tape": underTape(f), "in a loop under a tape": underTape(nested),
	}
}

func TestCheckNaNFindsTheOpAndItsLine(t *testing.T) {
	var m marker
	f := func(x *tf.Tensor) *tf.Tensor {
		y := m.at(x.Sub(2).Log())
		return y.Add(1)
	}
	ways, x := waysToRun(f), tf.Const([][]float32{{3, 5}, {1, 4}})
	f(x) // which notes the line; under the check it does not get that far
	ways["eager"] = f
	ways["XLA"] = func(x *tf.Tensor) *tf.Tensor { return tf.Function(f, tf.XLA).Call(x) }
	for name, run := range ways {
		err := checked(func() { run(x) })
		if want := "Log: got float32[2,2] (-1 to 3); it made NaN at [1 0] of -1 " + m.line; fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
		var y *tf.Tensor
		tf.CheckNaN(func() { y = run(x.Add(2)) })
		tf.AssertClose(y, x.Log().Add(1))
	}
	if sum := f(x).Sum().Item(); !math.IsNaN(sum) {
		t.Errorf("got %v after the check", sum)
	}
}

func TestCheckNaNBlamesAGradientOnItsForwardOp(t *testing.T) {
	var m marker
	root := func(x *tf.Tensor) *tf.Tensor { return m.at(x.Sqrt()) }
	gradient := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor {
			_, g := tf.Gradients(func() *tf.Tensor { return f(x.Mul(2)) }, x)
			return g[0]
		}
	}
	looped := func(x *tf.Tensor) *tf.Tensor {
		return repeat(2, x, func(_, h *tf.Tensor) *tf.Tensor { return root(h) })
	}
	ways := waysToRun(gradient(root))
	ways["eager"] = gradient(root)
	ways["of a loop"] = func(x *tf.Tensor) *tf.Tensor { return tf.Function(gradient(looped)).Call(x) }
	ways["of a function"] = gradient(func(x *tf.Tensor) *tf.Tensor { return tf.Function(looped).Call(x) })
	for name, run := range ways {
		t.Run(name, func(t *testing.T) {
			err := checked(func() { run(tf.Const([]float32{2, 0})) })
			wantErrorWith(t, err, "gradient of Sqrt: got float32[2]", "made +Inf at [1] of ", m.line)
		})
	}

	// The rule's slope at 0 is infinite, and is dropped.
	unused := gradient(func(x *tf.Tensor) *tf.Tensor { return x.Pow(0.5).Slice("0") })
	for name, run := range waysToRun(unused) {
		if err := checked(func() { tf.AssertClose(run(tf.Const([]float32{2, 0})), []float32{0.5, 0}) }); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckNaNTellsMakingFromPassingOn(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	row := func(values ...float64) *tf.Tensor { return tf.Const([][]float64{values}) }
	for name, f := range map[string]func(){
		"a mask": func() {
			x := row(1, 2)
			tf.Gradients(func() *tf.Tensor { return x.Add(row(0, -inf)).Softmax().Add(x.Sub(row(inf, 0)).Max()) }, x)
		},
		"missing values": func() { x := row(1, nan).Log().Mul(2); tf.Where(x.IsNaN(), 0, x).Sum() },
		"a variable":     func() { tf.Variable(row(1, 2)).Assign(nan).AssignAdd(1).Sum() },
		"text":           func() { raw("StringToNumber", "nan") },
		"collected": func() {
			tf.Function(func(x *tf.Tensor) []*tf.Tensor { _, c := tf.Scan((*tf.Tensor).Neg, []*tf.Tensor{x}); return c }).Call(row(inf))
		},
		"unused": func() { tf.Function(func(x *tf.Tensor) *tf.Tensor { x.Log(); return x }).Call(-1.0) },
	} {
		if err := checked(f); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for want, f := range map[string]func(){
		"Softmax: got float64[1,2] (-Inf); it made NaN at [0 0] (":        func() { row(-inf, -inf).Softmax() },
		"Exp: got float64[1,3] (1000, -Inf, NaN); it made +Inf at [0 2]":  func() { row(-inf, nan, 1000).Exp() },
		"and float64[] (0); it made NaN at [0 1] of +Inf and 0":           func() { row(1, inf).Mul(0) },
		"Cast: got int64[] (1e+06); it made +Inf of 1e+06":                func() { tf.Const(1000000).Cast(tf.Float16) },
		"MatMul: got float64[1,2] (1e+200) and float64[2,1] (1e+200); it": func() { row(1e200, 1e200).MatMul(row(1e200, 1e200).Transpose()) },
		"Log: got complex128[2] (0 to 1); it made -Inf at [1]":            func() { tf.Const([]complex128{1i, 0}).Log() },
	} {
		wantErrorWith(t, checked(f), want)
	}
}

func TestCheckNaNLeavesAVariableAsItWas(t *testing.T) {
	v := tf.Variable([]float32{1, 3e38})
	wantErrorWith(t, checked(func() { v.AssignAdd(v) }), "AssignAdd: ", "made +Inf at [1]")
	tf.AssertClose(v, []float32{1, 3e38})
}

func TestCheckNaNSeesOtherGoroutinesAndSessions(t *testing.T) {
	failed := make(chan error)
	tf.CheckNaN(func() {
		go func() { failed <- tf.Try(func() { tf.Zeros().Log() }) }()
		wantErrorWith(t, <-failed, "made -Inf")

		g := tf.NewGraph()
		y := g.Placeholder("x", tf.Float64).Log()
		session := orPanic(tf.NewSession(g))
		_, err := session.Run(tf.Feeds{"x": -1.0}, y.Name())
		wantErrorWith(t, err, "made NaN", "as a whole")
	})
}

func TestCheckNaNHeedsAnInterruptInALoop(t *testing.T) {
	endless := tf.Function(func(x *tf.Tensor) *tf.Tensor {
		return repeat(math.MaxInt64, x, func(_, h *tf.Tensor) *tf.Tensor { return h })
	})
	defer interruptSoon(t)()
	wantCancelled(t, checked(func() { endless.Call(1.0) }))
}
