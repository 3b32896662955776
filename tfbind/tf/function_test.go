package tf_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// inEveryMode checks that fn prints the same when run directly, traced and compiled.
func inEveryMode(t *testing.T, want string, fn func(x *tf.Tensor) []*tf.Tensor, x any) {
	t.Helper()
	wantPrinted(t, fn(tf.Const(x)), want)
	wantPrinted(t, tf.Function(fn).CallAll(x), want)
	wantPrinted(t, tf.Function(fn, tf.XLA).CallAll(x), want)
}

// interruptSoon acts as a user who interrupts the cell that the test stands for.
func interruptSoon(t *testing.T) (resume func()) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	caller.SetContext(func() context.Context { return ctx })
	return func() { caller.SetContext(context.Background) }
}

func wantCancelled(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want context.Canceled", err)
	}
}

func TestFunctionTracesOnceForEachKindOfCall(t *testing.T) {
	traced := 0
	f := tf.Function(func(x *tf.Tensor, scale float32) *tf.Tensor { traced++; return raw("Mul", x, scale) })
	v, w := tf.Variable(1.0), tf.Variable(5.0)
	for _, c := range []struct {
		x, scale any
		want     string
		traces   int
	}{
		{[]float32{1}, 2, "[2]", 1}, {[]float32{4}, 2.0, "[8]", 1}, {[]float32{1, 2}, 2, "[2 4]", 2},
		{[]float64{1}, 2, "[2]", 3}, {[]float32{1}, 3, "[3]", 4}, {v, 2, "2", 5}, {w, 2, "10", 6}, {v, 2, "2", 6}, {3.0, 2, "6", 7},
	} {
		wantPrinted(t, f.Call(c.x, c.scale).Value(), c.want)
		wantPrinted(t, traced, strconv.Itoa(c.traces))
	}
	tf.DropTraces()
	f.Call(v, 2)
	wantPrinted(t, []int{traced, len(f.Graphs())}, "[8 1]")
}

func TestFunctionTakesAndReturnsListsAndNils(t *testing.T) {
	outside := tf.Const(7)
	f := tf.Function(func(skip *tf.Tensor, xs ...*tf.Tensor) (*tf.Tensor, []*tf.Tensor) {
		return skip, append(xs, nil, xs[0], outside)
	})
	const want = "[<nil> int64[] 1 int64[] 2 <nil> int64[] 1 int64[] 7]"
	wantPrinted(t, f.CallAll(nil, 1, 2), want)
	wantPrinted(t, f.CallAll(nil, []*tf.Tensor{tf.Const(1), tf.Const(2)}), want)
	wantPrinted(t, f, "traced func(*tf.Tensor, ...*tf.Tensor) (*tf.Tensor, []*tf.Tensor)\n  (int64[], int64[]) -> (nil, int64[], int64[], nil, int64[], int64[])")
	wantPrinted(t, tf.Function(func() {}).Call(), "<nil>")
}

func TestFunctionKeepsProgramOrder(t *testing.T) {
	w, big := tf.Variable(0.0), tf.Const(make([]float64, 1000))
	inner := tf.Function(func(x *tf.Tensor) *tf.Tensor { return w.AssignAdd(x) })
	inEveryMode(t, "[float64[] 1 float64[] 3 float64[] 30 float64[] 0]", func(x *tf.Tensor) []*tf.Tensor {
		first := tf.Const(w.Assign(1))
		second := inner.Call(x)
		w.Assign(raw("Mul", w, 10))
		defer w.AssignSub(4)
		return []*tf.Tensor{first, second, tf.Const(w), raw("Sum", big, 0)}
	}, 2.0)
	wantPrinted(t, w.Item(), "26")
}

func TestFunctionMakesVariablesOnlyOnce(t *testing.T) {
	var count *tf.Tensor
	f := tf.Function(func() *tf.Tensor {
		if count == nil {
			count = tf.Variable(raw("Fill", []int{1}, 10))
		}
		return count.AssignAdd(1)
	})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { f.Call() })
	}
	group.Wait()
	wantPrinted(t, count.Value(), "[18]")
}

