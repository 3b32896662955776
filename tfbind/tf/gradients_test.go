package tf_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// gradientOf returns the gradient of f at x.
func gradientOf(f func(*tf.Tensor) *tf.Tensor, x *tf.Tensor) *tf.Tensor {
	_, g := tf.Gradients(func() *tf.Tensor { return f(x) }, x)
	return g[0]
}

func TestHigherOrders(t *testing.T) {
	f := func(x *tf.Tensor) *tf.Tensor { return x.Pow(3) }
	for _, want := range []string{"[0 12]", "[0 12]", "[6 6]", "[0 0]"} {
		inner := f
		f = func(x *tf.Tensor) *tf.Tensor { return gradientOf(inner, x) }
		wantPrinted(t, f(tf.Const([]float64{0, 2})).Value(), want)
	}
}

func TestWhatIsConnected(t *testing.T) {
	a, b := tf.Const(2.0), tf.Variable(5.0)
	for want, f := range map[string]func() *tf.Tensor{
		"[float64[] 4 <nil>]":       a.Square,
		"[<nil> float64[] 1]":       func() *tf.Tensor { return b },
		"[float64[] 5 <nil>]":       func() *tf.Tensor { return a.Mul(b.StopGradient()) },
		"[<nil> float64[] 2]":       func() *tf.Tensor { return a.Cast(tf.Int32).Cast(tf.Float64).Mul(b) },
		"[float64[] 0 float64[] 1]": func() *tf.Tensor { return a.Floor().Add(b) },
		"[<nil> <nil>]":             func() *tf.Tensor { return tf.Ones() },
	} {
		_, g := tf.Gradients(f, a, b)
		wantPrinted(t, g, want)
	}
}

func TestGradientsAreTheCallersOwn(t *testing.T) {
	a, b := tf.Ones(2), tf.Ones(2)
	_, g := tf.Gradients(func() *tf.Tensor { return a.Add(b) }, a, b, a)
	g[0].Close()
	wantPrinted(t, g[1:], "[float32[2] [1 1] float32[2] [1 1]]")
}

func TestGradientsOfVariables(t *testing.T) {
	v := tf.Variable([][]float32{{1, 2}, {3, 4}})
	for want, f := range map[string]func(*tf.Tensor) *tf.Tensor{
		"[[0 0] [2 2]]": func(v *tf.Tensor) *tf.Tensor {
			return tf.Op("ResourceGather", []any{v, []int{1, 1}}, tf.Attrs{"dtype": tf.Float32})[0]
		},
		"[[0 1] [1 0]]": func(v *tf.Tensor) *tf.Tensor {
			return tf.Op("ResourceGather", []any{v, [][]int{{1}, {0}}}, tf.Attrs{"dtype": tf.Float32, "batch_dims": 1})[0]
		},
		"[[0 2] [0 0]]": func(v *tf.Tensor) *tf.Tensor {
			return tf.Op("ResourceGatherNd", []any{v, [][]int{{0, 1}, {0, 1}}}, tf.Attrs{"dtype": tf.Float32})[0]
		},
	} {
		wantPrinted(t, gradientOf(f, v).Value(), want)
	}
	// Each use counts with the value that it read.
	changing := func(v *tf.Tensor) *tf.Tensor { return v.Square().Add(v.Assign(10).Square()) }
	wantPrinted(t, gradientOf(changing, v).Value(), "[[22 24] [26 28]]")
}

func TestGradientsAtSpecialPoints(t *testing.T) {
	stitch := func(x *tf.Tensor) *tf.Tensor { return raw("DynamicStitch", []any{[]int32{0, 1, 0}}, []any{x}) }
	update := func(x *tf.Tensor) *tf.Tensor {
		return raw("TensorScatterUpdate", tf.Zeros(2), [][]int{{0}, {1}, {0}}, x)
	}
	for i, test := range []struct {
		f    func(*tf.Tensor) *tf.Tensor
		x    any
		want string
	}{
		{func(x *tf.Tensor) *tf.Tensor { return x.Prod() }, []float32{2, 0, 3}, "[0 6 0]"},
		{func(x *tf.Tensor) *tf.Tensor { return x.CumProd() }, []float32{2, 0, 3, 0}, "[1 8 0 0]"},
		{func(x *tf.Tensor) *tf.Tensor { return x.Max() }, []float32{2, 1, 2}, "[0.5 0 0.5]"},
		{func(x *tf.Tensor) *tf.Tensor { return raw("Xlogy", x, 1) }, []float32{0}, "[0]"},
		{func(x *tf.Tensor) *tf.Tensor { return x.Mean(0).Add(x.Sum()) }, [][]float32{{}}, "[[]]"},
		{func(x *tf.Tensor) *tf.Tensor { return x.Cast(tf.Float16).Mean() }, []float32{1, 2}, "[0.5 0.5]"},
		{func(x *tf.Tensor) *tf.Tensor { return x.Pinv().Trace().Neg() }, [][]float32{{1, 0}, {0, 1}}, "[[1 0] [0 1]]"},
		{func(x *tf.Tensor) *tf.Tensor { return raw("SegmentProd", x, []int32{0, 0, 1, 1}) }, []float32{2, 0, 0, 0}, "[0 2 0 0]"},
		{stitch, []float32{1, 2, 3}, "[0 1 1]"},
		{update, []float32{1, 2, 3}, "[0 1 1]"},
	} {
		if got := gradientOf(test.f, tf.Const(test.x)); fmt.Sprint(got.Add(0).Value()) != test.want {
			t.Errorf("case %d: got %v, want %s", i, got, test.want)
		}
	}
}

