// Package tf stands in for the generic part of tf.
package tf

import "github.com/tfrepl/tfrepl/tfbind/tf"

func As[T any](t *tf.Tensor) (value T) {
	if err := t.Decode(&value); err != nil {
		failure := err.(*tf.Error)
		failure.Op = "As" // tf cannot see a cell's frames
		panic(failure)
	}
	return value
}
