package tfdata

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestAnInterruptEndsAPass(t *testing.T) {
	defer caller.SetContext(context.Background)
	release := make(chan struct{})
	defer close(release)
	never := func(n *tf.Tensor) *tf.Tensor { return n.Less(0) }
	for name, d := range map[string]*Dataset{
		"endless": count(2).Repeat(),
		"filter":  count(2).Repeat().Filter(never),
		"skip":    count(2).Repeat().Skip(1 << 60),
		"shard":   count(2).Repeat().Shard(1<<60, 1<<59),
		"blocked": FromSeq(func(func(int) bool) { <-release }, tf.Input("n", tf.Int64)),
	} {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		cell := goid.Current()
		caller.SetContext(func() context.Context {
			if goid.Current() == cell {
				return ctx
			}
			return context.Background()
		})
		t.Log(name)
		if _, err := listed(d); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}
}

func TestAnAbandonedPassLeavesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it counts in /proc")
	}
	t.Chdir(t.TempDir())
	write("a.txt", strings.Repeat("line\n", 100*blockRows))
	d := Files("*.txt").Repeat().Interleave(Lines, 3).Map(func(s *tf.Tensor) *tf.Tensor { return op("StringLength", nil, s) }).Batch(4).Prefetch()
	held := func() (count int) {
		for _, fd := range must(os.ReadDir("/proc/self/fd")) {
			if target, _ := os.Readlink("/proc/self/fd/" + fd.Name()); strings.HasSuffix(target, "a.txt") {
				count++
			}
		}
		// Go's own threads come and go, and have the program's name.
		for _, task := range must(os.ReadDir("/proc/self/task")) {
			if name, _ := os.ReadFile("/proc/self/task/" + task.Name() + "/comm"); strings.HasPrefix(string(name), "tf_data") {
				count++
			}
		}
		return count
	}
	goroutines := runtime.NumGoroutine()
	for range 5 {
		for _, err := range d.All() {
			if n := held(); err != nil || n < 3 {
				t.Fatalf("got %v, with %d files and threads in a pass", err, n)
			}
			break
		}
	}
	for deadline := time.Now().Add(time.Minute); held() > 0 || runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d files and threads and %d goroutines are left", held(), runtime.NumGoroutine()-goroutines)
		}
	}
}

func TestPassesRunAtOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	write("a.txt", "a\nb\n")
	d := Zip(Files("a.txt").Interleave(Lines, 1), count(9).Cache())
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { wantElements(t, d.Repeat(2), "a:0 b:1 a:0 b:1") })
	}
	all.Wait()
}
