package celltype

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// A methodSet is never changed once a Type holds it.
type methodSet struct {
	keys []MethodKey // the present methods, by name
	// entries also keeps methods that a later cell replaced by one of another
	// signature, since earlier interface values still call them. The runtime's
	// method tables hold them too, so a method keeps its entry when it gets another body.
	entries map[MethodKey]*rtype.Forwarder
}

// visible returns the methods that compiled code can call: all but the cells' own
// unexported ones.
func (s *methodSet) visible() []MethodKey {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.keys), func(k MethodKey) bool { return k.PkgPath == "main" })
}

// compareKeys is the order of the runtime's method tables.
func compareKeys(a, b MethodKey) int {
	isPrivate := func(k MethodKey) int { return min(len(k.PkgPath), 1) }
	return cmp.Or(isPrivate(a)-isPrivate(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.PkgPath, b.PkgPath))
}

var methodChanges atomic.Int64

// MethodChanges counts the times that a type has got another method set.
func MethodChanges() int64 { return methodChanges.Load() }

// SetMethods gives t its method set. Each function takes the receiver first, and
// has a type in storage form. A type and the pointer to it must both have theirs
// before either is made public. The result says whether a public form became
// outdated, which calls for [Upgrade].
func (t *Type) SetMethods(methods map[MethodKey]reflect.Value) (outdated bool) {
	if slices.ContainsFunc(t.methods.Load().visible(), func(key MethodKey) bool { return !methods[key].IsValid() }) {
		t.keepForm()
	}
	typesLock.Lock()
	defer typesLock.Unlock()
	set := &methodSet{entries: map[MethodKey]*rtype.Forwarder{}}
	set.keys = slices.SortedFunc(maps.Keys(methods), compareKeys)
	old := t.methods.Load()
	if old != nil {
		maps.Copy(set.entries, old.entries)
		methodChanges.Add(1)
	}
	for key, body := range methods {
		if set.entries[key] == nil {
			set.entries[key] = &rtype.Forwarder{Code: rtype.NewForwardingCode()}
		}
		set.entries[key].Aim(body)
	}
	t.methods.Store(set)
	return !t.isJoined && !slices.Equal(old.visible(), set.visible()) && t.dropPublic()
}

// AimMethod gives a method that t has or had another body.
func (t *Type) AimMethod(key MethodKey, body reflect.Value) { t.methods.Load().entries[key].Aim(body) }

// entry returns a function value, of no particular type, that calls a method's latest body.
func (t *Type) entry(key MethodKey) reflect.Value {
	return t.methods.Load().entries[key].Value(reflect.TypeFor[func()]())
}

// Method returns the latest body of a method that t has or had, as a function
// value of no particular type, or the zero Value.
func (t *Type) Method(key MethodKey) reflect.Value {
	if set := t.methods.Load(); set != nil && set.entries[key] != nil {
		return set.entries[key].Target()
	}
	return reflect.Value{}
}

// MissingMethod returns the name of a method of the interface type want that
// the dynamic type lacks, or "".
func MissingMethod(dynamic reflect.Type, want *Type) string {
	own := Of(dynamic)
	if own != nil {
		dynamic = own.Public()
	}
	if want.Host != nil {
		return missingHostMethod(dynamic, want.Host)
	}
	for _, key := range want.Structure().Methods {
		var found bool
		switch {
		case own == nil:
			found = HostMethod(dynamic, key).IsValid()
		case own.Kind == reflect.Interface:
			found = slices.Contains(own.Structure().Methods, key)
		default:
			set := own.methods.Load()
			found = set != nil && slices.Contains(set.keys, key)
		}
		if !found {
			return key.Name
		}
	}
	return ""
}

func missingHostMethod(dynamic, want reflect.Type) string {
	if dynamic.Implements(want) {
		return ""
	}
	for m := range want.Methods() {
		if _, ok := dynamic.MethodByName(m.Name); !ok {
			return m.Name
		}
	}
	return want.Method(0).Name // one has another signature
}

type hostMethodKey struct {
	receiver reflect.Type
	MethodKey
}

var hostMethods sync.Map // of hostMethodKey to reflect.Value

// HostMethod returns a compiled type's method as a function that takes the
// receiver first, or the zero Value if it has none with that signature.
func HostMethod(receiver reflect.Type, key MethodKey) reflect.Value {
	if known, ok := hostMethods.Load(hostMethodKey{receiver, key}); ok {
		return known.(reflect.Value)
	}
	fn := MethodByName(receiver, key.PkgPath, key.Name)
	if fn.IsValid() {
		in := slices.Collect(fn.Type().Ins())[1:]
		signature := reflect.FuncOf(in, slices.Collect(fn.Type().Outs()), fn.Type().IsVariadic())
		// An instance of a generic type, such as iter.Seq[int], has a compiled form
		// and one of ours, which only the spelling connects.
		if signature != key.Signature.Public() && signature.String() != key.Signature.String() {
			fn = reflect.Value{}
		}
	}
	hostMethods.Store(hostMethodKey{receiver, key}, fn)
	return fn
}

// MethodByName is [HostMethod] for any signature. Only an unexported method has a pkgPath.
func MethodByName(receiver reflect.Type, pkgPath, name string) reflect.Value {
	if pkgPath != "" {
		return rtype.PrivateMethod(receiver, pkgPath, name)
	}
	method, _ := receiver.MethodByName(name)
	return method.Func
}
