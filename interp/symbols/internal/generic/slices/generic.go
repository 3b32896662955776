// Package slices stands in for the generic part of slices.
package slices

import (
	"cmp"
	"iter"
	"math"
	"sort"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"
)

// Iterators.

func All[Slice ~[]E, E any](s Slice) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); i++ {
		}
	}
}

func Backward[Slice ~[]E, E any](s Slice) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); i-- {
		}
	}
}

func Values[Slice ~[]E, E any](s Slice) iter.Seq[E] {
	return func(yield func(E) bool) {
		for i := 0; i < len(s) && yield(s[i]); i++ {
		}
	}
}

func Chunk[Slice ~[]E, E any](s Slice, n int) iter.Seq[Slice] {
	if n < 1 {
		panic("cannot be less than 1")
	}
	return func(yield func(Slice) bool) {
		for rest := s; len(rest) > 0; {
			size := min(n, len(rest))
			if !yield(rest[:size:size]) {
				break
			}
			rest = rest[size:]
		}
	}
}

func AppendSeq[Slice ~[]E, E any](s Slice, seq iter.Seq[E]) Slice {
	for element := range seq {
		s = append(s, element)
	}
	return s
}

func Collect[E any](seq iter.Seq[E]) []E { return AppendSeq[[]E](nil, seq) }

// Searching and comparing.

func Index[S ~[]E, E comparable](s S, v E) int {
	for i, element := range s {
		if element == v {
			return i
		}
	}
	return -1
}

func IndexFunc[S ~[]E, E any](s S, f func(E) bool) int {
	for i, element := range s {
		if f(element) {
			return i
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, v E) bool { return Index(s, v) != -1 }

func ContainsFunc[S ~[]E, E any](s S, f func(E) bool) bool { return IndexFunc(s, f) != -1 }

func BinarySearch[S ~[]E, E cmp.Ordered](x S, target E) (int, bool) {
	low, high := 0, len(x)
	for low < high {
		if middle := int(uint(low+high) / 2); cmp.Less(x[middle], target) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(x) && !cmp.Less(target, x[low])
}

func BinarySearchFunc[S ~[]E, E, T any](x S, target T, cmp func(E, T) int) (int, bool) {
	low, high := 0, len(x)
	for low < high {
		if middle := int(uint(low+high) / 2); cmp(x[middle], target) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(x) && cmp(x[low], target) == 0
}

func Equal[S ~[]E, E comparable](s1, s2 S) bool {
	same := len(s1) == len(s2)
	for i := 0; same && i < len(s1); i++ {
		same = s1[i] == s2[i]
	}
	return same
}

func EqualFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, eq func(E1, E2) bool) bool {
	same := len(s1) == len(s2)
	for i := 0; same && i < len(s1); i++ {
		same = eq(s1[i], s2[i])
	}
	return same
}

func Compare[S ~[]E, E cmp.Ordered](s1, s2 S) int { return CompareFunc(s1, s2, cmp.Compare[E]) }

func CompareFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, cmp func(E1, E2) int) int {
	for i := range min(len(s1), len(s2)) {
		if order := cmp(s1[i], s2[i]); order != 0 {
			return order
		}
	}
	return max(-1, min(len(s1)-len(s2), 1))
}

func Min[S ~[]E, E cmp.Ordered](x S) E {
	least := first(x, "Min")
	for _, element := range x[1:] {
		least = min(least, element)
	}
	return least
}

func Max[S ~[]E, E cmp.Ordered](x S) E {
	greatest := first(x, "Max")
	for _, element := range x[1:] {
		greatest = max(greatest, element)
	}
	return greatest
}

func MinFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	least := first(x, "MinFunc")
	for _, element := range x[1:] {
		if cmp(element, least) < 0 {
			least = element
		}
	}
	return least
}

func MaxFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	greatest := first(x, "MaxFunc")
	for _, element := range x[1:] {
		if cmp(element, greatest) > 0 {
			greatest = element
		}
	}
	return greatest
}

func first[S ~[]E, E any](x S, caller string) E {
	if len(x) == 0 {
		panic("slices." + caller + ": empty list")
	}
	return x[0]
}

