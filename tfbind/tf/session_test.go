package tf_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const models = "../../testdata/models"

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

func runGraph(g *tf.Graph, feeds tf.Feeds, fetches ...string) []*tf.Tensor {
	s := orPanic(tf.NewSession(g))
	defer s.Close()
	return orPanic(s.Run(feeds, fetches...))
}

func checkGraphsFromPython(t *testing.T, dir string) {
	input := tf.Feeds{"x": [][]int{{1, 2, 3}, {4, 0, -1}}}
	const want = "[int32[2,1] [[-7] [44]]]"
	imported := orPanic(tf.LoadGraph(filepath.Join(dir, "feed_forward.pb")))
	wantPrinted(t, runGraph(imported, input, "y"), want)
	wantPrinted(t, runGraph(feedForward(), input, "y:0"), want)

	// The new MatMul must not take the name of an imported one.
	y := orPanic(imported.Tensor("y"))
	wantPrinted(t, y.MatMul([][]int{{1, 2}}), `int32[?,2] node "MatMul_2"`)

	s := orPanic(tf.NewSession(orPanic(tf.LoadGraph(filepath.Join(dir, "line_fit.pb")))))
	wantPrinted(t, orPanic(s.Run(nil, "init")), "[<nil>]")
	before := orPanic(s.Run(nil, "slope"))[0]
	for range 50 {
		orPanic(s.Run(tf.Feeds{"x": []int{1, 2}, "y": []int{3, 6}}, "train"))
	}
	wantPrinted(t, []any{before.Item(), orPanic(s.Run(nil, "slope"))[0].Add(0.001).Floor().Item()}, "[0 3]")
}

func feedForward() *tf.Graph {
	g := tf.NewGraph()
	hidden := g.Placeholder("x", tf.Int32, -1, 3).MatMul([][]int{{2, -1}, {0, 3}, {-4, 1}}).Add([]int{1, -2}).Relu()
	hidden.MatMul([][]int{{3}, {-2}}).Add(5).Named("y")
	return g
}

func TestGraphsFromPythonRun(t *testing.T) { checkGraphsFromPython(t, models) }

func TestRunsAreChecked(t *testing.T) {
	g := feedForward()
	s := orPanic(tf.NewSession(g))
	row := [][]int{{1, 2, 3}}
	for want, err := range map[string]error{
		"must feed a value for placeholder tensor 'x'": errorOf(s.Run(nil, "y")),
		`no node "Y"; the nodes are x,`:                errorOf(s.Run(tf.Feeds{"x": row}, "Y")),
		`no tensor "y:7"`:                              errorOf(s.Run(tf.Feeds{"x": row}, "y:7")),
		`input "x": got int32[3], want int32[?,3]`:     errorOf(s.Run(tf.Feeds{"x": row[0]}, "y")),
		"got int64[1,3], want int32[?,3]; convert":     errorOf(s.Run(tf.Feeds{"x": tf.Const(row)}, "y")),
		"0.5 does not fit int32":                       errorOf(s.Run(tf.Feeds{"x": [][]float64{{0.5, 1, 1}}}, "y")),
		"more than once":                               errorOf(s.Run(tf.Feeds{"x": row, "x:0": row}, "y")),
		"the tensor is nil":                            errorOf(s.Run(tf.Feeds{"x": (*tf.Tensor)(nil)}, "y")),
		"nothing is fetched":                           errorOf(s.Run(nil)),
		"the session is nil":                           errorOf((*tf.Session)(nil).Run(nil, "y")),
		"the graph is nil":                             errorOf(tf.NewSession(nil)),
		"got -1 and 0 threads":                         errorOf(tf.Config{IntraOpThreads: -1}.NewSession(g)),
		`"y" is already taken`:                         tf.Try(func() { g.Const(1).Named("y") }),
		"different graphs":                             tf.Try(func() { g.Const(1).Add(tf.NewGraph().Const(1)) }),
		"fetch \"x\" with a Session":                   tf.Try(func() { orPanic(g.Tensor("x")).Value() }),
		"only once":                                    tf.Try(func() { tf.Function(func() { orPanic(s.Run(tf.Feeds{"x": row}, "y")) }).Call() }),
	} {
		wantErrorWith(t, err, want)
	}
	wantPrinted(t, orPanic(s.Run(tf.Feeds{"x": row}, "y", "x", "y")), "[int32[1,1] [[-7]] int32[1,3] [[1 2 3]] int32[1,1] [[-7]]]")
	wantPrinted(t, orPanic(s.Run(tf.Feeds{"x": row}, "x")), "[int32[1,3] [[1 2 3]]]")
	wantPrinted(t, errors.Join(s.Close(), s.Close()), "<nil>")
	wantErrorWith(t, errorOf(s.Run(nil, "y")), "closed")
}

