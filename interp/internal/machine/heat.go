package machine

import (
	"slices"
	"sync/atomic"
	"time"
)

// A Sample is a glimpse of what the interpreter is doing.
type Sample struct {
	Stack []*Code       // the interpreted calls in progress, outermost first, each function once
	Seen  []*Code       // all that ran during the glimpse
	Time  time.Duration // an estimate of the time spent interpreting since the last sample
}

// Counting every turn of a loop would slow the interpreter. So once in each period
// the flags are raised until the code has polled some times. The longer that takes,
// the more of the time has gone to compiled packages or to waiting. While nothing is
// interpreted the flags just stay up, and no timer runs.
const (
	samplePeriod = 10 * time.Millisecond
	samplePolls  = 256
	// pollInterval is about the longest that the interpreter itself takes between two polls.
	pollInterval = 2 * time.Microsecond
	maxSampled   = 32 // functions in a list
)

type heatSampler struct {
	pollsLeft atomic.Int32
	since     time.Time // written before pollsLeft is
	stopped   atomic.Bool
}

var sampler heatSampler

// StopSampling is for when nothing more will be compiled.
func StopSampling() { sampler.stopped.Store(true) }

func (s *heatSampler) start() {
	s.since = time.Now()
	holdFlags(1)
	s.pollsLeft.Store(samplePolls)
}

// count notes a poll by code, or before a call of it.
func (s *heatSampler) count(g *goroutine, code *Code) {
	if s.pollsLeft.Load() <= 0 {
		return
	}
	g.seen = addInterpreted(g.seen, code)
	if s.pollsLeft.Add(-1) != 0 {
		return
	}
	holdFlags(-1)
	share := min(1, float64(samplePolls*pollInterval)/float64(time.Since(s.since)))
	sample := Sample{Seen: g.seen, Time: time.Duration(share * float64(samplePeriod))}
	for fr := g.root; fr != g.top; fr = fr.child {
		sample.Stack = addInterpreted(sample.Stack, fr.child.code)
	}
	sample.Stack, g.seen = addInterpreted(sample.Stack, code), nil
	if g.peekLimit() > 0 && !IsDebugging() {
		accelerator.Sampled(sample)
	}
	if !s.stopped.Load() {
		time.AfterFunc(samplePeriod, s.start)
	}
}

func addInterpreted(codes []*Code, code *Code) []*Code {
	if code.owner == nil || code.IsCompiled() || len(codes) == maxSampled || slices.Contains(codes, code) {
		return codes
	}
	return append(codes, code)
}
