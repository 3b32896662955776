package tf

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// Feeds holds the inputs of a run or call by name. A value is a [*Tensor], or a Go
// value, which takes the input's dtype if it fits.
type Feeds map[string]any

// Session runs a graph, and holds the state of its variables and queues. The graph
// may go on growing.
type Session struct {
	graph   *Graph
	native  tfbind.Session
	bytes   int64 // an estimate of the native memory that it holds
	cleanup runtime.Cleanup

	running sync.RWMutex // read-locked by runs, so that Close can wait for them
	closing sync.Once
	closed  bool

	ports sync.Map              // name to *port
	twins atomic.Pointer[twins] // of a model whose variables are in eager use
	brief atomic.Bool           // the last run took less than briefRun

	mu          sync.Mutex
	initialized int                    // how many of the graph's initializers have run
	watchdogs   map[string][]*watchdog // idle ones, by the fetches that they wait for
}

// sessionBytes is about what TensorFlow spends on a session of a small graph.
const sessionBytes = 2 << 20

// NewSession starts a session on g with the default [Config].
func NewSession(g *Graph) (*Session, error) { return Config{}.NewSession(g) }

// NewSession starts a session on g.
func (c Config) NewSession(g *Graph) (s *Session, err error) {
	defer catch(&err)
	defer g.lock("NewSession")()
	if g.trace != nil {
		return nil, errorf("NewSession", nil, "the graph is a traced function's; call that function instead")
	}
	if err := c.check(); err != nil {
		return nil, wrapError("NewSession", err)
	}
	native, err := tfbind.NewSession(g.native, c.encode())
	if err != nil {
		return nil, wrapError("NewSession", err)
	}
	return newSession(g, native, sessionBytes), nil
}

func newSession(g *Graph, native tfbind.Session, bytes int64) *Session {
	s := &Session{graph: g, native: native, bytes: bytes, watchdogs: map[string][]*watchdog{}}
	s.cleanup = runtime.AddCleanup(s, func(native tfbind.Session) {
		_ = errors.Join(native.Close(), native.Delete()) // nobody is left to tell
		refund(bytes)
	}, native)
	charge(bytes)
	return s
}

// Graph returns the graph that s runs.
func (s *Session) Graph() *Graph { return s.graph }

// Close cancels the runs under way and frees s now, rather than soon after it
// becomes unreachable. Closing twice does nothing.
func (s *Session) Close() (err error) {
	if s == nil || s.graph == nil {
		return nil
	}
	s.closing.Do(func() {
		s.cleanup.Stop()
		err = s.native.Close()
		s.running.Lock()
		defer s.running.Unlock()
		s.closed = true
		err = errors.Join(err, s.native.Delete())
		refund(s.bytes)
	})
	return err
}

// Run feeds the graph, runs what the fetches need, and returns a tensor for each
// of them. A name is a node's, such as "y", or an output's, such as "y:0". A node
// without outputs is run for its effect, and gives nil.
//
// In a cell, the user's interrupt cancels the run as [Session.RunContext] says.
func (s *Session) Run(feeds Feeds, fetches ...string) ([]*Tensor, error) {
	return s.RunContext(context.Background(), feeds, fetches...)
}

// RunContext is [Session.Run], but gives up when ctx is done. That ends a loop, or
// a wait such as on an empty queue; other ops of a run that has begun still finish.
// The session stays usable.
func (s *Session) RunContext(ctx context.Context, feeds Feeds, fetches ...string) (results []*Tensor, err error) {
	defer catch(&err)
	r := request{op: "Run"}
	defer s.use(r.op)()
	for name, value := range feeds {
		p := s.port(r.op, name)
		r.feed(p, p.convert(r.op, name, value))
	}
	for _, name := range fetches {
		r.fetches = append(r.fetches, s.port(r.op, name))
	}
	return s.run(ctx, &r), nil
}

// use keeps s and its graph from being freed: defer s.use(op)().
func (s *Session) use(op string) (done func()) {
	if s == nil || s.graph == nil {
		panic(errorf(op, nil, "the session is nil; look at the error of the call that made it"))
	}
	if s.running.RLock(); s.closed {
		s.running.RUnlock()
		panic(errorf(op, nil, "the session or model is closed"))
	}
	return s.running.RUnlock
}

