//go:build go1.27

// Package json stands in for the generic part of encoding/json/v2.
//
// Its marshalers are registered for every type, get a pointer to the value, and
// decline what is not theirs.
package json

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"
)

func GetOption[T any](opts json.Options, setter func(T) json.Options) (T, bool) {
	var value T
	found, present := compiled.JSONOption(opts, setter(value))
	value, _ = found.(T)
	return value, present
}

func MarshalToFunc[T any](fn func(*jsontext.Encoder, T) error) *json.Marshalers {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer && t.Name() != "" {
		panic("input type " + t.String() + " must be an interface type, an unnamed pointer type, or a non-pointer type")
	}
	takesPointer := t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface
	return compiled.JSONMarshalers(t, func(out *jsontext.Encoder, pointer any) error {
		if value, ok := pointer.(T); ok && takesPointer {
			return fn(out, value)
		}
		if value, ok := pointer.(*T); ok && !takesPointer {
			return fn(out, *value)
		}
		return errors.ErrUnsupported
	})
}

func MarshalFunc[T any](fn func(T) ([]byte, error)) *json.Marshalers {
	return MarshalToFunc(func(out *jsontext.Encoder, value T) error {
		text, err := fn(value)
		if err != nil {
			return final(err, "marshal function of type func(T) ([]byte, error)")
		}
		return out.WriteValue(text)
	})
}

func UnmarshalFromFunc[T any](fn func(*jsontext.Decoder, T) error) *json.Unmarshalers {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Interface && (t.Kind() != reflect.Pointer || t.Name() != "") {
		panic("input type " + t.String() + " must be an interface type or an unnamed pointer type")
	}
	return compiled.JSONUnmarshalers(t, func(in *jsontext.Decoder, pointer any) error {
		if target, ok := pointer.(T); ok {
			return fn(in, target)
		}
		return errors.ErrUnsupported
	})
}

func UnmarshalFunc[T any](fn func([]byte, T) error) *json.Unmarshalers {
	return UnmarshalFromFunc(func(in *jsontext.Decoder, target T) error {
		text, err := in.ReadValue()
		if err != nil {
			return err
		}
		return final(fn(text, target), "unmarshal function of type func([]byte, T) error")
	})
}

// final keeps the error of a function that may not decline from passing for that.
func final(err error, function string) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return errors.New(function + " may not return errors.ErrUnsupported")
	}
	return err
}
