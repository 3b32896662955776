package tf_test

import (
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// hotPath is work whose cost lies around TensorFlow's kernels, not in them.
type hotPath struct {
	name        string
	allocations float64 // at most
	run         func()
}

func hotPaths() []hotPath {
	a := tf.Ones(2, 2)
	step, x, labels := trainingStep()
	traced := tf.Function(step)
	model, points := orPanic(tf.LoadModel(models+"/keras_quarters")), tf.Feeds{"points": tf.Ones(1, 2)}
	flat := make([]float32, 16<<20)
	large, cube := tf.Const(flat), tf.Ones(100, 100, 100)
	return []hotPath{
		{"add", 3, func() { a.Add(a) }},
		{"add a Go number", 3, func() { a.Add(1.5) }},
		{"matmul", 3, func() { a.MatMul(a) }},
		{"eager step", 120, func() { step(x, labels) }}, // 28 ops; the tape allocates nothing
		{"traced step", 3, func() { traced.Call(x, labels) }},
		{"model call", 20, func() { orPanic(model.Call("serving_default", points)) }},
		{"64 MB in", 40, func() { tf.Const(flat) }},
		{"64 MB out", 40, func() { large.Value() }},
		{"10,000 rows out", 20, func() { cube.Value() }},
	}
}

func TestHotPathsAllocateLittle(t *testing.T) {
	for _, path := range hotPaths() {
		runs := 50
		if strings.HasPrefix(path.name, "64 MB") {
			runs = 3
		}
		if n := testing.AllocsPerRun(runs, path.run); n > path.allocations {
			t.Errorf("%s makes %v allocations, want at most %v", path.name, n, path.allocations)
		}
	}
}

func BenchmarkHotPaths(b *testing.B) {
	for _, path := range hotPaths() {
		b.Run(path.name, func(b *testing.B) {
			b.ReportAllocs()
			path.run()
			for b.Loop() {
				path.run()
			}
		})
	}
}
