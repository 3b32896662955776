package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

// MaxPlugins is how many batches an engine compiles. Each takes about 1 MB for good.
const MaxPlugins = 250

// A Compiler is the machine's accelerator.
type Compiler struct {
	always  bool
	log     func(line string)
	samples chan machine.Sample

	working sync.Mutex          // is held for a whole batch, and guards the next two
	used    map[string]*library // by key
	off     bool

	// These are guarded by machine.Change.
	bindings []weak.Pointer[binding]
	waiting  []weak.Pointer[machine.Code] // for Prepare

	batches  atomic.Int64
	building atomic.Bool
}

// Mode returns what TFREPL_COMPILE says: auto, off or always.
func Mode() (string, error) {
	mode := cmp.Or(os.Getenv("TFREPL_COMPILE"), "auto")
	if mode != "auto" && mode != "always" && mode != "off" {
		return "", fmt.Errorf("TFREPL_COMPILE is %q; want auto, off or always", mode)
	}
	return mode, nil
}

// Start makes the process compile as TFREPL_COMPILE says. log is told why code stays
// interpreted. With an error, the Compiler compiles nothing.
func Start(log func(line string)) (*Compiler, error) {
	mode, err := Mode()
	c := &Compiler{log: log, samples: make(chan machine.Sample, 1), used: map[string]*library{}}
	switch {
	case err != nil:
		return c, err
	case mode == "off", plugins.Setting("-race") == "true": // the guards read plainly what others write
		return c, nil
	}
	c.always = mode == "always"
	machine.Accelerate(c)
	go c.watch()
	return c, nil
}

// Batches returns how many times code has been swapped in.
func (c *Compiler) Batches() int64 { return c.batches.Load() }

// IsBuilding reports whether the Go compiler is at work.
func (c *Compiler) IsBuilding() bool { return c.building.Load() }

// Added implements [machine.Accelerator].
func (c *Compiler) Added(code *machine.Code) {
	if c.always {
		c.waiting = append(c.waiting, weak.Make(code))
	}
}

// Sampled implements [machine.Accelerator].
func (c *Compiler) Sampled(sample machine.Sample) {
	select {
	case c.samples <- sample:
	default:
	}
}

// Retire implements [machine.Accelerator].
func (c *Compiler) Retire() {
	c.bindings = slices.DeleteFunc(c.bindings, func(b weak.Pointer[binding]) bool { return b.Value() == nil })
	for _, b := range alive(c.bindings) {
		for _, code := range b.codes {
			if !code.TopLevel {
				c.Added(code)
			}
		}
		b.retire()
	}
}

// Locate implements [machine.Accelerator].
func (c *Compiler) Locate(pc uintptr) machine.Frame { return locate(pc) }

// Prepare precedes a cell's run. With TFREPL_COMPILE=always it compiles all that is
// interpreted, while untimed has stopped the cell's clock.
func (c *Compiler) Prepare(ctx context.Context, untimed func() (resume func())) {
	if !c.always {
		return
	}
	defer untimed()()
	var codes []*machine.Code
	machine.Change(func() {
		if waiting := alive(c.waiting); slices.ContainsFunc(waiting, runsAtOnce) {
			codes, c.waiting = waiting, nil
		}
	})
	_ = c.compile(ctx, gather(codes, math.MaxInt), true) // it has logged why
}

// runsAtOnce is false for all the code of a cell that only declares.
func runsAtOnce(code *machine.Code) bool {
	return code.TopLevel && code.Size > 1 || code.Name == "main" || code.Name == "init"
}

func alive[T any](pointers []weak.Pointer[T]) (values []*T) {
	for _, p := range pointers {
		if v := p.Value(); v != nil {
			values = append(values, v)
		}
	}
	return values
}

// errUncached means that a batch is not in the cache, and may not be built yet.
var errUncached = errors.New("not in the cache")

// compile swaps a batch in. It logs any failure but errUncached.
func (c *Compiler) compile(ctx context.Context, b *batch, build bool) (err error) {
	c.working.Lock()
	defer c.working.Unlock()
	if c.off || len(b.members) == 0 {
		return nil
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("that is a bug in tfrepl: %v", p)
		}
		if _, isForGood := errors.AsType[*plugins.Impossible](err); isForGood {
			c.off = true
			machine.StopSampling()
			c.log(fmt.Sprint("further code stays interpreted: ", err))
		} else if err != nil && !errors.Is(err, errUncached) && ctx.Err() == nil {
			c.logInterpreted(b.members[0].Code, err)
		}
	}()
	program, text := printBatch(b)
	l, err := c.load(ctx, plugins.Files{"main.go": text}, build)
	if err != nil {
		return err
	}
	machine.Change(func() {
		isOutdated := func(m *member) bool { return m.Code.Func().Code() != m.Code }
		if !slices.ContainsFunc(b.members, isOutdated) && !machine.IsDebugging() {
			c.bindings = append(c.bindings, weak.Make(l.bind(program)))
			c.batches.Add(1)
		}
	})
	return nil
}

func (c *Compiler) logInterpreted(code *machine.Code, why error) {
	c.log(fmt.Sprintf("%s stays interpreted: %v", cmp.Or(code.Name, "a cell"), why))
}

func (c *Compiler) load(ctx context.Context, files plugins.Files, build bool) (*library, error) {
	key := files.Key()
	if c.used[key] != nil {
		return c.used[key], nil
	}
	built, isCached := plugins.Cached(files)
	switch {
	case !isCached && !build:
		return nil, errUncached
	case len(c.used) == MaxPlugins:
		return nil, fmt.Errorf("this engine has compiled %d batches of functions, which is its limit; restart it to compile more", MaxPlugins)
	}
	if !isCached {
		c.building.Store(true)
		defer c.building.Store(false)
		var err error
		if built, err = plugins.Build(ctx, files); err != nil {
			return nil, err
		}
	}
	opened, err := built.Open()
	if err != nil {
		return nil, err
	}
	c.used[key], err = openLibrary(opened)
	return c.used[key], err
}
