package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// apply calls an operation, for the value result, which may be nil.
func (t *translator) apply(result ssa.Value, op operation.Operation, args ...ir.Expr) {
	t.emitCall(result, &ir.Call{Callee: t.operation(op), Args: args})
}

// emitCall brings a call's arguments into form, and keeps its results if they are used.
func (t *translator) emitCall(result ssa.Value, call *ir.Call) {
	signature := call.Callee.Type()
	if call.Operation() != nil {
		for i, arg := range call.Args {
			call.Args[i] = t.coerce(t.atom(arg), signature.In(i))
		}
	}
	if result != nil && (len(*result.Referrers()) > 0 || t.named[result]) {
		for typ := range signature.Outs() {
			r := t.register(typ)
			call.Targets, t.tuples[result] = append(call.Targets, r), append(t.tuples[result], r)
		}
		if len(call.Targets) > 0 {
			t.values[result] = call.Targets[0]
		}
	}
	t.emit(call)
}

func (t *translator) call(source *ssa.Call) {
	if t.inlineBuiltin(source) {
		return
	}
	callee, args := t.callee(&source.Call)
	call := &ir.Call{Callee: callee, Place: t.placeOf(&source.Call)}
	if last := len(args) - 1; last >= 0 && t.spreadOf[args[last]] != nil {
		call.Spread, args = true, slices.Concat(args[:last], t.spreadOf[args[last]])
	}
	call.Args = t.valuesOf(args)
	t.mark()
	t.emitCall(source, call)
	// An interrupt that comes during compiled code takes effect before the next statement.
	if call.Place != machine.InCell {
		t.emit(&ir.Poll{Site: t.here(false)})
	}
}

// placeOf says where a call may lead.
func (t *translator) placeOf(call *ssa.CallCommon) machine.Place {
	var callee types.Object = call.Method
	switch fn := call.StaticCallee(); {
	case builtinName(call) != "" || t.funcs[fn] != nil:
		return machine.InCell
	case fn != nil:
		callee = fn.Object()
	case !call.IsInvoke():
		return machine.InGo
	}
	if callee.Pkg() != nil && strings.HasPrefix(callee.Pkg().Path(), "github.com/tfrepl/tfrepl/tfbind/") {
		return machine.InTensorFlow
	}
	return machine.InGo
}

// callee returns the function value that a call calls, and all its arguments.
func (t *translator) callee(call *ssa.CallCommon) (ir.Expr, []ssa.Value) {
	if call.IsInvoke() {
		invoke := operation.Invoke{Interface: t.describe(call.Value.Type()), Method: t.methodKey(call.Method)}
		return t.operation(invoke), append([]ssa.Value{call.Value}, call.Args...)
	}
	name := builtinName(call)
	if name == "" {
		return t.container(call.Value), call.Args
	}
	if !operation.IsBuiltin(name) {
		t.refuse("%s of a type parameter's value cannot be interpreted", name)
	}
	var in, out []reflect.Type
	for _, arg := range call.Args {
		in = append(in, t.storage(arg.Type()))
	}
	if results := call.Signature().Results(); results.Len() > 0 {
		out = append(out, t.storage(results.At(0).Type()))
	}
	return t.operation(operation.Builtin{Name: name, Signature: reflect.FuncOf(in, out, false)}), call.Args
}

// inlineBuiltin writes the built-in functions that need no plain call of [operation.Builtin].
func (t *translator) inlineBuiltin(call *ssa.Call) (done bool) {
	args := call.Call.Args
	switch name := builtinName(&call.Call); name {
	case "len", "cap":
		t.define(call, &ir.Length{X: t.value(args[0]), Capacity: name == "cap"})
	case "append":
		elements, ok := t.spreadOf[args[len(args)-1]]
		if !ok {
			return false
		}
		t.define(call, &ir.Append{Slice: t.container(args[0]), Element: t.atom(t.value(elements[0]))})
	case "Sizeof": // it and the next are not constant in generic code
		t.values[call] = &ir.Constant{Value: reflect.ValueOf(t.storage(args[0].Type()).Size())}
	case "Alignof":
		t.values[call] = &ir.Constant{Value: reflect.ValueOf(uintptr(t.storage(args[0].Type()).Align()))}
	case "ssa:deferstack":
		t.apply(call, operation.DeferStack{})
	case "ssa:wrapnilchk": // a method with a value receiver is called through a pointer
		receiver, method := t.describe(pointee(args[0])).String(), constant.StringVal(args[2].(*ssa.Const).Value)
		short := receiver[strings.LastIndex(receiver, ".")+1:]
		t.values[call] = t.value(args[0])
		t.guardNil(t.values[call], machine.RuntimeError(fmt.Sprintf("value method %s.%s called using nil *%s pointer", receiver, method, short)))
	default:
		return false
	}
	return true
}

// guard panics with a run-time error if x op y holds.
func (t *translator) guard(x ir.Expr, op token.Token, y ir.Expr, message string) {
	t.emit(&ir.Guard{If: &ir.Binary{Op: op, X: x, Y: y}, Error: machine.RuntimeError("runtime error: " + message)})
}

func (t *translator) guardNil(x ir.Expr, err machine.RuntimeError) {
	t.emit(&ir.Guard{If: &ir.Binary{Op: token.EQL, X: x, Y: &ir.Nil{Of: x.Type()}}, Error: err})
}

// later returns the callee and arguments of a go or defer statement.
func (t *translator) later(call *ssa.CallCommon) []ir.Expr {
	callee, args := t.callee(call)
	t.mark()
	if call.IsInvoke() {
		t.guardNil(t.value(call.Value), machine.ErrNilPointer)
	}
	return append([]ir.Expr{callee}, t.valuesOf(args)...)
}

func (t *translator) goStatement(statement *ssa.Go) {
	call := t.later(&statement.Call)
	t.apply(nil, operation.Go{Callee: call[0].Type()}, call...)
}

func (t *translator) deferStatement(statement *ssa.Defer) {
	call := t.later(&statement.Call)
	var stack ir.Expr = t.zero(anyType)
	if statement.DeferStack != nil {
		stack = t.value(statement.DeferStack)
	}
	t.apply(nil, operation.Defer{Callee: call[0].Type()}, append(call, stack)...)
}

// rangeErrors has Go's words for the panics that go/ssa puts in a range over a function.
var rangeErrors = map[string]machine.RuntimeError{
	"yield function called after range loop exit": "runtime error: range function continued iteration after function for loop body returned false",
	"iterator call did not preserve panic":        "runtime error: range function recovered a loop body panic and did not resume panicking",
}

func (t *translator) panicStatement(statement *ssa.Panic) {
	value := t.value(statement.X)
	if boxed, ok := statement.X.(*ssa.MakeInterface); ok && !statement.Pos().IsValid() {
		if k, ok := boxed.X.(*ssa.Const); ok && rangeErrors[constant.StringVal(k.Value)] != "" {
			value = boxedConstant(reflect.ValueOf(rangeErrors[constant.StringVal(k.Value)]), anyType)
		}
	}
	t.mark()
	t.apply(nil, operation.Builtin{Name: "panic", Signature: reflect.TypeFor[func(any)]()}, value)
	t.emit(new(ir.Return))
}