// Sorting. Package sort uses the same algorithms, so ties end up in the same order.

func Sort[S ~[]E, E cmp.Ordered](x S) { compiled.Sort(x) }

func SortFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.Slice(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func SortStableFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.SliceStable(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func IsSorted[S ~[]E, E cmp.Ordered](x S) bool {
	return sort.SliceIsSorted(x, func(i, j int) bool { return cmp.Less(x[i], x[j]) })
}

func IsSortedFunc[S ~[]E, E any](x S, cmp func(a, b E) int) bool {
	return sort.SliceIsSorted(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func Sorted[E cmp.Ordered](seq iter.Seq[E]) []E {
	sorted := Collect(seq)
	Sort(sorted)
	return sorted
}

func SortedFunc[E any](seq iter.Seq[E], cmp func(E, E) int) []E {
	sorted := Collect(seq)
	SortFunc(sorted, cmp)
	return sorted
}

func SortedStableFunc[E any](seq iter.Seq[E], cmp func(E, E) int) []E {
	sorted := Collect(seq)
	SortStableFunc(sorted, cmp)
	return sorted
}

func Reverse[S ~[]E, E any](s S) {
	if len(s) > 1000 { // one call may be all there is, so it cannot wait to be compiled
		compiled.Reverse(s)
		return
	}
	for front, back := 0, len(s)-1; front < back; front, back = front+1, back-1 {
		s[front], s[back] = s[back], s[front]
	}
}

// Growing and shrinking. Capacity comes from append, as in the real package.

func Clip[S ~[]E, E any](s S) S { return s[:len(s):len(s)] }

func Clone[S ~[]E, E any](s S) (clone S) {
	if s != nil {
		clone = append(make(S, 0), s...)
	}
	return clone
}

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	spare := cap(s) - len(s)
	if n <= spare {
		return s
	}
	grown := append(s[:cap(s)], make(S, n-spare)...)
	return grown[:len(s)]
}

func Concat[S ~[]E, E any](slices ...S) S {
	total := 0
	for _, part := range slices {
		if len(part) > math.MaxInt-total {
			panic("len out of range")
		}
		total += len(part)
	}
	joined := Grow(S(nil), total)
	for _, part := range slices {
		joined = append(joined, part...)
	}
	return joined
}

func Repeat[S ~[]E, E any](x S, count int) S {
	if count < 0 {
		panic("cannot be negative")
	}
	if count > 0 && len(x) > math.MaxInt/count {
		panic("the result of (len(x) * count) overflows")
	}
	repeated := make(S, len(x)*count)
	for done := copy(repeated, x); done < len(repeated); {
		done += copy(repeated[done:], repeated[:done])
	}
	return repeated
}

func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	return splice(s, i, s[i:], v)
}

func Delete[S ~[]E, E any](s S, i, j int) S {
	gone := s[i:j:len(s)]
	return splice(s, i, s[i+len(gone):], nil)
}

func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	gone := s[i:j]
	return splice(s, i, s[i+len(gone):], v)
}

// splice returns s[:i], middle and tail, joined in s's array if they fit.
func splice[S ~[]E, E any](s S, i int, tail S, middle []E) S {
	size := i + len(middle) + len(tail)
	middle = append([]E(nil), middle...) // it may be a part of s that the tail will overwrite
	joined := s[:min(size, cap(s))]
	if size > cap(s) {
		joined = append(s[:i], make(S, size-i)...)
	}
	copy(joined[size-len(tail):], tail)
	copy(joined[i:], middle)
	if size < len(s) {
		clear(s[size:])
	}
	return joined
}

func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for i := range s {
		if !del(s[i]) {
			if kept != i {
				s[kept] = s[i]
			}
			kept++
		}
	}
	clear(s[kept:])
	return s[:kept]
}

func Compact[S ~[]E, E comparable](s S) S {
	return CompactFunc(s, func(a, b E) bool { return a == b })
}

func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	var previous E
	started := false
	return DeleteFunc(s, func(element E) bool {
		repeats := started && eq(element, previous)
		previous, started = element, true
		return repeats
	})
}
