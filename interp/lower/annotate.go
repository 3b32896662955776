package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

// A note is an instruction that will become an [ir.Step] or an [ir.Bind]. It has no
// position and is not among its operand's referrers, so the other passes decide as
// they would without it.
type note struct {
	*ssa.DebugRef // X is the local's value, or its address if inMemory
	step          *ir.Step
	local         *ir.Local
	inMemory      bool
	isRepeat      bool // an earlier note has the same X
}

func (*note) Pos() token.Pos { return token.NoPos }
func (*note) String() string { return "note" }

// A localKey tells locals apart. Those of a type switch's clauses share a position.
type localKey struct {
	pos token.Pos
	typ *celltype.Type
}

// The annotate pass turns markers into notes, and adds notes where a variable gets
// a value without a statement: on entry, and where paths meet.
//
//	before: print(); t0 = f(); print(t0)    after: step; t0 = f(); x is t0
func (f *function) annotate() {
	locals := map[localKey]*ir.Local{}
	for _, block := range f.blocks {
		var kept []ssa.Instruction
		for _, instruction := range block.Instrs {
			if call, ok := instruction.(*ssa.Call); ok && call.Pos() < token.NoPos {
				kept = f.appendNote(kept, call, locals)
			} else {
				kept = append(kept, instruction)
			}
		}
		block.Instrs = kept
	}
	for _, block := range f.blocks {
		var notes []ssa.Instruction
		phis := 0
		for _, instruction := range block.Instrs {
			phi, ok := instruction.(*ssa.Phi)
			if !ok {
				break
			}
			phis++
			if local := locals[localKey{phi.Pos(), f.describe(phi.Type())}]; local != nil {
				notes = append(notes, &note{DebugRef: &ssa.DebugRef{X: phi}, local: local})
			}
		}
		if block.Index == 0 && f.annotations != nil {
			notes = f.notesOfCaptured()
		}
		block.Instrs = slices.Insert(block.Instrs, phis, notes...)
		f.instructions[block] = block.Instrs
	}
}

func (f *function) appendNote(list []ssa.Instruction, call *ssa.Call, locals map[localKey]*ir.Local) []ssa.Instruction {
	m := f.markers[markerIndex(call.Pos())]
	if m.step != nil {
		if f.annotations == nil {
			f.annotations = newAnnotations(f.source, m.source)
		}
		return append(list, &note{DebugRef: new(ssa.DebugRef), step: m.step})
	}
	value, v := call.Call.Args[0], m.variable
	n := &note{DebugRef: &ssa.DebugRef{X: value}}
	forget(value, call)
	if load, ok := value.(*ssa.UnOp); ok && isLoad(load) && !load.Pos().IsValid() && load.X.Pos() == v.Pos() && list[len(list)-1] == ssa.Instruction(load) {
		// go/ssa has left the variable in memory, and read it for the marker alone.
		list, n.X, n.inMemory = list[:len(list)-1], load.X, true
		forget(load.X, load)
	} else if _, isOwn := rootOf(value).(*ssa.Alloc); isOwn {
		// A variable that another points to must not become a register.
		*value.Referrers() = append(*value.Referrers(), n)
	}
	if _, isCaptured := n.X.(*ssa.FreeVar); isCaptured && n.inMemory {
		return list
	}
	key := localKey{v.Pos(), f.describe(value.Type())}
	if locals[key] == nil {
		locals[key] = &ir.Local{Name: v.Name(), Type: value.Type(), Pos: v.Pos()}
	}
	n.local = locals[key]
	n.local.End = max(n.local.End, v.Parent().End())
	n.isRepeat, f.named[n.X] = f.named[n.X], true
	return append(list, n)
}

func newAnnotations(fn *ssa.Function, source *ir.Source) *ir.Annotations {
	a := &ir.Annotations{Source: source}
	for {
		if _, isLoopBody := fn.Syntax().(*ast.RangeStmt); !isLoopBody {
			a.Owner = fn.Pos()
			return a
		}
		fn, a.IsLoopBody = fn.Parent(), true
	}
}

func forget(value ssa.Value, user ssa.Instruction) {
	if users := value.Referrers(); users != nil {
		*users = slices.DeleteFunc(*users, func(i ssa.Instruction) bool { return i == user })
	}
}

func (f *function) notesOfCaptured() (notes []ssa.Instruction) {
	for _, v := range f.source.FreeVars {
		if pointer, ok := v.Type().(*types.Pointer); ok && isUsersName(v.Name()) {
			local := &ir.Local{Name: v.Name(), Type: pointer.Elem(), End: math.MaxInt}
			notes = append(notes, &note{DebugRef: &ssa.DebugRef{X: v}, local: local, inMemory: true})
		}
	}
	return notes
}

func (t *translator) note(n *note) {
	if n.step != nil {
		t.emit(n.step)
		return
	}
	var value ir.Expr
	want := t.storage(n.X.Type())
	switch place, isFused := t.places[n.X]; {
	case isFused && n.inMemory:
		value, want = place, place.Type()
		t.holders[place] = n.local
	case isFused:
		t.follow(baseOf(n.X))
		value = &ir.Address{Place: place}
	case t.fused[n.X] && n.isRepeat:
		t.emit(&ir.Bind{Local: n.local}) // what it reads may have changed since
		return
	default:
		if load, ok := n.X.(*ssa.UnOp); ok && t.fused[load] {
			t.follow(load.X)
		}
		value, n.local.Indirect = t.value(n.X), n.inMemory
	}
	if value.Type() != want {
		value = nil
	}
	t.emit(&ir.Bind{Local: n.local, Value: value})
}

// noteStore binds anew a local that lives in a register, once a store has changed it.
func (t *translator) noteStore(store *ssa.Store) {
	if holder := t.places[rootOf(store.Addr)]; t.holders[holder] != nil {
		t.emit(&ir.Bind{Local: t.holders[holder], Value: holder})
	}
}
