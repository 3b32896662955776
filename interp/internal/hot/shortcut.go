package hot

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// A shortcut is a second copy of a block, with variables of its own, that runs when no
// guard at the block's start can fail. What a block allocates would escape through the
// call that a failed guard makes. Without that, a closure that is passed to a function
// which only calls it, as to slices.IndexFunc or an iterator, need not be made at all.
type shortcut struct {
	// length is how many statements need no guard: all end soon, except perhaps the last.
	length  int
	margin  int // the widest of their callees'
	applied map[*ir.Register]*member
	// stacked has the variables that outlast the block, and yet can stay on the stack.
	stacked map[*ir.Register]bool
}

// wideMargin is one that large frames cause. The machine cannot take over a call of or with
// an applied closure to keep such a margin, so those members get real closures.
const wideMargin = 100

// shortcutFor returns nil if the block, whose own registers are given, would be no faster.
func (b *body) shortcutFor(block *ir.Block, own []*ir.Register) *shortcut {
	if !b.guarded {
		return nil
	}
	s := &shortcut{length: len(block.Statements), applied: map[*ir.Register]*member{}, stacked: map[*ir.Register]bool{}}
	callsMember, endsLate := false, false
	for i, statement := range block.Statements {
		call, ok := statement.(*ir.Call)
		if !ok {
			continue
		}
		m := b.callee(call.Callee)
		if m != nil {
			callsMember, s.margin = true, max(s.margin, m.margin)
		}
		if of := b.closureFrom(call); of != nil {
			if r := call.Targets[0]; b.applied[r] == nil && slices.Contains(own, r) && b.fn.writes(r) == 1 {
				s.applied[r] = of
			}
		}
		endsLate = b.mayTakeLong(call)
		if endsLate {
			s.length = i
			if call.Operation() == nil { // the call of a go or defer statement is made later
				s.length++
			}
			break
		}
	}
	for b.dropEscaping(s, block) {
	}
	if len(s.applied) == 0 && (endsLate || !callsMember || !slices.ContainsFunc(block.Statements, allocates)) {
		return nil
	}
	for _, statement := range block.Statements[:s.length] {
		if r := newVariable(statement); r != nil && !slices.Contains(own, r) && b.fn.writes(r) == 1 && b.fn.keepsNoCopy(r, s.applied) {
			s.stacked[r] = true
		}
	}
	return s
}

func (b *batch) mayTakeLong(call *ir.Call) bool {
	if m := b.callee(call.Callee); m != nil {
		return !m.brief
	}
	return !endsSoon(call)
}

// split cuts a block after each long call that a new closure follows, since a shortcut
// ends at the first. The parts are printed as blocks that nothing jumps to.
func (b *batch) split(block *ir.Block) (parts []*ir.Block) {
	start, startSite := 0, block.Site
	cut, cutSite, site := 0, 0, block.Site
	for i, s := range block.Statements {
		switch s := s.(type) {
		case *ir.Mark:
			site = s.Site
		case *ir.Call:
			if b.closureFrom(s) != nil && cut > start {
				parts = append(parts, &ir.Block{Site: startSite, Statements: block.Statements[start:cut]})
				start, startSite = cut, cutSite
			}
			if b.mayTakeLong(s) {
				cut, cutSite = i+1, site
			}
		}
	}
	return append(parts, &ir.Block{Site: startSite, Statements: block.Statements[start:]})
}

// closureFrom returns the member of which a call gives a new closure, or nil.
func (b *batch) closureFrom(call *ir.Call) *member {
	if len(call.Targets) != 1 {
		return nil
	}
	if maker := b.callee(call.Callee); maker != nil {
		call = maker.returnedClosure()
	}
	if call == nil {
		return nil
	}
	if op, ok := call.Operation().(operation.Closure); ok && b.byFunc[op.Of] != nil && b.byFunc[op.Of].margin < wideMargin {
		return b.byFunc[op.Of]
	}
	return nil
}

// returnedClosure returns the call that makes m's result, if m is small and ends in that.
func (m *member) returnedClosure() *ir.Call {
	statements := m.Blocks[0].Statements
	n := len(statements)
	if !m.isSmall() || len(m.Blocks) > 1 || len(m.Results) != 1 || n < 3 {
		return nil
	}
	call, _ := statements[n-3].(*ir.Call)
	to, from := ir.Copy(statements[n-2])
	if call == nil || to != m.Results[0] || !slices.Equal(call.Targets, []*ir.Register{from}) || m.writes(to) != 1 || m.writes(from) != 1 {
		return nil
	}
	return call
}

