package nn_test

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestLayerValues(t *testing.T) {
	image := tf.Arange(9, tf.Float32).Reshape(1, 3, 3, 1)
	ones := nn.Initializer(tf.Ones)
	pair := tf.Const([][]float32{{-1, 3}})
	for _, c := range []struct {
		layer nn.Layer
		x     *tf.Tensor
		shape []int
		want  []float64
	}{
		{nn.Dense(2, ones), pair, []int{1, 2}, []float64{2, 2}},
		{nn.Dense(1, ones), image.Reshape(1, 3, 3), []int{1, 3, 1}, []float64{3, 12, 21}},
		{nn.Conv2D(1, 2, ones), image, []int{1, 2, 2, 1}, []float64{8, 12, 20, 24}},
		{nn.Conv2D(1, 2, ones, nn.Dilation(2)), image, []int{1, 1, 1, 1}, []float64{16}},
		{nn.Conv2D(1, 2, ones, nn.Strides(2), nn.SamePadding()), image, []int{1, 2, 2, 1}, []float64{8, 7, 13, 8}},
		{nn.MaxPool2D(2), image, []int{1, 1, 1, 1}, []float64{4}},
		{nn.AvgPool2D(2, nn.Strides(1)), image, []int{1, 2, 2, 1}, []float64{2, 3, 5, 6}},
		{nn.GlobalAvgPool2D(), image, []int{1, 1}, []float64{4}},
		{nn.Flatten(), image.Slice(":, :1"), []int{1, 3}, []float64{0, 1, 2}},
		{nn.LayerNorm(nn.Epsilon(1e-12)), pair, []int{1, 2}, []float64{-1, 1}},
		{nn.LeakyReLU(0.5), pair, []int{1, 2}, []float64{-0.5, 3}},
		{nn.Dropout(0.9), pair, []int{1, 2}, []float64{-1, 3}},
		{nn.Embedding(3, 1, nn.Initializer(func(...int) *tf.Tensor { return tf.Const([][]int{{5}, {6}, {7}}) })),
			tf.Const([][]uint8{{2, 0}}), []int{1, 2, 1}, []float64{7, 5}},
	} {
		wantClose(t, fmt.Sprint(c.layer), c.layer.Forward(c.x, false), tf.Const(c.want, tf.Float32).Reshape(c.shape...))
	}
}

func TestDilatedConvolutionsMatchTheOp(t *testing.T) {
	tf.Seed(1)
	x := tf.RandomNormal(2, 11, 8, 2)
	for padding, options := range map[string][]nn.Option{"VALID": nil, "SAME": {nn.SamePadding()}} {
		for size := 1; size <= 3; size++ {
			layer := nn.Conv2D(3, size, append(options, nn.Dilation(3), nn.NoBias())...)
			y, kernel := layer.Forward(x, false), layer.Weights()[0]
			raw := func() *tf.Tensor {
				return tf.Op("Conv2D", []any{x, kernel}, tf.Attrs{"strides": []int{1, 1, 1, 1}, "dilations": []int{1, 3, 3, 1}, "padding": padding})[0]
			}
			name := fmt.Sprint(padding, size)
			wantClose(t, name, y, raw())
			_, got := tf.Gradients(func() *tf.Tensor { return layer.Forward(x, true).Sin().Mean() }, x, kernel)
			_, want := tf.Gradients(func() *tf.Tensor { return raw().Sin().Mean() }, x, kernel)
			wantClose(t, name+", gradient of the image", got[0], want[0])
			wantClose(t, name+", gradient of the kernel", got[1], want[1])
		}
	}
}

func TestBatchNormLearnsItsStatistics(t *testing.T) {
	layer, x := nn.BatchNorm(nn.Momentum(0.5), nn.Epsilon(1e-12)), tf.Const([][]float32{{1}, {7}})
	wantClose(t, "training", layer.Forward(x, true), [][]float32{{-1}, {1}})
	wantClose(t, "moving statistics", tf.Concat(0, layer.Weights()[2:]...), []float32{2, 5})
	wantClose(t, "afterwards", layer.Forward(x, false), [][]float64{{-1 / math.Sqrt(5)}, {math.Sqrt(5)}})
}

