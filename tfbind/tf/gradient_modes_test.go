package tf_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// namedFunction is a case of either table, with the values to run it on.
type namedFunction struct {
	name string
	f    function
	x    []*tf.Tensor
}

func allGradients() (all []namedFunction) {
	for _, c := range opCases() {
		f, x := c.function(c.dtype)
		all = append(all, namedFunction{fmt.Sprint(c.op, " ", c.attrs), derivative(f), x})
	}
	for _, c := range methodCases() {
		f, x := c.function()
		all = append(all, namedFunction{c.numpy, derivative(f), x})
	}
	return all
}

func (c namedFunction) wantAsEager(t *testing.T, got []*tf.Tensor) {
	t.Helper()
	for i, want := range c.f(c.x) {
		if got[i] == nil && want == nil {
			continue
		}
		if err := tf.Try(func() { tf.AssertClose(got[i], want, tf.Tolerance{Rel: 1e-3, Abs: 1e-5}) }); err != nil {
			t.Errorf("%s, gradient %d: %v", c.name, i, err)
		}
	}
}

// A trace takes the same paths through the rules as eager code, so a sample will do.
func TestRulesInTraces(t *testing.T) {
	for i, c := range allGradients() {
		if i%12 != 0 {
			continue
		}
		if err := tf.Try(func() { c.wantAsEager(t, tf.Function(c.f).CallAll(c.x)) }); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

// With no dimension known, a rule must give the same gradient or say that it cannot.
func TestRulesInGraphsOfUnknownShapes(t *testing.T) {
	if testing.Short() {
		t.Skip("long, and on one goroutine")
	}
	// TensorFlow's own shape inference fails on the MatrixDiag ops that take bands.
	needsShapes := regexp.MustCompile(`^(Cumprod|CumulativeLogsumexp|Qr|Svd|MatrixSolveLs|Median): .*known|^Matrix\w*Diag\w*V[23]:`)
	for cases := range slices.Chunk(allGradients(), 20) {
		g, feeds := tf.NewGraph(), tf.Feeds{}
		var built []namedFunction
		var gradients []*tf.Tensor
		for _, c := range cases {
			var inputs []*tf.Tensor
			for _, x := range c.x {
				name := fmt.Sprint("x", len(feeds))
				inputs, feeds[name] = append(inputs, g.Placeholder(name, x.DType(), slices.Repeat([]int{-1}, x.Rank())...)), x
			}
			err := tf.Try(func() { gradients, built = append(gradients, c.f(inputs)...), append(built, c) })
			if err != nil && !needsShapes.MatchString(err.Error()) {
				t.Errorf("%s: %v", c.name, err)
			}
		}
		values, err := fetch(g, feeds, gradients)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range built {
			c.wantAsEager(t, values)
			values = values[len(c.x):]
		}
	}
}

// fetch runs g for those of tensors that are not nil.
func fetch(g *tf.Graph, feeds tf.Feeds, tensors []*tf.Tensor) ([]*tf.Tensor, error) {
	session, err := tf.NewSession(g)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var names []string
	for _, t := range tensors {
		if t != nil {
			names = append(names, t.Name())
		}
	}
	values, err := session.Run(feeds, names...)
	for i, t := range tensors {
		if t == nil && err == nil {
			values = slices.Insert(values, i, nil)
		}
	}
	return values, err
}

func TestGradientsThroughEarlierNodes(t *testing.T) {
	g := tf.NewGraph()
	x, own, eager := g.Placeholder("x", tf.Float32), g.Variable("w", float32(3)), tf.Variable(float32(5))
	h := x.Mul(own)
	doubled := tf.CustomGradient(h, func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g.Mul(2)} }, h)
	loss := doubled.Mul(eager).Add(h.StopGradient())
	_, gradients := tf.Gradients(func() *tf.Tensor { return loss.Add(x) }, x, own, eager, h)
	_, second := tf.Gradients(func() *tf.Tensor { return gradients[0] }, own)
	values, err := fetch(g, tf.Feeds{"x": 2}, append(gradients, second...))
	wantPrinted(t, fmt.Sprint(tf.Stack(0, values...).Value(), err), "[31 20 6 10 10] <nil>")

	path := filepath.Join(t.TempDir(), "graph.pb")
	if err := g.Save(path); err != nil {
		t.Fatal(err)
	}
	if g, err = tf.LoadGraph(path); err != nil {
		t.Fatal(err)
	}
	x, _ = g.Tensor("x")
	h, _ = g.Tensor(h.Name())
	_, gradients = tf.Gradients(func() *tf.Tensor { return h.Add(x) }, x)
	wantPrinted(t, runGraph(g, tf.Feeds{"x": 2, "w": 3}, gradients[0].Name()), "[float32[] 4]")
}

func TestRandomnessInEveryMode(t *testing.T) {
	draws := func() []*tf.Tensor {
		return []*tf.Tensor{tf.RandomUniform(3), tf.RandomNormal(3), tf.RandomInt(0, 100, 3), tf.RandomPermutation(5), tf.RandomCategorical(tf.Zeros(4, 9))}
	}
	twice := func(f func() []*tf.Tensor) [2]string {
		tf.Seed(5)
		return [2]string{fmt.Sprint(f()), fmt.Sprint(f())}
	}
	traced, compiled := tf.Function(draws), tf.Function(draws, tf.XLA)
	wantPrinted(t, twice(func() []*tf.Tensor { return traced.CallAll() }), fmt.Sprint(twice(draws)))
	callCompiled := func() []*tf.Tensor { return compiled.CallAll() }
	if got := twice(callCompiled); got[0] == got[1] || got != twice(callCompiled) {
		t.Errorf("under XLA, the draws %s are frozen, or do not follow the seed", got)
	}

	g := tf.NewGraph()
	tf.RandomUniformLike(g.Const([]float32{0, 0})).Named("noise")
	session, err := tf.NewSession(g)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if first, second := fmt.Sprint(session.Run(nil, "noise")), fmt.Sprint(session.Run(nil, "noise")); first == second {
		t.Errorf("two runs of a graph both drew %s", first)
	}
}
