package tf

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
)

// native is an eager tensor's hold on TensorFlow's memory.
type native struct {
	allocation
	// users counts the calls into C that have the handle, and gains closedBit on
	// Close. Whoever leaves it at closedBit frees, so Close may race with an op.
	users   atomic.Int32
	shared  bool // cached for all callers, so Close does nothing
	marks        // are of any tensor, and are here because they take no more room
	cleanup runtime.Cleanup
}

type allocation struct {
	handle tfbind.Handle
	bytes  int64
}

const (
	closedBit = 1 << 30
	// handleBytes is about what TensorFlow spends on a tensor beside its elements.
	handleBytes = 512
	// collectionStep is the least growth of native memory between collections.
	collectionStep = 128 << 20
)

// Go's collector sees a few bytes of each tensor, so it is prompted by a count
// of the native ones.
var (
	nativeBytes   atomic.Int64
	survivedBytes atomic.Int64 // the lowest count since the last prompted collection
	collecting    sync.Mutex
)

// adopt makes the tensor that owns a new handle.
func adopt(r *tfbind.Result) *Tensor {
	t := &Tensor{dtype: DType(r.DType)}
	if r.Rank <= tfbind.InlineDims {
		t.shape = append(t.dims[:0], r.Dims[:r.Rank]...)
	} else {
		t.shape, _ = r.Handle.Dims(int(r.Rank)) // it cannot fail once the rank is known
	}
	size := t.dtype.Size()
	if size == 0 {
		size = tfbind.StringSize
	}
	t.native.allocation = allocation{r.Handle, handleBytes + int64(elements(t.shape)*size) + r.TextBytes}
	t.native.cleanup = runtime.AddCleanup(t, allocation.free, t.native.allocation)
	charge(t.native.bytes)
	return t
}

func (a allocation) free() {
	a.handle.Delete()
	refund(a.bytes)
}

// charge counts new native memory, and collects if that has doubled.
func charge(bytes int64) {
	if overdue(nativeBytes.Add(bytes)) {
		collect()
	}
}

func refund(bytes int64) {
	if left := nativeBytes.Add(-bytes); left < survivedBytes.Load() {
		survivedBytes.Store(left)
	}
}

func overdue(bytes int64) bool {
	survived := survivedBytes.Load()
	return bytes > survived+max(survived, collectionStep)
}

// collect waits for the cleanups too: were the caller to run ahead of them,
// memory would grow without bound on a busy machine.
func collect() {
	collecting.Lock()
	defer collecting.Unlock()
	if !overdue(nativeBytes.Load()) {
		return
	}
	runtime.GC()
	awaitCleanups()
	survivedBytes.Store(nativeBytes.Load())
}

func awaitCleanups() {
	counts := []metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	metrics.Read(counts)
	queued := counts[0].Value.Uint64()
	// The deadline is for a user's cleanup that blocks.
	for deadline := time.Now().Add(time.Second); counts[1].Value.Uint64() < queued && time.Now().Before(deadline); metrics.Read(counts) {
		time.Sleep(50 * time.Microsecond)
	}
}

func (n *native) closed() bool { return n.users.Load()&closedBit != 0 }

// acquire keeps the handle valid until release, unless it is closed already.
func (n *native) acquire() bool { return acquireUnlessClosed(&n.users) }

func acquireUnlessClosed(users *atomic.Int32) bool {
	for {
		count := users.Load()
		if count&closedBit != 0 {
			return false
		}
		if users.CompareAndSwap(count, count+1) {
			return true
		}
	}
}

func (n *native) release() {
	if n.users.Add(-1) == closedBit {
		n.cleanup.Stop()
		runtime.KeepAlive(n) // or the cleanup could be queued before it is stopped
		n.free()
	}
}

// acquireAll appends the handles of eager tensors to handles. The caller must
// releaseAll.
func acquireAll(op string, tensors []*Tensor, handles []tfbind.Handle) []tfbind.Handle {
	for i, t := range tensors {
		if !t.native.acquire() {
			releaseAll(tensors[:i])
			panic(errorf(op, tensors, "the tensor is closed"))
		}
		handles = append(handles, t.native.handle)
	}
	return handles
}

func releaseAll(tensors []*Tensor) {
	for _, t := range tensors {
		t.native.release()
	}
}

// Close frees t's memory now, rather than soon after t becomes unreachable.
// Using t afterwards is an error. Closing twice, or closing nil or a node of a
// graph, does nothing.
func (t *Tensor) Close() {
	switch {
	case t == nil || t.graph != nil:
	case t.resource != nil:
		t.resource.Close()
	case t.native.handle != 0 && !t.native.shared && t.native.acquire():
		t.native.users.Or(closedBit)
		t.native.release()
	}
}

// holdBytes counts memory that a new resource handle keeps alive.
func (t *Tensor) holdBytes(bytes int64) {
	t.native.cleanup.Stop()
	t.native.bytes += bytes
	t.native.cleanup = runtime.AddCleanup(t, allocation.free, t.native.allocation)
	charge(bytes)
}