func TestDropoutKeepsTheMeanAndStaysRandomInATrace(t *testing.T) {
	tf.Seed(1)
	layer := nn.Dropout(0.25)
	f := tf.Function(func(x *tf.Tensor) *tf.Tensor { return layer.Forward(x, true) })
	a, b := f.Call(tf.Ones(10000)), f.Call(tf.Ones(10000))
	if dropped, mean := a.Equal(0).Mean().Item(), a.Mean().Item(); math.Abs(dropped-0.25) > 0.02 || math.Abs(mean-1) > 0.03 {
		t.Errorf("dropped %v, with a mean of %v", dropped, mean)
	}
	if a.Equal(b).All().Item() == 1 {
		t.Error("two calls dropped the same elements")
	}
}

func TestAttentionMasks(t *testing.T) {
	tf.Seed(1)
	layer, x := nn.MultiHeadAttention(2, 3, nn.Causal()), tf.RandomNormal(2, 4, 5)
	wantClose(t, "the past ignores the future", layer.Forward(x, false).Slice(":, :2"), layer.Forward(x.Slice(":, :2"), false))
	_, scores := layer.Attend(x, x, tf.Const([][][]bool{{{false, true, true, true}}}), false)
	wantClose(t, "allowed only itself", scores.Slice("0, 0, 1"), []float32{0, 1, 0, 0})
	wantClose(t, "allowed nothing", scores.Slice("0, 0, 0"), []float32{0, 0, 0, 0})
}

func TestInitialWeightsHaveKerasLimits(t *testing.T) {
	tf.Seed(1)
	for _, c := range []struct {
		layer nn.Layer
		x     *tf.Tensor
		limit float64
	}{
		{nn.Dense(50), tf.Ones(1, 100), math.Sqrt(6.0 / 150)},
		{nn.Dense(50, nn.Initializer(nn.HeUniform)), tf.Ones(1, 100), math.Sqrt(6.0 / 100)},
		{nn.Conv2D(20, 3), tf.Ones(1, 3, 3, 10), math.Sqrt(6.0 / (9 * 30))},
		{nn.MultiHeadAttention(4, 8), tf.Ones(1, 1, 64), math.Sqrt(6.0 / 96)},
		{nn.Embedding(50, 50), tf.Const([]int{0}), 0.05},
	} {
		c.layer.Forward(c.x, false)
		if w := c.layer.Weights()[0]; math.Abs(w.Max().Item()/c.limit-1) > 0.01 || math.Abs(w.Min().Item()/c.limit+1) > 0.01 {
			t.Errorf("%v: got %v to %v, want ±%v", c.layer, w.Min(), w.Max(), c.limit)
		}
	}
}

func TestWeightsAreMadeOnce(t *testing.T) {
	layer := nn.Dense(2)
	net := nn.Sequential(layer, layer)
	f := tf.Function(func(x *tf.Tensor) *tf.Tensor { return net.Forward(x, false) })
	outputs := make([]*tf.Tensor, 4)
	var all sync.WaitGroup
	for i := range outputs {
		all.Go(func() { outputs[i] = f.Call(tf.Ones(i+1, 2)).Slice("0") })
	}
	all.Wait()
	for _, y := range outputs {
		wantClose(t, "output", y, net.Forward(tf.Ones(1, 2), false).Slice("0"))
	}
	if n := len(net.Weights()); n != 2 {
		t.Errorf("got %d weights, want a shared kernel and bias", n)
	}
}

func TestPoolingBeforeReLUChangesNothing(t *testing.T) {
	tf.Seed(1)
	x := tf.RandomInt(-3, 2, 4, 7, 7, 2).Cast(tf.Float32) // with ties, and windows that are all negative
	for _, pool := range []nn.Layer{nn.MaxPool2D(2), nn.MaxPool2D(3, nn.Strides(2), nn.SamePadding()), nn.AvgPool2D(2)} {
		net := nn.Sequential(nn.ReLU(), pool)
		net.Forward(x, false)
		got, gotGrads := tf.Gradients(func() *tf.Tensor { return net.Forward(x, true).Exp() }, x)
		want, wantGrads := tf.Gradients(func() *tf.Tensor { return pool.Forward(x.Relu(), true).Exp() }, x)
		wantClose(t, fmt.Sprint(pool), got, want)
		wantClose(t, fmt.Sprint(pool, " gradient"), gotGrads[0], wantGrads[0])
	}
}

