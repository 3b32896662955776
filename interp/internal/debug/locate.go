package debug

import (
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// A layout says where the locals that exist at some point of a function have their
// values: in a register's variable, in a constant, or with nil, nowhere any more.
type layout map[*ir.Local]ir.Expr

// apply changes l into the layout after s.
func (l layout) apply(f *ir.Function, s ir.Statement) {
	switch s := s.(type) {
	case *ir.Step:
		maps.DeleteFunc(l, func(local *ir.Local, _ ir.Expr) bool { return s.Pos < local.Pos || s.Pos >= local.End })
	case *ir.Bind:
		l[s.Local] = nil
		if ir.IsAtom(s.Value) {
			l[s.Local] = s.Value
		}
	}
	if f.IsIdle(s) {
		return
	}
	for _, changed := range ir.Changes(s) {
		for local, place := range l {
			if isSamePlace(place, changed) {
				l[local] = nil
			}
		}
	}
}

func isSamePlace(a, b ir.Expr) bool {
	x, _ := a.(*ir.Register)
	y, _ := b.(*ir.Register)
	return a == b || x != nil && y != nil && x.Variable == y.Variable
}

// meet leaves in l what holds whether the code came by l or by other, and reports
// whether that is less.
func (l layout) meet(other layout) (changed bool) {
	for local, place := range l {
		switch there, exists := other[local]; {
		case !exists:
			delete(l, local)
			changed = true
		case place != nil && !isSamePlace(place, there):
			l[local], changed = nil, true
		}
	}
	return changed
}

// layoutsAtEntry returns the layout at the start of each block, by index.
func layoutsAtEntry(f *ir.Function) []layout {
	entry := make([]layout, len(f.Blocks))
	entry[0] = layout{}
	for changed := true; changed; {
		changed = false
		reach := func(block int, l layout) {
			if entry[block] == nil {
				entry[block], changed = maps.Clone(l), true
			} else if entry[block].meet(l) {
				changed = true
			}
		}
		for i, statements := range f.Annotations.Blocks {
			l, goesOn := maps.Clone(entry[i]), true
			if l == nil {
				continue
			}
			for _, s := range statements {
				l.apply(f, s)
				switch s := s.(type) {
				case *ir.Branch:
					reach(s.To.Index, l)
				case *ir.Jump:
					reach(s.To.Index, l)
					goesOn = false
				case *ir.Return:
					goesOn = false
				}
			}
			if goesOn {
				reach(i+1, l)
			}
		}
	}
	return entry
}

// locate returns the layout for a call that stands before one of the statements which
// isCandidate accepts. A local that exists at only some of them has no place.
func locate(f *ir.Function, isCandidate func(ir.Statement) bool) layout {
	var candidates []layout
	for i, l := range layoutsAtEntry(f) {
		if l == nil {
			continue
		}
		for j, s := range f.Annotations.Blocks[i] {
			if isCandidate(s) {
				candidates = append(candidates, settled(f, l, f.Annotations.Blocks[i][j:]))
			}
			l.apply(f, s)
		}
	}
	all := layout{}
	for _, l := range candidates {
		maps.Copy(all, l)
	}
	for local, place := range all {
		if slices.ContainsFunc(candidates, func(l layout) bool { return !isSamePlace(l[local], place) }) {
			all[local] = nil
		}
	}
	return all
}

// settled returns the layout before statements. A step knows which locals have left
// their scopes; and at the head of a loop, the values for the next turn are in place
// a little before they are bound.
func settled(f *ir.Function, l layout, statements []ir.Statement) layout {
	l = maps.Clone(l)
	switch statements[0].(type) {
	case *ir.Step:
		l.apply(f, statements[0])
	case *ir.Poll:
		for _, s := range statements[1:] {
			if _, isBind := s.(*ir.Bind); !isBind && !f.IsIdle(s) {
				break
			}
			l.apply(f, s)
		}
	}
	return l
}
