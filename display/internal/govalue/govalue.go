// Package govalue writes plain Go values for people to read. The text is like
// that of fmt's %+v, but it quotes strings, follows pointers, breaks long lines,
// and stays short and quick for values that are huge or cyclic. It has no
// addresses, so it is the same on every run. Of ours it imports only plain.
package govalue

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/plain"
)

const (
	maxDepth  = 12
	maxItems  = 100      // of one slice or map
	maxValues = 2000     // in all
	maxString = 1000     // bytes of a string inside another value
	maxText   = 64 << 10 // bytes of a string that stands alone
)

// Format writes v in lines of at most width columns, where it can.
func Format(v any, width int) string {
	p := printer{width: width, budget: maxValues, open: map[visit]bool{}}
	return p.value(reflect.ValueOf(v), 0)
}

type printer struct {
	width  int
	budget int            // values that may still be written
	open   map[visit]bool // the references being followed
}

type visit struct {
	address uintptr
	length  int
	typ     reflect.Type
}

func (p *printer) value(v reflect.Value, depth int) string {
	p.budget--
	if !v.IsValid() || isNilReference(v) {
		return "nil"
	}
	if v.Kind() == reflect.Interface {
		return p.value(v.Elem(), depth)
	}
	if v.CanInterface() {
		switch v.Interface().(type) {
		case error, fmt.Stringer, fmt.Formatter:
			// fmt reports a method that panics.
			head, rest := clip(fmt.Sprint(v.Interface()), depth)
			return plain.Lines(head) + rest
		}
	}
	switch v.Kind() {
	case reflect.String:
		head, rest := clip(v.String(), depth)
		return strconv.Quote(head) + rest
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Type().String()
	case reflect.Pointer, reflect.Map, reflect.Slice, reflect.Array, reflect.Struct:
		return p.composite(v, depth)
	}
	return fmt.Sprint(v)
}

func isNilReference(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return false
}

func clip(s string, depth int) (head, rest string) {
	limit := maxString
	if depth == 0 {
		limit = maxText
	}
	if len(s) <= limit {
		return s, ""
	}
	return s[:limit], "… (" + plain.Count(len(s), "byte") + ")"
}

func (p *printer) composite(v reflect.Value, depth int) string {
	if depth > maxDepth {
		return "…"
	}
	if v.Kind() != reflect.Array && v.Kind() != reflect.Struct {
		at := visit{address: v.Pointer(), typ: v.Type()}
		if v.Kind() == reflect.Slice {
			at.length = v.Len()
		}
		if p.open[at] {
			return "<cycle>"
		}
		p.open[at] = true
		defer delete(p.open, at)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if kind := v.Elem().Kind(); kind == reflect.Pointer || kind == reflect.Interface {
			depth++ // Nothing else would end a long chain of these.
		}
		return "&" + p.value(v.Elem(), depth)
	case reflect.Struct:
		if !v.CanAddr() && v.CanInterface() {
			copied := reflect.New(v.Type()).Elem()
			copied.Set(v)
			v = copied
		}
		return p.list("{", "}", v.NumField(), depth, false, func(i int) string {
			return v.Type().Field(i).Name + ":" + p.value(field(v, i), depth+1)
		})
	case reflect.Map:
		entries := FirstEntries(v, maxItems)
		return p.list("map[", "]", v.Len(), depth, false, func(i int) string {
			return p.value(entries[i].Key, depth+1) + ":" + p.value(entries[i].Value, depth+1)
		})
	}
	scalars := v.Type().Elem().Kind() <= reflect.Complex128 || v.Type().Elem().Kind() == reflect.String
	return p.list("[", "]", v.Len(), depth, scalars, func(i int) string { return p.value(v.Index(i), depth+1) })
}

// field returns a struct's field with its methods usable even if it is unexported,
// so that a tensor there reads as a tensor. The standard library's own fields are
// left as fmt leaves them, since their methods may expect a lock to be held.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	root, _, _ := strings.Cut(v.Type().Field(i).PkgPath, "/")
	if isStandard := root != "main" && !strings.Contains(root, "."); isStandard || !v.CanInterface() {
		return f
	}
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// list writes items on one line if they fit. Otherwise it gives each a line or,
// with fill, as many to a line as fit.
func (p *printer) list(open, end string, n, depth int, fill bool, item func(int) string) string {
	var items []string
	for i := 0; i < min(n, maxItems) && p.budget > 0; i++ {
		items = append(items, item(i))
	}
	if len(items) < n {
		items = append(items, "… "+plain.Count(n-len(items), "")+" more")
	}
	room := p.width - 2*(depth+1)
	if line := open + strings.Join(items, " ") + end; len(items) == 0 || !strings.Contains(line, "\n") && plain.Width(line) <= room {
		return line
	}
	var b strings.Builder
	b.WriteString(open)
	used := room
	for _, text := range items {
		used += 1 + plain.Width(text)
		if fill && used <= room {
			b.WriteString(" ")
		} else {
			b.WriteString("\n  ")
			used = plain.Width(text)
		}
		b.WriteString(strings.ReplaceAll(text, "\n", "\n  "))
	}
	return b.String() + "\n" + end
}

// An Entry is a key of a map with its value.
type Entry struct{ Key, Value reflect.Value }

// FirstEntries returns the n entries of m with the lowest keys, in order.
func FirstEntries(m reflect.Value, n int) []Entry {
	var first []Entry
	for it := m.MapRange(); it.Next(); {
		key := it.Key()
		if len(first) == n && compareKeys(key, first[n-1].Key) >= 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(first, key, func(e Entry, key reflect.Value) int { return compareKeys(e.Key, key) })
		first = slices.Insert(first, at, Entry{key, it.Value()})
		first = first[:min(n, len(first))]
	}
	return first
}

func compareKeys(a, b reflect.Value) int {
	if a.Kind() == reflect.Interface {
		a, b = a.Elem(), b.Elem()
	}
	switch {
	case a.Kind() != b.Kind() || !a.IsValid():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Pointer:
		// By what it points at, since addresses differ between runs. Starting deep
		// keeps this from coming back to the map through the key.
		text := func(v reflect.Value) string {
			return (&printer{budget: 20, open: map[visit]bool{}}).value(v, maxDepth)
		}
		return cmp.Compare(text(a), text(b))
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
