package check

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// A MethodEdit is a method that the cell gives to an earlier cell's type.
type MethodEdit struct {
	On       *types.Named
	Method   *types.Func
	Replaced *types.Func // nil if the name is new
	IsSame   bool        // as Replaced, in signature and receiver

	before []*types.Func
}

// attachMethods adds the cell's methods to the earlier cells' types that they are
// declared on, which the checker does not do. Their bodies are still unchecked.
func (c *Cell) attachMethods() {
	for _, decl := range c.Funcs {
		method, _ := c.Info.Defs[decl.Name].(*types.Func)
		if decl.Recv == nil || method == nil || method.Signature() == nil || method.Signature().Recv() == nil {
			continue
		}
		base, _ := receiverBase(method)
		named, _ := base.(*types.Named)
		if named != nil && named.Obj().Pkg() == c.Package && c.Package.Scope().Lookup(named.Obj().Name()) != named.Origin().Obj() && method.Name() != "_" {
			c.attach(method, named.Origin())
		}
	}
}

func receiverBase(method *types.Func) (_ types.Type, isPointer bool) {
	t := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		return types.Unalias(pointer.Elem()), true
	}
	return t, false
}

func (c *Cell) attach(method *types.Func, on *types.Named) {
	if structure, ok := on.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if field.Name() == method.Name() {
				c.fault(method.Pos(), "field and method with the same name "+method.Name())
				return
			}
		}
	}
	edit := MethodEdit{On: on, Method: method, before: slices.Collect(on.Methods())}
	after := append(slices.Clone(edit.before), method)
	if i := slices.IndexFunc(edit.before, func(m *types.Func) bool { return m.Name() == method.Name() }); i >= 0 {
		edit.Replaced = edit.before[i]
		if c.declares(edit.Replaced) {
			c.fault(method.Pos(), fmt.Sprintf("method %s.%s already declared at %s", on.Obj().Name(), method.Name(), c.place(edit.Replaced.Pos())))
			return
		}
		after, edit.IsSame = slices.Delete(after, i, i+1), sameMethod(on, edit.Replaced, method)
	}
	c.MethodEdits = append(c.MethodEdits, edit)
	c.setMethods(on, after)
}

func (c *Cell) declares(method *types.Func) bool {
	return slices.ContainsFunc(c.Funcs, func(decl *ast.FuncDecl) bool { return c.Info.Defs[decl.Name] == types.Object(method) })
}

func sameMethod(on *types.Named, old, again *types.Func) bool {
	_, wasPointer := receiverBase(old)
	_, isPointer := receiverBase(again)
	if on.TypeParams() == nil || wasPointer != isPointer {
		return wasPointer == isPointer && types.Identical(old.Type(), again.Type())
	}
	// Each method names the type's parameters for itself. This is old in again's terms.
	base, _ := receiverBase(again)
	instance, err := types.Instantiate(nil, on, typewalk.Parts(base), false)
	if err != nil {
		return false
	}
	found, _, _ := types.LookupFieldOrMethod(instance, true, old.Pkg(), old.Name())
	return found != nil && types.Identical(found.Type(), again.Type())
}

// setMethods replaces a type's methods, which go/types only lets one add to.
func (c *Cell) setMethods(on *types.Named, methods []*types.Func) {
	if on.TypeParams() == nil {
		*private[[]*types.Func](on, "methods") = methods
		return
	}
	// Instances remember their methods, so each starts afresh.
	instances := c.instancesOf(on)
	*private[[]*types.Func](on, "methods") = methods
	for _, instance := range instances {
		if fresh, err := types.Instantiate(nil, on, typewalk.Parts(instance), false); err == nil {
			*private[*types.TypeName](fresh, "obj") = instance.Obj() // the checker needs its position
			reflect.ValueOf(instance).Elem().Set(reflect.ValueOf(fresh).Elem())
		}
	}
}

// instancesOf finds the instances of generic that this or a later cell could meet.
func (c *Cell) instancesOf(generic *types.Named) (instances []*types.Named) {
	walker := typewalk.Walker{Visit: func(t types.Type) []types.Type {
		named, ok := t.(*types.Named)
		if !ok || named.Obj().Pkg() != c.Package && named.TypeArgs() == nil {
			return typewalk.Parts(t)
		}
		if named.Origin() == generic && named != generic {
			instances = append(instances, named)
		}
		next := append(typewalk.Parts(t), named.Underlying())
		for method := range named.Methods() {
			next = append(next, method.Type(), method.Signature().Recv().Type())
		}
		return next
	}}
	for _, typed := range c.Info.Types {
		walker.Walk(typed.Type)
	}
	for _, b := range c.scope.names {
		walker.Walk(b.Object.Type())
	}
	c.scope.elsewhere(walker.Walk)
	return instances
}
