package ipynb

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// An object is a JSON object being taken apart. Reading a field removes it,
// which leaves the unknown ones to be written back. A missing or null field
// reads as zero, and the first field of a wrong type sets *err.
type object struct {
	fields map[string]any
	place  string // as "cell 3: output 1: "
	err    *error
}

func (o object) fail(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf("%s%s", o.place, fmt.Sprintf(format, args...))
	}
}

func take[T any](o object, key, want string) T {
	value := o.fields[key]
	delete(o.fields, key)
	typed, ok := value.(T)
	if !ok && value != nil {
		o.fail("%q is %s, want %s", key, describe(value), want)
	}
	return typed
}

func (o object) table(key string) map[string]any {
	return take[map[string]any](o, key, "an object")
}

// text reads a string, whole or as a list of its lines.
func (o object) text(key string) string {
	if list, ok := o.fields[key].([]any); ok {
		delete(o.fields, key)
		return strings.Join(o.strings(key, list), "")
	}
	return take[string](o, key, "a string or a list of strings")
}

// kind reads the field that says what the object is, which must be there.
func (o object) kind(key string) string {
	kind := take[string](o, key, "a string")
	if kind == "" {
		o.fail("there is no %q field", key)
	}
	return kind
}

func (o object) count(key string) int {
	number := take[json.Number](o, key, "a whole number")
	if number == "" {
		return 0
	}
	n, err := strconv.Atoi(number.String())
	if err != nil || n < 0 {
		o.fail("%q is %s, want a whole number", key, number)
	}
	return n
}

func (o object) strings(key string, list []any) []string {
	texts := make([]string, len(list))
	for i, value := range list {
		var ok bool
		if texts[i], ok = value.(string); !ok {
			o.fail("%q holds %s, want only strings", key, describe(value))
		}
	}
	return texts
}

func (o object) objects(key, noun string) []object {
	var objects []object
	for i, value := range take[[]any](o, key, "a list") {
		fields, ok := value.(map[string]any)
		if !ok {
			o.fail("%s %d is %s, want an object", noun, i+1, describe(value))
			return nil
		}
		objects = append(objects, object{fields, fmt.Sprintf("%s%s %d: ", o.place, noun, i+1), o.err})
	}
	return objects
}

func describe(value any) string {
	switch value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "a string"
	case json.Number, NotFinite:
		return "a number"
	case bool:
		return "a boolean"
	}
	return "null"
}
