//go:build go1.27

package sql

import "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"

func (n *Null[T]) Scan(value any) error {
	if value == nil {
		*n = Null[T]{}
		return nil
	}
	failure := compiled.ConvertAssign(&n.V, value)
	n.Valid = failure == nil
	return failure
}
