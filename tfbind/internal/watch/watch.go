// Package watch lets a caller hear from the functions that it calls, through
// signatures that have no room for that: nn learns so which variables a model
// uses, and how a metric came to its value.
package watch

import (
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
)

// A Channel carries values to the innermost listener on the sender's goroutine.
// The zero Channel is ready for use.
type Channel[T any] struct {
	count     atomic.Int32
	listeners sync.Map // goroutine to func(T)
}

// Listen runs f, and has hear take what it sends.
func (c *Channel[T]) Listen(hear func(T), f func()) {
	id := goid.Current()
	c.count.Add(1)
	outer, nested := c.listeners.Swap(id, hear)
	defer func() {
		if nested {
			c.listeners.Store(id, outer)
		} else {
			c.listeners.Delete(id)
		}
		c.count.Add(-1)
	}()
	f()
}

// Send reports whether anybody listens.
func (c *Channel[T]) Send(value T) (heard bool) {
	if c.count.Load() == 0 {
		return false
	}
	hear, heard := c.listeners.Load(goid.Current())
	if heard {
		hear.(func(T))(value)
	}
	return heard
}

// Variables carries each variable, a *tf.Tensor, that an op reads or changes.
var Variables Channel[any]

// Parts carries a string for the listener to fill in with the name of the part of
// a model that is running. tf asks while it traces, and while NaNChecks is not 0.
var Parts Channel[*string]

// AreProbabilities reports whether a *tf.Tensor comes of a Sigmoid or a Softmax, and
// AsProbabilities returns its like of which that is true. Package tf sets both.
var (
	AreProbabilities func(tensor any) bool
	AsProbabilities  func(tensor any) any
)

// NeverTrain marks a new variable as one that no optimizer is to change, which
// tf.SaveModel keeps. Trainable is false of those, and of a loaded model's that were
// saved so. Package tf sets both.
var (
	NeverTrain func(variable any)
	Trainable  func(variable any) bool
)

// HoldVariables runs f so that no gradient reaches a variable through what f reads of it.
// mayRepeat tells that a custom gradient may run f again: it had no effects, and is in no
// traced branch or loop. Package tf sets it.
var HoldVariables func(f func()) (mayRepeat bool)

// NaNChecks counts the calls of tf.CheckNaN that are running.
var NaNChecks atomic.Int32
