// Package maphash stands in for the generic part of hash/maphash.
package maphash

import (
	"hash/maphash"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"
)

func Comparable[T comparable](seed maphash.Seed, v T) uint64 { return compiled.Hash(seed, &v) }

func WriteComparable[T comparable](h *maphash.Hash, x T) { compiled.WriteHash(h, &x) }
