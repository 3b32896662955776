package hot

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

func (b *body) call(c *ir.Call) string {
	b.wentOut = false
	k, isConstant := c.Callee.(*ir.Constant)
	if isConstant && k.Operation != nil {
		if text := b.operation(c, k.Operation); text != "" {
			return text
		}
	}
	if m := b.callee(c.Callee); m != nil {
		return b.callMember(c, m)
	}
	if r, ok := c.Callee.(*ir.Register); ok && b.applied[r] != nil {
		return b.callApplied(c, b.applied[r])
	}
	if pure := pureFunction(c.Callee); pure != "" {
		return b.results(c, fmt.Sprintf("%s(%s)", b.imported(pure), list(b.arguments(c)...)))
	}
	if isConstant && k.Func() == nil {
		return b.callOut(c)
	}
	return b.callValue(c)
}

// callValue tries the guesses, and then the direct entry of any compiled function.
func (b *body) callValue(c *ir.Call) (text string) {
	fn, s, args := b.expr(c.Callee), b.signature(c.Callee.Type()), b.arguments(c)
	for _, m := range b.guesses(c) {
		f := m.Code.Func()
		inline := newBody(b.program, m, b).inline(b.here(), slices.Concat(args, b.captured(f, fn)))
		text += fmt.Sprintf("if c := (*closure)(%s); c != nil && c.code == %s && P(c.f) == %s && %s < g.limit { %s } else ",
			fn, b.codeWhileLive(f), b.function(f), depthWith(m.margin), b.results(c, inline))
	}
	if text != "" {
		return text + "{ " + b.results(c, fmt.Sprintf("%s(k, g, d, %s, %s)", b.unguessed(s, c.Place), fn, list(args...))) + " }"
	}
	direct := fmt.Sprintf("as[%s](direct)(g, d, %s, %s)", b.directType(s), fn, list(args...))
	return fmt.Sprintf("if direct := k.direct(%s); direct != nil { %s } else { %s }", fn, b.results(c, direct), b.callOut(c))
}

func (b *body) callDirectly(c *ir.Call, m *member, args []string) string {
	applied := map[*ir.Register]*member{}
	for i, arg := range c.Args {
		if r, ok := arg.(*ir.Register); ok && b.applied[r] != nil {
			applied[m.Params[i]] = b.applied[r]
		}
	}
	if len(applied) > 0 {
		*b.inlined += m.weight
	} else if !m.isSmall() {
		return m.callByName(args)
	}
	if len(c.Targets) == 1 && b.applied[c.Targets[0]] != nil {
		applied[m.Results[0]], applied[m.returnedClosure().Targets[0]] = b.applied[c.Targets[0]], b.applied[c.Targets[0]]
	}
	inner := newBody(b.program, m, b)
	maps.Copy(inner.applied, applied)
	return inner.inline(b.here(), args)
}

// hasRoomFor reports whether m, which need not be small, may be written out in b.
func (b *body) hasRoomFor(m *member) bool {
	const mostInlined = 400
	for within := b; within != nil; within = within.outer {
		if within.fn == m {
			return false
		}
	}
	return m.canInline() && m.large == 0 && *b.inlined+m.weight <= mostInlined
}

// inline prints a call of b as a literal, which the compiler inlines since it is called
// once. The directive gives the place of the call.
func (b *body) inline(directive string, args []string) string {
	return fmt.Sprintf("%sfunc%s%s(k, g, d+1, %s)", b.directive(0), b.plain(), directive, list(args...))
}

// function returns the field of k that points to f.
func (p *program) function(f *machine.Func) string { return p.constant([1]any{f}, reflect.ValueOf(f)) }

func (b *body) results(c *ir.Call, call string) string { return assignment(names(c.Targets), call) }

func (b *body) arguments(c *ir.Call) (args []string) {
	t := c.Callee.Type()
	last := t.NumIn() - 1
	for i, arg := range c.Args {
		if c.Spread && i >= last {
			args = append(args, b.value(arg, t.In(last).Elem()))
		} else {
			args = append(args, b.value(arg, t.In(i)))
		}
	}
	if c.Spread {
		return append(args[:last], b.twin(t.In(last))+"{"+list(args[last:]...)+"}")
	}
	return args
}

func (b *body) callMember(c *ir.Call, m *member) string {
	direct := b.results(c, b.callDirectly(c, m, b.arguments(c)))
	if !b.guarded {
		return direct
	}
	if slices.ContainsFunc(ir.Reads(c), func(r *ir.Register) bool { return b.applied[r] != nil }) {
		return checkDepth + direct
	}
	viaMachine := *c
	viaMachine.Place = machine.InCell
	other := b.callOut(&viaMachine)
	if !b.inLiteral {
		other += b.readShadows()
	}
	return fmt.Sprintf("if %s < g.limit&k.live { %s } else { %s }", depthWith(m.margin), direct, other)
}

