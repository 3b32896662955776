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
// the flags are raised, and each poll counts for the most that interpreting may have
// taken since the last, until that adds up to a glimpse. What more time has passed has
// gone to compiled packages or to waiting. While nothing is interpreted the flags just
// stay up, and no timer runs.
const (
	samplePeriod = 10 * time.Millisecond
	glimpse      = 600 * time.Microsecond
	perPoll      = 2 * time.Microsecond
	perStatement = 100 * time.Nanosecond
	maxSampled   = 32 // functions in a list
)

type heatSampler struct {
	left    atomic.Int64 // of the glimpse
	since   time.Time    // written before left is
	stopped atomic.Bool
}

var sampler heatSampler

// StopSampling is for when nothing more will be compiled.
func StopSampling() { sampler.stopped.Store(true) }

func (s *heatSampler) start() {
	s.since = time.Now()
	holdFlags(1)
	s.left.Store(int64(glimpse))
}

// count notes a poll by code, or before a call of it, which stands for some statements.
func (s *heatSampler) count(g *goroutine, code *Code, statements int) {
	if s.left.Load() <= 0 {
		return
	}
	g.seen = addInterpreted(g.seen, code)
	weight := int64(perPoll + time.Duration(statements)*perStatement)
	left := s.left.Add(-weight)
	if left > 0 || left+weight <= 0 { // just one poll ends it
		return
	}
	holdFlags(-1)
	elapsed := time.Since(s.since)
	share := min(1, float64(int64(glimpse)-left)/float64(elapsed))
	sample := Sample{Seen: g.seen, Time: time.Duration(share * float64(samplePeriod+elapsed))}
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
