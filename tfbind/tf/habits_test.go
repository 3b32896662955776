package tf_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A habit is a function of a [3, 4, 5] tensor x, in Go and in NumPy.
type habit struct {
	numpy string
	f     func(x *tf.Tensor) *tf.Tensor
}

func habits() []habit {
	type T = *tf.Tensor
	rows, columns, mask := [][]int{{0}, {-1}}, []int32{1, -4, 1}, []bool{true, false, true, true}
	return []habit{
		{"np.quantile(x, 0.3)", func(x T) T { return x.Quantile(0.3) }},
		{"np.quantile(x, [0, 0.25, 0.9, 1], 1)", func(x T) T { return x.Quantile([]float64{0, 0.25, 0.9, 1}, 1) }},
		{"np.quantile(x, [[0.5], [0.7]], (-1, 0))", func(x T) T { return x.Quantile([][]float64{{0.5}, {0.7}}, -1, 0) }},
		{"np.quantile(x[0, 0, 0], 1)", func(x T) T { return x.Slice("0, 0, 0").Quantile(1) }},
		{"np.fft.fft(x)", func(x T) T { return x.FFT() }},
		{"np.fft.ifft(x, axis=0)", func(x T) T { return x.IFFT(0) }},
		{"np.fft.fft2(x)", func(x T) T { return x.FFT2() }},
		{"np.fft.ifft2(np.fft.fft(x, axis=1))", func(x T) T { return x.FFT(1).IFFT2() }},
		{"np.fft.rfft(x)", func(x T) T { return x.RFFT() }},
		{"np.fft.rfft(x, axis=-2)", func(x T) T { return x.RFFT(-2) }},
		{"np.fft.irfft(np.fft.rfft(x), 5)", func(x T) T { return x.RFFT().IRFFT(5) }},
		{"np.fft.irfft(np.fft.fft(x), 4)", func(x T) T { return x.FFT().IRFFT(4) }},
		{"np.fft.irfft(np.fft.fft(x), 9, 0)", func(x T) T { return x.FFT().IRFFT(9, 0) }},
		{"np.diff(x)", func(x T) T { return x.Diff() }},
		{"np.diff(x, 2, 0)", func(x T) T { return x.Diff(0).Diff(0) }},
		{"np.diff(x > 0)", func(x T) T { return x.Greater(0).Diff() }},
		{"np.cov(x[0])", func(x T) T { return x.Slice("0").Cov() }},
		{"np.cov(x[0, 0])", func(x T) T { return x.Slice("0, 0").Cov() }},
		{"np.cov(np.fft.fft(x[0]))", func(x T) T { return x.Slice("0").FFT().Cov() }},
		{"np.corrcoef(x[1].T)", func(x T) T { return x.Slice("1").Transpose().CorrCoef() }},
		{"np.searchsorted(np.sort(x[0, 0]), x)", func(x T) T { return x.Slice("0, 0").Sort().SearchSorted(x) }},
		{"np.searchsorted(np.sort(x[0, 0]), x[0], 'right')", func(x T) T { return x.Slice("0, 0").Sort().SearchSorted(x.Slice("0"), "right") }},
		{"np.stack(np.meshgrid(x[0, 0], x[:, 1, 1]))", func(x T) T { return tf.Stack(0, tf.Meshgrid(x.Slice("0, 0"), x.Slice(":, 1, 1"))...) }},
		{"np.meshgrid([1, 2], x[0, 0], x[0, :, 0])[2]", func(x T) T { return tf.Meshgrid([]int{1, 2}, x.Slice("0, 0"), x.Slice("0, :, 0"))[2] }},
		{"x[[[0], [-1]], [1, -4, 1]]", func(x T) T { return x.Index(rows, columns) }},
		{"x[:, [[0], [-1]], [1, -4, 1]]", func(x T) T { return x.Index(nil, rows, columns) }},
		{"x[[[0], [-1]], :, [1, -4, 1]]", func(x T) T { return x.Index(rows, nil, columns) }},
		{"x[-1, :, [1, -4, 1]]", func(x T) T { return x.Index(-1, nil, columns) }},
		{"x[:, [[0], [-1]]]", func(x T) T { return x.Index(nil, rows) }},
		{"x[:, -2]", func(x T) T { return x.Index(nil, -2) }},
		{"x[:, np.array([], int)]", func(x T) T { return x.Index(nil, []int{}) }},
		{"x[:, [True, False, True, True], [1, -4, 1]]", func(x T) T { return x.Index(nil, mask, columns) }},
		{"x[:, x[0] > 0]", func(x T) T { return x.Index(nil, x.Slice("0").Greater(0)) }},
	}
}

