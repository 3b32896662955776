package element

import (
	"slices"
	"strings"
	"unsafe"
)

const (
	// largeCopy is the size from which page faults would cost more than the copy.
	largeCopy = 4 << 20
	// copyPiece keeps each copy short, since the collector spins until one ends.
	copyPiece = 256 << 10
)

// Clone copies b to Go's heap, into memory that was not cleared first.
func Clone[T any](b []byte) []T {
	if len(b) < largeCopy {
		return slices.Clip(append([]T{}, View[T](b)...))
	}
	// Only a Builder gives such memory before it is filled. No string of it is kept.
	var memory strings.Builder
	memory.Grow(len(b))
	memory.WriteByte(0)
	clone := unsafe.Slice(unsafe.StringData(memory.String()), len(b))
	adviseHugePages(clone)
	copyInPieces(clone, b)
	return View[T](clone)
}

func copyInPieces(to, from []byte) {
	for piece := range slices.Chunk(from, copyPiece) {
		to = to[copyPreemptibly(to, piece):]
	}
}

// copyPreemptibly is a call, at whose start the goroutine can be stopped.
//
//go:noinline
func copyPreemptibly(to, from []byte) int { return copy(to, from) }
