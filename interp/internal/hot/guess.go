package hot

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Go inlines a chain of iterators, or a comparison into its sort, where each would be
// a call of a function value here. So such a call first tests for the members that the
// value is likely to be, and has them written out. A wrong guess costs only that test,
// so the analysis may miss a flow, and joins two holders whichever way a value passes.

const maxGuesses = 3 // at one call

// A holder is a register, or a field of any value of a struct type. One that points to
// a function, as a captured variable does, stands for that function too.
type holder any

type structField struct {
	of    reflect.Type
	index int
}

// A flow is the holders that may have the same functions, and those functions.
type flow struct {
	holders []holder
	members []*member // by index
}

type flows struct {
	*batch
	of   map[holder]*flow
	grew bool
}

func followFunctions(b *batch) *flows {
	f := &flows{batch: b, of: map[holder]*flow{}, grew: true}
	for f.grew {
		f.grew = false
		for _, m := range b.members {
			for s := range m.Statements() {
				f.follow(s)
			}
		}
	}
	return f
}

func (f *flows) follow(s ir.Statement) {
	switch s := s.(type) {
	case *ir.Assign:
		f.join(s.Place, s.Value)
	case *ir.Call:
		switch op := s.Operation().(type) {
		case nil:
			for _, m := range f.candidates(s.Callee) {
				f.joinCall(s, m)
			}
		case operation.Closure:
			if m := f.byFunc[op.Of]; m != nil && len(s.Targets) == 1 {
				f.add(f.flowOf(s.Targets[0]), m)
				f.joinAll(m.Params[len(m.Params)-len(s.Args):], s.Args)
			}
		case operation.Adapt:
			if len(s.Targets) == 1 {
				f.join(s.Targets[0], s.Args[0])
			}
		}
	}
}

func (f *flows) joinCall(c *ir.Call, m *member) {
	f.joinAll(m.Params, c.Args)
	for i, target := range c.Targets[:min(len(c.Targets), len(m.Results))] {
		f.join(target, m.Results[i])
	}
}

func (f *flows) joinAll(params []*ir.Register, args []ir.Expr) {
	for i, arg := range args[:min(len(args), len(params))] {
		f.join(params[i], arg)
	}
}

func (f *flows) join(to, from ir.Expr) {
	kept, other := f.flowOf(to), f.flowOf(from)
	if kept == nil || kept == other {
		return
	}
	f.add(kept, f.candidates(from)...)
	if other == nil {
		return
	}
	if len(kept.holders) < len(other.holders) {
		f.add(other, kept.members...)
		kept, other = other, kept
	}
	for _, h := range other.holders {
		f.of[h] = kept
	}
	kept.holders, f.grew = append(kept.holders, other.holders...), true
}

func (f *flows) add(to *flow, members ...*member) {
	for _, m := range members {
		at, isKnown := slices.BinarySearchFunc(to.members, m, func(x, y *member) int { return x.index - y.index })
		if !isKnown {
			to.members, f.grew = slices.Insert(to.members, at, m), true
		}
	}
}

// flowOf returns nil unless e is a holder of functions.
func (f *flows) flowOf(e ir.Expr) *flow {
	if ir.Pointee(e.Type()).Kind() != reflect.Func {
		return nil
	}
	var h holder
	switch e := e.(type) {
	case *ir.Register:
		h = e
	case *ir.Field:
		h = structField{ir.Pointee(e.Of.Type()), e.Index}
	case *ir.Deref:
		return f.flowOf(e.Pointer)
	default:
		return nil
	}
	if f.of[h] == nil {
		f.of[h] = &flow{holders: []holder{h}}
	}
	return f.of[h]
}

// candidates returns the members that are known to reach e.
func (f *flows) candidates(e ir.Expr) []*member {
	if m := f.callee(e); m != nil {
		return []*member{m}
	}
	if known := f.flowOf(e); known != nil {
		return slices.Clone(known.members)
	}
	return nil
}

// guesses returns the members to write out at a call of a function value, and charges
// them to the function that is being printed.
func (b *body) guesses(c *ir.Call) (guesses []*member) {
	candidates := b.flows.candidates(c.Callee)
	if b.inLiteral || len(candidates) > maxGuesses {
		return nil
	}
	called := b.funcType(b.signature(c.Callee.Type()))
	for _, m := range candidates {
		if b.hasRoomFor(m) && len(m.loops) == 0 && b.funcType(b.closureSignature(m.Code.Func())) == called {
			*b.inlined += m.weight
			guesses = append(guesses, m)
		}
	}
	return guesses
}

// codeWhileLive returns a field of k with the first word of f's values. It is 0 once
// the program is retired, which no function value has.
func (p *program) codeWhileLive(f *machine.Func) string {
	return p.slot([2]any{f, "code"}, slot{twin: "uintptr", expires: true, value: func() reflect.Value {
		return reflect.ValueOf(rtype.ForwarderOf(f.Value()).Code)
	}})
}

// unguessed returns a function that calls a function value. It keeps a call with
// guesses small enough for the compiler to inline it in turn.
func (p *program) unguessed(s signature, place machine.Place) string {
	name := fmt.Sprint("call", p.funcType(s), "_", int(place))
	if !p.helpers[name] {
		p.helpers[name] = true
		args, params := numbered("a", s.in)
		results, declared := numbered("o", s.out)
		fmt.Fprintf(&p.functions, `
//go:noinline
%sfunc %s(k *K, g *thread, d int, f P, %s) (%s) {
	if direct := k.direct(f); direct != nil { %s; return }
	g.depth, g.place = d, %d; %s; g.place = %d
	if g.limit == 0 { g.poll(d) }
	return
}
`, glue, name, list(params...), list(declared...),
			assignment(results, fmt.Sprintf("as[%s](direct)(g, d, f, %s)", p.directType(s), list(args...))),
			place, assignment(results, fmt.Sprintf("as[%s](f)(%s)", p.funcType(s), list(args...))), machine.InCell)
	}
	return name
}
