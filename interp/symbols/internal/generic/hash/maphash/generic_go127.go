//go:build go1.27

package maphash

import "hash/maphash"

type ComparableHasher[T comparable] struct{ _ [0]func(T) }

func (ComparableHasher[T]) Hash(h *maphash.Hash, v T) { WriteComparable(h, v) }

func (ComparableHasher[T]) Equal(x, y T) bool { return x == y }