func TestFrozenPassesGradientsButTakesNone(t *testing.T) {
	tf.Seed(1)
	first, middle, x := nn.Dense(3), nn.Sequential(nn.Dense(3), nn.BatchNorm(), nn.Tanh()), tf.RandomNormal(4, 3)
	free, held := nn.Sequential(first, middle), nn.Sequential(first, nn.Frozen(middle))
	free.Forward(x, false)
	// The loss includes a slope, so it takes second derivatives.
	gradients := func(net nn.Layer, training bool) []*tf.Tensor {
		_, grads := tf.Gradients(func() *tf.Tensor {
			y, slope := tf.Gradients(func() *tf.Tensor { return net.Forward(x, training).Mul(x).Sum() }, x)
			return y.Add(slope[0].Square().Sum())
		}, net.Weights()...)
		return grads
	}
	before := fingerprint(middle)
	want := gradients(free, false)
	for i, g := range gradients(held, true) {
		if i < 2 {
			wantClose(t, "gradient before the frozen layer", g, want[i])
		} else if g != nil {
			t.Errorf("frozen weight %d has a gradient", i)
		}
	}
	must(nn.Trainer{Model: held, Loss: nn.MSE, Optimizer: nn.AdamW(0.1)}.Fit(nn.Batches(x, x, 4)))
	if fingerprint(middle) != before {
		t.Error("training changed the frozen layer")
	}
}

func TestAFrozenLayerRunsOnce(t *testing.T) {
	calls, x := tf.Variable(float32(0)), tf.Ones(1, 3)
	noisy := nn.Frozen(nn.Lambda(func(x *tf.Tensor) *tf.Tensor { return x.Mul(tf.RandomNormal(1, 3)).Mul(calls.AssignAdd(1)) }))
	var y *tf.Tensor
	_, grads := tf.Gradients(func() *tf.Tensor { y = noisy.Forward(x, true); return y.Sum() }, x)
	wantClose(t, "the slope", grads[0], y)
	wantClose(t, "the calls", calls, tf.Const(float32(1)))
}

func TestFrozenHoldsWhereverAVariableIsRead(t *testing.T) {
	w, x := tf.Variable(float32(3)), tf.Const(float32(2))
	times := func(x *tf.Tensor) *tf.Tensor { return x.Mul(w) }
	traced := tf.Function(times)
	inBranch := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor {
			return tf.Cond(x.Greater(0), func() *tf.Tensor { return f(x) }, func() *tf.Tensor { return x })
		}
	}
	held := func(f func(*tf.Tensor) *tf.Tensor) func(*tf.Tensor) *tf.Tensor {
		return func(x *tf.Tensor) *tf.Tensor { return nn.Frozen(nn.Lambda(f)).Forward(x, true) }
	}
	for name, f := range map[string]func(*tf.Tensor) *tf.Tensor{
		"a function":      held(func(x *tf.Tensor) *tf.Tensor { return traced.Call(x) }),
		"a branch":        held(inBranch(times)),
		"a traced branch": held(func(x *tf.Tensor) *tf.Tensor { return tf.Function(inBranch(times)).Call(x) }),
		"within a branch": inBranch(held(times)),
		"the variable":    func(x *tf.Tensor) *tf.Tensor { return x.Mul(held(func(*tf.Tensor) *tf.Tensor { return w })(x)) },
		"a random draw":   held(func(x *tf.Tensor) *tf.Tensor { return times(x).Add(tf.RandomUniform()) }),
		"a loop": held(func(x *tf.Tensor) *tf.Tensor {
			return tf.While(func(y *tf.Tensor) *tf.Tensor { return y.Less(5) }, times, x)[0]
		}),
		"a custom gradient": held(func(x *tf.Tensor) *tf.Tensor {
			return tf.CustomGradient(times(x), func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g.Mul(w), g.Mul(x)} }, x, w)
		}),
	} {
		gradients := func(x *tf.Tensor) []*tf.Tensor {
			_, grads := tf.Gradients(func() *tf.Tensor { return f(x) }, x, w)
			return grads
		}
		for _, grads := range [][]*tf.Tensor{gradients(x), tf.Function(gradients).CallAll(x)} {
			if grads[0].Item() != 3 || grads[1] != nil {
				t.Errorf("%s: got %v", name, grads)
			}
		}
	}
	_, grads := tf.Gradients(func() *tf.Tensor { return traced.Call(x) }, w)
	wantClose(t, "outside", grads[0], x)

	input := tf.Variable(x)
	for name, f := range map[string]func(*tf.Tensor) *tf.Tensor{
		"a random draw": func(x *tf.Tensor) *tf.Tensor { return times(x).Add(tf.RandomUniform()) },
		"a goroutine": func(x *tf.Tensor) *tf.Tensor {
			y := make(chan *tf.Tensor)
			go func() { y <- times(x) }()
			return <-y
		},
		"a gradient of its own": func(x *tf.Tensor) *tf.Tensor {
			_, grads := tf.Gradients(func() *tf.Tensor { return times(x).Mul(3) }, w)
			return grads[0]
		},
	} {
		if _, grads := tf.Gradients(func() *tf.Tensor { return held(f)(input) }, input, w); grads[0].Item() != 3 || grads[1] != nil {
			t.Errorf("%s, of a variable: got %v", name, grads)
		}
	}
}