func TestMisusedFunctionsSayWhy(t *testing.T) {
	w := tf.Variable(1.0)
	var leaked *tf.Tensor
	var recursive *tf.Func
	recursive = tf.Function(func() { tf.Eagerly(func() { recursive.Call() }) })
	tf.Function(func(x *tf.Tensor) { leaked = x }).Call(1)
	call := func(fn any, args ...any) func() { return func() { tf.Function(fn).Call(args...) } }
	for want, f := range map[string]func(){
		"got int, want a function":                      call(3),
		"a parameter of type []int":                     call(func([]int) {}),
		"a result of type error":                        call(func() error { return nil }),
		"got 2 arguments, want 1":                       call(func(*tf.Tensor) {}, 1, 2),
		"argument 1: got float64, want":                 call(func(int) {}, 0.5),
		"no value while tracing":                        call(func(x *tf.Tensor) { x.Item() }, 1),
		"Value: got float64[]; a tensor":                call(func() { w.Value() }),
		"a new variable each time":                      call(func() { tf.Variable(0) }),
		"FloorDiv: got int64[] and int64[]; Integer di": call(func(x *tf.Tensor) *tf.Tensor { return raw("FloorDiv", 1, x) }, 0),
		"outlived the trace":                            func() { raw("Neg", leaked) },
		"calls itself":                                  func() { recursive.Call() },
		"the function is nil":                           func() { new(tf.Func).Call() },
		"another goroutine": call(func() *tf.Tensor {
			result := make(chan *tf.Tensor)
			go func() { result <- raw("Neg", w) }()
			return <-result
		}),
	} {
		wantPanicWith(t, f, want)
		wantPrinted(t, raw("Neg", w), "float64[] -1")
	}
}

func TestCondRunsOneBranch(t *testing.T) {
	w := tf.Variable(0.0)
	fn := func(x *tf.Tensor) []*tf.Tensor {
		w.Assign(1)
		y := tf.Cond(raw("Less", x, 0), func() *tf.Tensor { return raw("Sub", w, x) }, func() *tf.Tensor {
			return tf.Cond(raw("Less", x, 5), func() *tf.Tensor { return w.AssignAdd(x) }, func() *tf.Tensor { return tf.Const(9.0) })
		})
		return []*tf.Tensor{y, tf.Const(w)}
	}
	inEveryMode(t, "[float64[] 3 float64[] 1]", fn, -2.0)
	inEveryMode(t, "[float64[] 5 float64[] 5]", fn, 4.0)
	inEveryMode(t, "[float64[] 9 float64[] 1]", fn, 6.0)
	wantPanicWith(t, func() { tf.Cond(tf.Const(1), nil, nil) }, "want a bool scalar")
	wantPanicWith(t, func() {
		tf.Function(func(p *tf.Tensor) { tf.Cond(p, func() *tf.Tensor { return p }, func() *tf.Tensor { return w }) }).Call(true)
	}, "(bool[]) and (float64[])")
}

func TestWhileLoops(t *testing.T) {
	turns := tf.Variable(0.0)
	inEveryMode(t, "[float64[] 4 float64[] 16 float64[] 4]", func(n *tf.Tensor) []*tf.Tensor {
		turns.Assign(0)
		state := tf.While(
			func(i, _ *tf.Tensor) *tf.Tensor { return raw("Less", i, n) },
			func(i, x *tf.Tensor) (*tf.Tensor, *tf.Tensor) {
				turns.AssignAdd(1)
				return raw("AddV2", i, 1), raw("Mul", x, 2)
			}, 0.0, 1.0)
		return append(state, tf.Const(turns))
	}, 4.0)

	growing := tf.Function(func(x *tf.Tensor) []*tf.Tensor {
		return tf.While(
			func(x *tf.Tensor) *tf.Tensor { return raw("Less", raw("Size", x), 4) },
			func(x *tf.Tensor) *tf.Tensor { return raw("ConcatV2", []*tf.Tensor{x, x}, 0) }, x)
	})
	wantPrinted(t, growing.Call([]int{7}), "int64[4] [7 7 7 7]")
	wantPanicWith(t, func() {
		tf.While(func(x *tf.Tensor) *tf.Tensor { return x }, func(*tf.Tensor) *tf.Tensor { return turns }, true)
	}, "takes (bool[]) and returns (float64[])")
}

