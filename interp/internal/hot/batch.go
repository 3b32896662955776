package hot

import (
	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

const (
	// maxStatements is the size of a function past which the compiler would take many
	// seconds. Only pasted data gets there.
	maxStatements = 30_000
	// batchStatements is the size at which a batch takes no more callees.
	batchStatements = 10_000
	// stackBudget is what compiled calls may fill of a stack. That can double only to
	// 512 MB, most of which the interpreter needs to reach the depth limit.
	stackBudget = 64 << 20
)

// A batch is functions that are compiled together, and so call each other directly.
type batch struct {
	members []*member // in an order that depends on the code alone
	byFunc  map[*machine.Func]*member
	size    int
}

type member struct {
	*ir.Function
	index     int
	firstLine int           // of the directives, which stands for its site 0
	loops     []*ir.Block   // their heads
	parts     [][]*ir.Block // of each block; see [batch.split]
	// A brief function ends soon: neither it nor its callees loop, recurse, wait or
	// call unknown code. So it needs no guards, and its caller's stands for them all.
	brief bool
	// margin is how far below the depth limit a call of it must be made: the calls that
	// it makes unguarded, or what keeps a recursion of large frames within the stack.
	margin         int
	measured       bool
	assignsNumbers bool // see [batch.mayAssignNumber]
	work           int  // its statements, and those of all the calls that it makes, if it is brief
	large          int  // what its large values may take of the stack
	weight         int  // its statements, and those of the functions that are written into it
}

// gather takes each of the codes, and then what that one calls or makes closures of.
func gather(codes []*machine.Code, limit int) *batch {
	b := &batch{byFunc: map[*machine.Func]*member{}}
	for _, code := range codes {
		next := len(b.members)
		for b.add(code); next < len(b.members) && b.size < limit; next++ {
			for _, f := range b.members[next].mentions() {
				b.add(f.Code())
			}
		}
	}
	for _, m := range b.members {
		b.measure(m)
	}
	for _, m := range b.members {
		for _, block := range m.Blocks {
			m.parts = append(m.parts, b.split(block))
		}
	}
	return b
}

func (b *batch) add(code *machine.Code) {
	if code == nil || code.Func().Code() != code || b.byFunc[code.Func()] != nil || code.Size > maxStatements {
		return
	}
	m := &member{Function: code.Body.(*ir.Function), index: len(b.members)}
	m.loops = loopHeads(m.Function)
	b.members, b.byFunc[code.Func()] = append(b.members, m), m
	b.size += code.Size
}

func loopHeads(f *ir.Function) (heads []*ir.Block) {
	for _, block := range f.Blocks {
		if len(block.Statements) == 0 {
			continue
		}
		if poll, ok := block.Statements[0].(*ir.Poll); ok && poll.Loop {
			heads = append(heads, block)
		}
	}
	return heads
}

// mentions lists the cells' functions that are among m's constants.
func (m *member) mentions() (funcs []*machine.Func) {
	for s := range m.Statements() {
		ir.Walk(s.Operands(), func(e ir.Expr) {
			k, ok := e.(*ir.Constant)
			if !ok {
				return
			}
			if closure, ok := k.Operation.(operation.Closure); ok {
				funcs = append(funcs, closure.Of)
			} else if f := k.Func(); f != nil {
				funcs = append(funcs, f)
			}
		})
	}
	return funcs
}

// callee returns the member that can be called directly in place of fn, or nil.
func (b *batch) callee(fn ir.Expr) *member {
	k, ok := fn.(*ir.Constant)
	if !ok {
		return nil
	}
	if m := b.byFunc[k.Func()]; m != nil && !m.Code.TopLevel {
		return m
	}
	return nil
}
