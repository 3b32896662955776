package machine

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
)

// An Activity is what a goroutine spends time on.
type Activity int

// The activities.
const (
	Interpreting    Activity = iota // the user's code, in yaegi
	RunningCompiled                 // the user's code, once it is hot
	CallingGo
	CallingTF
	Waiting // for a channel, a sleep or a group
)

const (
	profileTick = time.Millisecond
	// answerShare is how many times as long as its answer took a goroutine is left in
	// peace, since listing a deep stack takes long.
	answerShare = 20
)

// Only a goroutine itself can list its calls. So at each tick the profiler notes what
// place it is in, and summons it. At its next poll, which is in the loop that it runs
// or just after the call that it is in, it is charged all that has been noted.
type profiler struct {
	charge func(calls []Entry, activity Activity, spent time.Duration)

	lock   sync.Mutex
	owed   map[*goroutine]*debt
	asking bool // it holds LoopFlag
	isOut  bool // it holds CallFlag
}

type debt struct {
	at        [InGo + 1]time.Duration // by place
	leftUntil time.Time
}

var profiling atomic.Pointer[profiler]

// Profile tells charge where the time of the cells from now on goes, and that of their
// goroutines, until stop has returned. The calls are innermost first.
func Profile(charge func(calls []Entry, activity Activity, spent time.Duration)) (stop func()) {
	p := &profiler{charge: charge, owed: map[*goroutine]*debt{}}
	outer, stopping := profiling.Swap(p), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(profileTick)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case <-stopping:
				return
			case <-ticker.C:
				now := time.Now()
				p.tick(now, now.Sub(last))
				last = now
			}
		}
	})
	return func() {
		close(stopping)
		ticking.Wait()
		profiling.Store(outer)
		p.lock.Lock()
		defer p.lock.Unlock()
		clear(p.owed)
		p.hold(false)
	}
}

func (p *profiler) tick(now time.Time, elapsed time.Duration) {
	p.lock.Lock()
	defer p.lock.Unlock()
	owed, asks := map[*goroutine]*debt{}, false // without the goroutines that have ended
	for _, value := range goroutines.Range {
		g := value.(*goroutine)
		if g.run == nil || g.run.profiler != p {
			continue
		}
		owed[g] = cmp.Or(p.owed[g], new(debt))
		place := g.peekPlace()
		if calls := g.waitsIn.Load(); place == InWait && calls != nil {
			p.charge(entries(*calls), Waiting, elapsed)
			continue
		}
		owed[g].at[place] += elapsed
		if place != InCell || now.After(owed[g].leftUntil) {
			g.summon()
			asks = true
		}
	}
	p.owed = owed
	p.hold(asks)
}

// hold raises the flags that bring goroutines to a poll. Loops are let go as soon as
// one has answered, since a poll on every turn would slow them.
func (p *profiler) hold(asks bool) {
	isOut := asks
	for _, d := range p.owed {
		isOut = isOut || d.at[InGo]+d.at[InTensorFlow] > 0
	}
	holdIf(&LoopFlag, &p.asking, asks)
	holdIf(&CallFlag, &p.isOut, isOut)
}

func holdIf(flag *Flag, held *bool, wanted bool) {
	switch {
	case wanted && !*held:
		flag.hold(1)
	case !wanted && *held:
		flag.hold(-1)
	}
	*held = wanted
}

// settle charges the calling goroutine g for the time since it was last charged.
func (p *profiler) settle(g *goroutine) {
	began := time.Now()
	calls := g.calls()
	p.lock.Lock()
	defer p.lock.Unlock()
	d := p.owed[g]
	if d == nil {
		return
	}
	activities := [...]Activity{InCell: Interpreting, InWait: Waiting, InTensorFlow: CallingTF, InGo: CallingGo}
	if len(calls) > 0 && calls[0].Variables == nil {
		activities[InCell] = RunningCompiled
	}
	stack := entries(calls)
	for place, spent := range d.at {
		if spent > 0 {
			p.charge(stack, activities[place], spent)
		}
	}
	*d = debt{leftUntil: began.Add(answerShare * time.Since(began))}
	p.hold(false)
}

// noteWait lets the profiler charge a goroutine that may never poll again.
func (g *goroutine) noteWait() {
	if profiling.Load() != nil {
		g.waitsIn.Store(new(g.calls()))
	}
	g.setPlace(InWait)
}
