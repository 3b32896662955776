//go:build go1.27

package generic_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"
	"testing"
	"time"

	ourjsontext "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/encoding/json/jsontext"
	ourjson "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/encoding/json/v2"
	ourmaphash "github.com/tfrepl/tfrepl/interp/symbols/internal/generic/hash/maphash"
)

var errOdd = errors.New("odd")

// jsonOutcome leaves out an error's text, which package json varies on purpose.
func jsonOutcome(value any, err error) string {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Sprint(semantic.GoType, semantic.JSONPointer, semantic.Err)
	}
	return fmt.Sprintf("%s %v", value, err)
}

func TestJSONMarshalers(t *testing.T) {
	for _, value := range []any{4, []any{2, "x", time.Second}, map[string]*int{"a": new(6), "b": nil}, []int{2, 3}, []int{-2}} {
		same(t, json.MarshalFunc[int], ourjson.MarshalFunc[int], func(f func(func(int) ([]byte, error)) *json.Marshalers) string {
			return jsonOutcome(json.Marshal(value, json.Deterministic(true), json.WithMarshalers(f(func(n int) ([]byte, error) {
				switch {
				case n < 0:
					return nil, errors.ErrUnsupported
				case n%2 == 1:
					return nil, errOdd
				}
				return []byte(strconv.Itoa(n / 2)), nil
			}))))
		})
	}
	same(t, json.MarshalToFunc[fmt.Stringer], ourjson.MarshalToFunc[fmt.Stringer], func(f func(func(*jsontext.Encoder, fmt.Stringer) error) *json.Marshalers) string {
		return jsonOutcome(json.Marshal([]any{1, time.Second}, json.WithMarshalers(f(func(out *jsontext.Encoder, s fmt.Stringer) error {
			return out.WriteToken(jsontext.String(s.String()))
		}))))
	})
}

func TestJSONUnmarshalers(t *testing.T) {
	for _, text := range []string{`{"N":[1,22],"S":"x"}`, `{"N":[1,333]}`} {
		same(t, json.UnmarshalFunc[*int], ourjson.UnmarshalFunc[*int], func(f func(func([]byte, *int) error) *json.Unmarshalers) string {
			var row struct {
				N []int
				S string
			}
			err := json.Unmarshal([]byte(text), &row, json.WithUnmarshalers(f(func(text []byte, n *int) error {
				*n = len(text)
				return map[int]error{3: errOdd}[*n]
			})))
			return jsonOutcome(fmt.Sprint(row), err)
		})
	}
	same(t, json.UnmarshalFromFunc[int], ourjson.UnmarshalFromFunc[int], func(f func(func(*jsontext.Decoder, int) error) *json.Unmarshalers) string {
		return fmt.Sprint(f(nil))
	})
}

func TestJSONOptionsAndFormat(t *testing.T) {
	for _, options := range []json.Options{jsontext.WithIndent("  "), json.Deterministic(true)} {
		same(t, json.GetOption[string], ourjson.GetOption[string], func(f func(json.Options, func(string) json.Options) (string, bool)) string {
			return fmt.Sprint(f(options, jsontext.WithIndent))
		})
		same(t, jsontext.AppendFormat[string], ourjsontext.AppendFormat[string], func(f func([]byte, string, ...json.Options) ([]byte, error)) string {
			return jsonOutcome(f([]byte(">"), "[1,  2]", options))
		})
	}
}

func TestJSONQuoting(t *testing.T) {
	for _, text := range []string{`"a\n"`, "\xff"} {
		scenario := func(f func([]byte, string) ([]byte, error)) string { return jsonOutcome(f([]byte(">"), text)) }
		same(t, jsontext.AppendQuote[string], ourjsontext.AppendQuote[string], scenario)
		same(t, jsontext.AppendUnquote[string], ourjsontext.AppendUnquote[string], scenario)
	}
}

func TestComparableHasher(t *testing.T) {
	seed := maphash.MakeSeed()
	same[maphash.Hasher[string]](t, maphash.ComparableHasher[string]{}, ourmaphash.ComparableHasher[string]{}, func(hasher maphash.Hasher[string]) string {
		sum := func(text string) uint64 {
			var h maphash.Hash
			h.SetSeed(seed)
			hasher.Hash(&h, text)
			return h.Sum64()
		}
		first := sum("a")
		return fmt.Sprint(first == sum("a"), first == sum("b"), hasher.Equal("a", "a"), hasher.Equal("a", "b"))
	})
}
