package hot

import (
	"reflect"
	"regexp"
	"runtime"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// measure sets brief and margin. A member that is being measured is not brief yet,
// so none of a recursion becomes so.
func (b *batch) measure(m *member) {
	if m.measured {
		return
	}
	m.measured = true
	brief, unguarded := len(m.loops) == 0 && !m.Code.Defers, 0
	m.weight = sizeOf(m.Code)
	for s := range m.Statements() {
		call, ok := s.(*ir.Call)
		if !ok {
			m.assignsNumbers = m.assignsNumbers || b.mayAssignNumber(s)
			continue
		}
		b.usesUnsafe = b.usesUnsafe || isUnsafe(call.Operation())
		if callee := b.callee(call.Callee); callee != nil {
			b.measure(callee)
			m.assignsNumbers = m.assignsNumbers || callee.assignsNumbers
			brief, unguarded = brief && callee.brief, max(unguarded, callee.margin+1)
			if callee.isSmall() {
				m.weight += callee.weight
			}
		} else {
			brief = brief && endsSoon(call)
		}
	}
	m.brief, m.margin = brief, max(0, machine.MaxDepth-stackBudget/m.frameSize())
	if brief {
		m.margin = max(m.margin, unguarded)
	}
}

func isUnsafe(op operation.Operation) bool {
	builtin, _ := op.(operation.Builtin)
	_, converts := op.(operation.Reinterpret)
	return converts || builtin.Name == "Slice"
}

// isSmall reports whether m is written out in its callers. The compiler would not
// inline it by itself, since registers make a function look several times its size.
func (m *member) isSmall() bool { return m.brief && m.weight <= smallWeight }

const smallWeight = 60

// onlyBriefCalls returns the callee with the widest margin of a block that calls brief
// functions and nothing that may take long; or else nil.
func (b *batch) onlyBriefCalls(block *ir.Block) (deepest *member) {
	for _, s := range block.Statements {
		call, ok := s.(*ir.Call)
		if !ok {
			continue
		}
		switch m := b.callee(call.Callee); {
		case m == nil && !endsSoon(call), m != nil && !m.brief:
			return nil
		case m != nil && (deepest == nil || m.margin > deepest.margin):
			deepest = m
		}
	}
	return deepest
}

// homes returns the one block that uses each register, or nil if several do.
func (m *member) homes() map[*ir.Register]*ir.Block {
	homes := map[*ir.Register]*ir.Block{}
	for _, r := range slices.Concat(m.Params, m.Results) {
		homes[r] = nil
	}
	for _, block := range m.Blocks {
		for _, s := range block.Statements {
			for _, r := range slices.Concat(ir.Reads(s), s.Writes()) {
				if known, isKnown := homes[r]; isKnown && known != block {
					homes[r] = nil
				} else {
					homes[r] = block
				}
			}
		}
	}
	return homes
}

// applied returns the registers of m that hold a closure of a member, and are only
// called or deferred.
func (b *batch) applied(m *member) map[*ir.Register]*member {
	const wideMargin = 100 // such a call has no other way to go, so it cannot heed one
	applied := map[*ir.Register]*member{}
	for s := range m.Statements() {
		if call, ok := s.(*ir.Call); ok && len(call.Targets) == 1 {
			if op, ok := call.Operation().(operation.Closure); ok && b.byFunc[op.Of] != nil && b.byFunc[op.Of].margin < wideMargin {
				applied[call.Targets[0]] = b.byFunc[op.Of]
			}
		}
	}
	for s := range m.Statements() {
		others := s.Operands()
		if call, ok := s.(*ir.Call); ok {
			others = call.Args
			if _, defers := call.Operation().(operation.Defer); defers {
				others = others[1:]
			}
		}
		ir.Walk(others, func(e ir.Expr) {
			if r, ok := e.(*ir.Register); ok {
				delete(applied, r)
			}
		})
	}
	return applied
}

// endsSoon reports whether a call of something other than a member runs no unknown code and does not wait.
func endsSoon(call *ir.Call) bool {
	switch call.Operation().(type) {
	case nil:
		return pureFunction(call.Callee) != ""
	case operation.Invoke, operation.Send, operation.Receive, *operation.Select, operation.Go, operation.Defer:
		return false
	}
	return true
}

// frameSize errs on the large side for large values, and takes the small ones to
// fit in the room that every call has.
func (m *member) frameSize() int {
	const small, largestOnStack = 128, 64 << 10
	size := 1 + 8*len(m.Variables)
	count := func(t reflect.Type, copies int) {
		if t.Size() > small {
			size += copies * int(t.Size())
		}
	}
	for _, r := range m.Params {
		count(r.Of, 2)
	}
	for s := range m.Statements() {
		for _, r := range s.Writes() {
			count(r.Of, 2)
			if r.Of.Kind() == reflect.Pointer && allocates(s) && r.Of.Elem().Size() <= largestOnStack {
				count(r.Of.Elem(), 1)
			}
		}
	}
	return size
}

func allocates(s ir.Statement) (allocates bool) {
	switch s := s.(type) {
	case *ir.Assign:
		_, allocates = s.Value.(*ir.New)
	case *ir.Call:
		_, allocates = s.Operation().(operation.Copy)
	}
	return allocates
}

var pureName = regexp.MustCompile(`^(math|math/bits|unicode|unicode/utf8)\.[A-Z]\w*$`)

// pureFunction returns the name of a function of numbers and text that a program had
// better import, since the compiler inlines it or has an instruction for it; or "".
func pureFunction(fn ir.Expr) string {
	k, ok := fn.(*ir.Constant)
	if !ok || k.Operation != nil || k.Value.IsNil() {
		return ""
	}
	name := runtime.FuncForPC(k.Value.Pointer()).Name()
	isForeign := func(t reflect.Type) bool { return t.Name() != t.Kind().String() && t != reflect.TypeFor[[]byte]() }
	if !pureName.MatchString(name) || slices.ContainsFunc(slices.Collect(k.Type().Ins()), isForeign) {
		return ""
	}
	return name
}
