package machine

// summon has g attend to the profiler and the debugger at its next poll. Compiled code
// comes to one by this, and interpreted code while the flags are raised.
//
//go:norace
func (g *goroutine) summon() {
	if g.ranCompiled {
		g.setLimit(0)
	}
	g.summoned.Store(true)
}

// attend is called by g itself, and reports whether it had been summoned.
func (g *goroutine) attend() bool {
	if !g.summoned.Load() {
		return false
	}
	g.summoned.Store(false)
	g.restoreLimit()
	if p := profiling.Load(); p != nil {
		p.settle(g)
	}
	return true
}

// atPoll is what any code does at a poll.
func (g *goroutine) atPoll() {
	if g.attend() {
		if d := debugger.Load(); d != nil {
			(*d).Polled()
		}
	}
	g.stopIfInterrupted()
}

// Summon has each goroutine call the debugger's Polled soon, until dismiss is called.
// That reaches the calls which began before the debugger did, and so run no twin.
func Summon() (dismiss func()) {
	for _, g := range goroutines.Range {
		g.(*goroutine).summon()
	}
	holdFlags(1)
	return func() { holdFlags(-1) }
}
