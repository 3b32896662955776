//go:build go1.27

// Package jsontext stands in for the generic part of encoding/json/jsontext.
package jsontext

import (
	"encoding/json/jsontext"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic/compiled"
)

func AppendFormat[Bytes ~[]byte | ~string](dst []byte, src Bytes, opts ...jsontext.Options) ([]byte, error) {
	return compiled.AppendJSON(dst, []byte(src), opts)
}

func AppendQuote[Bytes ~[]byte | ~string](dst []byte, src Bytes) ([]byte, error) {
	return compiled.QuoteJSON(dst, []byte(src))
}

func AppendUnquote[Bytes ~[]byte | ~string](dst []byte, src Bytes) ([]byte, error) {
	return compiled.UnquoteJSON(dst, []byte(src))
}
