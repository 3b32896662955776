package tf

// Every op goes through dispatch, which runs it eagerly or adds it to a graph or
// trace, and then tells the tape. Inside the package, ops are written so:
//
//	var addOp = prepare("AddV2", nil)          // loads nothing until it is used
//	addOp.call(x, operand("Add", y, x))        // the first output; applyAll gives all
//	apply("Sum", Attrs{"keep_dims": keep}, x, int32s("Sum", axes...)) // attributes that vary
//
// List inputs are passed flat; an op with lists of different lengths needs Op.
// Dispatch checks for nil and closed inputs and for dtypes that don't mix, and
// reads variables. operand, operandAs and int32s (operand.go) convert Go values;
// their results may be shared, so pass them to an op and never to the user.
// Panic with errorf; call mustBeUsable before reading t.dtype or t.shape, which
// in a graph may hold -1 or be nil. t.value() reads a variable and is otherwise
// t; t.graph != nil says that t is symbolic. While tracing, Const stays eager and
// every op is symbolic; Eagerly suspends that.

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
)

// fixedOp is an op with constant attributes, which is looked up only once.
type fixedOp struct {
	name  string
	attrs Attrs
	found atomic.Pointer[prepared]
}

func prepare(name string, attrs Attrs) *fixedOp { return &fixedOp{name: name, attrs: attrs} }

func (op *fixedOp) prepared() *prepared {
	p := op.found.Load()
	if p == nil {
		p = lookup(op.name, op.attrs)
		op.found.Store(p)
	}
	return p
}

func (op *fixedOp) call(inputs ...*Tensor) *Tensor { return op.prepared().call(inputs) }

// apply runs an op and returns its first output, or nil if it has none.
func apply(name string, attrs Attrs, inputs ...*Tensor) *Tensor {
	return lookup(name, attrs).call(inputs)
}

func applyAll(name string, attrs Attrs, inputs ...*Tensor) []*Tensor {
	return dispatch(lookup(name, attrs).kernelFor(inputs, nil), inputs, nil)
}

func (p *prepared) call(inputs []*Tensor) *Tensor {
	var room [4]*Tensor // stays nil if there is no output
	return dispatch(p.kernelFor(inputs, nil), inputs, room[:0])[:1][0]
}

// dispatch runs k on inputs that it takes, and appends the results to the empty outputs.
func dispatch(k *kernel, inputs, outputs []*Tensor) []*Tensor {
	return currentScope().dispatch(k, inputs, outputs)
}

func (s scope) dispatch(k *kernel, inputs, outputs []*Tensor) []*Tensor {
	g := s.graphFor(k.def.Name, inputs)
	var room [8]*Tensor
	inputs = append(room[:0], inputs...)
	for i, t := range inputs {
		switch {
		case t.resource == nil:
		case k.handles[i]:
			watch.Variables.Send(t)
		default:
			inputs[i] = t.readInto(g, s.hold)
		}
	}
	s.site = s.siteToKeep(g)
	switch {
	case g != nil:
		outputs = append(outputs, g.apply("", step{kernel: k, site: s.site, device: s.device, inputs: slices.Clone(inputs)})...)
	case checkingNaN():
		outputs = append(outputs, s.checked(k, slices.Clone(inputs))...)
	default:
		outputs = k.executeRecorded(s.device, inputs, outputs)
	}
	k.meaning.mark(inputs, outputs)
	record(k, s.site, inputs, outputs)
	switch {
	case s.hold == nil:
	case !readsVariable(k.def.Name):
		s.hold.hadEffects = s.hold.hadEffects || k.def.Stateful && k.def.Name != "Assert"
	case outputs[0].differentiable():
		stop := callerKernel("StopGradient", nil, outputs[:1])
		outputs[0] = s.dispatch(stop, outputs[:1], nil)[0]
	}
	return outputs
}

// execute runs k eagerly, in one crossing.
func (k *kernel) execute(device string, inputs, outputs []*Tensor) []*Tensor {
	ctx := eagerContext()
	var (
		heldRoom   [8]*Tensor
		handleRoom [8]tfbind.Handle
		resultRoom [2]tfbind.Result
	)
	held := heldRoom[:0]
	for _, t := range inputs {
		held = append(held, t.handleOrSelf())
	}
	handles := acquireAll(k.def.Name, held, handleRoom[:0])
	results := slices.Grow(resultRoom[:0], k.outputs)[:k.outputs]

	idle := k.idleOn(device)
	op := idle.Swap(nil)
	if op == nil {
		op = k.newOp(device)
	}
	var err error
	kernelCache.inUse.RLock()
	if k.blocks {
		err = executeInterruptibly(ctx, op, handles, results)
	} else {
		// Placing an op takes time, and one device leaves no choice.
		settled := k.runs == k.def.Name && len(deviceNames()) == 1
		err = ctx.Execute(op, settled, handles, results, tfbind.Cancellation{})
	}
	kernelCache.inUse.RUnlock()
	releaseAll(held)
	if err != nil {
		op.Delete()
		panic(k.failure(err, device, inputs))
	}
	idle.put(op)
	runtime.KeepAlive(k) // whose cleanup deletes the idle op
	for i := range results {
		outputs = append(outputs, adopt(&results[i]))
	}
	if openTraces.Load() != 0 {
		noteStrays(k, inputs, outputs)
	}
	return outputs
}

func (k *kernel) newOp(device string) *tfbind.Op {
	if !k.idle.ran.Swap(true) {
		countKernel(k)
	}
	return tfbind.NewOp(k.runs, device, k.attrs)
}

func executeInterruptibly(ctx tfbind.Context, op *tfbind.Op, in []tfbind.Handle, out []tfbind.Result) error {
	cancellation := tfbind.NewCancellation()
	defer cancellation.Delete()
	interrupt := caller.Context()
	defer whenDone(interrupt, cancellation.Cancel)()
	err := ctx.Execute(op, false, in, out, cancellation)
	if err != nil && interrupt.Err() != nil {
		return interrupt.Err()
	}
	return err
}

// whenDone is context.AfterFunc with a stop that waits for f, if f has started.
func whenDone(ctx context.Context, f func()) (stop func()) {
	finished := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(finished)
		f()
	})
	return func() {
		if !prevent() {
			<-finished
		}
	}
}
