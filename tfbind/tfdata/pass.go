package tfdata

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/closure"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type function = closure.Closure[*tf.Graph, *tf.Tensor]

var tracer = closure.TF.(closure.Tracer[*tf.Graph, *tf.Tensor, tf.Spec])

// A pass is what the steps of a dataset are built with, for one run over it.
type pass struct {
	draw   func() *tf.Tensor          // a fresh int64[2] random key
	random randomness                 // of the whole pipeline
	keys   map[*randomStep]*tf.Tensor // so that a dataset that is used twice is the same twice
	*holdings
}

// holdings last until a pass ends.
type holdings struct {
	feeder    *feeder      // nil until a source in Go needs it
	functions []*function  // that were traced for this pass
	handles   []*tf.Tensor // whose memory Go's collector cannot see, and would not hurry to free
	culprits  []func() error

	mu      sync.Mutex
	failure error // the first that arose in Go
}

func newPass() *pass { return &pass{holdings: new(holdings)} }

// buildApart builds d by its own randomness, whatever the rest of p's pipeline has.
func (p *pass) buildApart(d *Dataset, draw func() *tf.Tensor) *tf.Tensor {
	return d.build(&pass{draw, d.random, map[*randomStep]*tf.Tensor{}, p.holdings})
}

// fail notes an error of Go's, which TensorFlow can only pass on as text.
func (h *holdings) fail(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure == nil {
		h.failure = err
	}
}

// abort ends the building of a pass.
func (p *pass) abort(err error) {
	p.fail(err)
	panic(misuse("", "%v", err))
}

// try runs ops of the pass, which are never part of a trace of the caller's.
func (p *pass) try(f func()) error { return tf.Try(func() { tf.Eagerly(f) }) }

func (p *pass) end() {
	for _, t := range p.handles {
		t.Close()
	}
	p.feeder.stop()
	runtime.KeepAlive(p.functions)
}

// run makes a pass over d, until yield returns false.
func (d *Dataset) run(draw func() *tf.Tensor, yield func([]*tf.Tensor) bool) error {
	defer runtime.KeepAlive(d) // and so its functions
	p := newPass()
	defer p.end()
	var iterator *tf.Tensor
	defer func() { iterator.Close() }() // which waits for its threads
	attrs := signature(d.specs)
	err := p.try(func() {
		iterator = tf.Op("AnonymousIteratorV3", nil, attrs)[0]
		tf.Op("MakeIterator", []any{p.buildApart(d, draw), iterator}, nil)
	})
	interrupt := caller.Context()
	for count := 0; ; count++ {
		var element []*tf.Tensor
		if err == nil && interrupt.Err() == nil {
			err = p.try(func() { element = tf.Op("IteratorGetNext", []any{iterator}, attrs) })
		}
		switch {
		case interrupt.Err() != nil:
			return fmt.Errorf("interrupted: %w", interrupt.Err())
		case errors.Is(err, tf.ErrOutOfRange): // how an iterator ends
			return nil
		case err != nil:
			iterator.Close()
			return p.explain(err, count)
		case !yield(element):
			return nil
		}
	}
}

// explain finds the best account of why the pass failed after count elements.
func (p *pass) explain(err error, count int) error {
	p.mu.Lock()
	failure := p.failure
	p.mu.Unlock()
	if failure != nil {
		return failure
	}
	for _, find := range p.culprits {
		if named := find(); named != nil {
			return named
		}
	}
	return plainly(fmt.Sprint("element ", count+1), err)
}

var (
	pipelineBoilerplate = regexp.MustCompile(`Error in user-defined function passed to \S+ transformation with iterator: \S+: |Name: <unknown>, `)
	unevenBatch         = regexp.MustCompile(`^Cannot (batch tensors with different shapes|add tensor to the batch)`)
)

// plainly replaces the op in an error, which the user never called, by where it arose.
func plainly(where string, err error) error {
	e, ok := errors.AsType[*tf.Error](err)
	if !ok {
		return err
	}
	plain := *e
	plain.Op, plain.Operands, plain.Message = where, nil, pipelineBoilerplate.ReplaceAllString(e.Message, "")
	if unevenBatch.MatchString(plain.Message) {
		plain.Message += "; Batch wants elements of one shape, so Resize or Reshape them in a Map, or use PaddedBatch"
	}
	return &plain
}

// op runs an op and returns its first output.
func op(name string, attrs tf.Attrs, inputs ...any) *tf.Tensor { return tf.Op(name, inputs, attrs)[0] }

// dataset runs an op that makes a dataset. An input is a tensor, a list of them or
// a Go value.
func (p *pass) dataset(name string, attrs tf.Attrs, inputs ...any) *tf.Tensor {
	lists := make([][]*tf.Tensor, len(inputs))
	for i, in := range inputs {
		list, isList := in.([]*tf.Tensor)
		if !isList {
			list = []*tf.Tensor{tf.Const(in)}
		}
		lists[i] = list
	}
	handle := tracer.Op(name, attrs, lists...)
	p.handles = append(p.handles, handle)
	return handle
}

// signature returns the attributes that describe elements, and more by name and value.
func signature(specs []tf.Spec, more ...any) tf.Attrs {
	dtypes, shapes := make([]tf.DType, len(specs)), make([][]int, len(specs))
	for i, s := range specs {
		dtypes[i], shapes[i] = s.DType, s.Shape
	}
	attrs := tf.Attrs{"output_types": dtypes, "output_shapes": shapes}
	for i := 0; i < len(more); i += 2 {
		attrs[more[i].(string)] = more[i+1]
	}
	return attrs
}

// shapesOnly is signature for the ops that take the dtypes from their inputs.
func shapesOnly(specs []tf.Spec) tf.Attrs {
	return tf.Attrs{"output_shapes": signature(specs)["output_shapes"]}
}
