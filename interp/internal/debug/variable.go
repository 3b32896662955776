package debug

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const (
	summaryWidth = 120
	pageSize     = 100     // elements that one expansion lists
	fewElements  = 8       // of a tensor whose summary has its values, or of a slice
	manyElements = 1 << 22 // of a tensor whose values are not copied out to be listed
	notKept      = "not kept"
)

// A Variable is a value with a name, or a part of one. Looking at it calls no method
// of a cell's own types.
type Variable struct {
	Name string

	value    reflect.Value // in public form; the zero Value for a nil interface
	from     int           // it stands for the elements from this one on
	isLost   bool
	declared string // the type of one that is lost
}

// ValueOf returns a variable for a result of [Debugger.Evaluate].
func ValueOf(value any) Variable { return Variable{value: reflect.ValueOf(value)} }

var tensorType = reflect.TypeFor[*tf.Tensor]()

// Type names the variable's type.
func (v Variable) Type() string {
	if !v.value.IsValid() {
		return withoutMain(v.declared)
	}
	return withoutMain(v.value.Type().String())
}

func withoutMain(name string) string { return mainQualifier.ReplaceAllString(name, "") }

var mainQualifier = regexp.MustCompile(`\bmain\.`)

// Summary gives the value in one short line.
func (v Variable) Summary() string {
	switch {
	case v.isLost:
		return "(" + notKept + ")"
	case v.from > 0:
		return fmt.Sprint(v.value.Len()-v.from, " more")
	}
	return grid.Cut(summarize(v.value, 2), summaryWidth)
}

// summarize goes so many levels into the parts of v.
func summarize(v reflect.Value, levels int) string {
	if isNil(v) {
		return "nil"
	}
	if v.Type() == tensorType {
		return summarizeTensor(v.Interface().(*tf.Tensor))
	}
	if text, ok := ownWords(v); ok {
		return text
	}
	switch v.Kind() {
	case reflect.Interface:
		return summarize(v.Elem(), levels)
	case reflect.Pointer:
		if levels < 0 { // it may point to itself
			return "&…"
		}
		if v.Elem().Kind() != reflect.Struct {
			levels--
		}
		return "&" + summarize(v.Elem(), levels)
	case reflect.String:
		return fmt.Sprintf("%.*q", summaryWidth, v.String())
	case reflect.Func:
		if f := machine.FuncOf(v); f != nil && f.Code() != nil {
			return "func " + strings.TrimPrefix(f.Code().Name, "a function ")
		}
		return "func"
	case reflect.Chan:
		return fmt.Sprintf("len %d, cap %d", v.Len(), v.Cap())
	case reflect.Map: // another goroutine may be writing it, and reading it then is fatal
		return fmt.Sprint("len ", v.Len())
	case reflect.Slice, reflect.Array:
		if levels <= 0 && v.Len() > 0 {
			return "[…]"
		}
		return summarizeElements(v, levels)
	case reflect.Struct:
		if levels <= 0 && v.NumField() > 0 {
			return "{…}"
		}
		var fields []string
		for _, field := range fieldsOf(v) {
			fields = append(fields, field.Name+": "+summarize(field.value, levels-1))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return summarizeNumber(v)
}

func summarizeElements(v reflect.Value, levels int) string {
	var elements []string
	for i := range min(v.Len(), fewElements) {
		elements = append(elements, summarize(v.Index(i), levels-1))
	}
	if v.Len() > fewElements {
		return fmt.Sprintf("len %d [%s, …]", v.Len(), strings.Join(elements, ", "))
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// summarizeNumber passes over any String method.
func summarizeNumber(v reflect.Value) string {
	switch {
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		return fmt.Sprint(v.Bool())
	}
	return fmt.Sprint(v.UnsafePointer())
}

func summarizeTensor(t *tf.Tensor) string {
	if !t.HasValue() || t.Size() <= fewElements {
		return t.String()
	}
	text := strings.TrimSpace(tf.Spec{DType: t.DType(), Shape: t.Shape()}.String())
	if t.IsVariable() {
		text += " variable"
	}
	return text
}

// ownWords has a compiled type, such as an error or a time, say what its value is.
// The method may want a lock that the stopped code holds, so it gets little time.
func ownWords(v reflect.Value) (text string, ok bool) {
	if v.Kind() == reflect.Interface || celltype.Of(v.Type()) != nil {
		return "", false
	}
	var words func() string
	switch value := v.Interface().(type) {
	case error:
		words = value.Error
	case fmt.Stringer:
		words = value.String
	default:
		return "", false
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	said := make(chan string, 1)
	if machine.Aside(ctx, func() { said <- words() }) != nil {
		return "", false
	}
	line, _, _ := strings.Cut(<-said, "\n")
	return line, true
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Func, reflect.Interface, reflect.Map, reflect.Slice, reflect.Chan:
		return v.IsNil()
	}
	return !v.IsValid()
}

// contents looks through interfaces and pointers to what has parts.
func contents(v reflect.Value) reflect.Value {
	for range 8 { // a pointer may point to itself
		if isNil(v) || v.Type() == tensorType || v.Kind() != reflect.Interface && v.Kind() != reflect.Pointer {
			break
		}
		v = v.Elem()
	}
	return v
}

// HasParts reports whether [Variable.Parts] lists any.
func (v Variable) HasParts() bool {
	switch value := contents(v.value); {
	case isNil(value):
		return false
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Array || value.Kind() == reflect.Map:
		return value.Len() > 0
	default:
		return value.Type() == tensorType || value.Kind() == reflect.Struct && value.NumField() > 0
	}
}

// Parts lists the fields, or a page of the elements and then a variable for the rest.
func (v Variable) Parts() (parts []Variable) {
	value := contents(v.value)
	switch {
	case !v.HasParts():
		return nil
	case value.Type() == tensorType:
		return partsOfTensor(value.Interface().(*tf.Tensor))
	case value.Kind() == reflect.Struct:
		return fieldsOf(value)
	}
	end := min(value.Len(), v.from+pageSize)
	if value.Kind() == reflect.Map {
		keys := value.MapKeys()
		slices.SortFunc(keys, compareKeys)
		for _, key := range keys[min(v.from, len(keys)):min(end, len(keys))] {
			parts = append(parts, Variable{Name: "[" + summarize(key, 1) + "]", value: value.MapIndex(key)})
		}
	} else {
		for i := v.from; i < end; i++ {
			parts = append(parts, Variable{Name: fmt.Sprintf("[%d]", i), value: value.Index(i)})
		}
	}
	if end < value.Len() {
		parts = append(parts, Variable{Name: fmt.Sprintf("[%d:]", end), value: value, from: end})
	}
	return parts
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	}
	return cmp.Compare(summarize(a, 1), summarize(b, 1))
}

// fieldsOf has the unexported ones too.
func fieldsOf(v reflect.Value) (fields []Variable) {
	if !v.CanAddr() {
		v = machine.Keep(v)[0]
	}
	for i := range v.NumField() {
		if field := v.Field(i); v.Type().Field(i).Name != "_" {
			fields = append(fields, Variable{Name: v.Type().Field(i).Name, value: reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()})
		}
	}
	return fields
}

func partsOfTensor(t *tf.Tensor) (parts []Variable) {
	add := func(name string, value any) {
		parts = append(parts, Variable{Name: name, value: reflect.ValueOf(value)})
	}
	_ = tf.Try(func() { // what a closed or empty tensor lacks is left out
		add("dtype", t.DType())
		add("shape", t.Shape())
		if t.HasValue() && t.Size() <= manyElements {
			add("values", t.Value())
		}
	})
	return parts
}
