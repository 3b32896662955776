package assist

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Names lists what cells have declared: all of it, or what has one of the words
// in its name or type.
func (a Assistant) Names(words []string, width int) string {
	rows := [][]string{{"Name", "Type", "Value"}}
	for _, name := range a.Scope.Names() {
		binding := a.Scope.Lookup(name)
		row := []string{name, types.TypeString(binding.Object.Type(), qualify), ""}
		switch object := binding.Object.(type) {
		case *types.PkgName:
			continue
		case *types.TypeName:
			row[1] = "type " + outline(object)
		case *types.Const:
			row[1], row[2] = "const "+strings.TrimPrefix(row[1], "untyped "), object.Val().String()
		case *types.Var:
			row[2] = summarizeVariable(binding)
		}
		isWanted := len(words) == 0 || slices.ContainsFunc(words, func(word string) bool {
			return strings.Contains(strings.ToLower(row[0]+" "+row[1]), strings.ToLower(word))
		})
		if isWanted && isOwn(binding.Object.Pkg()) {
			rows = append(rows, row)
		}
	}
	switch {
	case len(rows) > 1:
		return tabulate(rows, width)
	case len(words) > 0:
		return fmt.Sprintf("no name or type has %q in it", strings.Join(words, " "))
	}
	return "nothing is declared"
}

const mostItems = 6 // of a slice or map of tensors

var tensorType = reflect.TypeFor[*tf.Tensor]()

func summarizeVariable(b *check.Binding) string {
	if _, isVariable := b.Object.(*types.Var); !isVariable {
		return ""
	}
	if v := b.Value(); v.IsValid() {
		return summarize(v)
	}
	// A variable gets its storage when code first uses it, and is zero till then.
	switch t := b.Object.Type().Underlying().(type) {
	case *types.Struct:
		return ""
	case *types.Array:
		return fmt.Sprint("len ", t.Len())
	case *types.Basic:
		switch info := t.Info(); {
		case info&types.IsNumeric != 0:
			return "0"
		case info&types.IsString != 0:
			return `""`
		case info&types.IsBoolean != 0:
			return "false"
		}
	}
	return "nil"
}

// summarize puts a value in a few words. It runs none of the user's code, and
// reads no large tensor.
func summarize(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer, reflect.Func, reflect.Interface, reflect.Map, reflect.Slice, reflect.Chan:
		if v.IsNil() {
			return "nil"
		}
	}
	switch kind := v.Kind(); {
	case v.Type() == tensorType:
		return summarizeTensor(v.Interface().(*tf.Tensor))
	case v.Type() == reflect.TypeFor[*tf.Graph]():
		return fmt.Sprint(v)
	case kind == reflect.Interface:
		return strings.TrimSuffix(strings.ReplaceAll(v.Elem().Type().String(), "main.", "")+": "+summarize(v.Elem()), ": ")
	case kind == reflect.String:
		return grid.Cut(fmt.Sprintf("%.200q", v.String()), 60)
	case kind <= reflect.Complex128:
		if v.Type().PkgPath() == "time" || v.Type().PkgPath() == tfPath {
			return fmt.Sprint(v) // a Duration or a DType, by its String method
		}
		return fmt.Sprint(v.Convert(basicTypes[kind]))
	case kind == reflect.Chan:
		return fmt.Sprintf("len %d, cap %d", v.Len(), v.Cap())
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		if v.Type().Elem() == tensorType && v.Len() > 0 {
			return fmt.Sprintf("len %d: %s", v.Len(), listTensors(v))
		}
		return fmt.Sprint("len ", v.Len())
	}
	return ""
}

// basicTypes has the type without methods for each kind of bool and number.
var basicTypes = func() map[reflect.Kind]reflect.Type {
	byKind := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0), float32(0), 0.0, complex64(0), 0i} {
		byKind[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return byKind
}()

func listTensors(collection reflect.Value) string {
	var items []string
	for key, element := range collection.Seq2() {
		item := "nil"
		if t := element.Interface().(*tf.Tensor); t != nil {
			item = dtypeAndShape(t)
		}
		if collection.Kind() == reflect.Map {
			item = summarize(key) + " " + item
		} else if len(items) > mostItems {
			break
		}
		items = append(items, item)
	}
	if collection.Kind() == reflect.Map {
		slices.Sort(items)
	}
	if len(items) > mostItems {
		items = append(items[:mostItems], "…")
	}
	return strings.Join(items, ", ")
}

func dtypeAndShape(t *tf.Tensor) string {
	return strings.TrimSpace(tf.Spec{DType: t.DType(), Shape: t.Shape()}.String())
}

func summarizeTensor(t *tf.Tensor) string {
	if !t.HasValue() || t.Size() <= 4 {
		return t.String()
	}
	text := dtypeAndShape(t)
	if t.IsVariable() {
		text += " variable"
	}
	size, unit := float64(t.Size())*float64(t.DType().Size()), ""
	for _, next := range []string{"kB", "MB", "GB", "TB"} {
		if size >= 999.5 {
			size, unit = size/1000, next
		}
	}
	if unit == "" || t.DType() == tf.String {
		return text
	}
	return fmt.Sprintf("%s, %.3g %s", text, size, unit)
}
