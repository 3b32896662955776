// Package sql stands in for the generic part of database/sql.
package sql

import (
	"database/sql/driver"
	"reflect"
)

type Null[T any] struct {
	V     T
	Valid bool
}

func (n Null[T]) Value() (driver.Value, error) {
	if !n.Valid {
		return nil, nil
	}
	var value any = n.V
	// The converter knows which nil pointers stand for NULL.
	v := reflect.ValueOf(value)
	if valuer, ok := value.(driver.Valuer); ok && (v.Kind() != reflect.Pointer || !v.IsNil()) {
		var err error
		if value, err = valuer.Value(); err != nil {
			return value, err
		}
	}
	return driver.DefaultParameterConverter.ConvertValue(value)
}