func TestAnInterruptEndsLoopsAndWaits(t *testing.T) {
	forever := func() []*tf.Tensor {
		return tf.While(func(x *tf.Tensor) *tf.Tensor { return raw("Greater", x, -1) }, func(x *tf.Tensor) *tf.Tensor { return raw("AddV2", x, 1) }, 0)
	}
	queue := tf.Op("FIFOQueueV2", nil, tf.Attrs{"component_types": []tf.DType{tf.Int64}})[0]
	dequeue := func() { tf.Op("QueueDequeueV2", []any{queue}, tf.Attrs{"component_types": []tf.DType{tf.Int64}}) }
	for _, f := range []func(){func() { forever() }, func() { tf.Function(forever).Call() }, dequeue, func() { tf.Function(dequeue).Call() }} {
		resume := interruptSoon(t)
		wantCancelled(t, tf.Try(f))
		resume()
	}
}

func TestATraceServesAsAFunctionAttribute(t *testing.T) {
	var branches []*tf.Graph
	for _, name := range []string{"Neg", "Square"} {
		branches = append(branches, tf.Function(func(x *tf.Tensor) *tf.Tensor { return raw(name, x) }).Trace(tf.Input("x", tf.Float64)))
	}
	runtime.GC()
	wantPrinted(t, tf.Op("Case", []any{1, []any{3.0}}, tf.Attrs{"branches": branches, "Tout": []tf.DType{tf.Float64}}), "[float64[] 9]")
	w := tf.Variable(1.0)
	reader := tf.Function(func() *tf.Tensor { return w }).Trace()
	wantPanicWith(t, func() { tf.Op("PartitionedCall", []any{nil}, tf.Attrs{"f": reader}) }, "make that an argument")
}

func TestGradientsPassThroughCallsAndConds(t *testing.T) {
	w, offset := tf.Variable(2.0), tf.Const(1.0)
	traceCount := 0
	bent := func(x *tf.Tensor) *tf.Tensor {
		traceCount++
		return tf.Cond(x.Greater(0), func() *tf.Tensor { return x.Mul(x).Mul(x).Mul(w) }, func() *tf.Tensor { return x.Mul(offset) })
	}
	slopes := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) []*tf.Tensor {
		return func(x *tf.Tensor) (all []*tf.Tensor) {
			_, second := tf.Gradients(func() *tf.Tensor {
				_, all = tf.Gradients(func() *tf.Tensor { return f(x).Add(w).Add(offset).Add(x.Square()) }, x, w, offset)
				return all[0]
			}, x)
			return append(all, second[0])
		}
	}
	traced := tf.Function(bent)
	call := func(x *tf.Tensor) *tf.Tensor { return traced.Call(x) }
	for x, want := range map[float64]string{3: "[float64[] 60 float64[] 28 float64[] 1 float64[] 38]", -3: "[float64[] -5 float64[] 1 float64[] -2 float64[] 2]"} {
		inEveryMode(t, want, slopes(bent), x)
		traceCount = 0
		wantPrinted(t, slopes(call)(tf.Const(x)), want)
		if traceCount > 1 {
			t.Errorf("the function ran %d times", traceCount)
		}
	}

	reversed := tf.Function(func(x *tf.Tensor) *tf.Tensor {
		return tf.CustomGradient(x.Mul(1), func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g.Neg()} }, x)
	})
	_, g := tf.Gradients(func() *tf.Tensor { return reversed.Call(w) }, w)
	wantPrinted(t, g, "[float64[] -1]")
}

func TestControlFlowWithoutAGradientSaysSo(t *testing.T) {
	w, x := tf.Variable(1.0), tf.Const(2.0)
	for want, fn := range map[string]func() *tf.Tensor{
		"changes state": func() *tf.Tensor {
			return tf.Cond(w.Greater(0), func() *tf.Tensor { return w.AssignAdd(1).Mul(x) }, func() *tf.Tensor { return x })
		},
	} {
		_, g := tf.Gradients(fn, x)
		if g[0] == nil {
			t.Error("the eager gradient is missing")
		}
		wantPanicWith(t, func() { tf.Gradients(func() *tf.Tensor { return tf.Function(fn).Call() }, x) }, want)
	}
}

