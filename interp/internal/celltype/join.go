package celltype

import (
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Compiled code may have a type that cells build too: an instance such as
// sql.Null[int], a type that a generic function declares, or struct{ io.Reader }.
// The runtime tells types apart by their descriptors, so both must use one.

// Join makes the compiled descriptor of t, if there is one, its public form for good.
// The storage form stays. outdated is as for [Type.SetMethods]. If compiled code has t,
// or may have, under a descriptor that cells cannot use, whyApart gives the cause and the cure.
func (t *Type) Join() (outdated bool, whyApart string) {
	typesLock.Lock()
	defer typesLock.Unlock()
	if t.isJoined || t.HasOneForm() || t.mentions(isOfCell) {
		return false, ""
	}
	found := t.compiledForms()
	switch {
	case len(found) == 0 && !t.mentions((*Type).hasLocalArgument):
		return false, ""
	case len(found) == 0, len(found) > 1 && t.Name != "", t.mentions(func(t *Type) bool { return t.HasNamesake }):
		return false, "it has a type from inside a generic function that cannot be found by its name; declare that outside the function"
	case !SameLayout(found[0], t.storageForm()):
		return false, "it holds an unnamed or generic interface type; name that type in the package, and put the imports first"
	case t.hashesOtherwise(map[*Type]bool{}):
		return false, "it holds a map type that cells used before the import; restart, and put the imports first"
	}
	outdated = t.adopt(found[0])
	if t.Kind != reflect.Pointer { // the pointer has methods too
		outdated = composite(&Type{Kind: reflect.Pointer, Elem: t}).adopt(reflect.PointerTo(found[0])) || outdated
	}
	return outdated, ""
}

// IsJoined reports whether [Type.Join] has given t a compiled descriptor.
func (t *Type) IsJoined() bool {
	typesLock.Lock()
	defer typesLock.Unlock()
	return t.isJoined
}

// hasLocalArgument reports whether a type argument of t was declared in a function that
// is compiled too. The compiler puts a number of its own in the name of such an instance.
func (t *Type) hasLocalArgument() bool {
	isLocal := func(t *Type) bool { return t.OuterArgs > 0 && len(t.compiledForms()) > 0 }
	return slices.ContainsFunc(t.TypeArgs, func(arg *Type) bool { return arg.mentions(isLocal) })
}

func (t *Type) adopt(compiled reflect.Type) (outdated bool) {
	t.isJoined = true
	byPublic.Delete(compiled) // so its methods are the compiled ones
	for _, other := range byKey {
		delete(other.users, t)
	}
	old := t.public.Swap(&compiled)
	if old == nil || *old == compiled {
		return false
	}
	methodChanges.Add(1)
	for user := range t.users {
		if user.Underlying != t { // which has only a copy of the structure
			user.dropPublic()
		}
	}
	return true
}

// compiledMap returns compiled code's t, or nil, if t is a map whose key has several parts.
// For those, package reflect has another hash function than the compiler.
func (t *Type) compiledMap() reflect.Type {
	if t.Key == nil || t.Key.Kind != reflect.Struct && t.Key.Kind != reflect.Array || t.mentions(isOfCell) {
		return nil
	}
	if found := t.compiledForms(); len(found) > 0 {
		return found[0]
	}
	return nil
}

// hashingAsStored returns form, or its like with the hash function of t's storage form.
// They differ if package reflect has found a part of one compiled, and made the other.
func (t *Type) hashingAsStored(form reflect.Type) reflect.Type {
	if t.hashesAs(form) {
		return form
	}
	return rtype.WithHasher(form, t.storageForm())
}

func (t *Type) hashesAs(form reflect.Type) bool {
	key := reflect.New(form.Key()).UnsafePointer()
	return rtype.Hasher(form)(key, 1) == rtype.Hasher(t.storageForm())(key, 1)
}

// hashesOtherwise reports whether compiled code would miss the keys of a map in a value of t.
func (t *Type) hashesOtherwise(seen map[*Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if compiled := t.compiledMap(); compiled != nil && !t.hashesAs(compiled) {
		return true
	}
	return slices.ContainsFunc(t.parts(), func(part *Type) bool { return part.hashesOtherwise(seen) })
}

func isOfCell(t *Type) bool { return t.PkgPath == "main" }

// mentions reports whether t or a type in its spelling passes the test.
func (t *Type) mentions(test func(*Type) bool) bool {
	inside := t.TypeArgs
	if t.Name == "" {
		inside = t.parts()
		for _, m := range t.Methods {
			inside = append(inside, m.Signature)
		}
	}
	return test(t) || slices.ContainsFunc(inside, func(part *Type) bool { return part.mentions(test) })
}

func (t *Type) compiledForms() []reflect.Type {
	return slices.DeleteFunc(rtype.Spelled(t.String()), func(c reflect.Type) bool { return !t.hasPackagesOf(c) })
}

// hasPackagesOf reports whether c, which is spelled as t is, also has the same import
// paths and embedded fields behind that spelling.
func (t *Type) hasPackagesOf(c reflect.Type) bool {
	switch {
	case t.Host != nil:
		return t.Host == c
	case t.Kind != c.Kind() || t.PkgPath != c.PkgPath():
		return false
	case t.Name != "":
		return true
	}
	switch t.Kind {
	case reflect.Interface:
		return true
	case reflect.Map:
		return t.Key.hasPackagesOf(c.Key()) && t.Elem.hasPackagesOf(c.Elem())
	case reflect.Func:
		return slices.EqualFunc(t.parts(), slices.AppendSeq(slices.Collect(c.Ins()), c.Outs()), (*Type).hasPackagesOf)
	case reflect.Struct:
		return slices.EqualFunc(t.Fields, slices.Collect(c.Fields()), func(f Field, g reflect.StructField) bool {
			return f.Name == g.Name && f.PkgPath == g.PkgPath && f.Type.hasPackagesOf(g.Type)
		})
	}
	return t.Elem.hasPackagesOf(c.Elem())
}
