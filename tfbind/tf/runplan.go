package tf

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// A runPlan is how a session runs one set of feeds and fetches. TensorFlow optimizes
// the graph for each such set, and would do so in every run that comes before the
// first has finished; here they all wait for one preparation.
type runPlan struct {
	askedFed     []tfbind.Output
	askedFetches []*port
	ready        chan struct{} // closed once the next four are set

	fed     []tfbind.Output // in the guarded copy; there the stop flag follows the feeds
	fetches []*port
	waits   bool  // for something that only a watchdog can end
	fault   error // that every run will meet

	brief     atomic.Bool // the last run took less than briefRun
	mu        sync.Mutex
	watchdogs []*watchdog // idle ones
}

// planFor returns the plan for r, once that is ready.
func (s *Session) planFor(l limits, r *request) *runPlan {
	p := s.startPlan(r)
	if _, ready := receiveWithin(l, p.ready); !ready {
		l.check(r.op)
	}
	return p
}

func (s *Session) startPlan(r *request) *runPlan {
	s.planning.Lock()
	defer s.planning.Unlock()
	for _, p := range s.plans {
		if slices.Equal(p.askedFetches, r.fetches) && slices.Equal(p.askedFed, r.fed) {
			return p
		}
	}
	p := &runPlan{askedFed: r.fed, askedFetches: r.fetches, ready: make(chan struct{})}
	s.plans = append(s.plans, p)
	s.users.share()
	go func() {
		defer s.users.leave()
		defer close(p.ready)
		p.guard(s.graph)
		p.fault = s.prime(p)
	}()
	return p
}

// request returns r as p runs it.
func (p *runPlan) request(r *request, flag stopFlag) *request {
	planned := &request{op: r.op, fed: p.fed, values: r.values, fetches: p.fetches}
	if len(p.fed) > len(r.values) {
		planned.values = append(slices.Clip(r.values), flag.Tensor)
	}
	return planned
}

var registerGuard = sync.OnceValue(func() error { return tfbind.RegisterGuard(graphdef.GuardOp) })

// guard points p at a copy of its nodes that can be stopped; see [graphdef.Graph.Guard].
// Without one, p runs the nodes themselves, and leaves their loops to a watchdog.
func (p *runPlan) guard(g *Graph) {
	// Not g.mu, which every run takes: none could then leave at its deadline.
	g.copying.Lock()
	defer g.copying.Unlock()
	p.fed, p.fetches, p.waits = p.askedFed, p.askedFetches, true
	def, err := g.native.Export()
	if err != nil {
		return // the run will say so
	}
	var targets []string
	for _, fetch := range p.fetches {
		targets = append(targets, fetch.output.Node.Name())
	}
	defs := graphdef.New(def, nil)
	// Guards run on the CPU, and would drag a GPU's tensors there.
	hasGPU := slices.ContainsFunc(deviceNames(), func(name string) bool { return strings.HasPrefix(name, localTask+"/device:GPU:") })
	guarded := !hasGPU && registerGuard() == nil && g.addCopy(defs.Guard(targets)) == nil
	p.waits = defs.MayWait(targets, guarded, mayBlock)
	flag, hasFlag := g.native.Node(graphdef.FlagNode)
	if !guarded || !hasFlag {
		return
	}
	inCopy := func(o tfbind.Output) tfbind.Output {
		if node, copied := g.native.Node(graphdef.CopyOf(o.Node.Name())); copied {
			o.Node = node
		}
		return o
	}
	p.fed, p.fetches = nil, nil
	for _, o := range p.askedFed {
		p.fed = append(p.fed, inCopy(o))
	}
	p.fed = append(p.fed, tfbind.Output{Node: flag})
	for _, fetch := range p.askedFetches {
		p.fetches = append(p.fetches, &port{output: inCopy(fetch.output)})
	}
}

func (g *Graph) addCopy(def pb.Message, uses []graphdef.Input) error {
	if def == nil {
		return nil
	}
	existing := make([]tfbind.Output, len(uses))
	for i, in := range uses {
		node, _ := g.native.Node(in.Node) // def was made from g
		existing[i] = tfbind.Output{Node: node, Index: int32(in.Index)}
	}
	return g.native.Import(def, existing...)
}

// prime has TensorFlow prepare p and run none of it. It looks at a run's values and
// its pool of threads only after preparing, and these it refuses as invalid arguments.
func (s *Session) prime(p *runPlan) error {
	const noSuchPool = 1 << 20
	r := request{
		fed: p.fed, values: slices.Repeat([]*Tensor{newStopFlag().Tensor}, len(p.fed)), fetches: p.fetches,
		options: pb.New().PutInt(field.RunOptionsInterOpThreadPool, noSuchPool),
	}
	if err := Try(func() { s.execute(&r) }); !errors.Is(err, ErrInvalidArgument) {
		return err
	}
	return nil
}

// A stopFlag is fed to a run, and raising it makes the run's next guard fail.
type stopFlag struct{ *Tensor }

func newStopFlag() stopFlag {
	t, err := fromGo(0, Int32)
	if err != nil {
		panic(wrapError("Run", err))
	}
	return stopFlag{t}
}

func (f stopFlag) raise() { f.set(1) }
func (f stopFlag) lower() { f.set(0) }

func (f stopFlag) set(value int32) {
	_ = f.native.handle.SetFlag(value) // only a tensor on another device can fail to resolve
	runtime.KeepAlive(f.Tensor)
}
