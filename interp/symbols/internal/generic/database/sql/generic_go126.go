//go:build !go1.27

package sql

import "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"

func (n *Null[T]) Scan(value any) error {
	n.Valid = value != nil
	if n.Valid {
		return compiled.ConvertAssign(&n.V, value)
	}
	*n = Null[T]{}
	return nil
}
