package tf_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const serving = "serving_default"

func saveAndLoad(t *testing.T, f any, options ...tf.SaveOption) *tf.Model {
	dir := t.TempDir()
	if err := tf.SaveModel(dir, tf.Function(f), options...); err != nil {
		t.Fatal(err)
	}
	m := orPanic(tf.Config{InterOpThreads: 2}.LoadModel(dir)) // one may loop while another reads
	t.Cleanup(func() { _ = m.Close() })
	return m
}

// reader is a signature that tells how far another has come.
func reader(v *tf.Tensor) tf.SaveOption {
	return tf.Signature("read", tf.Function(func() *tf.Tensor { return tf.Const(v) }))
}

func read(m *tf.Model) float64 { return orPanic(m.Call("read", nil))["output_0"].Item() }

func awaitProgress(m *tf.Model) {
	for read(m) == 0 {
		time.Sleep(time.Millisecond)
	}
}

func wantCode(t *testing.T, err error, want tf.Code) {
	t.Helper()
	for code := tf.ErrCancelled; code <= tf.ErrUnauthenticated; code++ {
		if errors.Is(err, code) != (code == want) {
			t.Errorf("want only %q, but for %q and %v errors.Is says %v", want, code, err, code != want)
		}
	}
}

func TestCancelledWorkStopsAtTheNextCostlyOp(t *testing.T) {
	const layers = 100
	w, done := tf.Variable(tf.Eye(512)), tf.Variable(float32(0))
	m := saveAndLoad(t, func(x *tf.Tensor) *tf.Tensor {
		for range layers {
			x = x.MatMul(w)
			done.AssignAdd(x.Slice("0, 0"))
		}
		return x
	}, tf.Input("x", tf.Float32, -1, 512), reader(done))
	wantPrinted(t, m.Warm(), "<nil>")
	wantPrinted(t, read(m), "0")

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		awaitProgress(m)
	}()
	_, err := m.CallContext(ctx, serving, tf.Feeds{"x": tf.Ones(4096, 512)})
	wantCancelled(t, err)
	wantCode(t, err, tf.ErrCancelled)
	tf.AwaitAbandonedRuns(m.Session())
	if read(m) > layers/2 {
		t.Errorf("%v of %d layers ran", read(m), layers)
	}
}

func countingModel(t *testing.T) *tf.Model {
	turns := tf.Variable(0)
	return saveAndLoad(t, func(n *tf.Tensor) *tf.Tensor {
		return tf.While(func(i *tf.Tensor) *tf.Tensor { return i.Less(n) }, func(i *tf.Tensor) *tf.Tensor {
			turns.AssignAdd(1)
			return i.Add(1)
		}, 0)[0]
	}, tf.Input("n", tf.Int64), reader(turns))
}

const endless = 1 << 50

func TestMoreLoopingCallsThanThreads(t *testing.T) {
	m := countingModel(t)
	wantPrinted(t, m.Warm(serving), "<nil>")
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			defer cancel()
			_, err := m.CallContext(ctx, serving, tf.Feeds{"n": endless})
			wantCode(t, err, tf.ErrDeadlineExceeded)
		})
	}
	calls.Wait()
	for range 16 { // so that every turn is used again
		wantPrinted(t, orPanic(m.CallContext(t.Context(), serving, tf.Feeds{"n": 3})), "map[output_0:int64[] 3]")
	}
}

func TestAnInterruptStopsNoLaterCall(t *testing.T) {
	m := countingModel(t)
	useEveryTurn := func() {
		for range 2 * max(runtime.NumCPU(), 2) {
			wantPrinted(t, orPanic(m.Call(serving, tf.Feeds{"n": 3})), "map[output_0:int64[] 3]")
		}
	}
	defer caller.SetContext(context.Background)
	for range 2 { // cells
		cell, interrupt := context.WithCancel(t.Context())
		caller.SetContext(func() context.Context { return cell })
		useEveryTurn()
		time.AfterFunc(10*time.Millisecond, interrupt)
		wantCancelled(t, errorOf(m.Call(serving, tf.Feeds{"n": endless})))
	}
	caller.SetContext(context.Background)
	useEveryTurn()
}

func TestCloseWaitsAndShutdownGivesUp(t *testing.T) {
	m, outcome := countingModel(t), make(chan error)
	m.Variables() // which each run then reads back
	go func() { outcome <- errorOf(m.Call(serving, tf.Feeds{"n": endless})) }()
	awaitProgress(m)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	wantCode(t, m.Shutdown(ctx), tf.ErrDeadlineExceeded)
	err := <-outcome
	wantCode(t, err, tf.ErrCancelled)
	wantErrorWith(t, err, serving)
	wantCode(t, errorOf(m.Call("read", nil)), tf.ErrUnavailable)
	wantPrinted(t, errors.Join(m.Close(), m.Shutdown(ctx)), "<nil>")

	m = countingModel(t)
	const turns = 30_000
	go func() { outcome <- errorOf(m.Call(serving, tf.Feeds{"n": turns})) }()
	awaitProgress(m)
	wantPrinted(t, errors.Join(m.Close(), <-outcome), "<nil>")
}

