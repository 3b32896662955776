package lower

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/override"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// signature returns the type of fn as it is called: the receiver first, and
// captured variables last.
func (c *compilation) signature(fn *ssa.Function) reflect.Type {
	t := *c.describeStructure(fn.Signature)
	if receiver := fn.Signature.Recv(); receiver != nil {
		t.In = slices.Insert(t.In, 0, c.describe(receiver.Type()))
	}
	for _, v := range fn.FreeVars {
		t.In, t.Variadic = append(t.In, c.describe(v.Type())), false
	}
	if len(t.In)+len(t.Out) > maxParameters {
		c.refuse("a function literal that captures more than %d local variables cannot be interpreted", maxParameters-len(t.Out)-fn.Signature.Params().Len())
	}
	return celltype.Composite(&t).Storage()
}

// isWrapper reports whether go/ssa made fn to forward a call to a method.
func isWrapper(fn *ssa.Function) bool {
	kind, _, _ := strings.Cut(fn.Synthetic, " ")
	return kind == "wrapper" || kind == "thunk" || kind == "bound"
}

func (c *compilation) functionSymbol(fn *ssa.Function) *Symbol {
	return c.symbolOf(fn.Object().(*types.Func).Origin())
}

// compiled returns fn if it is not interpreted, or else the zero Value.
func (c *compilation) compiled(fn *ssa.Function) reflect.Value {
	if fn.Parent() != nil || isWrapper(fn) {
		return reflect.Value{}
	}
	if symbol := c.functionSymbol(fn); symbol != nil {
		return symbol.value
	}
	object := fn.Object().(*types.Func)
	var found reflect.Value
	if receiver := fn.Signature.Recv(); receiver != nil {
		found = celltype.MethodByName(c.storage(receiver.Type()), privateTo(object), object.Name())
	} else {
		found = c.compiledMember(object)
	}
	if !found.IsValid() {
		c.refuse("%s is not available in cells", object.FullName())
	}
	if !celltype.CanAdaptFunc(found.Type(), c.signature(fn)) {
		c.refuseInterface("the type of " + object.FullName())
	}
	return celltype.AdaptFunc(override.Of(object.FullName(), found), c.signature(fn))
}

// interpreted returns what callers of fn hold, and sees that it gets its code.
func (c *compilation) interpreted(fn *ssa.Function) *machine.Func {
	if c.funcs[fn] != nil {
		return c.funcs[fn]
	}
	signature, needsCode := c.signature(fn), true
	switch {
	case fn.Parent() != nil:
		// When a constant changes, the same literal is compiled again for the closures that exist.
		key := fmt.Sprintf("%d%s %p", fn.Pos(), idsOf(c.describeEach(fn.TypeArgs())), signature)
		c.funcs[fn] = machine.KeyedFunc(key, signature, len(fn.FreeVars))
	case isWrapper(fn):
		c.funcs[fn] = machine.NewFunc(signature, len(fn.FreeVars))
	default:
		fn = c.latest(fn)
		if c.funcs[fn] != nil {
			return c.funcs[fn]
		}
		c.funcs[fn], needsCode = c.instanceOf(fn, signature)
	}
	if needsCode {
		c.queue, c.causes[fn] = append(c.queue, fn), c.cause()
	}
	return c.funcs[fn]
}

// latest follows a generic method that has been declared again to its new body.
func (c *compilation) latest(fn *ssa.Function) *ssa.Function {
	symbol := c.functionSymbol(fn)
	if symbol.template == nil || fn.Blocks != nil {
		return fn
	}
	selection := c.program.MethodSets.MethodSet(fn.Signature.Recv().Type()).Lookup(fn.Object().Pkg(), fn.Object().Name())
	if selection == nil || c.symbolOf(selection.Obj().(*types.Func).Origin()) != symbol {
		c.refuse("generic code from an earlier cell calls the method %s, whose signature has changed since; run that cell again", fn.Object().Name())
	}
	return c.program.MethodValue(selection)
}

func (c *compilation) instanceOf(fn *ssa.Function, signature reflect.Type) (_ *machine.Func, needsCode bool) {
	symbol, key := c.functionSymbol(fn), idsOf(c.describeEach(fn.TypeArgs()))
	known := cmp.Or(symbol.instances[key], symbol.weakInstances[key].Value())
	if known == nil {
		known = &instance{Func: machine.NewFunc(signature, 0), typeArgs: fn.TypeArgs(), epoch: -1}
		if receiver := fn.Signature.Recv(); receiver != nil {
			known.receiver = receiver.Type()
		}
		c.addInstance(symbol, key, known)
	}
	c.instances[fn] = known
	if symbol.template == nil {
		return known.Func, fn.Blocks != nil
	}
	c.installs = append(c.installs, func() { known.epoch = c.epoch })
	return known.Func, known.epoch != c.epoch
}

func (c *compilation) addInstance(symbol *Symbol, key string, known *instance) {
	if symbol.instances == nil {
		symbol.instances, symbol.weakInstances = map[string]*instance{}, map[string]weak.Pointer[instance]{}
	}
	if mentionsCell(known.typeArgs...) {
		symbol.weakInstances[key], c.cache, c.instantiated[symbol] = weak.Make(known), append(c.cache, known), true
	} else {
		symbol.instances[key] = known
	}
	c.undos = append(c.undos, func() {
		delete(symbol.instances, key)
		delete(symbol.weakInstances, key)
	})
}

// variable returns a pointer to a package-level variable.
func (c *compilation) variable(global *ssa.Global) reflect.Value {
	pointer := c.storage(global.Type())
	if symbol := c.symbolOf(global.Object()); symbol != nil {
		if !symbol.value.IsValid() {
			symbol.value = reflect.New(pointer.Elem())
		}
		return symbol.value
	}
	v := c.compiledMember(global.Object())
	if !v.IsValid() {
		c.refuse("%s is not available in cells", global)
	}
	if !celltype.SameLayout(v.Type(), pointer.Elem()) {
		c.refuseInterface("the type of " + global.String())
	}
	return rtype.Retype(v.Addr(), pointer)
}

func (c *compilation) constant(k *ssa.Const) reflect.Value {
	v := reflect.New(c.storage(k.Type())).Elem()
	float := func(x constant.Value, single bool) float64 {
		if single { // rounding twice could differ
			f, _ := constant.Float32Val(constant.ToFloat(x))
			return float64(f)
		}
		f, _ := constant.Float64Val(constant.ToFloat(x))
		return f
	}
	switch kind := v.Kind(); {
	case k.Value == nil:
	case kind == reflect.Bool:
		v.SetBool(constant.BoolVal(k.Value))
	case kind == reflect.String && k.Value.Kind() == constant.String:
		v.SetString(constant.StringVal(k.Value))
	case kind == reflect.String:
		v.Set(reflect.ValueOf(k.Int64()).Convert(v.Type()))
	case v.CanInt():
		v.SetInt(k.Int64())
	case v.CanUint():
		v.SetUint(k.Uint64())
	case v.CanFloat():
		v.SetFloat(float(k.Value, kind == reflect.Float32))
	case v.CanComplex():
		single := kind == reflect.Complex64
		v.SetComplex(complex(float(constant.Real(k.Value), single), float(constant.Imag(k.Value), single)))
	default: // unsafe.Pointer
		v = rtype.Reinterpret(reflect.ValueOf(uintptr(k.Uint64())), v.Type())
	}
	return v
}
