// Package celltype describes the types of cells at run time, and gives each the
// two Go types that it needs. The two have one memory layout, so that a value
// changes from one to the other without being copied.
//
//   - The storage form is the type of variables. It has no names of the user's,
//     no methods and only exported fields, since yaegi can work with no other.
//   - The public form is what a value has inside an interface. It is a real Go
//     type with real methods, so that compiled code such as fmt treats it as it
//     treats its own types.
//
// The state is per process, and a type is never freed, since the runtime assumes
// that of its descriptors. Of ours the package imports only rtype.
package celltype

import (
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
)

// A Type describes a Go type. Types are interned, so identical types are one
// pointer, in every cell. It is compiled (Host), named (Name to Underlying) or
// composite (Key to Methods).
type Type struct {
	Kind reflect.Kind
	// Host is set for a type that is compiled into this program.
	Host reflect.Type

	Name       string // of a type declared in interpreted code, as "main.Pair"
	PkgPath    string
	TypeArgs   []*Type
	Underlying *Type
	// Of a type that a generic function declares, the first OuterArgs of TypeArgs are
	// the function's. HasNamesake is set if its module has another type of that name.
	OuterArgs   int
	HasNamesake bool

	Key, Elem *Type
	Len       int
	Dir       reflect.ChanDir
	Fields    []Field
	In, Out   []*Type
	Variadic  bool
	Methods   []MethodKey // of an interface

	id      int
	storage reflect.Type
	public  atomic.Pointer[reflect.Type]
	// fuller has the public form before each loss of a method, the latest first.
	fuller  atomic.Pointer[[]reflect.Type]
	users   map[*Type]bool // types whose public form is built from this one's
	methods atomic.Pointer[methodSet]

	isJoined bool // the public form is compiled, and never changes
}

// A Field is a field of a struct.
type Field struct {
	Name, Tag string
	PkgPath   string // if it is unexported
	Embedded  bool
	Type      *Type
}

// A MethodKey identifies a method within a method set.
type MethodKey struct {
	Name      string
	PkgPath   string // if it is unexported
	Signature *Type  // without the receiver
}

var (
	typesLock sync.Mutex // guards these maps and the lazy fields of every Type
	byKey     = map[string]*Type{}
	byHost    = map[reflect.Type]*Type{}
	typeCount int
)

func (t *Type) register() *Type {
	typeCount++
	t.id = typeCount
	return t
}

// ID is a number that no other type has.
func (t *Type) ID() int { return t.id }

// Host returns the Type of a compiled type that is basic or named.
func Host(host reflect.Type) *Type {
	typesLock.Lock()
	defer typesLock.Unlock()
	if byHost[host] == nil {
		byHost[host] = (&Type{Kind: host.Kind(), Host: host}).register()
	}
	return byHost[host]
}

// Named returns the type that key identifies. If it is new, the caller must
// set its Kind, its name and its Underlying type.
func Named(key string) (t *Type, isNew bool) {
	typesLock.Lock()
	defer typesLock.Unlock()
	if byKey[key] == nil {
		byKey[key] = new(Type).register()
	}
	return byKey[key], byKey[key].Underlying == nil
}

// Composite returns the unnamed type with t's structure.
func Composite(t *Type) *Type {
	typesLock.Lock()
	defer typesLock.Unlock()
	return composite(t)
}

func composite(t *Type) *Type {
	key := fmt.Appendf(nil, "%d %d %d %t %d", t.Kind, t.Len, t.Dir, t.Variadic, len(t.In))
	for _, part := range t.parts() {
		key = strconv.AppendInt(append(key, ' '), int64(part.id), 10)
	}
	for _, f := range t.Fields {
		key = fmt.Appendf(key, " %s.%s %q %t", f.PkgPath, f.Name, f.Tag, f.Embedded)
	}
	for _, m := range t.Methods {
		key = fmt.Appendf(key, " %s.%s %d", m.PkgPath, m.Name, m.Signature.id)
	}
	if known := byKey[string(key)]; known != nil {
		return known
	}
	byKey[string(key)] = t.register()
	return t
}

// parts lists the types that t's memory layout and public form are made from.
func (t *Type) parts() []*Type {
	var parts []*Type
	for _, part := range []*Type{t.Underlying, t.Key, t.Elem} {
		if part != nil {
			parts = append(parts, part)
		}
	}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	return append(append(parts, t.In...), t.Out...)
}

// HasOneForm reports whether t's two forms are the same, so that a value enters
// an interface as it is.
func (t *Type) HasOneForm() bool {
	if t.Host != nil {
		return true
	}
	if t.Underlying != nil || len(t.Fields) > 0 || len(t.Methods) > 0 {
		return false
	}
	for _, part := range t.parts() {
		if !part.HasOneForm() {
			return false
		}
	}
	return true
}
