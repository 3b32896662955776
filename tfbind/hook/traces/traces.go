// Package traces lets the interpreter tell package tf that its cached traces are
// stale. It serves tfrepl's own packages and is not part of the stable API.
package traces

import "sync/atomic"

var epoch atomic.Uint64

// Epoch changes whenever cached traces may have gone stale.
func Epoch() uint64 { return epoch.Load() }

// Drop marks every cached trace as stale: a cell declared a name again, and a
// trace may hold the old value.
func Drop() { epoch.Add(1) }
