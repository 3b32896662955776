package ipynb

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An encoder writes JSON as Python's json.dumps does for Jupyter: sorted keys,
// an indent of one, and Python's spelling of floats and escapes, which is where
// encoding/json differs.
type encoder struct {
	out []byte
	err error
}

func (e *encoder) value(value any, depth int) {
	switch value := value.(type) {
	case nil:
		e.out = append(e.out, "null"...)
	case bool:
		e.out = strconv.AppendBool(e.out, value)
	case string:
		e.string(value)
	case json.Number:
		e.out = append(e.out, pythonNumber(value)...)
	case NotFinite:
		e.out = append(e.out, value...)
	case []any:
		e.items('[', ']', len(value), depth, func(i int) { e.value(value[i], depth+1) })
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		e.items('{', '}', len(keys), depth, func(i int) {
			e.string(keys[i])
			e.out = append(e.out, ": "...)
			e.value(value[keys[i]], depth+1)
		})
	default:
		plain, err := plainForm(value)
		e.err = cmp.Or(e.err, err)
		e.value(plain, depth)
	}
}

// plainForm returns value in the form that reading it from a notebook would give:
// maps, slices, strings, bools, json.Numbers and nil.
func plainForm(value any) (plain any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&plain)
	return plain, err
}

func (e *encoder) items(opening, closing byte, n, depth int, item func(int)) {
	e.out = append(e.out, opening)
	for i := range n {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		e.newline(depth + 1)
		item(i)
	}
	if n > 0 {
		e.newline(depth)
	}
	e.out = append(e.out, closing)
}

func (e *encoder) newline(depth int) {
	e.out = append(e.out, '\n')
	for range depth {
		e.out = append(e.out, ' ')
	}
}

func (e *encoder) string(text string) {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	e.out = append(e.out, '"')
	for _, r := range text {
		if r >= ' ' && r != '"' && r != '\\' {
			e.out = utf8.AppendRune(e.out, r)
		} else if i := strings.IndexRune(escaped, r); i >= 0 {
			e.out = append(e.out, '\\', letters[i])
		} else {
			e.out = fmt.Appendf(e.out, `\u%04x`, r)
		}
	}
	e.out = append(e.out, '"')
}

// pythonNumber respells a float as Python's repr does, and leaves integers alone.
func pythonNumber(number json.Number) string {
	f, err := number.Float64()
	if err != nil || !strings.ContainsAny(number.String(), ".eE") {
		return number.String()
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
