package tf_test

import (
	"fmt"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// repeat is a While that applies f to h so many times.
func repeat(times any, h *tf.Tensor, f func(i, h *tf.Tensor) *tf.Tensor) *tf.Tensor {
	return tf.While(func(i, _ *tf.Tensor) *tf.Tensor { return i.Less(times) },
		func(i, h *tf.Tensor) (*tf.Tensor, *tf.Tensor) { return i.Add(1), f(i, h) }, 0, h)[1]
}

// loopCases are functions of x [3] that use the variable w [3] and loop n times.
func loopCases(w *tf.Tensor) map[string]func(x, n *tf.Tensor) *tf.Tensor {
	cell := func(_, h *tf.Tensor) *tf.Tensor { return h.Mul(w).Add(1).Tanh() }
	items := tf.Attrs{"element_dtype": tf.Float64}
	return map[string]func(x, n *tf.Tensor) *tf.Tensor{
		"plain": func(x, n *tf.Tensor) *tf.Tensor { return repeat(n, x, cell).Mul(w) },
		"nested, with a branch": func(x, n *tf.Tensor) *tf.Tensor {
			return repeat(n, x, func(i, h *tf.Tensor) *tf.Tensor {
				return tf.Cond(i.Mod(2).Equal(0), func() *tf.Tensor { return repeat(i.Add(1), h, cell) }, func() *tf.Tensor { return h.Mul(x).Sin() })
			}).Mul(w)
		},
		"growing": func(x, n *tf.Tensor) *tf.Tensor {
			return repeat(n, x, func(_, h *tf.Tensor) *tf.Tensor { return tf.Concat(0, h, cell(nil, h.Slice("-3:"))) }).Mul(w.Sum())
		},
		"swapping, with an assertion and a state that has no gradient": func(x, n *tf.Tensor) *tf.Tensor {
			return tf.While(func(s []*tf.Tensor) *tf.Tensor { return s[0].Less(n) }, func(s []*tf.Tensor) []*tf.Tensor {
				tf.Op("Assert", []any{s[0].Less(99), []any{s[0]}}, nil)
				return []*tf.Tensor{s[0].Add(1), s[2], s[1].Mul(s[3]).Sin(), s[3], raw("NextAfter", s[4], s[1])}
			}, 0, x, x, w, x)[1].Mul(w)
		},
		"collecting": func(x, n *tf.Tensor) *tf.Tensor {
			last, all := tf.WhileCollect(func(i, _ *tf.Tensor) *tf.Tensor { return i.Less(n) },
				func(i, h *tf.Tensor) (_, _, _ *tf.Tensor) { return i.Add(1), cell(i, h), h.Square() }, 0, x)
			return all[0].CumSum(0).Sum(0).Add(last[1]).Mul(w)
		},
		"scanning": func(x, _ *tf.Tensor) *tf.Tensor {
			last, all := tf.Scan(func(h, a, b *tf.Tensor) (_, _ *tf.Tensor) { return cell(nil, h.Add(a)), h.Mul(b) }, []*tf.Tensor{x, x.Outer(w)}, x)
			return all[0].Add(last[0])
		},
		"lists, as Keras uses them": func(x, n *tf.Tensor) *tf.Tensor {
			in := raw("TensorListFromTensor", x.Outer(w), []int32{3})
			out := tf.Op("TensorListReserve", []any{[]int32{3}, n.Cast(tf.Int32).Maximum(3)}, items)[0]
			s := tf.While(func(s []*tf.Tensor) *tf.Tensor { return s[0].Less(n.Cast(tf.Int32)) }, func(s []*tf.Tensor) []*tf.Tensor {
				h := tf.Op("TensorListGetItem", []any{s[1], s[0], []int32{3}}, items)[0].Add(s[3]).Tanh()
				return []*tf.Tensor{s[0].Add(1), s[1], raw("TensorListSetItem", s[2], s[0], h), h}
			}, int32(0), in, out, x)
			rest := tf.Op("TensorListPopBack", []any{raw("TensorListPushBack", in, x.Sin()), []int32{3}}, items)
			in = raw("TensorListScatterIntoExistingList", rest[0], rest[1].Reshape(1, 3), []int32{0})
			picked := tf.Op("TensorListGather", []any{in, []int32{2, 0, 2}, []int32{3}}, items)[0]
			return tf.Op("TensorListStack", []any{s[2], []int32{3}}, items)[0].Add(picked)
		},
	}
}

func TestLoopsHaveTheGradientsOfGoLoops(t *testing.T) {
	w, x := tf.Variable([]float64{0.5, -0.8, 0.3}), tf.Const([]float64{0.2, 0.9, -0.4})
	for name, f := range loopCases(w) {
		t.Run(name, func(t *testing.T) {
			first := func(f func(x, n *tf.Tensor) *tf.Tensor) func(x, n *tf.Tensor) *tf.Tensor {
				return func(x, n *tf.Tensor) *tf.Tensor {
					y, g := tf.Gradients(func() *tf.Tensor { return f(x, n).Sin().Sum() }, x, w)
					return tf.Concat(0, y.Reshape(1), g[0], g[1])
				}
			}
			traced := func(f func(x, n *tf.Tensor) *tf.Tensor) func(x, n *tf.Tensor) *tf.Tensor {
				call := tf.Function(f).Call
				call(x, 1) // traced before any tape is open
				return func(x, n *tf.Tensor) *tf.Tensor { return call(x, n) }
			}
			inGraph := func(x, n *tf.Tensor) *tf.Tensor {
				g := tf.NewGraph()
				x, w := g.Const(x), g.Variable("w", w)
				y := loopCases(w)[name](x, g.Const(n)).Sin().Sum() // before any tape is open
				_, grads := tf.Gradients(func() *tf.Tensor { return y }, x, w)
				tf.Concat(0, y.Reshape(1), grads[0], grads[1]).Named("y")
				return orPanic(orPanic(tf.NewSession(g)).Run(nil, "y"))[0]
			}
			ways := map[string][2]func(x, n *tf.Tensor) *tf.Tensor{
				"in a trace": {traced(first(f)), first(f)},
				"of a trace": {first(traced(f)), first(f)},
				"in a graph": {inGraph, first(f)},
			}
			if !testing.Short() {
				ways["second order"] = [2]func(x, n *tf.Tensor) *tf.Tensor{traced(first(first(f))), first(first(f))}
			}
			for way, pair := range ways {
				for _, n := range []int{0, 3} {
					if err := tf.Try(func() { tf.AssertClose(pair[0](x, tf.Const(n)), pair[1](x, tf.Const(n))) }); err != nil {
						t.Errorf("%s, %d turns: %v", way, n, err)
					}
				}
			}
		})
	}
}

func TestALoopsGradientRepeatsNoEffect(t *testing.T) {
	w, calls := tf.Variable([]float64{0.5, -0.8}), tf.Variable(0)
	noisy := func(_, h *tf.Tensor) *tf.Tensor {
		h = h.Mul(w).Add(tf.RandomNormalLike(h)).Tanh()
		w.AssignAdd(0.25)
		calls.AssignAdd(1)
		return h
	}
	f := func(x *tf.Tensor) *tf.Tensor {
		return repeat(2, x, func(i, h *tf.Tensor) *tf.Tensor { return repeat(2, noisy(i, h), noisy) })
	}
	gradients := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor {
			_, g := tf.Gradients(func() *tf.Tensor { return f(x) }, x, w)
			return tf.Concat(0, g...)
		}
	}
	run := func(f func(*tf.Tensor) *tf.Tensor) string {
		tf.Seed(1)
		w.Assign([]float64{0.5, -0.8})
		calls.Assign(0)
		return fmt.Sprintf("%.8f %.8f %v", f(tf.Const([]float64{1, 2})).Flat(), w.Flat(), calls.Item())
	}
	traced := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) *tf.Tensor {
		call := tf.Function(f).Call
		run(func(x *tf.Tensor) *tf.Tensor { return call(x) })
		return func(x *tf.Tensor) *tf.Tensor { return call(x) }
	}
	want := run(gradients(f))
	wantPrinted(t, run(traced(gradients(f))), want)
	wantPrinted(t, run(gradients(traced(f))), want)
}

