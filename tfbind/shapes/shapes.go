// Package shapes writes shapes as every message, table and record does. It
// imports nothing of ours, and is not part of the stable API.
package shapes

import (
	"slices"
	"strconv"
	"strings"
)

// Text writes a shape or an element's index as [2,3]. A negative size is
// unknown, and is written as ?.
func Text(shape []int) string {
	sizes := make([]string, len(shape))
	for i, n := range shape {
		sizes[i] = "?"
		if n >= 0 {
			sizes[i] = strconv.Itoa(n)
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// Describe writes a dtype and a shape as float32[?,3]. A nil shape has an unknown
// rank, and is written as [...].
func Describe(dtype string, shape []int) string {
	if shape == nil {
		return dtype + "[...]"
	}
	return dtype + Text(shape)
}

// Compatible reports whether two shapes have one rank, and agree wherever both are known.
func Compatible(a, b []int) bool {
	return slices.EqualFunc(a, b, func(x, y int) bool { return x == y || x < 0 || y < 0 })
}
