package hot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// later prints a go or defer statement, which calls the first operand with the
// others. start is given that call, which needs g and d.
func (b *body) later(operands []ir.Expr, start func(call string) string) string {
	call := &ir.Call{Callee: operands[0], Args: operands[1:], Place: machine.InGo}
	var copies strings.Builder // of the values that the registers have now
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names(ir.Reads(call))))) {
		fmt.Fprintf(&copies, "%s := %[1]s; ", name)
	}
	b.inLiteral = true
	text := b.call(call)
	b.inLiteral, b.wentOut = false, false
	return "{ " + copies.String() + start(text) + " }"
}

// anywhere declares call as a function that any goroutine can run.
func (b *body) anywhere(call string) string {
	return fmt.Sprintf("call := %sfunc() { g := Host.Enter(); d := g.depth; _ = d; %s }; %s", glue, call, b.here())
}

func (b *body) goStatement(c *ir.Call) string {
	start := b.later(c.Args, func(call string) string { return b.anywhere(call) + "go Host.AsChild(call)()" })
	return fmt.Sprintf("if %s == nil { %s } else %s", b.expr(c.Args[0]), b.callOut(c), start)
}

func (b *body) deferStatement(c *ir.Call) string {
	last := len(c.Args) - 1
	if _, isOwn := c.Args[last].(*ir.Constant); !isOwn || b.hasFrame {
		return b.later(c.Args[:last], func(call string) string {
			return b.anywhere(call) + "Host.Defer(g, " + b.expr(c.Args[last]) + ", call)"
		})
	}
	// Go's recover cannot be put off until the callee asks. So it is called for one that
	// does, and for one that may have been declared again.
	recovers := "false"
	switch m := b.deferred(c); {
	case m != nil && m.mayRecover():
		recovers = "true"
	case b.callee(c.Args[0]) != nil:
		recovers = "k.live == 0"
	}
	// returned says that no panic is passing: the function has come to a return, and the
	// calls that it deferred later have returned too.
	return b.later(c.Args[:last], func(call string) string {
		plain := "returned = false; " + call + "; returned = true"
		unwinding := fmt.Sprintf("var recovered any; if %s { recovered = recover() }; call := func() { %s }; "+
			"g.depth = d; Host.Unwind(g, recovered, lend(/*line %s:1*/func() { call() }%s))", recovers, call, unwindFile, glue)
		return fmt.Sprintf("defer %sfunc() { if returned { %s } else { %s } }()", glue, plain, unwinding)
	})
}

// deferred returns the member that a defer statement is known to call, or nil.
func (b *body) deferred(c *ir.Call) *member {
	if r, ok := c.Args[0].(*ir.Register); ok {
		return b.applied[r]
	}
	return b.callee(c.Args[0])
}

func (m *member) mayRecover() bool {
	for s := range m.Statements() {
		if slices.ContainsFunc(s.Operands(), isRecover) { // called, or deferred in turn
			return true
		}
	}
	return m.Code.Wrapper
}

func (m *member) alwaysRecovers() bool {
	return slices.ContainsFunc(m.Blocks[0].Statements, func(s ir.Statement) bool {
		call, ok := s.(*ir.Call)
		return ok && isRecover(call.Callee)
	})
}

func isRecover(fn ir.Expr) bool {
	k, ok := fn.(*ir.Constant)
	if !ok {
		return false
	}
	builtin, _ := k.Operation.(operation.Builtin)
	return builtin.Name == "recover"
}

// needsFrame reports whether the function's deferred calls are left to the machine,
// which takes twenty times as long as Go's defer. It is needed where the body of a
// range over a function defers too; and for a callee that may or may not recover, since
// recovering at every call of a deep recursion, only to panic again, takes quadratic time.
func (b *body) needsFrame() bool {
	if !b.fn.Code.Defers {
		return false
	}
	for s := range b.fn.Statements() {
		call, ok := s.(*ir.Call)
		if !ok {
			continue
		}
		switch call.Operation().(type) {
		case operation.DeferStack:
			return true
		case operation.Defer:
			if m := b.deferred(call); m == nil && !isCompiled(call.Args[0]) || m != nil && m.mayRecover() && !m.alwaysRecovers() {
				return true
			}
		}
	}
	return false
}

// isCompiled reports whether fn is known to be neither a cell's function nor recover.
func isCompiled(fn ir.Expr) bool {
	k, ok := fn.(*ir.Constant)
	if !ok {
		return false
	}
	_, isMethod := k.Operation.(operation.Invoke)
	return !isMethod && !isRecover(k) && k.Func() == nil
}

// deferring prints the function around the statements of one that defers.
func (p *program) deferring(m *member, needsFrame bool) {
	s := p.signature(m.Code.Func().Signature())
	args, params := numbered("a", s.in)
	results, declared := numbered("o", s.out)
	for _, result := range results {
		args = append(args, "P(&"+result+")")
	}
	call := fmt.Sprintf("b%d(k, g, d, %s)", m.index, list(args...))
	if needsFrame {
		call = fmt.Sprintf("g.depth = d - 1; Host.Frame(g, %s, lend(func() { %s }))", p.constant(m.Code, reflect.ValueOf(m.Code)), call)
	}
	fmt.Fprintf(&p.functions, "\n%sfunc f%d(k *K, g *thread, d int, %s) (%s) { %s; return }\n", glue, m.index, list(params...), list(declared...), call)
}