// checkDepth precedes a call that the machine cannot make instead.
const checkDepth = "if d >= g.limit { g.check(d) }; "

// callApplied goes on with the literal's code when that has been replaced, since the
// function around it has been too, and a call under way keeps its body.
func (b *body) callApplied(c *ir.Call, m *member) string {
	args := b.arguments(c)
	for i := range m.Code.Func().Captures().NumField() {
		args = append(args, fmt.Sprint(b.expr(c.Callee), ".f", i))
	}
	direct := b.results(c, b.callDirectly(c, m, args))
	if !m.brief || m.margin == 0 {
		return checkDepth + direct
	}
	guarded := fmt.Sprintf("%s(k, g, d+1, %s)", b.withGuards(m), list(args...))
	return fmt.Sprintf("if %s < g.limit&k.live { %s } else { %s%s }", depthWith(m.margin), direct, checkDepth, b.results(c, guarded))
}

// withGuards returns a function that is the brief m with a guard at each call, for when
// the one that stands for them has failed and there is no closure to give the machine.
func (p *program) withGuards(m *member) string {
	name := fmt.Sprint("guarded", m.index)
	if !p.helpers[name] {
		p.helpers[name] = true
		b := newBody(p, m, nil)
		b.guarded = true
		text := b.plain() // which may print other functions
		fmt.Fprintf(&p.functions, "\n//go:noinline\n%sfunc %s%s\n", b.directive(0), name, text)
	}
	return name
}

// callOut calls a function value as compiled packages do.
func (b *body) callOut(c *ir.Call) string {
	return b.goingOut(c, fmt.Sprintf("as[%s](%s)(%s)", b.funcType(b.signature(c.Callee.Type())), b.expr(c.Callee), list(b.arguments(c)...)))
}

// goingOut leaves in g what the machine needs to know while a call is out of our hands.
func (b *body) goingOut(c *ir.Call, call string) string {
	if c.Place == machine.InCell {
		return "g.depth = d; " + b.results(c, call)
	}
	b.wentOut = true
	return fmt.Sprintf("g.depth = d; g.place = %d; %s; g.place = %d", c.Place, b.results(c, call), machine.InCell)
}

// service calls a function of the engine's that runs no code of the user's.
func (b *body) service(key, fn any, args ...string) string {
	v := reflect.ValueOf(fn)
	return fmt.Sprintf("as[%s](%s)(%s)", b.funcType(b.signature(v.Type())), b.constant(key, v), list(args...))
}

func (b *body) invoke(c *ir.Call, op operation.Invoke) string {
	s, args := b.signature(c.Callee.Type()), b.arguments(c)
	s.in = s.in[1:]
	rest := list(append([]string{"x.data"}, args[1:]...)...)
	return fmt.Sprintf("{ %s; if direct := *a.invoke; direct != nil { %s } else { %s } }",
		b.ask(c, op, findMethod(op)),
		b.results(c, fmt.Sprintf("as[%s](direct)(g, d, %s)", b.directType(s), rest)),
		b.goingOut(c, fmt.Sprintf("as[%s](a.word)(%s)", b.funcType(s, "P"), rest)))
}

// ask declares x, the inside of the call's first argument, and a, the answer for its dynamic type.
func (b *body) ask(c *ir.Call, op operation.Operation, question question) string {
	iface := c.Callee.Type().In(0)
	table := b.slot([1]any{op}, slot{twin: "*answers", changes: true, value: func() reflect.Value {
		return reflect.ValueOf(newAnswers(iface, question))
	}})
	return fmt.Sprintf("x := as[words](%s); a := %s.likely(x.tab); if a.key != x.tab { a = Host.Ask(%[2]s, x.tab) }", b.value(c.Args[0], iface), table)
}

func (b *body) closure(c *ir.Call, op operation.Closure) string {
	captures := b.twin(op.Of.Captures())
	if len(c.Targets) > 0 && b.applied[c.Targets[0]] != nil {
		return b.set(c, captures+"{"+list(b.arguments(c)...)+"}")
	}
	return fmt.Sprintf("{ c := &struct{closure; v %s}{v: %[1]s{%s}}; %s }", captures, list(b.arguments(c)...),
		b.set(c, fmt.Sprintf("c.bind(%s, %s, P(&c.v))", b.function(op.Of), b.entryCode(b.closureSignature(op.Of)))))
}
