package tf_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestResultsAreNumPys(t *testing.T) {
	c, nan, inf := tf.Const, math.NaN(), math.Inf(1)
	for _, test := range []struct {
		got  *tf.Tensor
		want string
	}{
		{c([]float64{0, -1, inf, nan, 1}).Log10(), "[-Inf NaN +Inf NaN 0]"},
		{c([]float32{1e-3, 1e3, 1e10}).Log10(), "[-3 3 10]"},
		{c([]float64{1, -1, 1, 0, -1, 1, inf, -7.5}).FloorDiv([]float64{0.1, 0.1, 0, 0, inf, inf, 2, -2}), "[9 -10 +Inf NaN -1 0 NaN 3]"},
		{c(1, tf.Float16).FloorDiv(0.3), "3"},
		{tf.Linspace(-1, 1, 5, tf.Int32), "[-1 -1 0 0 1]"},
		{c([]float64{nan, 2, nan, inf, 2}).Unique(), "[2 +Inf NaN]"},
		{c([]float64{nan, 2, nan}, tf.BFloat16).Unique(), "[2 NaN]"},
		{c([][]string{{"b", "é"}, {"B", "b"}}).Unique(), "[B b é]"},
		{c([]bool{true, false, true}).Unique(), "[false true]"},
		{c([][]string{{"b", "a"}, {"a", "c"}}).ArgSort(), "[[1 0] [0 1]]"},
		{c([][]float64{{1, nan, 3, nan}, {1, 4, 0, 2}}).ArgMax(1), "[1 1]"},
		{c([]float64{1, 0, nan}).ArgMin(), "2"},
		{c([][][]float64{{{1, 0}, {0, 1}}, {{2, 0}, {0, 4}}}).Solve([]int{2, 4}), "[[2 4] [1 1]]"},
		{tf.Eye(2).Mul(2).Solve(tf.Ones(2, 2, 1)), "[[[0.5] [0.5]] [[0.5] [0.5]]]"},
	} {
		wantPrinted(t, test.got.Value(), test.want)
	}
	var tens, twos []float64
	for n := -300; n <= 308; n++ {
		tens, twos = append(tens, orPanic(strconv.ParseFloat(fmt.Sprint("1e", n), 64))), append(twos, math.Ldexp(1, n))
	}
	tf.AssertClose(c(tens).Log10(), tf.Arange(-300, 309), tf.Tolerance{})
	tf.AssertClose(c(twos).Log2(), tf.Arange(-300, 309), tf.Tolerance{})
}

func TestAnUnusedElementHasNoGradient(t *testing.T) {
	type T = *tf.Tensor
	for i, f := range []func(T) T{
		T.Sqrt, T.Rsqrt, T.Reciprocal, T.Log, T.Log2, T.Log10,
		func(x T) T { return x.Sub(1).Log1p() },
		func(x T) T { return x.Sub(1).Asin() },
		func(x T) T { return x.Pow(0.5) },
		func(x T) T { return x.Div(x) },
		func(x T) T { return x.Mul(x.Rsqrt()) },
		func(x T) T { return x.Atan2(x) },
		func(x T) T { return x.Reciprocal().Exp() },
		func(x T) T { return x.ExpandDims(1).Norm(1) },
		func(x T) T { return x.Outer([]int{1, 2}).Std(1) },
		func(x T) T { return raw("EuclideanNorm", x.ExpandDims(1), 1) },
	} {
		for _, dtype := range []tf.DType{tf.Float64, tf.Float32, tf.Float16, tf.BFloat16} {
			x := tf.Const([]float64{0, 0.5}, dtype)
			if tf.Try(func() { f(x) }) != nil && dtype.Size() == 2 {
				continue // the op has no kernel
			}
			got := gradientOf(func(x T) T { return tf.Where(x.Greater(0), f(x), 0) }, x)
			if want := gradientOf(f, x.Slice("1:")).Pad(1, 0); !got.Equal(want).All().Value().(bool) {
				t.Errorf("case %d: got %v, want %v", i, got, want)
			}
		}
	}
}

func TestHalvesAddUpInFloat32(t *testing.T) {
	const n = 4096
	type T = *tf.Tensor
	for _, dtype := range []tf.DType{tf.Float16, tf.BFloat16} {
		ones, first := tf.Ones(n, 2).Cast(dtype), tf.Zeros(n).Cast(tf.Int64)
		for i, f := range []func(T) T{
			func(x T) T { return x.Gather(first) },
			func(x T) T { return x.ExpandDims(0).Gather(first, 1) },
			func(x T) T { return raw("GatherNd", x, first.ExpandDims(1)) },
			func(x T) T { return x.TakeAlongAxis(first, 0) },
			func(x T) T { return x.Repeat(n) },
			func(x T) T { return tf.Stack(0, slices.Repeat([]T{x}, n)...) },
			func(x T) T { return x.Tile(n) },
			func(x T) T { return ones.Mul(x) },
			func(x T) T { return ones.MatMul(x) },
			func(x T) T { return raw("BiasAdd", ones, x) },
			func(x T) T { return x.Pad(0, n-2).CumSum() },
			func(x T) T { return x.BroadcastTo(n, 2).Max(0).Mul(n) },
		} {
			if got := gradientOf(f, tf.Ones(2).Cast(dtype)).Slice("0").Item(); got != n {
				t.Errorf("%v, case %d: got %v, want %d", dtype, i, got, n)
			}
		}
		wantPrinted(t, ones.Softmax(0).Max().Item()*n, "1")
	}
}

func TestErrorsNameWhatTheUserGave(t *testing.T) {
	x, z, text := tf.Ones(2, 3), tf.Const([]complex64{1}), tf.Const("a")
	var missing *tf.Tensor
	for want, f := range map[string]func(){
		"^Unique: ":  func() { z.Unique() },
		"^Log10: ":   func() { text.Log10() },
		"^Flatten: ": func() { missing.Flatten() },
		"^Div: ":     func() { text.Div(text) },
		"^Stack: ":   func() { tf.Stack(0, x, tf.Ones(2)) },
		"^Where: ":   func() { tf.Where(x, x, x) },
		"^Inv: ":     func() { tf.Zeros(2, 2).Inv() },
		"^RealDiv: ": func() { raw("RealDiv", text, text) },

		"^Slice: .* 18446744073709551615 is out":  func() { x.Slice("?", uint64(math.MaxUint64)) },
		"^Slice: .* -9223372036854775807 is out":  func() { x.Slice("-9223372036854775807") },
		"^Gather: .* 18446744073709551615 is out": func() { x.Gather([]uint64{0, math.MaxUint64}) },
	} {
		if err := tf.Try(f); !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
