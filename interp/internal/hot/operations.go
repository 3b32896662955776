package hot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// operation prints a call of an operation in plain Go, or returns "".
func (b *body) operation(c *ir.Call, op operation.Operation) string {
	switch op := op.(type) {
	case operation.Invoke:
		return b.invoke(c, op)
	case operation.Closure:
		return b.closure(c, op)
	case operation.Go:
		return b.goStatement(c)
	case operation.Defer:
		return b.deferStatement(c)
	case operation.DeferStack:
		return b.set(c, b.service(op, machine.DeferStack))
	case operation.Builtin:
		return b.builtin(c, op)
	case operation.Box:
		return b.set(c, b.box(c.Args[0], op.Value, op.Interface, op.Form))
	case operation.Assert:
		return b.assert(c, op)
	case operation.Adapt:
		if op.To.Kind() != reflect.Interface || op.From.Kind() != reflect.Interface {
			return b.set(c, b.value(c.Args[0], op.To))
		}
		return fmt.Sprintf("{ %s; %s }", b.ask(c, op, convertInterface(op)), b.set(c, b.reboxed(op.To)))
	case operation.Send, operation.Receive, *operation.Select:
		return b.communicate(c, op)
	case operation.RangeMap:
		empty := reflect.Zero(op.Map).Interface()
		start := func(m unsafe.Pointer) any {
			return operation.NewCursor(reflect.ValueOf(withData(empty, m)))
		}
		return b.set(c, b.service(op, start, "as[P]("+b.expr(c.Args[0])+")"))
	case operation.NextEntry:
		entry := b.set(c, "true", b.valueAt(op.Map.Key(), "c[0]"), b.valueAt(op.Map.Elem(), "c[1]"))
		return fmt.Sprintf("if c := (*[2]P)(as[words](%s).data); %s { %s } else { %s }",
			b.expr(c.Args[0]), b.service("next", (*operation.Cursor).Next, "P(c)"), entry, b.set(c, "false"))
	case operation.NextRune:
		return fmt.Sprintf("if s, i := %s, %s; uint(i) >= uint(len(s)) { %s } else if s[i] < 0x80 { %s } else { r, n := %s(s[i:]); %s }",
			b.expr(c.Args[0]), b.expr(c.Args[1]), b.set(c, "false"), b.set(c, "true", "i", "rune(s[i])", "i+1"),
			b.imported("unicode/utf8.DecodeRuneInString"), b.set(c, "true", "i", "r", "i+n"))
	case operation.Copy:
		return b.set(c, "P(new("+b.constant(c.Callee.(*ir.Constant).Operation, op.Template)+"))")
	}
	if text := b.expression(c, op); text != "" {
		return b.set(c, text)
	}
	return ""
}

// withData returns the value of x's type that has the data word.
func withData(x any, data unsafe.Pointer) any {
	(*[2]unsafe.Pointer)(unsafe.Pointer(&x))[1] = data
	return x
}

// set gives the first of a call's results their values.
func (b *body) set(c *ir.Call, values ...string) string {
	targets := slices.Repeat([]string{"_"}, len(values))
	copy(targets, names(c.Targets))
	return assignment(targets, list(values...))
}

// expression prints an operation that is one expression, or returns "".
func (b *body) expression(c *ir.Call, op operation.Operation) string {
	switch op := op.(type) {
	case operation.MakeSlice:
		return b.make(op.Slice, c.Args)
	case operation.MakeMap:
		return b.make(op.Map, c.Args)
	case operation.MakeChan:
		return b.make(op.Chan, c.Args)
	case operation.Slice:
		bounds := make([]string, max(2, op.Bounds))
		for i, bound := range c.Args[1:] {
			if k, ok := bound.(*ir.Constant); !ok || i > 0 || !k.Value.IsZero() {
				bounds[i] = b.variable(bound)
			}
		}
		return b.container(c.Args[0]) + "[" + strings.Join(bounds, ":") + "]"
	case operation.ArrayPointer:
		return fmt.Sprintf("P((*%s)(%s))", b.twin(op.To.Elem()), b.expr(c.Args[0]))
	case operation.FieldAddress: // &* checks for nil
		return fmt.Sprintf("unsafe.Add(P(&*(*struct{})(%s)), %d)", b.expr(c.Args[0]), op.Offset)
	case operation.FieldValue:
		return fmt.Sprintf("fieldAt[%s](%s, %d)", b.twin(op.To), b.expr(c.Args[0]), op.Offset)
	case operation.ElementAddress:
		return b.expr(&ir.Address{Place: &ir.Element{Of: c.Args[0], Index: c.Args[1]}})
	case operation.Reinterpret:
		if op.To.Kind() == reflect.Uintptr {
			return "Host.Pin(g, " + b.expr(c.Args[0]) + ")"
		}
		return "P(" + b.variable(c.Args[0]) + ")"
	case operation.ToFloat32:
		return b.convert(c.Args[0], op.To)
	}
	return ""
}

