package tf

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// request is one run, with its names looked up.
type request struct {
	op      string
	fed     []tfbind.Output
	values  []*Tensor
	fetches []*port
	options []byte // a RunOptions
}

func (r *request) feed(p *port, value *Tensor) {
	r.fed, r.values = append(r.fed, p.output), append(r.values, value)
}

// limits are what ends a run early: its caller's context, and the user's interrupt.
type limits struct{ ctx, interrupt context.Context }

func (l limits) err() error { return cmp.Or(l.ctx.Err(), l.interrupt.Err()) }

func (l limits) check(op string) {
	if err := l.err(); err != nil {
		panic(wrapError(op, err))
	}
}

// receiveWithin waits for c, and reports false if a limit comes first.
func receiveWithin[T any](l limits, c <-chan T) (value T, received bool) {
	select {
	case value = <-c:
		return value, true
	default: // asking a context for its channel may make one
	}
	select {
	case value = <-c:
		return value, true
	case <-l.ctx.Done():
	case <-l.interrupt.Done():
	}
	return value, false
}

// run returns a tensor or nil for each of r's fetches.
func (s *Session) run(ctx context.Context, r *request) (results []*Tensor) {
	g, l := s.graph, limits{ctx, caller.Context()}
	l.check(r.op)
	if tracing() {
		panic(errorf(r.op, nil, "a trace would run the session only once and keep that result; run it outside the traced function, or call the model's or graph's Func").with(ErrFailedPrecondition))
	}
	if len(r.fetches) == 0 {
		panic(errorf(r.op, nil, "nothing is fetched; name a tensor or a node to run"))
	}
	g.mu.Lock()
	hasRefs, initializers := g.hasRefs, g.state.initializers
	for _, v := range g.state.eager {
		if read := g.state.reads[v].output; !slices.Contains(r.fed, read) {
			r.feed(&port{output: read}, v)
		}
	}
	g.mu.Unlock()
	s.initialize(r.op, initializers)

	p := s.planFor(l, r)
	began := time.Now()
	switch {
	case p.waits:
		// It takes no turn, since it may wait for a later run; nor is it left behind,
		// where it could take what is meant for one.
		results = s.executeWatched(l, p, r)
	case ctx.Done() == nil:
		results = s.executeInTurn(l, p, r)
	default:
		results = s.executeOrAbandon(l, p, r)
	}
	inspectRun(r, results, began)
	for i, t := range results {
		// The result may be the very memory that the next run updates.
		if hasRefs && t != nil && t.dtype.hasValues() {
			results[i] = deepCopy(t)
			t.Close()
		}
	}
	if len(tapesOpen()) > 0 {
		recordOpaque(r.op, r.values, slices.DeleteFunc(slices.Clone(results), func(t *Tensor) bool { return t == nil }))
	}
	return results
}

var deepCopyOp = prepare("DeepCopy", nil)

// deepCopy is unseen by traces and tapes.
func deepCopy(t *Tensor) *Tensor {
	inputs := []*Tensor{t}
	return deepCopyOp.prepared().kernelFor(inputs, nil).execute("", inputs, nil)[0]
}

// initialize gives their first values to the variables added since the last run.
func (s *Session) initialize(op string, initializers []tfbind.Node) {
	if len(initializers) == 0 {
		return
	}
	s.initializing.Lock()
	defer s.initializing.Unlock()
	for ; s.initialized < len(initializers); s.initialized++ {
		s.execute(&request{op: op, fetches: []*port{targetPort(initializers[s.initialized])}})
	}
}

func targetPort(node tfbind.Node) *port { return &port{output: tfbind.Output{Node: node, Index: -1}} }

// executeInTurn is for a caller without a deadline.
func (s *Session) executeInTurn(l limits, p *runPlan, r *request) (results []*Tensor) {
	t := s.turns.take(l, r.op)
	defer func() { s.turns.free <- t }()
	err := Try(func() { results = s.executeTimed(p, p.request(r, t.flag)) })
	if err != nil {
		l.check(r.op)
		panic(err)
	}
	return results
}

// executeOrAbandon runs r on another goroutine, since a kernel that has begun runs to its end.
func (s *Session) executeOrAbandon(l limits, p *runPlan, r *request) []*Tensor {
	t := s.turns.take(l, r.op)
	planned, finished, abandoned := p.request(r, t.flag), make(chan error), make(chan struct{})
	var results []*Tensor
	s.users.share()
	go func() {
		defer s.users.leave()
		err := Try(func() { results = s.executeTimed(p, planned) })
		select {
		case finished <- err:
		case <-abandoned:
			for _, result := range results {
				result.Close()
			}
			t.flag.lower()
		}
		s.turns.free <- t
	}()
	err, received := receiveWithin(l, finished)
	if !received {
		t.flag.raise()
		close(abandoned)
	}
	if !received || err != nil {
		l.check(r.op)
		panic(err)
	}
	return results
}

// briefRun is the time under which handing a run's ops to a pool of threads costs
// more than running several at once can save.
const briefRun = 500 * time.Microsecond

// onCallingThread is a RunOptions.
var onCallingThread = pb.New().PutInt(field.RunOptionsInterOpThreadPool, -1)

// executeTimed is for a run that never waits, and so needs no second thread.
func (s *Session) executeTimed(p *runPlan, r *request) []*Tensor {
	if p.brief.Load() {
		r.options = onCallingThread
	}
	defer func(start time.Time) { p.brief.Store(time.Since(start) < briefRun) }(time.Now())
	return s.executeInStep(r)
}

// executeInStep keeps a model's variables in step with their eager twins.
func (s *Session) executeInStep(r *request) []*Tensor {
	twins := s.twins.Load()
	if twins == nil {
		return s.execute(r)
	}
	twins.push(s)
	failed := true
	defer func() {
		if failed { // it may have changed some too, but its own error is the one to tell
			_ = Try(func() { twins.pull(s) })
		}
	}()
	results := s.execute(r)
	failed = false
	twins.pull(s)
	return results
}

// execute runs r in one crossing.
func (s *Session) execute(r *request) []*Tensor {
	outputs := make([]tfbind.Output, 0, len(r.fetches))
	var targets []tfbind.Node
	for _, p := range r.fetches {
		if p.output.Index < 0 {
			targets = append(targets, p.output.Node)
		} else if !slices.Contains(r.fed, p.output) {
			outputs = append(outputs, p.output)
		}
	}
	var (
		heldRoom   [8]*Tensor
		handleRoom [8]tfbind.Handle
	)
	held := append(heldRoom[:0], r.values...)
	for i, t := range held {
		if t.resource != nil {
			held[i] = t.snapshot()
			defer held[i].Close()
		}
	}
	handles := acquireAll(r.op, held, handleRoom[:0])
	defer releaseAll(held)
	fetched := make([]tfbind.Result, len(outputs))
	if len(outputs)+len(targets) > 0 {
		if err := s.native.Run(r.options, r.fed, handles, outputs, fetched, targets); err != nil {
			panic(wrapError(r.op, err))
		}
	}
	results := make([]*Tensor, len(r.fetches))
	for i, p := range r.fetches {
		// TensorFlow refuses to fetch what is fed.
		if at := slices.Index(r.fed, p.output); at >= 0 {
			results[i] = held[at].alias("")
		} else if p.output.Index >= 0 {
			results[i], fetched = adopt(&fetched[0]), fetched[1:]
		}
	}
	return results
}
