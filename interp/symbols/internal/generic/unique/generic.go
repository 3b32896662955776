// Package unique stands in for the generic part of unique.
package unique

import "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"

// Handle is laid out as the real one, which compiled code may hand to a cell.
type Handle[T comparable] struct{ value *T }

func Make[T comparable](value T) Handle[T] { return Handle[T]{(*T)(compiled.Unique(&value))} }

func (h Handle[T]) Value() T { return *h.value }
