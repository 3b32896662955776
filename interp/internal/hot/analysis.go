package hot

import (
	"math"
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
	m.weight, m.work, m.large = m.Code.Size, m.Code.Size, m.largeValues()
	for s := range m.Statements() {
		call, ok := s.(*ir.Call)
		if !ok {
			m.assignsNumbers = m.assignsNumbers || b.mayAssignNumber(s)
			continue
		}
		callee := b.callee(call.Callee)
		if callee == nil {
			brief = brief && endsSoon(call)
			continue
		}
		b.measure(callee)
		brief, unguarded = brief && callee.brief, max(unguarded, callee.margin+1)
		m.assignsNumbers, m.work = m.assignsNumbers || callee.assignsNumbers, min(m.work+callee.work, briefWork)
		if callee.isSmall() {
			m.weight += callee.weight
		}
		if callee != m && !callee.isHeavy() {
			m.large += callee.large
		}
	}
	m.brief = brief && m.work < briefWork
	m.margin = max(0, machine.MaxDepth-stackBudget/(1+8*len(m.Variables)+m.large))
	if m.brief {
		m.margin = max(m.margin, unguarded)
	}
}

const (
	briefWork   = 100_000
	smallWeight = 60
)

// isHeavy reports whether m must not be inlined, since that would add to every frame of its caller.
func (m *member) isHeavy() bool { return m.large > 1<<10 }

// canInline reports whether m may be written out at a call. The compiler would not
// inline it by itself, since registers make a function look several times its size.
func (m *member) canInline() bool { return m.weight <= smallWeight && !m.isHeavy() && !m.Code.Defers }

func (m *member) isSmall() bool { return m.brief && m.canInline() }

// homes returns the one part of a block that uses each register, or nil if several do.
func (m *member) homes() map[*ir.Register]*ir.Block {
	homes := map[*ir.Register]*ir.Block{}
	for _, r := range slices.Concat(m.Params, m.Results) {
		homes[r] = nil
	}
	for _, block := range slices.Concat(m.parts...) {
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
	applied := map[*ir.Register]*member{}
	for s := range m.Statements() {
		if call, ok := s.(*ir.Call); ok && call.Operation() != nil {
			if of := b.closureFrom(call); of != nil {
				applied[call.Targets[0]] = of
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
		deleteRegisters(applied, others)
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

// largeValues errs on the large side. Small values fit in the room that every call has.
func (m *member) largeValues() (size int) {
	const small, largestLocal = 128, 128 << 10 // the compiler puts larger ones on the heap
	count := func(t reflect.Type, limit uintptr) {
		if small < t.Size() && t.Size() <= limit {
			size += 2 * int(t.Size())
		}
	}
	countPassed := func(function reflect.Type) {
		for _, t := range slices.Concat(slices.Collect(function.Ins()), slices.Collect(function.Outs())) {
			count(t, math.MaxInt32)
		}
	}
	countPassed(m.Code.Func().Signature())
	for s := range m.Statements() {
		if call, ok := s.(*ir.Call); ok {
			countPassed(call.Callee.Type())
		}
		for _, r := range s.Writes() {
			count(r.Of, largestLocal)
			if allocates(s) {
				count(r.Of.Elem(), largestLocal)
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

var pureName = regexp.MustCompile(`^(bytes|math|math/bits|strings|unicode|unicode/utf8)\.[A-Z]\w*$`)

// pureFunction returns the name of a function of numbers and text that a program had
// better import, since the compiler inlines it or has an instruction for it; or "".
func pureFunction(fn ir.Expr) string {
	k, ok := fn.(*ir.Constant)
	if !ok || k.Operation != nil || k.Value.IsNil() {
		return ""
	}
	name := runtime.FuncForPC(k.Value.Pointer()).Name()
	isNotBasic := func(t reflect.Type) bool { return t.Name() != t.Kind().String() }
	isForeign := func(t reflect.Type) bool { return isNotBasic(t) && t != reflect.TypeFor[[]byte]() }
	// A slice that an inlined function makes could have another capacity.
	if !pureName.MatchString(name) || slices.ContainsFunc(slices.Collect(k.Type().Ins()), isForeign) || slices.ContainsFunc(slices.Collect(k.Type().Outs()), isNotBasic) {
		return ""
	}
	return name
}
