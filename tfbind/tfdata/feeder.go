package tfdata

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A reader is a source that is written in Go. It yields elements until yield
// returns false. Files are read so too, since TensorFlow's own readers take a cut
// file for a whole one, and name no file in their errors.
type reader func(path string, yield func(element []*tf.Tensor) bool) error

// A feeder runs the readers of one pass. TensorFlow cannot call Go, so they talk
// through queues.
//
// A run is one reading from the start; Repeat and Interleave make many. The pipeline
// sends wantRun, and takes from offers a run's number and the queue of its replies.
// It then sends wantElement for each reply, and at last endRun. A pipeline may be
// cancelled between any two of these, so no offer is tied to a request.
type feeder struct {
	requests, offers *tf.Tensor
	readers          []reader // all are added before the pipeline starts
	fail             func(error)
	stopped          chan struct{}
}

// The kinds of request.
const (
	wantRun = iota
	wantElement
	endRun
	endPass
)

var (
	requestQueues = queuePool{dtypes: []tf.DType{tf.Int64, tf.Int64, tf.Int64, tf.String}} // kind, run, reader, path
	offerQueues   = queuePool{dtypes: []tf.DType{tf.Int64, tf.Resource}}                   // run, replies
	replyQueues   = queuePool{dtypes: []tf.DType{tf.Bool, tf.Bool, tf.Variant}}            // no failure, more, element
)

// fed returns the dataset of what read yields for path, a string scalar.
func fed(specs []tf.Spec, path *tf.Tensor, read reader) *Dataset {
	replySpecs := []tf.Spec{tf.Input("more", tf.Bool), tf.Input("element", tf.Variant)}
	replies := &Dataset{specs: replySpecs, build: func(p *pass) *tf.Tensor {
		if p.feeder == nil {
			p.feeder = startFeeder(p.fail)
		}
		f, calls := p.feeder, feederCalls()
		f.readers = append(f.readers, read)
		arguments, none := []*tf.Tensor{f.requests, f.offers, tf.Const(len(f.readers) - 1), path}, []*tf.Tensor{}
		attrs := signature(replySpecs, "init_func", calls.open.Body, "next_func", calls.next.Body, "finalize_func", calls.end.Body)
		endless := p.dataset("GeneratorDataset", attrs, arguments, none, none)
		return p.dataset("TakeWhileDataset", signature(replySpecs, "predicate", calls.more.Body), endless, none)
	}}
	return replies.cheaplyMapped(func(reply []*tf.Tensor) []*tf.Tensor {
		return tf.Op("OptionalGetValue", []any{reply[1]}, signature(specs))
	})
}

// feederCalls is the pipeline's side of the talk. open returns what the others take.
var feederCalls = sync.OnceValue(func() (calls struct{ open, next, end, more *function }) {
	scalars := func(dtypes ...tf.DType) (specs []tf.Spec) {
		for _, dtype := range dtypes {
			specs = append(specs, tf.Input("", dtype))
		}
		return specs
	}
	tf.Eagerly(func() {
		calls.open = tracer.Trace("Reader", scalars(tf.Resource, tf.Resource, tf.Int64, tf.String), func(in []*tf.Tensor) []*tf.Tensor {
			requests, offers, reader, path := in[0], in[1], in[2], in[3]
			enqueue(requests, wantRun, 0, reader, path)
			offer := offerQueues.dequeue(offers)
			return []*tf.Tensor{requests, offer[1], offer[0], reader, path}
		})
		state := scalars(tf.Resource, tf.Resource, tf.Int64, tf.Int64, tf.String)
		calls.next = tracer.Trace("Reader", state, func(in []*tf.Tensor) []*tf.Tensor {
			enqueue(in[0], wantElement, in[2], in[3], in[4])
			reply := replyQueues.dequeue(in[1])
			tf.Op("Assert", []any{reply[0], []any{"the source failed"}}, nil)
			return reply[1:]
		})
		calls.end = tracer.Trace("Reader", state, func(in []*tf.Tensor) []*tf.Tensor {
			enqueue(in[0], endRun, in[2], in[3], in[4])
			return in[2:3]
		})
		calls.more = tracer.Trace("Reader", scalars(tf.Bool, tf.Variant), func(reply []*tf.Tensor) []*tf.Tensor { return reply[:1] })
	})
	return calls
})

