package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"unsafe"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

var (
	anyType  = reflect.TypeFor[any]()
	boolType = reflect.TypeFor[bool]()
	intType  = reflect.TypeFor[int]()
)

var basicValues = [...]any{
	types.Bool: false, types.String: "", types.UnsafePointer: unsafe.Pointer(nil), types.UntypedNil: unsafe.Pointer(nil),
	types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0), types.Int64: int64(0),
	types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0),
	types.Uintptr: uintptr(0), types.Float32: float32(0), types.Float64: 0.0, types.Complex64: complex64(0), types.Complex128: 0i,
}

// maxParameters is the most that package reflect puts in a function type, less
// those that lowering adds.
const maxParameters = 124

func (c *compilation) storage(t types.Type) reflect.Type { return c.describe(t).Storage() }

// describe translates a type for run time.
func (c *compilation) describe(t types.Type) *celltype.Type {
	t = types.Unalias(t)
	if c.described[t] == nil {
		switch t := t.(type) {
		case *types.Basic:
			return celltype.Host(reflect.TypeOf(basicValues[types.Default(t).(*types.Basic).Kind()]))
		case *types.Named:
			c.described[t] = c.describeNamed(t)
		default:
			c.described[t] = celltype.Composite(c.describeStructure(t))
		}
	}
	return c.described[t]
}

func (c *compilation) describeStructure(t types.Type) *celltype.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return &celltype.Type{Kind: reflect.Pointer, Elem: c.describe(t.Elem())}
	case *types.Slice:
		return &celltype.Type{Kind: reflect.Slice, Elem: c.describe(t.Elem())}
	case *types.Array:
		return &celltype.Type{Kind: reflect.Array, Len: int(t.Len()), Elem: c.describe(t.Elem())}
	case *types.Map:
		return &celltype.Type{Kind: reflect.Map, Key: c.describe(t.Key()), Elem: c.describe(t.Elem())}
	case *types.Chan:
		dir := [...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
		return &celltype.Type{Kind: reflect.Chan, Dir: dir[t.Dir()], Elem: c.describe(t.Elem())}
	case *types.Signature:
		if t.Params().Len()+t.Results().Len() > maxParameters {
			c.refuse("a function with more than %d parameters and results cannot be interpreted", maxParameters)
		}
		return &celltype.Type{Kind: reflect.Func, In: c.describeAll(t.Params()), Out: c.describeAll(t.Results()), Variadic: t.Variadic()}
	case *types.Struct:
		fields := make([]celltype.Field, t.NumFields())
		for i := range fields {
			f := t.Field(i)
			fields[i] = celltype.Field{Name: f.Name(), Tag: t.Tag(i), PkgPath: privateTo(f), Embedded: f.Embedded(), Type: c.describe(f.Type())}
		}
		return &celltype.Type{Kind: reflect.Struct, Fields: fields}
	case *types.Interface:
		var methods []celltype.MethodKey
		for method := range t.Methods() {
			methods = append(methods, c.methodKey(method))
		}
		return &celltype.Type{Kind: reflect.Interface, Methods: methods}
	}
	panic(fmt.Sprint("no run-time form for the type ", t))
}

func (c *compilation) describeAll(tuple *types.Tuple) []*celltype.Type {
	all := make([]*celltype.Type, tuple.Len())
	for i := range all {
		all[i] = c.describe(tuple.At(i).Type())
	}
	return all
}

func (c *compilation) methodKey(method *types.Func) celltype.MethodKey {
	return celltype.MethodKey{Name: method.Name(), PkgPath: privateTo(method), Signature: c.describe(method.Type())}
}

func privateTo(object types.Object) (pkgPath string) {
	if object.Exported() {
		return ""
	}
	return object.Pkg().Path()
}

func (c *compilation) describeNamed(t *types.Named) *celltype.Type {
	if isHost(t) {
		return celltype.Host(c.hostType(t.Obj()))
	}
	name := t.Origin().Obj()
	var args []*celltype.Type
	key := fmt.Sprint(name.Pkg().Path(), ".", name.Name(), "@", name.Pos())
	// go/ssa copies a type that a generic function declares for each instance, and
	// leaves the copy without a scope.
	inGeneric := name.Parent() == nil
	if inGeneric {
		local := weak.Make(name)
		if c.locals[local] == nil {
			c.locals[local] = c.describeEach(c.owner.TypeArgs())
		}
		args = append(args, c.locals[local]...)
	}
	outerArgs := len(args)
	for arg := range t.TypeArgs().Types() {
		args = append(args, c.describe(arg))
	}
	key += idsOf(args)
	// Compiled again for a constant's new value, a function may declare another type.
	key += types.TypeString(t.Origin().Underlying(), nil)

	described, isNew := celltype.Named(key)
	if isNew && !c.started[described] {
		if compiled := compiledInstance(name, args); compiled != nil {
			return celltype.Host(compiled)
		}
		c.started[described] = true
		described.Name, described.PkgPath, described.TypeArgs = name.Pkg().Name()+"."+name.Name(), name.Pkg().Path(), args
		described.OuterArgs, described.HasNamesake = outerArgs, inGeneric && hasNamesake(name)
		underlying := c.describe(t.Underlying())
		described.Kind, described.Underlying = underlying.Kind, underlying
	}
	return described
}

func (c *compilation) describeEach(list []types.Type) []*celltype.Type {
	all := make([]*celltype.Type, len(list))
	for i, t := range list {
		all[i] = c.describe(t)
	}
	return all
}

func idsOf(list []*celltype.Type) string {
	var ids []byte
	for _, t := range list {
		ids = fmt.Append(ids, " ", t.ID())
	}
	return string(ids)
}

func (c *compilation) hostType(name *types.TypeName) reflect.Type {
	switch {
	case name.Pkg() == nil:
		return reflect.TypeFor[error]()
	case name.Pkg().Path() == "$ssa": // the opaque state of a range or of deferred calls
		return anyType
	}
	t, ok := symbols.Type(name.Pkg().Path(), name.Name())
	if !ok && isOfModule(name.Pkg()) { // only an unexported method may lead to it
		t = rtype.Compiled(name.Pkg().Path(), name.Pkg().Name()+"."+name.Name())
	}
	if t == nil {
		c.refuse("the type %s.%s is not available in cells", name.Pkg().Path(), name.Name())
	}
	return t
}
