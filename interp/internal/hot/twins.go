package hot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// twins declares, for each type, one of the same layout that is passed in the same
// registers. Pointers all look alike, so only what a program follows gets declared.
type twins struct {
	declarations strings.Builder
	count        int
	names        map[reflect.Type]string // empty while the type's parts are being named
	aliases      map[string]string       // by what they stand for
}

func (w *twins) twin(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Func:
		return "P"
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return "iface"
		}
		return "any"
	case reflect.Array, reflect.Chan, reflect.Map, reflect.Slice, reflect.Struct:
		return w.composite(t)
	}
	return t.Kind().String()
}

func (w *twins) composite(t reflect.Type) string {
	if name, isKnown := w.names[t]; isKnown {
		if name == "" { // it is a part of itself
			w.names[t] = w.newName()
		}
		return w.names[t]
	}
	w.names[t] = ""
	structure := w.structure(t)
	if w.names[t] == "" {
		w.names[t] = w.alias(structure)
	} else {
		fmt.Fprintf(&w.declarations, "type %s %s\n", w.names[t], structure)
	}
	return w.names[t]
}

func (w *twins) structure(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), w.twin(t.Elem()))
	case reflect.Chan:
		return "chan " + w.twin(t.Elem())
	case reflect.Map:
		return "map[" + w.twin(t.Key()) + "]" + w.twin(t.Elem())
	case reflect.Slice:
		return "[]" + w.twin(t.Elem())
	}
	var fields []string
	for field := range t.Fields() {
		name := fmt.Sprint("f", field.Index[0])
		if field.Name == "_" { // == passes over it
			name = "_"
		}
		fields = append(fields, name+" "+w.twin(field.Type))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (w *twins) newName() string {
	w.count++
	return fmt.Sprint("T", w.count)
}

func (w *twins) alias(structure string) string {
	if w.aliases[structure] == "" {
		w.aliases[structure] = w.newName()
		fmt.Fprintf(&w.declarations, "type %s = %s\n", w.aliases[structure], structure)
	}
	return w.aliases[structure]
}

// A signature is the twins of a function's parameters and results.
type signature struct{ in, out []string }

func (w *twins) signature(t reflect.Type) (s signature) {
	for in := range t.Ins() {
		s.in = append(s.in, w.twin(in))
	}
	for out := range t.Outs() {
		s.out = append(s.out, w.twin(out))
	}
	return s
}

// funcType names the function type that has more parameters before those of s.
func (w *twins) funcType(s signature, before ...string) string {
	return w.alias(fmt.Sprintf("func(%s) (%s)", list(slices.Concat(before, s.in)...), list(s.out...)))
}

// directType is that of the entries by which compiled code calls a function value
// or an interface's method. They take the caller's depth, and the closure or the
// interface's data word.
func (w *twins) directType(s signature) string { return w.funcType(s, "*thread", "int", "P") }

func list(items ...string) string { return strings.Join(items, ", ") }

// numbered returns the names prefix0, prefix1 and so on for the twins, and their declarations.
func numbered(prefix string, twins []string) (names, declared []string) {
	for i, twin := range twins {
		name := fmt.Sprint(prefix, i)
		names, declared = append(names, name), append(declared, name+" "+twin)
	}
	return names, declared
}
