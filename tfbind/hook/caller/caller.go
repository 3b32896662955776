// Package caller lets the tensor packages hear of an interrupt without importing
// the interpreter. It serves tfrepl's own packages and is not part of the stable
// API.
package caller

import (
	"context"
	"sync/atomic"
)

var contextOfCaller atomic.Pointer[func() context.Context]

// Context returns a context that is cancelled when the user interrupts the
// cell that the calling goroutine runs. Outside a cell it is never cancelled.
func Context() context.Context {
	if f := contextOfCaller.Load(); f != nil {
		return (*f)()
	}
	return context.Background()
}

// SetContext makes f answer for [Context].
func SetContext(f func() context.Context) { contextOfCaller.Store(&f) }
