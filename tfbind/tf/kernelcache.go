package tf

import (
	"slices"
	"sync"
	"sync/atomic"
)

// TensorFlow keeps about 2 KB for each combination of op, attributes and dtypes
// that has run eagerly, and can only forget all of them at once.
var kernelCache struct {
	inUse  sync.RWMutex // read-locked while an op runs
	made   atomic.Int32 // kernels, since it was cleared
	pinned atomic.Bool  // some kernel has state of its own, which clearing would lose
}

// mostKernels is far more than a program uses whose attributes do not keep changing.
const mostKernels = 16_384

// countKernel clears TensorFlow's kernels once there are too many. It never waits:
// while other ops run, a later call does it.
func countKernel(k *kernel) {
	if k.keeps {
		kernelCache.pinned.Store(true)
	}
	if kernelCache.made.Add(1) < mostKernels || kernelCache.pinned.Load() || !kernelCache.inUse.TryLock() {
		return
	}
	defer kernelCache.inUse.Unlock()
	eagerContext().ClearCaches()
	kernelCache.made.Store(0)
}

// keepsState reports whether k's native kernel holds a seeded random sequence, or a
// resource that no name keeps alive. Either would start again.
func (k *kernel) keepsState() bool {
	seeded := slices.ContainsFunc([]string{"seed", "seed2"}, func(name string) bool {
		seed, _ := k.attr(name).(int)
		return seed != 0
	})
	return k.def.Stateful && (seeded || k.attr("shared_name") == "")
}
