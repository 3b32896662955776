package tf

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
)

func init() {
	watch.NeverTrain = func(variable any) { variable.(*Tensor).origin = &origin{trainable: false} }
	watch.Trainable = func(variable any) bool {
		o := variable.(*Tensor).origin
		return o == nil || o.trainable
	}
}

// anonymous is the shared_name that makes a resource live as long as its handles.
const anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

var (
	assignVariableOp    = prepare("AssignVariableOp", nil)
	assignAddVariableOp = prepare("AssignAddVariableOp", nil)
	assignSubVariableOp = prepare("AssignSubVariableOp", nil)
	readVariableOps     = func() (ops [32]*fixedOp) {
		for d := range ops {
			ops[d] = prepare("ReadVariableOp", Attrs{"dtype": DType(d)})
		}
		return ops
	}()
)

// Variable returns a tensor whose value can change, starting as initial, a
// tensor or a Go value. Its dtype and shape are fixed. An op reads the value of
// that moment, in a traced function as well. It lives on the device of the
// surrounding [OnDevice], if any.
func Variable(initial any) *Tensor {
	value := operandAs("Variable", initial, 0)
	if value.graph != nil {
		value = value.graph.evaluate(value)
	}
	for g := currentScope().trace; g != nil && g.trace != nil; g = g.trace.outer {
		g.trace.madeVariable.Store(true)
	}
	v := &Tensor{dtype: value.dtype, shape: value.Shape()}
	Eagerly(func() {
		v.resource = apply("VarHandleOp", Attrs{"dtype": v.dtype, "shape": v.shape, "shared_name": anonymous})
		v.resource.holdBytes(int64(elements(v.shape) * v.dtype.Size()))
		assignVariableOp.call(v, value)
	})
	return v
}

// Assign gives the variable t a value of its shape, or a scalar to fill it with,
// and returns t. For a variable of a [Graph] it returns a node that assigns when
// it is fetched.
func (t *Tensor) Assign(value any) *Tensor { return t.update("Assign", assignVariableOp, value) }

// AssignAdd adds value, which may be broadcast, to the variable t. It returns
// what [Tensor.Assign] does.
func (t *Tensor) AssignAdd(value any) *Tensor {
	return t.update("AssignAdd", assignAddVariableOp, value)
}

// AssignSub subtracts value, which may be broadcast, from the variable t. It
// returns what [Tensor.Assign] does.
func (t *Tensor) AssignSub(value any) *Tensor {
	return t.update("AssignSub", assignSubVariableOp, value)
}

func (t *Tensor) update(name string, op *fixedOp, v any) *Tensor {
	value := operand(name, v, t)
	mustBeUsable(name, t, value)
	switch {
	case t.resource == nil:
		panic(errorf(name, []*Tensor{t, value}, "only a variable can change; make one with tf.Variable"))
	case t.dtype != value.dtype:
		panic(errorf(name, []*Tensor{t, value}, "the dtypes %v and %v don't mix; convert the value with Cast", t.dtype, value.dtype))
	case fullyKnown(value.shape) && slices.Equal(t.shape, value.shape):
	case len(value.shape) == 0 && value.shape != nil, op != assignVariableOp && broadcastsTo(value.shape, t.shape):
		value = apply("BroadcastTo", nil, value, int32s(name, t.shape...))
	case compatible(t.shape, value.shape):
		value = apply("EnsureShape", Attrs{"shape": t.shape}, value)
	default:
		panic(errorf(name, []*Tensor{t, value}, "the shapes differ, and a variable keeps its own"))
	}
	if t.graph != nil && !tracing() {
		return t.graph.update(op, t, value)
	}
	op.call(t, value)
	return t
}

func broadcastsTo(from, to []int) bool {
	return from != nil && len(from) <= len(to) &&
		slices.EqualFunc(from, to[len(to)-len(from):], func(a, b int) bool { return a == b || a == 1 || a < 0 })
}

// value returns t, or if t is a variable its value at this point of the program.
func (t *Tensor) value() *Tensor {
	if t.resource == nil {
		return t
	}
	s := currentScope()
	return t.readInto(s.graphFor("ReadVariableOp", []*Tensor{t}), s.hold)
}

func readsVariable(op string) bool {
	return op == "ReadVariableOp" || op == "ResourceGather" || op == "ResourceGatherNd"
}

// readInto reads the variable t in g, or eagerly if g is nil. Under a hold, no gradient
// reaches it: not even zeros through a Cond, which would let an optimizer decay it.
func (t *Tensor) readInto(g *Graph, h *hold) *Tensor {
	// A branch of a Cond that only reads is then a pure function, with a gradient.
	for g != nil && g.trace != nil && g.trace.branch && !g.touches(t) {
		g = g.trace.outer
	}
	var room [1]*Tensor
	return scope{trace: g, hold: h}.dispatch(t.readKernel(), []*Tensor{t}, room[:0])[0]
}

// snapshot reads an eager variable, unseen by traces and tapes.
func (t *Tensor) snapshot() *Tensor {
	var room [1]*Tensor
	return t.readKernel().execute("", []*Tensor{t}, room[:0])[0]
}

func (t *Tensor) readKernel() *kernel {
	return readVariableOps[t.dtype].prepared().kernelFor([]*Tensor{t}, nil)
}

func (t *Tensor) handleOrSelf() *Tensor {
	if t.resource != nil {
		return t.resource
	}
	return t
}