// port is what a name stands for in a run: an output, or with index -1 a node.
type port struct {
	output tfbind.Output
	dtype  DType
	shape  []int
}

func (s *Session) port(op, name string) *port {
	if p, ok := s.ports.Load(name); ok {
		return p.(*port)
	}
	defer s.graph.lock(op)()
	o, err := s.graph.find(name)
	if err != nil {
		panic(wrapError(op, err))
	}
	p := &port{output: o}
	if o.Index >= 0 {
		p.dtype, p.shape = s.graph.infer(o)
	}
	s.ports.Store(name, p)
	return p
}

// convert makes the tensor to feed, and checks its shape, which TensorFlow does not.
func (p *port) convert(op, name string, value any) *Tensor {
	t, isTensor := value.(*Tensor)
	var err error
	switch {
	case p.output.Index < 0:
		err = errors.New("that node has no outputs")
	case !isTensor:
		t, err = constantOf(value, p.dtype)
	case t.fault() != "":
		err = errors.New(t.fault())
	case t.graph != nil || t.resource != nil && tracing():
		err = errors.New("a node of a graph or trace has no value to feed")
	case t.dtype != p.dtype:
		err = fmt.Errorf("got %s, want %s; convert it with Cast", t.describe(), describe(p.dtype, p.shape))
	}
	if err == nil && !compatible(t.shape, p.shape) {
		err = fmt.Errorf("got %s, want %s", t.describe(), describe(p.dtype, p.shape))
	}
	if err != nil {
		panic(wrapError(op, fmt.Errorf("input %q: %w", name, err)))
	}
	return t
}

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

// run returns a tensor or nil for each of r's fetches.
func (s *Session) run(ctx context.Context, r *request) []*Tensor {
	g, interrupt := s.graph, caller.Context()
	if err := errors.Join(ctx.Err(), interrupt.Err()); err != nil {
		panic(wrapError(r.op, err))
	}
	if tracing() {
		panic(errorf(r.op, nil, "a trace would run the session only once and keep that result; run it outside the traced function, or call the model's or graph's Func"))
	}
	if len(r.fetches) == 0 {
		panic(errorf(r.op, nil, "nothing is fetched; name a tensor or a node to run"))
	}
	g.mu.Lock()
	blocks, hasRefs, initializers := g.blocks, g.hasRefs, g.state.initializers
	for _, v := range g.state.eager {
		if read := g.state.reads[v].output; !slices.Contains(r.fed, read) {
			r.feed(&port{output: read}, v)
		}
	}
	g.mu.Unlock()
	s.initialize(r.op, initializers)
	if twins := s.twins.Load(); twins != nil {
		twins.push(s)
		defer twins.pull(s) // a run that fails may have changed some too
	}

	var results []*Tensor
	began := time.Now()
	switch {
	case !blocks:
		results = s.executeTimed(r)
	case ctx.Done() != nil || interrupt.Done() != nil:
		results = s.executeWatched(r, ctx, interrupt)
	default:
		results = s.execute(r)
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
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.initialized < len(initializers); s.initialized++ {
		s.execute(&request{op: op, fetches: []*port{targetPort(initializers[s.initialized])}})
	}
}

func targetPort(node tfbind.Node) *port { return &port{output: tfbind.Output{Node: node, Index: -1}} }

// briefRun is the time under which handing a run's ops to a pool of threads costs
// more than running several at once can save.
const briefRun = 500 * time.Microsecond

// onCallingThread is a RunOptions.
var onCallingThread = pb.New().PutInt(field.RunOptionsInterOpThreadPool, -1)

// executeTimed is execute for a run that never waits, and so needs no second thread.
func (s *Session) executeTimed(r *request) []*Tensor {
	if s.brief.Load() {
		r.options = onCallingThread
	}
	start := time.Now()
	results := s.execute(r)
	s.brief.Store(time.Since(start) < briefRun)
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
	held := slices.Clone(r.values)
	for i, t := range held {
		if t.resource != nil {
			held[i] = t.snapshot()
			defer held[i].Close()
		}
	}
	handles := acquireAll(r.op, held, make([]tfbind.Handle, 0, len(held)))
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