func TestALoopSeesItsOwnChangesToAVariable(t *testing.T) {
	v := tf.Variable(1.0)
	inEveryMode(t, "[float64[] 7]", func(x *tf.Tensor) []*tf.Tensor {
		v.Assign(1)
		return tf.While(func(*tf.Tensor) *tf.Tensor { return v.Less(8) }, func(sum *tf.Tensor) *tf.Tensor {
			sum = sum.Add(v)
			v.Assign(v.Mul(2))
			return sum
		}, x)
	}, 0.0)
}

func TestScanAndCollect(t *testing.T) {
	sums := func(x *tf.Tensor) []*tf.Tensor {
		last, all := tf.Scan(func(sum, row *tf.Tensor) (_, _ *tf.Tensor) { return sum.Add(row), sum }, []*tf.Tensor{x}, 0.0)
		return append(last, all...)
	}
	inEveryMode(t, "[float64[] 6 float64[3] [0 1 3]]", sums, []float64{1, 2, 3})
	wantPrinted(t, sums(tf.Const([]float64{}))[1].Shape(), "[0]")
	inEveryMode(t, "[float64[3] [3 2 1]]", func(x *tf.Tensor) []*tf.Tensor {
		_, g := tf.Gradients(func() *tf.Tensor { return sums(x)[1].Sum().Add(sums(x)[0]) }, x)
		return g
	}, []float64{1, 2, 3})

	wantPanicWith(t, func() { tf.Scan(func(a, _ *tf.Tensor) *tf.Tensor { return a }, []*tf.Tensor{tf.Ones(2), tf.Ones(3)}) }, "equally long")
	growing := func(x *tf.Tensor) []*tf.Tensor {
		_, all := tf.WhileCollect(func(x *tf.Tensor) *tf.Tensor { return x.Sum().Less(4) },
			func(x *tf.Tensor) (_, _ *tf.Tensor) { return tf.Concat(0, x, x), x }, x)
		return all
	}
	wantPanicWith(t, func() { growing(tf.Ones(1)) }, "the first turn collects (float32[1]) and turn 2 (float32[2])")
	wantPanicWith(t, func() { tf.Function(growing).Call(tf.Ones(1)) }, "[1]", "[2]")
	wantPanicWith(t, func() { tf.Function(growing, tf.XLA).Call(tf.Ones(1)) }, "use Scan")
	wantPrinted(t, tf.Function(growing).Call(tf.Ones(4)).Shape(), "[0 0]")
}

