package tf

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind"
)

// A watchdog ends one run's waits, which the C API can do only by closing the session.
// It is a few hidden nodes that join the run: watch waits on a queue of its own,
// and fails if it gets false, whereupon TensorFlow cancels the run's other waits.
// finish sends true once the fetches are done; cancel, which is run by itself, sends false.
type watchdog struct {
	watch, finish, cancel, size *port
}

// executeWatched is for a run that may wait for ever.
func (s *Session) executeWatched(l limits, p *runPlan, r *request) (results []*Tensor) {
	flag := newStopFlag()
	watched := p.request(r, flag)
	if l.ctx.Done() == nil && l.interrupt.Done() == nil {
		return s.executeInStep(watched)
	}
	w := p.takeWatchdog(s.graph)
	defer p.putWatchdog(w)
	step := func(fetch *port) (t *Tensor, err error) {
		defer catch(&err)
		// The pool's threads may all be busy.
		return s.execute(&request{op: r.op, fetches: []*port{fetch}, options: onCallingThread})[0], nil
	}
	cancel := func() {
		flag.raise()
		_, _ = step(w.cancel) // it fails only if the session is closing, which cancels too
	}
	stop, stopInterrupt := whenDone(l.ctx, cancel), whenDone(l.interrupt, cancel)
	watched.fetches = append(slices.Clip(watched.fetches), w.watch, w.finish)
	err := Try(func() { results = s.executeInStep(watched)[:len(r.fetches)] })
	stop()
	stopInterrupt()

	// A message left in the queue would be taken for one of the next run's.
	for err != nil || l.err() != nil {
		if left, err := step(w.size); err != nil || left.Item() == 0 {
			break
		}
		_, _ = step(w.watch)
	}
	if err != nil {
		l.check(r.op)
		panic(err)
	}
	return results
}

func (p *runPlan) takeWatchdog(g *Graph) (w *watchdog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.watchdogs) - 1
	if last < 0 {
		return g.addWatchdog(p.fetches)
	}
	w, p.watchdogs = p.watchdogs[last], p.watchdogs[:last]
	return w
}

func (p *runPlan) putWatchdog(w *watchdog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchdogs = append(p.watchdogs, w)
}

func (g *Graph) addWatchdog(fetches []*port) *watchdog {
	defer g.lock("Run")()
	add := func(after []tfbind.Node, op string, attrs Attrs, inputs ...*Tensor) tfbind.Node {
		return g.addAfter(after, g.unique(hiddenPrefix+op), op, attrs, inputs...)
	}
	first := func(node tfbind.Node) *Tensor { return g.outputsOf(node)[0] }
	oneBool := Attrs{"component_types": []DType{Bool}}
	queue := first(add(nil, "FIFOQueueV2", oneBool))
	send := func(after []tfbind.Node, message bool) *port {
		value := first(add(nil, "Const", Attrs{"dtype": Bool, "value": message}))
		return targetPort(add(after, "QueueEnqueueV2", nil, queue, value))
	}
	message := first(add(nil, "QueueDequeueV2", oneBool, queue))
	var awaited []tfbind.Node
	for _, p := range fetches {
		// A call's node counts as done once its effects are, before its results.
		if node := p.output.Node; p.output.Index < 0 {
			awaited = append(awaited, node)
		} else {
			awaited = append(awaited, add(nil, "Identity", nil, g.tensorOf(p.output)))
		}
	}
	// Unlike other ops, this one also runs after a branch that was not taken.
	done := add(awaited, "ControlTrigger", nil)
	return &watchdog{
		watch:  targetPort(add(nil, "Assert", nil, message, message)),
		finish: send([]tfbind.Node{done}, true),
		cancel: send(nil, false),
		size:   &port{output: tfbind.Output{Node: add(nil, "QueueSizeV2", nil, queue)}},
	}
}