type scale struct{ k *tf.Tensor }

func (s *scale) Forward(x *tf.Tensor, _ bool) *tf.Tensor { return x.Mul(s.k) }
func (s *scale) Weights() []*tf.Tensor                   { return []*tf.Tensor{s.k} }

type markup struct{ nn.Layer }

func (markup) String() string { return "<b>" }

func TestSummary(t *testing.T) {
	net := nn.Sequential(nn.Frozen(nn.Sequential(nn.Conv2D(8, 3), nn.Flatten())), nn.Dense(10), &scale{tf.Variable(tf.Ones())}, markup{nn.ReLU()})
	if !strings.Contains(net.String(), "No shapes yet") {
		t.Errorf("before the first call:\n%v", net)
	}
	nn.Predict(net, tf.Zeros(2, 8, 8, 1))
	const want = `Layer               Output     Parameters
input               [?,8,8,1]
Frozen(Sequential)  [?,288]            80
  Conv2D(8, 3)      [?,6,6,8]          80
  Flatten           [?,288]             0
Dense(10)           [?,10]          2,890
scale               [?,10]              1
<b>                 [?,10]              0
2,971 parameters, 80 of them frozen`
	shown := display.Render(net).Data
	if shown["text/plain"] != want {
		t.Errorf("got\n%s\nwant\n%s", shown["text/plain"], want)
	}
	if page := shown["text/html"].(string); !strings.Contains(page, "&lt;b&gt;") || !strings.Contains(page, "2,890") {
		t.Errorf("got HTML %s", page)
	}
}

