package tf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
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

	users   users
	closing sync.Once
	turns   turns

	ports sync.Map              // name to *port
	twins atomic.Pointer[twins] // of a model whose variables are in eager use

	planning sync.Mutex
	plans    []*runPlan

	initializing sync.Mutex
	initialized  int // how many of the graph's initializers have run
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
	return c.newSession(g, native, sessionBytes), nil
}

func (c Config) newSession(g *Graph, native tfbind.Session, bytes int64) *Session {
	s := &Session{graph: g, native: native, bytes: bytes, users: users{gone: make(chan struct{})}, turns: newTurns(c.InterOpThreads)}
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
		s.users.refuse()
		err = s.native.Close()
		s.turns.stopAll()
		<-s.users.gone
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

// RunContext is [Session.Run], but returns ctx's error as soon as ctx is done. Loops
// and waits, such as on an empty queue, then end, and other work stops before its
// next costly op; until then it may still change variables. The session stays usable.
func (s *Session) RunContext(ctx context.Context, feeds Feeds, fetches ...string) (results []*Tensor, err error) {
	defer catch(&err)
	r := request{op: "Run"}
	defer s.use(r.op)()
	for _, name := range slices.Sorted(maps.Keys(feeds)) {
		p := s.port(r.op, name, ErrInvalidArgument)
		r.feed(p, p.convert(r.op, name, feeds[name]))
	}
	for _, name := range fetches {
		r.fetches = append(r.fetches, s.port(r.op, name, ErrNotFound))
	}
	return s.run(ctx, &r), nil
}

// use keeps s and its graph from being freed: defer s.use(op)().
func (s *Session) use(op string) (done func()) {
	if s == nil || s.graph == nil {
		panic(errorf(op, nil, "the session is nil; look at the error of the call that made it").with(ErrFailedPrecondition))
	}
	if !s.users.enter() {
		panic(errorf(op, nil, "the session or model is closed").with(ErrUnavailable))
	}
	return s.users.leave
}

// users counts those who need a session to stay open.
type users struct {
	count atomic.Int32  // gains closedBit on refuse
	gone  chan struct{} // closed once the last has left after that
}

func (u *users) enter() bool { return acquireUnlessClosed(&u.count) }

// share counts another goroutine that works for one who has entered.
func (u *users) share() { u.count.Add(1) }

func (u *users) leave() {
	if u.count.Add(-1) == closedBit {
		close(u.gone)
	}
}

func (u *users) refuse() {
	if u.enter() {
		u.count.Or(closedBit)
		u.leave()
	}
}

// port is what a name stands for in a run: an output, or with index -1 a node.
type port struct {
	output tfbind.Output
	dtype  DType
	shape  []int
}

func (s *Session) port(op, name string, ifMissing Code) *port {
	if p, ok := s.ports.Load(name); ok {
		return p.(*port)
	}
	defer s.graph.lock(op)()
	o, err := s.graph.find(name)
	if err != nil {
		panic(wrapError(op, err).with(ifMissing))
	}
	p := &port{output: o}
	if o.Index >= 0 {
		p.dtype, p.shape = s.graph.infer(o)
	}
	known, _ := s.ports.LoadOrStore(name, p) // plans know a port by its address
	return known.(*port)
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
	case t.dtype != p.dtype && t.origin == fromJSON:
		t, err = t.convertJSON(p.dtype)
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