// Without guards these would still give right answers, so the copies are looked for.
func TestEveryKindOfModelIsGuardedOnce(t *testing.T) {
	for name, shape := range map[string][]int{"keras_conv": {1, 6, 6, 2}, "keras_lstm": {1, 3, 2}, "tf1_control": {3, 2}, "tf2_control": {2, 2}} {
		m, x := orPanic(tf.LoadModel(tunable+"/"+name)), wave(0.7, shape...)
		before := orPanic(m.Session().Graph().Export())
		in, out, _ := m.Signature(serving)
		var calls sync.WaitGroup
		results := make([]*tf.Tensor, 16)
		for i := range results {
			calls.Go(func() {
				results[i] = orPanic(m.CallContext(t.Context(), serving, tf.Feeds{in[0].Name: x}))[out[0].Name]
			})
		}
		calls.Wait()
		wantPrinted(t, fmt.Sprint(name, tf.DescribePlans(m.Session())), name+"[guarded]")
		if after := orPanic(m.Session().Graph().Export()); len(after) != len(before) {
			t.Errorf("%s: the exported graph went from %d to %d bytes", name, len(before), len(after))
		}
		tf.AssertClose(results[15], orPanic(m.Func(serving)).Call(x))
		wantPrinted(t, m.Close(), "<nil>")
	}
}

func TestAnInnerTensorOfAGuardedGraphCanBeFed(t *testing.T) {
	g := tf.NewGraph()
	x := g.Placeholder("x", tf.Float32, -1, 1)
	noise := g.Op("RandomUniform", []any{[]int32{1, 1}}, tf.Attrs{"dtype": tf.Float32, "seed": 1})[0].Named("noise")
	h := x.MatMul([][]float32{{2}}).Named("h")
	s := orPanic(tf.NewSession(g))
	one := [][]int{{1}}
	wantPrinted(t, orPanic(s.Run(tf.Feeds{"x": one}, "h")), "[float32[1,1] [[2]]]")
	h.MatMul([][]float32{{3}}).Named("y").Mul(0).Add(noise).Named("noisy")
	wantPrinted(t, orPanic(s.Run(tf.Feeds{"h": one}, "y", "h")), "[float32[1,1] [[3]] float32[1,1] [[1]]]")
	first, second := orPanic(s.Run(nil, "noise"))[0], orPanic(s.Run(tf.Feeds{"x": one}, "noisy"))[0]
	if first.Item() == second.Item() {
		t.Error("the random sequence began again")
	}
	wantPrinted(t, tf.DescribePlans(s), "[guarded guarded guarded guarded]")
}

func TestErrorsCarryACode(t *testing.T) {
	m := saveAndLoad(t, func(ids *tf.Tensor) *tf.Tensor { return tf.Ones(3).Gather(ids) }, tf.Input("ids", tf.Int32, -1))
	for _, feeds := range []tf.Feeds{nil, {"id": 1}, {"ids": 1}, {"ids": []float32{0.5}}, {"ids": tf.Ones(1)}, {"ids": nil}, {"ids": []int{3}}} {
		wantCode(t, errorOf(m.Call(serving, feeds)), tf.ErrInvalidArgument)
	}
	wantCode(t, errorOf(m.Call("predict", nil)), tf.ErrNotFound)
	wantCode(t, m.Warm("predict"), tf.ErrNotFound)
	wantCode(t, errorOf(m.Session().Run(nil, "nowhere")), tf.ErrNotFound)
	wantCode(t, errorOf((*tf.Model)(nil).Call(serving, nil)), tf.ErrFailedPrecondition)
	unset := orPanic(tf.LoadModel(tunable + "/keras_unexported"))
	wantCode(t, errorOf(unset.Call(serving, tf.Feeds{"inputs": tf.Ones(1, 2)})), tf.ErrFailedPrecondition)
	wantCode(t, tf.Try(func() { tf.Ones(2, 3).MatMul(tf.Ones(2, 3)) }), tf.ErrInvalidArgument)
	wantCode(t, tf.Try(func() { raw("ReadFile", "nowhere") }), tf.ErrNotFound)
	_, err := tf.LoadModel("nowhere")
	wantCode(t, err, tf.ErrNotFound)
	wantPrinted(t, []any{errors.Is(err, fs.ErrNotExist), strings.Count(err.Error(), "no such file"), tf.ErrDataLoss, int(tf.ErrUnavailable)}, "[true 1 data loss 14]")
}
