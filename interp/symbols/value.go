package symbols

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/ours"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/std"
)

// A table maps a package's names to what the generator wrote for them: a
// function itself, a pointer to a variable, a nil pointer to a type, or a
// constant whose type has no exported name.
type table map[string]any

type typeName struct{ path, name string }

var loaded struct {
	sync.Mutex
	tables   map[string]table
	walked   map[string]bool // packages whose symbols have been searched for types
	seen     map[reflect.Type]bool
	named    map[typeName]reflect.Type
	added    []string // the packages whose tables came from plugins
	switches map[switchKey]*rtype.Switch
}

// A switchKey is what the versions of an edited package's function have in common.
type switchKey struct {
	importPath, name string
	signature        reflect.Type
}

// tableOf returns nil for an unknown package. The caller holds the lock.
func tableOf(path string) table {
	if loaded.tables == nil {
		loaded.tables = map[string]table{}
		loaded.walked = map[string]bool{}
		loaded.seen = map[reflect.Type]bool{}
		loaded.named = map[typeName]reflect.Type{}
		loaded.switches = map[switchKey]*rtype.Switch{}
	}
	t, ok := loaded.tables[path]
	if !ok {
		t = ours.Symbols(path)
		if t == nil {
			t = std.Symbols(path)
		}
		loaded.tables[path] = t
	}
	return t
}

func addTables(tables map[string]map[string]any) {
	loaded.Lock()
	defer loaded.Unlock()
	for path, entries := range tables {
		if tableOf(path) == nil {
			loaded.tables[path], loaded.added = table{}, append(loaded.added, path)
		}
		for name, symbol := range entries {
			if loaded.tables[path][name] == nil {
				loaded.tables[path][name], loaded.walked[path] = symbol, false
			}
		}
	}
}

// switchFuncs has the functions of all versions of a package lead to those at path.
func switchFuncs(importPath, path string) {
	loaded.Lock()
	defer loaded.Unlock()
	for name, symbol := range tableOf(path) {
		if fn := reflect.ValueOf(symbol); fn.Kind() == reflect.Func {
			key := switchKey{importPath, name, fn.Type()}
			loaded.switches[key] = cmp.Or(loaded.switches[key], new(rtype.Switch))
			loaded.switches[key].Set(fn)
		}
	}
}

// Value returns a package's non-generic function, or its variable, addressable.
func Value(path, name string) (reflect.Value, bool) {
	importPath := ImportPath(path)
	loaded.Lock()
	defer loaded.Unlock()
	switch v := reflect.ValueOf(tableOf(path)[name]); {
	case v.Kind() == reflect.Func:
		if s := loaded.switches[switchKey{importPath, name, v.Type()}]; s != nil {
			return s.Value(v.Type()), true
		}
		return v, true
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return v.Elem(), true
	}
	return reflect.Value{}, false
}

// Type returns a non-generic named type. It may be unexported or belong to an
// internal package, if the symbols of path or of an imported package lead to it.
// So may an instance of a generic type, under reflect's name for it.
func Type(path, name string) (reflect.Type, bool) {
	loaded.Lock()
	defer loaded.Unlock()
	if v := reflect.ValueOf(tableOf(path)[name]); v.Kind() == reflect.Pointer && v.IsNil() {
		return v.Type().Elem(), true
	}
	wanted := typeName{path, name}
	if t, ok := loaded.named[wanted]; ok {
		return t, true
	}
	for _, root := range slices.Concat([]string{path}, imported(), loaded.added) {
		if loaded.walked[root] {
			continue
		}
		loaded.walked[root] = true
		for _, symbol := range tableOf(root) {
			recordTypes(reflect.TypeOf(symbol))
		}
		if t, ok := loaded.named[wanted]; ok {
			return t, true
		}
	}
	return nil, false
}

// recordTypes notes every named type that can be reached from t.
func recordTypes(t reflect.Type) {
	if loaded.seen[t] {
		return
	}
	loaded.seen[t] = true
	if t.PkgPath() != "" {
		loaded.named[typeName{t.PkgPath(), t.Name()}] = t
		recordTypes(reflect.PointerTo(t))
	}
	for method := range t.Methods() {
		recordTypes(method.Type)
	}
	switch t.Kind() {
	case reflect.Map:
		recordTypes(t.Key())
		recordTypes(t.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		recordTypes(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			recordTypes(field.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			recordTypes(in)
		}
		for out := range t.Outs() {
			recordTypes(out)
		}
	}
}