func TestMisuseNamesTheCause(t *testing.T) {
	built := nn.Dense(2)
	built.Forward(tf.Ones(1, 3), false)
	for want, f := range map[string]func(){
		"Dense: got 0 for the number of units":                   func() { nn.Dense(0) },
		`does not take the option "Strides"; it takes`:           func() { nn.Dense(1, nn.Strides(2)) },
		"Dropout: got 1 for the rate":                            func() { nn.Dropout(1) },
		"got NaN for the learning rate":                          func() { nn.Adam(math.NaN()) },
		"only one of ClipValue":                                  func() { nn.SGD(1, nn.ClipValue(1), nn.ClipNorm(1)) },
		"layer 1 is nil":                                         func() { nn.Sequential(built, nil) },
		"got float32[1,4]; the weights were made for":            func() { built.Forward(tf.Ones(1, 4), false) },
		"the weights are float32; convert":                       func() { built.Forward(tf.Ones(1, 3).Cast(tf.Float64), false) },
		"Reshape(-1, 1)":                                         func() { built.Forward(tf.Ones(3), false) },
		"want [batch, height, width, channels]":                  func() { nn.Conv2D(1, 3).Forward(tf.Ones(1, 8, 8), false) },
		"smaller than the window":                                func() { nn.MaxPool2D(2).Forward(tf.Ones(1, 1, 1, 1), false) },
		"want integers":                                          func() { nn.Predict(nn.Embedding(2, 2), tf.Ones(1, 1)) },
		"not in [0, 2)":                                          func() { nn.Predict(nn.Embedding(2, 2), [][]int{{2}}) },
		"last axis of 3":                                         func() { nn.Predict(built, [][]int{{2}}) },
		"got float32[2,1] and float32[2,3]; the targets":         func() { nn.MSE(tf.Ones(2, 1), tf.Ones(2, 3)) },
		"want the targets first":                                 func() { nn.SparseCrossEntropy(tf.Ones(2, 3), tf.Const([]int{0, 1})) },
		"CrossEntropy takes one-hot":                             func() { nn.SparseCrossEntropy(tf.Ones(2, 3), tf.Ones(2, 3)) },
		"BinaryCrossEntropy takes a single":                      func() { nn.CrossEntropy(tf.Ones(2, 1), tf.Ones(2, 1)) },
		"whole numbers":                                          func() { nn.SparseCrossEntropy(tf.Const([]float32{0.5}), tf.Ones(1, 3)) },
		"label value of 3":                                       func() { nn.SparseCrossEntropy(tf.Const([]int{3}), tf.Ones(1, 3)) },
		"Batches: got nil for the targets":                       func() { nn.Batches(tf.Ones(3, 1), nil, 1) },
		"Batches: got nil for the inputs":                        func() { nn.Batches((*tf.Tensor)(nil), tf.Ones(3), 1) },
		"Predict: the input: ":                                   func() { nn.Predict(built, [][]int{{1}, {2, 3}}) },
		"sample weight of each row":                              func() { nn.Batches(tf.Ones(3, 1), tf.Ones(3), 1, nn.SampleWeights([]int{1})) },
		"Dense(2): got float32[1,3] and float32[1,3]; takes one": func() { nn.Predict(built, []*tf.Tensor{tf.Ones(1, 3), tf.Ones(1, 3)}) },
		"Residual: got float32[1,3] and float32[1,2]":            func() { nn.Residual(built).Forward(tf.Ones(1, 3), false) },
		"want an LSTM or a GRU":                                  func() { nn.Bidirectional(built) },
		"want nn.SparseCrossEntropy":                             func() { nn.LabelSmoothing(nn.MSE, 0.1) },
		"labels from 0 to 2":                                     func() { nn.F1(tf.Const([]int{-1}), tf.Ones(1, 3)) },
		"one class for each example":                             func() { nn.Precision(tf.Ones(1, 3), tf.Ones(1, 3)) },
		"equally many rows":                                      func() { nn.Batches(tf.Ones(3, 1), tf.Ones(2), 1) },
	} {
		wantError(t, tf.Try(f), want)
	}
}

func TestMetricValues(t *testing.T) {
	logits := tf.Const([][]float32{{0, 0, 1e4}, {float32(math.Log(2)), 0, 0}})
	column := tf.Const([][]float32{{-1e4}, {2}})
	for name, c := range map[string]struct {
		got  *tf.Tensor
		want float64
	}{
		"MSE does not broadcast": {nn.MSE(tf.Const([]int{1, 2}), tf.Const([][]float32{{1}, {4}})), 2},
		"MAE":                    {nn.MAE(tf.Const([][]int{{2}, {2}}), tf.Const([]float32{1, 4})), 1.5},
		"sparse":                 {nn.SparseCrossEntropy(tf.Const([][]uint8{{2}, {0}}), logits), math.Log(2) / 2},
		"sparse, float labels":   {nn.SparseCrossEntropy(tf.Const([]float32{2, 0}), logits), math.Log(2) / 2},
		"one-hot":                {nn.CrossEntropy(tf.Const([]int{2, 0}).OneHot(3), logits), math.Log(2) / 2},
		"binary":                 {nn.BinaryCrossEntropy(tf.Const([]bool{false, true}), column), math.Log1p(math.Exp(-2)) / 2},
		"accuracy":               {nn.Accuracy(tf.Const([]int32{2, 1}), logits), 0.5},
		"accuracy, one-hot":      {nn.Accuracy(tf.Const([]int{2, 0}).OneHot(3), logits), 1},
		"accuracy, one logit":    {nn.Accuracy(tf.Const([]int{0, 1}), column), 1},
	} {
		wantClose(t, name, c.got, c.want)
	}
}
