//go:build go1.27

package compiled

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
)

// AppendJSON is jsontext.AppendFormat.
func AppendJSON(dst, src []byte, opts []jsontext.Options) ([]byte, error) {
	return jsontext.AppendFormat(dst, src, opts...)
}

// QuoteJSON is jsontext.AppendQuote.
func QuoteJSON(dst, src []byte) ([]byte, error) { return jsontext.AppendQuote(dst, src) }

// UnquoteJSON is jsontext.AppendUnquote.
func UnquoteJSON(dst, src []byte) ([]byte, error) { return jsontext.AppendUnquote(dst, src) }

// JSONOption is json.GetOption, for the option that its setter made.
func JSONOption(opts, option json.Options) (any, bool) {
	return json.GetOption(opts, func(any) json.Options { return option })
}

// JSONMarshalers is json.MarshalToFunc[any], with errors that name the type t.
func JSONMarshalers(t reflect.Type, fn func(*jsontext.Encoder, any) error) *json.Marshalers {
	return json.MarshalToFunc(func(out *jsontext.Encoder, pointer any) error { return blame(t, fn(out, pointer)) })
}

// JSONUnmarshalers is json.UnmarshalFromFunc[any], with errors that name the type t.
func JSONUnmarshalers(t reflect.Type, fn func(*jsontext.Decoder, any) error) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, pointer any) error { return blame(t, fn(in, pointer)) })
}

func blame(t reflect.Type, err error) error {
	switch err.(type) {
	case nil, *json.SemanticError, *jsontext.SyntacticError:
		return err
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return &json.SemanticError{GoType: t, Err: err}
}