func (b *body) make(t reflect.Type, sizes []ir.Expr) string {
	args := []string{b.twin(t)}
	for i, size := range sizes {
		// A small size that is plainly constant lets the value stay on the stack.
		if k, ok := size.(*ir.Constant); ok && i == 0 && uint(k.Value.Int()) <= 8 {
			args = append(args, b.expr(size))
		} else {
			args = append(args, b.variable(size))
		}
	}
	return "make(" + list(args...) + ")"
}

func (b *body) builtin(c *ir.Call, op operation.Builtin) string {
	args := b.arguments(c)
	switch op.Name {
	case "append":
		return b.set(c, "append("+list(args...)+"...)")
	case "copy", "min", "max", "complex", "real", "imag":
		return b.set(c, op.Name+"("+list(args...)+")")
	case "delete":
		if needsDescriptor(c.Args[0].Type()) {
			return "remove(" + b.mapOperands(&ir.Entry{Map: c.Args[0], Key: c.Args[1]}) + ")"
		}
		return "delete(" + list(args...) + ")"
	case "clear", "close", "panic":
		return op.Name + "(" + list(args...) + ")"
	case "recover":
		return "g.depth = d; " + b.set(c, b.service(op.Name, machine.Recover))
	case "Add":
		return b.set(c, fmt.Sprintf("unsafe.Add(%s, %s)", args[0], b.variable(c.Args[1])))
	case "Slice", "String":
		return b.set(c, fmt.Sprintf("unsafe.%s(%s, %s)", op.Name, b.container(c.Args[0]), b.variable(c.Args[1])))
	case "SliceData", "StringData":
		return b.set(c, fmt.Sprintf("P(unsafe.%s(%s))", op.Name, args[0]))
	}
	return ""
}

// reboxed is the value x, which [body.ask] declares, under the answer's type word.
func (b *body) reboxed(iface reflect.Type) string {
	return fmt.Sprintf("as[%s](words{a.word, x.data})", b.twin(iface))
}

func (b *body) assert(c *ir.Call, op operation.Assert) string {
	to := op.To.Storage()
	held := b.unbox(to, "x.data")
	if to.Kind() == reflect.Interface {
		held = b.reboxed(to)
	}
	holds, fails := b.set(c, held), b.callOut(c) // which panics
	if op.CommaOK {
		holds, fails = b.set(c, held, "true"), b.set(c, "*new("+b.twin(to)+")", "false")
	}
	return fmt.Sprintf("{ %s; if a.word != nil { %s } else { %s } }", b.ask(c, op, assertType(op)), holds, fails)
}

// communicate waits so that an interrupt ends the wait. A plain send or receive tries
// without that first, since a select of two is much slower.
func (b *body) communicate(c *ir.Call, op operation.Operation) string {
	const orStop = "case <-g.interrupted: g.stop(d)"
	args := b.arguments(c)
	plain := func(communication string) string {
		return fmt.Sprintf("if g.interrupted == nil { %s } else { select { case %[1]s: ; default: select { case %[1]s: ; %s } } }", communication, orStop)
	}
	choice, isSelect := op.(*operation.Select)
	if !isSelect && len(args) == 2 {
		return plain(args[0] + " <- " + args[1])
	} else if !isSelect {
		return plain(b.results(c, "<-"+args[0]))
	}
	declarations, results, cases := "chosen, ok := -1, false; ", []string{"chosen", "ok"}, ""
	for i, one := range choice.Cases {
		if one.Send {
			cases, args = cases+fmt.Sprintf("case %s <- %s: chosen = %d; ", args[0], args[1], i), args[2:]
			continue
		}
		declarations, results = declarations+fmt.Sprintf("var x%d %s; ", i, b.twin(one.Chan.Elem())), append(results, fmt.Sprint("x", i))
		cases, args = cases+fmt.Sprintf("case x%d, ok = <-%s: chosen = %[1]d; ", i, args[0]), args[1:]
	}
	last := "default:"
	if choice.Blocking {
		last = orStop
	}
	return fmt.Sprintf("{ %sselect { %s%s }; %s }", declarations, cases, last, b.set(c, results...))
}
