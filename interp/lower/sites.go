package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A siteTracker has the code say which line it is on, before each statement that
// can panic or call, unless that is known already.
type siteTracker struct {
	site        int                     // where the code is known to be, or ir.UnknownSite
	siteAfter   map[*ssa.BasicBlock]int // for the blocks that are translated
	indexOf     map[machine.Site]int
	leavesFirst bool // some mark is of another site than 0
}

func newSiteTracker() siteTracker {
	return siteTracker{siteAfter: map[*ssa.BasicBlock]int{}, indexOf: map[machine.Site]int{}}
}

// enter starts a block. It heads a loop if a predecessor is still to come.
func (t *translator) enter(source *ssa.BasicBlock) {
	isLoop := false
	for i, pred := range source.Preds {
		after, isDone := t.siteAfter[pred]
		switch {
		case !isDone:
			isLoop, t.site = true, ir.UnknownSite
		case i == 0:
			t.site = after
		case after != t.site:
			t.site = ir.UnknownSite
		}
	}
	t.current.Site = t.site
	if !isLoop {
		return
	}
	for _, instruction := range source.Instrs {
		if _, isPhi := instruction.(*ssa.Phi); !isPhi && instruction.Pos().IsValid() {
			t.pos = instruction.Pos()
			break
		}
	}
	t.emit(&ir.Poll{Site: t.here(false), Loop: true})
}

// here returns the index of the current line's site.
func (t *translator) here(followsPointer bool) int {
	site := machine.Site{FollowsPointer: followsPointer}
	for _, unit := range t.units {
		if file := unit.File; file != nil && file.Base() <= int(t.pos) && int(t.pos) <= file.Base()+file.Size() {
			site.File, site.Line = file.Name(), file.PositionFor(t.pos, false).Line
			site.Text = unit.Lines[min(site.Line, len(unit.Lines))-1]
		}
	}
	index, ok := t.indexOf[site]
	if !ok {
		code := t.lowered.Code
		index = len(code.Sites)
		t.indexOf[site], code.Sites = index, append(code.Sites, site)
	}
	return index
}

// mark precedes a statement that can panic or call.
func (t *translator) mark() { t.markSite(t.here(false)) }

// markInterpreted precedes a statement in which yaegi itself follows a pointer or divides.
func (t *translator) markInterpreted() { t.markSite(t.here(true)) }

func (t *translator) markSite(site int) {
	t.leavesFirst = t.leavesFirst || site != 0
	if t.annotations != nil {
		t.emit(&ir.Hazard{Site: site})
	}
	if site != t.site {
		t.site = site
		t.emit(&ir.Mark{Site: site})
	}
}

// dropNeedlessMarks drops those of a function that never leaves its first site.
func (t *translator) dropNeedlessMarks() {
	if t.leavesFirst {
		return
	}
	for _, block := range t.lowered.Blocks {
		block.Site = 0
		block.Statements = slices.DeleteFunc(block.Statements, func(s ir.Statement) bool {
			_, isMark := s.(*ir.Mark)
			return isMark
		})
	}
}
