package ipynb

import (
	"bytes"
	"crypto/rand"
	"strings"
)

// NotFinite is NaN, Infinity or -Infinity. JSON has no such numbers, but Python
// writes them in notebooks all the same.
type NotFinite string

var notFiniteWords = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// quoteNotFinite turns each such number into a string that starts with mark,
// which is empty if there is none.
func quoteNotFinite(data []byte) (quoted []byte, mark string) {
	copied, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range notFiniteWords {
				if !bytes.HasPrefix(data[i:], word) {
					continue
				}
				if mark == "" {
					mark = rand.Text()
				}
				quoted = append(append(quoted, data[copied:i]...), `"`+mark+string(word)+`"`...)
				copied = i + len(word)
				i = copied - 1
				break
			}
		}
	}
	if mark == "" {
		return data, ""
	}
	return append(quoted, data[copied:]...), mark
}

func unquoteNotFinite(value any, mark string) any {
	if mark == "" {
		return value
	}
	switch value := value.(type) {
	case string:
		if word, ok := strings.CutPrefix(value, mark); ok {
			return NotFinite(word)
		}
	case []any:
		for i, item := range value {
			value[i] = unquoteNotFinite(item, mark)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = unquoteNotFinite(item, mark)
		}
	}
	return value
}
