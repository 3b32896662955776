package celltype

import (
	"reflect"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// byPublic maps each public form, past or present, to its *Type.
var byPublic sync.Map

// Of returns the type that has or had the given public form, or nil if that is
// a compiled type.
func Of(public reflect.Type) *Type {
	t, _ := byPublic.Load(public)
	described, _ := t.(*Type)
	return described
}

// Public returns the form that a value of t has inside an interface.
//
// The Go runtime caches which interfaces a type implements, so a form cannot
// gain methods. When a later cell gives t one, t gets a new public form.
func (t *Type) Public() reflect.Type {
	if public := t.public.Load(); public != nil {
		return *public
	}
	typesLock.Lock()
	defer typesLock.Unlock()
	b := publicBuilder{forms: map[*Type]reflect.Type{}}
	public := b.form(t)
	// Methods need their signatures whole, so they come after the types.
	for i := 0; i < len(b.drafts); i++ {
		b.defineMethods(b.drafts[i].of, b.drafts[i].Draft)
	}
	for _, define := range b.methods {
		define()
	}
	for t, form := range b.forms {
		if !t.HasOneForm() {
			byPublic.Store(form, t)
		}
		t.public.Store(&form)
	}
	return public
}

// PublicIn is [Type.Public] for a value that enters the compiled interface iface. If t has
// lost one of its methods since the code was compiled, that is a form which still has it.
func (t *Type) PublicIn(iface reflect.Type) reflect.Type {
	public, fuller := t.Public(), t.fuller.Load()
	if fuller == nil || public.Implements(iface) {
		return public
	}
	for _, form := range *fuller {
		if form.Implements(iface) {
			return form
		}
	}
	return public
}

func (t *Type) keepForm() {
	forms := []reflect.Type{t.Public()}
	if earlier := t.fuller.Load(); earlier != nil {
		forms = append(forms, *earlier...)
	}
	t.fuller.Store(&forms)
}

// A publicBuilder holds new forms back until all that they refer to is complete.
type publicBuilder struct {
	forms   map[*Type]reflect.Type
	drafts  []draftOf
	methods []func()
}

type draftOf struct {
	*rtype.Draft
	of *Type
}

func (b *publicBuilder) form(t *Type) reflect.Type {
	if t.Host != nil {
		return t.Host
	}
	if public := t.public.Load(); public != nil {
		return *public
	}
	if b.forms[t] != nil {
		return b.forms[t]
	}
	part := func(part *Type) reflect.Type { return b.formFor(t, part) }
	switch {
	case t.Underlying != nil:
		b.start(t).Define(part(t.Underlying))
	case t.Kind == reflect.Interface && len(t.Methods) > 0:
		b.start(t)
	case t.Kind == reflect.Struct && slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Embedded || f.PkgPath != "" }):
		pkgPath := ""
		for _, f := range t.Fields {
			pkgPath = max(pkgPath, f.PkgPath)
		}
		b.start(t).DefineStruct(pkgPath, t.fields(part))
	case t.Kind == reflect.Struct:
		fields := make([]reflect.StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = reflect.StructField{Name: f.Name, Tag: reflect.StructTag(f.Tag), Type: part(f.Type)}
		}
		b.forms[t] = reflect.StructOf(fields)
	case t.Kind == reflect.Map:
		b.forms[t] = t.hashingAsStored(t.build(part))
	default:
		b.forms[t] = t.build(part)
	}
	return b.forms[t]
}

// formFor returns part's form, and notes that user's form is stale once that is.
func (b *publicBuilder) formFor(user, part *Type) reflect.Type {
	if !part.HasOneForm() {
		part.usedBy(user)
	}
	return b.form(part)
}

func (t *Type) usedBy(user *Type) {
	if t.users == nil {
		t.users = map[*Type]bool{}
	}
	t.users[user] = true
}

// start drafts t and the pointer to it, each with room for its methods.
func (b *publicBuilder) start(t *Type) *rtype.Draft {
	pointer := composite(&Type{Kind: reflect.Pointer, Elem: t})
	t.usedBy(pointer)
	pointer.usedBy(t)
	draft := t.draft(t.String(), t.PkgPath, len(t.methods.Load().visible()))
	pointerDraft := draft.Pointer(len(pointer.methods.Load().visible()))
	b.forms[t], b.forms[pointer] = draft.Type(), pointerDraft.Type()
	b.drafts = append(b.drafts, draftOf{draft, t}, draftOf{pointerDraft, pointer})
	return draft
}

// defineMethods has the runtime's method table lead to t's entries.
func (b *publicBuilder) defineMethods(t *Type, draft *rtype.Draft) {
	for i, key := range t.methods.Load().visible() {
		signature := b.formFor(t, key.Signature)
		direct, viaPointer := t.entry(key), t.entry(key)
		if t.Kind != reflect.Pointer {
			viaPointer = composite(&Type{Kind: reflect.Pointer, Elem: t}).entry(key)
		}
		b.methods = append(b.methods, func() { draft.SetMethod(i, key.Name, key.PkgPath, signature, direct, viaPointer) })
	}
}

// dropPublic forgets the public form of t and of all that is built from it,
// and reports whether t had one.
func (t *Type) dropPublic() bool {
	if t.public.Swap(nil) == nil {
		return false
	}
	for user := range t.users {
		user.dropPublic()
	}
	return true
}

// Current returns the dynamic value v in the latest public form of its type.
func Current(v reflect.Value) reflect.Value {
	if t := Of(v.Type()); t != nil {
		return rtype.Retype(v, t.Public())
	}
	return v
}
