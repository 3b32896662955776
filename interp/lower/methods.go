package lower

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// needMethods hands over the method sets of t, which enters an interface,
// and of all that reflection can reach from it.
func (c *compilation) needMethods(t types.Type) {
	t = types.Unalias(t)
	described := c.describe(t)
	if described.HasOneForm() || c.methodsDone[described] || c.boxed[described] != nil && !c.root.ChangesMethods {
		return
	}
	c.methodsDone[described] = true
	c.installs = append(c.installs, func() { c.boxed[described] = t })
	switch structure := t.Underlying().(type) {
	case *types.Interface:
	case *types.Signature:
		for _, part := range slices.Concat(typewalk.Parts(structure.Params()), typewalk.Parts(structure.Results())) {
			c.needMethods(part)
		}
	default:
		for _, part := range typewalk.Parts(structure) {
			c.needMethods(part)
		}
	}
	if _, isPointer := t.Underlying().(*types.Pointer); !isPointer && !types.IsInterface(t) && (described.Name != "" || len(described.Fields) > 0) {
		c.setMethods(types.NewPointer(t)) // first, since t's methods are reached through it too
		c.setMethods(t)
	}
}

func (c *compilation) setMethods(t types.Type) {
	methods := map[celltype.MethodKey]reflect.Value{}
	for selection := range c.program.MethodSets.MethodSet(t).Methods() {
		method := selection.Obj().(*types.Func)
		// No interface can have a generic method, and of a built-in package's unexported
		// ones the types are not known.
		if method.Signature().TypeParams() != nil || !method.Exported() && !isInterpreted(method.Pkg()) && !isOfModule(method.Pkg()) {
			continue
		}
		methods[c.methodKey(method)] = c.method(c.program.MethodValue(selection)).Value()
		if method.Exported() || isOfModule(method.Pkg()) {
			c.needMethods(method.Type())
		}
	}
	described := c.describe(t)
	c.installs = append(c.installs, func() { c.outdated = described.SetMethods(methods) || c.outdated })
}

func (c *compilation) method(fn *ssa.Function) *machine.Func {
	if c.compiled(fn).IsValid() {
		c.refuse("the methods of %s are not available in cells", fn.Signature.Recv().Type())
	}
	return c.interpreted(fn)
}
