// Package weaklist remembers things without keeping them alive.
package weaklist

import (
	"slices"
	"weak"
)

// A List takes room in proportion to its items that are alive. The zero value is empty.
type List[T any] struct {
	items []weak.Pointer[T]
}

// Add appends item.
func (l *List[T]) Add(item *T) {
	if len(l.items) == cap(l.items) {
		l.items = slices.DeleteFunc(l.items, func(p weak.Pointer[T]) bool { return p.Value() == nil })
		l.items = slices.Grow(l.items, len(l.items)) // so that the next sweep is as far off as this one was long
	}
	l.items = append(l.items, weak.Make(item))
}

// Alive returns, oldest first, the items that the collector has not freed yet.
func (l *List[T]) Alive() (alive []*T) {
	for _, p := range l.items {
		if item := p.Value(); item != nil {
			alive = append(alive, item)
		}
	}
	return alive
}