func TestEachSessionHasItsOwnVariables(t *testing.T) {
	g := tf.NewGraph()
	a := orPanic(tf.NewSession(g))
	w := g.Variable("w", 1.0)
	_, slope := tf.Gradients(func() *tf.Tensor { return w.Sub(5).Square() }, w)
	g.Group("train", w.AssignSub(slope[0].Mul(0.25)))
	wantPrinted(t, orPanic(a.Run(nil, "train", "w")), "[<nil> float64[] 1]")
	wantPrinted(t, orPanic(a.Run(nil, "w")), "[float64[] 3]")
	wantPrinted(t, runGraph(g, nil, "w"), "[float64[] 1]")
}

func TestASavedGraphHoldsFunctionsAndTheLatestWeights(t *testing.T) {
	w := tf.Variable(2.0)
	g := tf.NewGraph()
	x := g.Placeholder("x", tf.Float64)
	scaled := tf.Function(func(x *tf.Tensor) *tf.Tensor {
		return tf.Cond(x.Less(0), x.Neg, func() *tf.Tensor { return x.Mul(w.Add(1)) })
	}).Call(x)
	tf.While(func(y *tf.Tensor) *tf.Tensor { return y.Less(100) }, func(y *tf.Tensor) *tf.Tensor { return y.Mul(x) }, scaled)[0].Named("y")
	s := orPanic(tf.NewSession(g))
	wantPrinted(t, orPanic(s.RunContext(t.Context(), tf.Feeds{"x": 10}, "y")), "[float64[] 300]")
	w.Assign(4)
	wantPrinted(t, orPanic(s.Run(tf.Feeds{"x": 10}, "y")), "[float64[] 500]")

	path := filepath.Join(t.TempDir(), "g.pb")
	if err := g.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := orPanic(tf.LoadGraph(path))
	wantPrinted(t, runGraph(loaded, tf.Feeds{"x": 10}, "y"), "[float64[] 500]")
	wantPrinted(t, loaded, g.String())
	wantErrorWith(t, g.Save(filepath.Join(path, "below")), "g.pb", "not a directory")
}

func TestWhatIsNoGraphIsRefused(t *testing.T) {
	whole := orPanic(feedForward().Export())
	path := filepath.Join(t.TempDir(), "junk.pb")
	for want, data := range map[string][]byte{
		"it is empty":     {},
		"as_text=False":   []byte("node {\n  name: \"x\"\n}\n"),
		"cut short":       whole[:len(whole)-1],
		"tf.LoadModel":    orPanic(os.ReadFile(models + "/tf2_words/saved_model.pb")),
		"has no op Rilu;": bytes.ReplaceAll(whole, []byte("Relu"), []byte("Rilu")),
	} {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		wantErrorWith(t, errorOf(tf.LoadGraph(path)), "junk.pb", want)
	}
}

func TestACancelledRunLeavesTheSessionWhole(t *testing.T) {
	g := tf.NewGraph()
	x := g.Placeholder("x", tf.Int64)
	oneInt := tf.Attrs{"component_types": []tf.DType{tf.Int64}}
	queue := g.Op("FIFOQueueV2", nil, oneInt)[0]
	tf.Op("QueueEnqueueV2", []any{queue, []any{x}}, nil)
	tf.Op("QueueDequeueV2", []any{queue}, oneInt)[0].Named("next")
	tf.While(func(i *tf.Tensor) *tf.Tensor { return i.Greater(0) }, func(i *tf.Tensor) *tf.Tensor { return i.Add(1) }, x)[0].Named("endless")
	s := orPanic(tf.NewSession(g))

	for _, name := range []string{"next", "endless", "next"} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if _, err := s.RunContext(ctx, tf.Feeds{"x": 1}, name); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v, want the deadline's error", name, err)
		}
		cancel()
	}
	resume := interruptSoon(t)
	wantCancelled(t, errorOf(s.Run(nil, "next")))
	resume()

	// No cancelled run may take an element, nor a cancellation reach another run.
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { wantPrinted(t, orPanic(s.RunContext(t.Context(), nil, "next")), "[int64[] 7]") })
	}
	for range 20 {
		orPanic(s.RunContext(t.Context(), tf.Feeds{"x": 7}, "QueueEnqueueV2"))
	}
	group.Wait()

	group.Go(func() { wantErrorWith(t, errorOf(s.Run(nil, "next")), "") })
	time.Sleep(20 * time.Millisecond)
	wantPrinted(t, s.Close(), "<nil>")
	group.Wait()
}

func TestPlacementCanBeStrict(t *testing.T) {
	g := tf.NewGraph()
	tf.OnDevice("CPU:0", func() { g.Placeholder("x", tf.Float32).Neg().Named("y") })
	onGPU := orPanic(tf.ImportGraph(bytes.ReplaceAll(orPanic(g.Export()), []byte("CPU:0"), []byte("GPU:9"))))
	wantPrinted(t, runGraph(onGPU, tf.Feeds{"x": 1}, "y"), "[float32[] -1]")
	strict := orPanic(tf.Config{NoSoftPlacement: true}.NewSession(onGPU))
	wantErrorWith(t, errorOf(strict.Run(tf.Feeds{"x": 1}, "y")), "GPU:9")
}

func TestWaitingOpsExist(t *testing.T) {
	for _, name := range tf.WaitingOps() {
		wantPrinted(t, errorOf(opdef.Lookup(name)), "<nil>")
	}
}