func startFeeder(fail func(error)) *feeder {
	f := &feeder{requests: requestQueues.take(), offers: offerQueues.take(), fail: fail, stopped: make(chan struct{})}
	go tf.Eagerly(f.serve)
	return f
}

func (f *feeder) serve() {
	var running sync.WaitGroup
	runs := map[int64]*run{}
	defer func() {
		for _, r := range runs {
			r.end()
		}
		requestQueues.giveBack(f.requests)
		offerQueues.giveBack(f.offers)
		running.Wait()
		close(f.stopped)
	}()
	for count := int64(0); ; count++ {
		request := requestQueues.dequeue(f.requests)
		number := request[1].Value().(int64)
		switch r := runs[number]; request[0].Value().(int64) {
		case wantRun:
			runs[count] = &run{replies: replyQueues.take(), wanted: make(chan struct{}, 1), ended: make(chan struct{})}
			enqueue(f.offers, count, runs[count].replies)
		case wantElement:
			if !r.started {
				r.started = true
				read, path := f.readers[request[2].Value().(int64)], request[3].Value().(string)
				running.Go(func() { tf.Eagerly(func() { r.feed(read, path, f.fail) }) })
			}
			r.want()
		case endRun:
			r.end()
			delete(runs, number)
		case endPass:
			return
		}
	}
}

// readerPatience is how long a pass waits at its end for a reader that is blocked, as
// a user's iterator on a channel may be for ever. It stops at its next yield.
const readerPatience = time.Second

// stop ends the runs. The pipeline must be gone. f may be nil.
func (f *feeder) stop() {
	if f == nil {
		return
	}
	// On a goroutine of its own, where an interrupt does not cancel it.
	go tf.Eagerly(func() { enqueue(f.requests, endPass, 0, 0, "") })
	select {
	case <-f.stopped:
	case <-time.After(readerPatience):
	}
}

type run struct {
	replies       *tf.Tensor
	started       bool
	wanted, ended chan struct{}
}

func (r *run) want() {
	select {
	case r.wanted <- struct{}{}:
	default: // a cancelled pipeline asked twice
	}
}

func (r *run) end() {
	close(r.ended)
	if !r.started {
		replyQueues.giveBack(r.replies)
	}
}

// feed answers a run's requests, until it ends.
func (r *run) feed(read reader, path string, fail func(error)) {
	// A cell's function that panics here is reported, and its goroutine is ended.
	err := errors.New("the iterator panicked, or was interrupted")
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("the iterator panicked: %v", cause)
		}
		// A failure that the pipeline never comes to is none of the pass's.
		for r.isWanted() {
			if err != nil {
				fail(err)
			}
			enqueue(r.replies, err == nil, false, op("OptionalNone", nil))
		}
		replyQueues.giveBack(r.replies)
	}()
	err = read(path, func(element []*tf.Tensor) bool {
		if !r.isWanted() {
			return false
		}
		packed := op("OptionalFromValue", nil, element)
		defer packed.Close()
		enqueue(r.replies, true, true, packed)
		return true
	})
}

// isWanted waits for a request, and reports false if the run ends first.
func (r *run) isWanted() bool {
	select {
	case <-r.ended:
		return false
	case <-r.wanted:
		return true
	}
}

// A queuePool keeps queues for later passes, since TensorFlow frees none. They have
// no limit, so only taking from one can block.
type queuePool struct {
	dtypes []tf.DType

	mu   sync.Mutex
	idle []*tf.Tensor
}

func (p *queuePool) take() (queue *tf.Tensor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		queue, p.idle = p.idle[last], p.idle[:last]
		return queue
	}
	tf.Eagerly(func() { queue = op("FIFOQueueV2", tf.Attrs{"component_types": p.dtypes}) })
	return queue
}

func (p *queuePool) giveBack(queue *tf.Tensor) {
	for op("QueueSizeV2", nil, queue).Item() > 0 {
		p.dequeue(queue)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, queue)
}

func (p *queuePool) dequeue(queue *tf.Tensor) []*tf.Tensor {
	return tf.Op("QueueDequeueV2", []any{queue}, tf.Attrs{"component_types": p.dtypes})
}

func enqueue(queue *tf.Tensor, values ...any) { tf.Op("QueueEnqueueV2", []any{queue, values}, nil) }