func habitInput() *tf.Tensor { return signed(3, 4, 5).draw(rand.New(rand.NewPCG(1, 2)), tf.Float64) }

func TestHabitsTraceAndDifferentiate(t *testing.T) {
	x := habitInput()
	for _, h := range habits() {
		t.Run(h.numpy, func(t *testing.T) {
			want := h.f(x)
			g := tf.NewGraph()
			h.f(g.Placeholder("x", tf.Float64, -1, -1, -1)).Named("y")
			session, err := tf.NewSession(g)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = session.Close() }()
			got, err := session.Run(tf.Feeds{"x": x}, "y")
			if err != nil {
				t.Fatal(err)
			}
			tf.AssertClose(got[0], want)
			if !isInexact(want) || want.Size() == 0 {
				return
			}
			if err := checkDifferences(func(x []*tf.Tensor) []*tf.Tensor { return []*tf.Tensor{h.f(x[0])} }, []*tf.Tensor{x}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestHabitsAtTheirEdges(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for want, got := range map[string]*tf.Tensor{
		"float64[2] [1.75 4]":            tf.Const([]int{4, 1, 3, 2}).Quantile([]float64{0.25, 1}),
		"float64[2] [NaN 1.5]":           tf.Const([][]float64{{1, nan}, {1, 2}}).Quantile(0.5, 1),
		"float64[3] [1 +Inf +Inf]":       tf.Const([]float64{1, inf, inf}).Quantile([]float64{0, 0.75, 1}),
		"float16[] 0.5":                  tf.Const([]int{0, 1}, tf.Float16).Quantile(tf.Const(float32(0.5))),
		"int64[4] [0 1 2 3]":             tf.Const([]float64{0, 1, inf, nan}).SearchSorted([]float64{math.Copysign(0, -1), 1, inf, nan}),
		"int64[] 0":                      tf.Zeros(0).SearchSorted(1),
		"int64[0]":                       tf.Zeros(2).SearchSorted([]int{}),
		"uint8[1] [255]":                 tf.Const([]uint8{1, 0}).Diff(),
		"float32[0]":                     tf.Zeros(1).Diff(),
		"complex128[2] [(3+0i) (-1+0i)]": tf.Const([]int{1, 2}).FFT(),
		"complex64[1] [(1+0i)]":          tf.Ones(1).RFFT(),
		"float64[] 0.5":                  tf.Const([]int{1e9, 1e9 + 1}).Cov(),
		`string[2] ["c" "b"]`:            tf.Const([][]string{{"a", "b"}, {"c", "d"}}).Index([]int8{-1, 0}, []uint8{0, 1}),
		"float32[2,0]":                   tf.Meshgrid(tf.Zeros(0), []int{1, 2})[0],
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	x := tf.Zeros(2, 3)
	for want, f := range map[string]func(){
		"Quantile: got the fraction 50":           func() { x.Quantile(50) },
		"axis 0 is empty":                         func() { tf.Zeros(0).Quantile(0.5) },
		"the index -4 is out of range for axis 1": func() { x.Index(0, []int{0, -4}) },
		"the index 18446744073709551615 is out":   func() { x.Index(uint64(math.MaxUint64)) },
		"cannot be broadcast":                     func() { x.Index([]int{0, 1}, []int{0, 1, 2}) },
		"more than its 2 axes":                    func() { x.Index(nil, nil, nil) },
		"want a mask":                             func() { x.Index([]bool{true}) },
		"[-3]":                                    func() { tf.Function(func(i *tf.Tensor) *tf.Tensor { return x.Index(i) }).Call([]int{-3}) },
		"RFFT: got complex64[2,3]; want real":     func() { x.FFT().RFFT() },
		"FFT2: got float32[3]; there is no axis":  func() { tf.Zeros(3).FFT2() },
		"two observations":                        func() { tf.Zeros(3, 1).Cov() },
		"want a vector to search in":              func() { x.SearchSorted(1) },
		"Diff: got float32[]; a scalar":           func() { tf.Zeros().Diff() },
	} {
		if err := tf.Try(f); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