func TestALoopWithoutAGradientSaysWhy(t *testing.T) {
	gradient := func(f func(_, h *tf.Tensor) *tf.Tensor, options ...tf.FuncOption) func() {
		return func() {
			tf.Function(func(x *tf.Tensor) []*tf.Tensor {
				_, g := tf.Gradients(func() *tf.Tensor { return repeat(2, x, f) }, x)
				return g
			}, options...).Call(1.0)
		}
	}
	wantPanicWith(t, gradient(func(_, h *tf.Tensor) *tf.Tensor { return h.Sin() }, tf.XLA), "under XLA")
	wantPanicWith(t, gradient(func(_, h *tf.Tensor) *tf.Tensor { return raw("NextAfter", h, h) }), "NextAfter")
	wantPanicWith(t, gradient(func(_, h *tf.Tensor) *tf.Tensor {
		return tf.CustomGradient(h.Round(), func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g} }, h)
	}), "custom gradient")
}

func TestEinsumSumsHalvesAsFloat32(t *testing.T) {
	for _, dtype := range []tf.DType{tf.Float16, tf.BFloat16} {
		ones := tf.Ones(4096).Cast(dtype)
		wantPrinted(t, []any{tf.Einsum("i->", ones).Item(), tf.Einsum("i,i->", ones, ones).Item(), tf.Einsum("i->", ones).DType()}, fmt.Sprint([]any{4096, 4096, dtype}))
	}
}
