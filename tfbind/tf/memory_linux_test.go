package tf_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// megabytes reads VmRSS, the resident memory, or VmHWM, its peak.
func megabytes(field string) int {
	status := orPanic(os.ReadFile("/proc/self/status"))
	return orPanic(strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
}

// oneArena lets every thread reuse what another has freed. Otherwise glibc keeps it in an
// arena for each, and resident memory depends on which threads a goroutine happened to run on.
func oneArena(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "MALLOC_ARENA_MAX=1") }

func TestDroppedTensorsAreFreed(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills 15 GB")
	} else if !alone(t) {
		return
	}
	x, text := tf.Ones(1<<20), tf.Const(strings.Repeat("x", 4<<20))
	for range 3000 {
		x.Neg()
	}
	// The shapes of these do not tell what they hold.
	for range 400 {
		tf.Variable(x).AssignAdd(x)
		text.Add("y")
	}
	if peak := megabytes("VmHWM"); peak > 800 {
		t.Errorf("dropping tensors of 4 MB took %d MB, want under 800", peak)
	}
}

func TestClosedModelsAreFreed(t *testing.T) {
	if testing.Short() {
		t.Skip("it loads 200 models")
	} else if !alone(t, oneArena) {
		return
	}
	dir, w := t.TempDir(), tf.Variable(tf.Ones(1<<18))
	wantPrinted(t, tf.SaveModel(dir, tf.Function(func() *tf.Tensor { return w.Sum() })), "<nil>")
	afterLoading := func(times int) int {
		for range times {
			m := orPanic(tf.LoadModel(dir))
			wantPrinted(t, orPanic(m.Call("serving_default", nil))["output_0"].Item(), "262144")
			wantPrinted(t, m.Close(), "<nil>")
		}
		debug.FreeOSMemory()
		return megabytes("VmRSS")
	}
	if before, after := afterLoading(20), afterLoading(200); after-before > 30 {
		t.Errorf("200 loads of a 1 MB model grew memory from %d to %d MB", before, after)
	}
}

func TestEverNewAttributesAreForgotten(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 100,000 kernels")
	} else if !alone(t, oneArena) {
		return
	}
	x, count := tf.Const([]float32{-1}), tf.Variable(0)
	step := tf.Function(func() *tf.Tensor { return count.AssignAdd(1) })
	slope := 0.0
	after := func(kernels int) int {
		for range kernels {
			slope += 1e-6
			x.LeakyRelu(slope).Close()
		}
		step.Call()
		debug.FreeOSMemory()
		return megabytes("VmRSS")
	}
	if before, later := after(35_000), after(65_000); later-before > 40 {
		t.Errorf("65,000 slopes grew memory from %d to %d MB", before, later)
	}
	wantPrinted(t, count.Item(), "2")
}

func TestASeededOpNeverStartsAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 17,000 kernels")
	} else if !alone(t) {
		return
	}
	draw := func() float64 {
		return tf.Op("RandomUniform", []any{[]int{1}}, tf.Attrs{"dtype": tf.Float64, "seed": 1})[0].Item()
	}
	first, x := draw(), tf.Ones(1)
	for i := range 17_000 {
		x.LeakyRelu(float64(i) * 1e-6)
	}
	if draw() == first {
		t.Error("the sequence started again")
	}
}
