package tf

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A tape notes the ops that depend on its sources. It follows tensors, not a
// goroutine, so it sees work that the loss function hands to other goroutines.
// It may also note another tape's work on a shared variable; the backward pass
// never visits that, since the loss does not depend on it.
type tape struct {
	mu      sync.Mutex
	open    bool
	slots   map[*Tensor]int // the followed tensors, numbered; the sources come first
	makers  []int           // for each slot, the entry that made it; -1 for a source
	entries []entry         // each after those that made its inputs
	tensors []*Tensor       // the inputs and outputs of all entries, which saves allocations

	gradients []*Tensor // for each slot, during the backward pass
	call      call
}

// entry is an op on a tape, or with a nil kernel something that stands for one.
type entry struct {
	kernel          *kernel
	custom          *customRule
	site            *site
	device          string // as asked for; its gradient is computed there too
	inputs, outputs []*Tensor
}

var (
	openTapes   atomic.Pointer[[]*tape] // replaced, never changed
	openTapesMu sync.Mutex
	idleTapes   = sync.Pool{New: func() any { return &tape{slots: map[*Tensor]int{}} }}
)

func tapesOpen() []*tape {
	if tapes := openTapes.Load(); tapes != nil {
		return *tapes
	}
	return nil
}

// watch runs f with the tape following sources.
func (tp *tape) watch(sources []*Tensor, f func() *Tensor) *Tensor {
	tp.mu.Lock()
	for _, t := range sources {
		tp.follow(t, -1)
	}
	tp.mu.Unlock()
	tp.setOpen(true)
	defer tp.setOpen(false)
	return f()
}

func (tp *tape) setOpen(open bool) {
	tp.mu.Lock()
	tp.open = open
	tp.mu.Unlock()

	openTapesMu.Lock()
	defer openTapesMu.Unlock()
	switch tapes := tapesOpen(); {
	case open:
		openTapes.Store(new(append(slices.Clip(tapes), tp)))
	case len(tapes) == 1:
		openTapes.Store(nil)
	default:
		openTapes.Store(new(slices.DeleteFunc(slices.Clone(tapes), func(other *tape) bool { return other == tp })))
	}
}

// recycle drops a closed tape's hold on tensors, and keeps its room for the next.
func (tp *tape) recycle() {
	clear(tp.slots)
	clear(tp.entries)
	clear(tp.tensors)
	clear(tp.gradients)
	tp.makers, tp.entries, tp.tensors, tp.call = tp.makers[:0], tp.entries[:0], tp.tensors[:0], call{}
	idleTapes.Put(tp)
}

func (tp *tape) follow(t *Tensor, maker int) {
	if !tp.follows(t) {
		tp.slots[t] = len(tp.makers)
		tp.makers = append(tp.makers, maker)
	}
}

func (tp *tape) follows(t *Tensor) bool {
	_, ok := tp.slots[t]
	return ok
}

// differentiable reports whether a gradient can reach t. Integers and bools only
// jump. A variant may hide floats, so it is followed to have its ops refused.
func (t *Tensor) differentiable() bool {
	return t.dtype.IsFloat() || t.dtype.IsComplex() || t.dtype == Variant
}

// note adds an op, if it bears on the tape. The caller holds tp.mu.
func (tp *tape) note(k *kernel, custom *customRule, at *site, device string, inputs, outputs []*Tensor) {
	if !slices.ContainsFunc(inputs, tp.follows) && (custom == nil || !tp.follows(custom.replaced)) {
		return
	}
	for _, t := range outputs {
		if t.differentiable() {
			tp.follow(t, len(tp.entries))
		}
	}
	start := len(tp.tensors)
	tp.tensors = append(append(tp.tensors, inputs...), outputs...)
	kept := slices.Clip(tp.tensors[start:])
	tp.entries = append(tp.entries, entry{k, custom, at, device, kept[:len(inputs):len(inputs)], kept[len(inputs):]})
}

// record is told of every op after it has run or joined a graph. Both slices are
// on the caller's stack.
//
// The inputs are as the user gave them, so in a trace some may be eager. A
// variable appears only where an op takes its handle, above all as the input of
// ReadVariableOp, whose output the other ops then take.
func record(k *kernel, at *site, inputs, outputs []*Tensor) {
	if len(outputs) == 0 || len(tapesOpen()) == 0 && !outputs[0].graph.explicit() {
		return
	}
	if slices.ContainsFunc(outputs, (*Tensor).differentiable) && !stopsGradient(k.def.Name) {
		keep(k, nil, at, inputs, outputs)
	}
}

func stopsGradient(op string) bool {
	return op == "StopGradient" || op == "ZerosLike" || op == "OnesLike"
}

// tell is record for what stands in place of ops.
func tell(custom *customRule, inputs, outputs []*Tensor) { keep(nil, custom, nil, inputs, outputs) }

// keep passes an entry to whoever keeps it: an explicit graph, or the open tapes.
func keep(k *kernel, custom *customRule, at *site, inputs, outputs []*Tensor) {
	if len(outputs) > 0 && outputs[0].graph.explicit() {
		outputs[0].graph.remember(k, custom, inputs, outputs)
		// A branch or a loop reads variables through the graph around it.
		if !tracing() {
			return
		}
	}
	device := currentScope().device
	for _, tp := range tapesOpen() {
		tp.mu.Lock()
		if tp.open {
			tp.note(k, custom, at, device, inputs, outputs)
		}
		tp.mu.Unlock()
	}
}

// recordOpaque tells the tapes of results that come from inputs by other means
// than ops, so that a gradient through them is an error rather than missing.
func recordOpaque(name string, inputs, outputs []*Tensor) {
	tell(&customRule{name: name, reason: "it has no gradient, though the model's or graph's Func has"}, inputs, outputs)
}

// recording reports whether a tape follows t. A [Func] that is called on such a
// tensor, or has captured one, runs its ops one by one for the tape to see.
func recording(t *Tensor) bool {
	return slices.ContainsFunc(tapesOpen(), func(tp *tape) bool {
		tp.mu.Lock()
		defer tp.mu.Unlock()
		return tp.open && tp.follows(t)
	})
}
