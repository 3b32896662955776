package lower

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// maxListedConflicts is how many values of one type may be live before conflicts
// among them are no longer listed, which would take quadratic time.
const maxListedConflicts = 200

const noVariable = -1

// A group is registers that are to have one variable. Each register starts in a
// group of its own.
type group struct {
	typ      reflect.Type
	variable int
	// conflicts has the groups, of the same type, that hold another value at the same time.
	conflicts map[*group]bool
	exclusive bool   // it has too many conflicts to list, so it shares with none
	named     bool   // it holds a variable of the source, which a failure should find there
	mergedTo  *group // set once it has become part of another
}

type allocator struct {
	*ir.Function
	groups map[*ir.Register]*group
}

// The registers pass gives one variable to values that are never needed at the
// same time, and so removes most copies. yaegi pays for each variable on every
// activation, and for each copy as much as for any statement.
//
//	before: t1 = t0; t2 = t1 + 1; t0 = t2    after: r0 += 1
func shareRegisters(f *ir.Function) {
	a := &allocator{Function: f, groups: map[*ir.Register]*group{}}
	liveOut, _ := f.Liveness()
	for _, block := range f.Blocks {
		a.findConflicts(block, liveOut[block.Index])
	}
	f.Variables = []reflect.Type{}
	for _, r := range slices.Concat(f.Params, f.Results) {
		a.newVariable(a.groupOf(r))
	}
	for s := range f.Statements() {
		if to, from := ir.Copy(s); to != nil {
			merge(a.groupOf(to), a.groupOf(from))
		}
	}
	a.keepLocals()
	a.assignVariables()
}

// keepLocals gives each local of the source a variable that no other value takes
// over, and one variable where it can. That adds no statement, and it leaves the
// locals of a call that has failed for the debugger to see.
func (a *allocator) keepLocals() {
	first := map[*ir.Local]*ir.Register{}
	for s := range a.Statements() {
		bind, ok := s.(*ir.Bind)
		if !ok {
			continue
		}
		if r, ok := bind.Value.(*ir.Register); ok {
			first[bind.Local] = cmp.Or(first[bind.Local], r)
			merge(a.groupOf(first[bind.Local]), a.groupOf(r))
			a.groupOf(r).named = true
		}
	}
}

func (a *allocator) groupOf(r *ir.Register) *group {
	if a.groups[r] == nil {
		a.groups[r] = &group{typ: r.Of, variable: noVariable}
	}
	return a.groups[r].final()
}

func (g *group) final() *group {
	for g.mergedTo != nil {
		g = g.mergedTo
	}
	return g
}

// findConflicts goes backwards through a block: what a statement changes conflicts
// with all that is live after it. It also drops the copies that nothing reads.
func (a *allocator) findConflicts(block *ir.Block, liveOut ir.RegisterSet) {
	live := map[reflect.Type]ir.RegisterSet{}
	add := func(registers ...*ir.Register) {
		for _, r := range registers {
			if live[r.Of] == nil {
				live[r.Of] = ir.RegisterSet{}
			}
			live[r.Of][r] = true
		}
	}
	for r := range liveOut {
		add(r)
	}
	var kept []ir.Statement
	for _, s := range slices.Backward(block.Statements) {
		written := s.Writes()
		if assign, ok := s.(*ir.Assign); ok && written != nil && ir.IsAtom(assign.Value) && !live[written[0].Of][written[0]] {
			continue
		}
		kept = append(kept, s)
		add(written...) // two results of a call conflict, even if neither is read
		_, source := ir.Copy(s)
		for _, changed := range ir.Changes(s) {
			a.conflictWithAll(changed, live[changed.Of], source)
		}
		for _, r := range written {
			delete(live[r.Of], r)
		}
		add(ir.Reads(s)...)
	}
	slices.Reverse(kept)
	block.Statements = kept
}

// conflictWithAll spares the source of a copy, which holds the same value.
func (a *allocator) conflictWithAll(r *ir.Register, live ir.RegisterSet, source *ir.Register) {
	if len(live) > maxListedConflicts {
		a.groupOf(r).exclusive = true
		return
	}
	for other := range live {
		if other != source {
			a.groupOf(r).conflictWith(a.groupOf(other))
		}
	}
}

func (g *group) conflictWith(other *group) {
	if g == other {
		return
	}
	for _, pair := range [][2]*group{{g, other}, {other, g}} {
		if pair[0].conflicts == nil {
			pair[0].conflicts = map[*group]bool{}
		}
		pair[0].conflicts[pair[1]] = true
	}
}

// merge makes one group of a and b, unless they conflict or each has its variable.
func merge(a, b *group) {
	if a == b || a.conflicts[b] || a.exclusive || b.exclusive || a.variable != noVariable && b.variable != noVariable {
		return
	}
	if b.variable != noVariable {
		a, b = b, a
	}
	b.mergedTo, a.named = a, a.named || b.named
	for other := range b.conflicts {
		a.conflictWith(other.final())
	}
}

func (a *allocator) newVariable(g *group) {
	g.variable, a.Variables = len(a.Variables), append(a.Variables, g.typ)
}

// assignVariables gives each group the first variable of its type that none of its
// conflicts has.
func (a *allocator) assignVariables() {
	shareable := map[reflect.Type][]int{}
	offer := func(g *group) {
		if !g.exclusive && !g.named {
			shareable[g.typ] = append(shareable[g.typ], g.variable)
		}
	}
	for _, r := range slices.Concat(a.Params, a.Results) {
		offer(a.groupOf(r))
	}
	for s := range a.Statements() {
		for _, r := range s.Writes() {
			g := a.groupOf(r)
			if g.variable == noVariable && !g.share(shareable[g.typ]) {
				a.newVariable(g)
				offer(g)
			}
		}
	}
	for r, g := range a.groups {
		r.Variable = g.final().variable
	}
}

// share gives g one of the variables, and reports whether any was free.
func (g *group) share(variables []int) bool {
	taken := map[int]bool{}
	for other := range g.conflicts {
		taken[other.final().variable] = true
	}
	i := slices.IndexFunc(variables, func(v int) bool { return !taken[v] })
	if i < 0 || g.exclusive || g.named {
		return false
	}
	g.variable = variables[i]
	return true
}
