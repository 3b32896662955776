// Package machine runs lowered code: it makes the calls, and supervises the
// goroutines that they are made on.
//
//   - Every call of a cell's function passes through a [Func], so that a later
//     cell can replace its [Code]. The machine keeps the call stack, limits its
//     depth, runs deferred calls, and turns a panic into a [Failure].
//   - yaegi runs a function's statements, but no call among them: each is a
//     [Call] that the machine makes on the function's variables.
//   - A [Run] is one cell on its own goroutine, which can be interrupted.
//
// A failure that recover must not stop, such as an interrupt, leaves by
// runtime.Goexit, with goroutine.failure saying why.
//
// The state is per process. The package knows nothing of go/types, and has values
// only in the storage form that package celltype defines.
package machine
