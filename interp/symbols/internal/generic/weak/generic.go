// Package weak stands in for the generic part of weak.
package weak

import (
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"
)

// Pointer is laid out as the real one, which compiled code may hand to a cell.
type Pointer[T any] struct {
	_ [0]*T
	u unsafe.Pointer
}

func Make[T any](ptr *T) Pointer[T] { return Pointer[T]{u: compiled.MakeWeak(ptr)} }

func (p Pointer[T]) Value() *T { return (*T)(compiled.LoadWeak(p.u)) }
