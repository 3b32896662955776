// Package goid tells goroutines apart. It serves tfrepl's own packages and is
// not part of the stable API.
package goid

// Current identifies the calling goroutine among those alive, in about a
// nanosecond. A later goroutine may get the identity of one that has ended, so
// state keyed by it must be removed by a deferred call.
func Current() uintptr
