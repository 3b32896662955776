// Package lend gives package display a tensor's memory, which the stable API
// does not. It serves tfrepl's own packages and is not part of the stable API.
package lend

// Bytes calls use with the bytes of a *tf.Tensor that has a value, where
// TensorFlow keeps them, so that showing a tensor copies nothing. Use must
// neither change nor keep them. Package tf sets it.
var Bytes func(tensor any, use func([]byte))