// dropEscaping takes from s.applied the closures that the block does more with than
// call them or have them called, and reports whether there were any.
func (b *body) dropEscaping(s *shortcut, block *ir.Block) bool {
	before := len(s.applied)
	if before == 0 {
		return false
	}
	for i, statement := range block.Statements {
		others := statement.Operands()
		if call, ok := statement.(*ir.Call); ok && !call.Spread {
			callee := b.callee(call.Callee)
			if r, ok := call.Callee.(*ir.Register); ok {
				callee = s.applied[r]
			}
			if i >= s.length {
				callee = nil
			}
			others = b.realArguments(call, callee, true)
		}
		deleteRegisters(s.applied, others)
	}
	return len(s.applied) < before
}

func deleteRegisters(from map[*ir.Register]*member, within []ir.Expr) {
	ir.Walk(within, func(e ir.Expr) {
		if r, ok := e.(*ir.Register); ok {
			delete(from, r)
		}
	})
}

// takesApplied reports whether m can be written out for an applied closure as a
// parameter. With handOn, m's first call may pass it to another such function, as
// slices.ContainsFunc does; the shortcut's guard then stands for that call's too.
func (b *body) takesApplied(m *member, param int, handOn bool) bool {
	r := m.Params[param]
	if m.brief || !b.hasRoomFor(m) || m.writes(r) > 0 {
		return false
	}
	first := slices.IndexFunc(m.Blocks[0].Statements, func(s ir.Statement) bool {
		_, isCall := s.(*ir.Call)
		return isCall
	})
	for s := range m.Statements() {
		others := s.Operands()
		if call, ok := s.(*ir.Call); ok && !call.Spread {
			callee := b.callee(call.Callee)
			if !handOn || first < 0 || s != m.Blocks[0].Statements[first] || callee == m || callee != nil && callee.margin >= wideMargin {
				callee = nil
			}
			others = b.realArguments(call, callee, false)
		}
		isKept := false
		ir.Walk(others, func(e ir.Expr) { isKept = isKept || e == r })
		if isKept {
			return false
		}
	}
	return true
}

// realArguments returns the arguments that must be real closures. The callee may be nil.
func (b *body) realArguments(call *ir.Call, callee *member, handOn bool) (args []ir.Expr) {
	for i, arg := range call.Args {
		if _, isRegister := arg.(*ir.Register); !isRegister || callee == nil || !b.takesApplied(callee, i, handOn) {
			args = append(args, arg)
		}
	}
	return args
}

func (m *member) writes(r *ir.Register) (count int) {
	for s := range m.Statements() {
		if slices.Contains(s.Writes(), r) {
			count++
		}
	}
	return count
}

// newVariable returns the register to which s gives the address of a new number, or nil.
func newVariable(s ir.Statement) *ir.Register {
	if assign, ok := s.(*ir.Assign); ok {
		if made, ok := assign.Value.(*ir.New); ok && isNumber(made.Of) {
			return assign.Place.(*ir.Register)
		}
	}
	return nil
}

// keepsNoCopy reports whether m only dereferences r, a pointer to a number, or gives it
// to applied closures that do no more.
func (m *member) keepsNoCopy(r *ir.Register, applied map[*ir.Register]*member) bool {
	for s := range m.Statements() {
		copies := 0
		ir.Walk(s.Operands(), func(e ir.Expr) {
			if e == r {
				copies++
			} else if deref, ok := e.(*ir.Deref); ok && deref.Pointer == r {
				copies--
			}
		})
		if copies > 0 && !isCapturedSafely(r, s, applied) {
			return false
		}
	}
	return true
}

func isCapturedSafely(r *ir.Register, s ir.Statement, applied map[*ir.Register]*member) bool {
	call, ok := s.(*ir.Call)
	if !ok || call.Operation() == nil || len(call.Targets) != 1 || applied[call.Targets[0]] == nil {
		return false
	}
	literal := applied[call.Targets[0]]
	captures := literal.Params[len(literal.Params)-len(call.Args):]
	for i, arg := range call.Args {
		if arg == r && !literal.keepsNoCopy(captures[i], nil) {
			return false
		}
	}
	return true
}

// shortcut prints the copy of a block.
func (b *body) shortcut(s *shortcut, block *ir.Block, own []*ir.Register) string {
	everywhere, wentOut := b.applied, b.wentOut
	b.applied = maps.Clone(everywhere)
	maps.Copy(b.applied, s.applied)
	defer func() { b.applied, b.wentOut = everywhere, wentOut }()
	return b.block(block, own, func(i int, statement ir.Statement) {
		r := newVariable(statement)
		if !s.stacked[r] {
			b.guarded = i >= s.length
			b.statement(statement)
			b.guarded = true
			return
		}
		// The other copy lets the register escape, which must not count for this variable.
		b.stackedVariables += fmt.Sprintf("\tvar n%d %s\n", r.ID, b.twin(r.Of.Elem()))
		b.at(b.site, fmt.Sprintf("n%d = 0; %s = noescape(P(&n%[1]d))", r.ID, name(r)))
	})
}