func TestTracedRandomnessStaysRandomAndRepeatable(t *testing.T) {
	noise := func() *tf.Tensor { return tf.RandomUniform() }
	for _, f := range []*tf.Func{tf.Function(noise), tf.Function(noise, tf.XLA)} {
		tf.Seed(1)
		first, second := f.Call().Item(), f.Call().Item()
		tf.Seed(1)
		wantPrinted(t, []any{first == second, f.Call().Item(), f.Call().Item()}, fmt.Sprint([]any{false, first, second}))
	}
}

func TestATraceFollowsWhatItsArgumentsHold(t *testing.T) {
	type options struct {
		scale  float64
		more   map[string]*options
		shift  *tf.Tensor
		traces int
	}
	o := &options{scale: 2, shift: tf.Const(0.0)}
	o.more = map[string]*options{"self": o, "other": {scale: 1}}
	f := tf.Function(func(x *tf.Tensor, o *options) *tf.Tensor {
		o.traces++
		return x.Mul(o.scale * o.more["other"].scale).Add(o.shift)
	})
	for i, change := range []func(){func() {}, func() { o.scale = 3 }, func() { o.more["other"].scale = 2 }, func() { o.shift = tf.Const(1.0) }} {
		change()
		for range 5 {
			wantPrinted(t, f.Call(1.0, o).Item(), []string{"2", "3", "6", "7"}[i])
		}
		wantPrinted(t, o.traces, strconv.Itoa(i+1))
	}
	over := tf.Function(func(x *tf.Tensor, k float64) *tf.Tensor { return x.Div(k) })
	for _, k := range []float64{0, math.Copysign(0, -1), math.NaN(), math.NaN()} {
		wantPrinted(t, over.Call(1.0, k).Item(), fmt.Sprint(1/k))
	}
	wantPrinted(t, len(over.Graphs()), "3")
}

func TestAChangedClosureOrSpecIsTracedAgain(t *testing.T) {
	type options struct {
		byName map[string]struct{ scale func() float64 }
		spec   *tf.Spec
	}
	var scales []func() float64
	for k := range 3 {
		scales = append(scales, func() float64 { return float64(k) })
	}
	f := tf.Function(func(o *options) *tf.Tensor {
		if o == nil {
			return tf.Const(-1.0)
		}
		return tf.Const(o.byName["a"].scale() + float64(len(o.spec.Shape)))
	})
	o := &options{map[string]struct{ scale func() float64 }{}, new(tf.Spec)}
	for _, k := range []int{1, 2, 2} {
		o.byName["a"] = struct{ scale func() float64 }{scales[k]}
		wantPrinted(t, f.Call(o).Item(), strconv.Itoa(k))
	}
	o.spec.Shape = []int{7}
	wantPrinted(t, []any{f.Call(o).Item(), f.Call(nil).Item(), len(f.Graphs())}, "[3 -1 4]")
}

func TestRewritesCanBeTurnedOff(t *testing.T) {
	cancel := func(x *tf.Tensor) *tf.Tensor { return x.Add(1e8).Sub(1e8) }
	asWritten, x := tf.Function(cancel, tf.NoRewrites), tf.Ones()
	outer := func(x *tf.Tensor) *tf.Tensor { return asWritten.Call(x) }
	wantPrinted(t, []float64{cancel(x).Item(), tf.Function(cancel).Call(x).Item(), asWritten.Call(x).Item(), tf.Function(outer).Call(x).Item()}, "[0 1 0 0]")
	wantPanicWith(t, func() { tf.Function(outer, tf.XLA).Call(x) }, "XLA always rewrites")
	dir := t.TempDir()
	wantPrinted(t, tf.SaveModel(dir, tf.Function(cancel), tf.Input("x", tf.Float32)), "<nil>")
	m := orPanic(tf.Config{NoRewrites: true}.LoadModel(dir))
	wantPrinted(t, orPanic(m.Call("serving_default", tf.Feeds{"x": x})), "map[output_0:float32[] 0]")
}
