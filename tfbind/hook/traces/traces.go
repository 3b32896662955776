// Package traces lets the interpreter tell package tf that its cached traces are
// stale, and see what they depend on. It serves tfrepl's own packages and is not part
// of the stable API.
package traces

import "sync/atomic"

var epoch atomic.Uint64

// Epoch changes whenever cached traces may have gone stale.
func Epoch() uint64 { return epoch.Load() }

// Drop marks every cached trace as stale: a cell declared a name again, and a
// trace may hold the old value.
func Drop() { epoch.Add(1) }

// A Watcher calls trace, and returns what the trace must hold for as long as it may be called.
type Watcher func(trace func()) (record any)

var watcher atomic.Pointer[Watcher]

// SetWatcher has w watch every trace that is to be cached.
func SetWatcher(w Watcher) { watcher.Store(&w) }

// Watch calls trace through the [Watcher], if there is one.
func Watch(trace func()) (record any) {
	if w := watcher.Load(); w != nil {
		return (*w)(trace)
	}
	trace()
	return nil
}