func TestNoGradientIsAnError(t *testing.T) {
	x := tf.Const([]float32{0.5})
	for want, f := range map[string]func(*tf.Tensor) *tf.Tensor{
		"NextAfter: got float32[1] and float32[]; it has no gradient": func(x *tf.Tensor) *tf.Tensor { return x.Add(raw("NextAfter", x, 1)) },

		"no gradient for its input a":     func(x *tf.Tensor) *tf.Tensor { return raw("Betainc", x, 2, 0.5) },
		"no gradient for complex numbers": func(x *tf.Tensor) *tf.Tensor { return x.Cast(tf.Complex64).Sign() },
		"only its first output": func(x *tf.Tensor) *tf.Tensor {
			return tf.Op("FusedBatchNormV3", []any{x.Reshape(1, 1, 1, 1), x, x, x, x}, nil)[1]
		},
		"Exp: got float32[1]; in its gradient": func(x *tf.Tensor) *tf.Tensor {
			y := x.Exp()
			defer y.Close()
			return y.Sum()
		},
		"the tensor is nil":      func(*tf.Tensor) *tf.Tensor { return nil },
		"result has no gradient": func(x *tf.Tensor) *tf.Tensor { return x.ArgMax() },
	} {
		wantPanicWith(t, func() { gradientOf(f, x) }, want)
	}
	wantPanicWith(t, func() { gradientOf((*tf.Tensor).Sqrt, tf.Const(3)) }, "int64[]", "source 0", "Cast")
	// An op without a rule is no obstacle where the loss does not pass through it.
	aside := func(x *tf.Tensor) *tf.Tensor { return x.Mul(raw("NextAfter", x, x).StopGradient()) }
	wantPrinted(t, gradientOf(aside, x), "float32[1] [0.5]")
}

func TestCustomGradient(t *testing.T) {
	x, w := tf.Const(1.4), tf.Variable(2.0)
	giving := func(g ...*tf.Tensor) func(*tf.Tensor) []*tf.Tensor { return func(*tf.Tensor) []*tf.Tensor { return g } }
	straight := func(x *tf.Tensor) *tf.Tensor {
		return tf.CustomGradient(x.Round(), func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g} }, x).Mul(3)
	}
	traced := tf.Function(straight)
	wantPrinted(t, gradientOf(straight, x), "float64[] 3")
	wantPrinted(t, gradientOf(func(x *tf.Tensor) *tf.Tensor { return traced.Call(x) }, x), "float64[] 3")

	for want, f := range map[string]func() *tf.Tensor{
		"not among the inputs":      func() *tf.Tensor { return tf.CustomGradient(x.Mul(w), giving(x), x) },
		"whose gradient would be":   func() *tf.Tensor { return tf.CustomGradient(w.Square(), giving()) },
		"got 2 gradients":           func() *tf.Tensor { return tf.CustomGradient(x, giving(x, x), x) },
		"float32[2], want float64[": func() *tf.Tensor { return tf.CustomGradient(x, giving(tf.Ones(2)), x) },
	} {
		wantPanicWith(t, func() { tf.Gradients(f, x, w) }, want)
	}
	_, g := tf.Gradients(func() *tf.Tensor { return tf.CustomGradient(x.Mul(w), giving(nil, x), x, w) }, x, w)
	wantPrinted(t, g, "[<nil> float64[] 1.4]")
}

func TestTapesAndGoroutines(t *testing.T) {
	w := tf.Variable(3.0)
	var group sync.WaitGroup
	for k := range 8 {
		group.Go(func() {
			for range 50 {
				g := gradientOf(func(w *tf.Tensor) *tf.Tensor {
					raw("NextAfter", w, 0) // which must trouble no tape
					part := make(chan *tf.Tensor)
					go func() { part <- w.Square() }()
					return w.Mul(k).Add(<-part)
				}, w)
				wantPrinted(t, g.Item(), fmt.Sprint(6+k))
			}
		})
	}
	group.Wait()
}

func TestAnEndedTapeHoldsNothing(t *testing.T) {
	x := tf.Ones(2)
	var hidden []weak.Pointer[tf.Tensor]
	step := func() *tf.Tensor {
		h := x.Exp()
		hidden = append(hidden, weak.Make(h))
		return h.Sum()
	}
	loss, _ := tf.Gradients(step, x)
	wantPanicWith(t, func() { tf.Gradients(func() *tf.Tensor { return step().Reshape(5) }, x) }, "Reshape")
	step()
	runtime.GC()
	for i, h := range hidden {
		if h.Value() != nil {
			t.Errorf("tensor %d is still held", i)
		}
	}
	runtime.KeepAlive(loss)
}
