package machine

// DeferStack identifies the calling function to [Defer].
func DeferStack() any { return self().top }

// Defer has call made when a function returns: the one that stack, a [DeferStack],
// identifies, or the calling one if that is nil.
func Defer(stack any, call func()) { self().deferTo(stack, call) }

func (g *goroutine) deferTo(stack any, call func()) {
	fr, _ := stack.(*frame)
	if fr == nil {
		fr = g.top
	}
	fr.deferred = append(fr.deferred, call)
}

// runDeferred makes fr's deferred calls, and returns the panic that is left.
func (g *goroutine) runDeferred(fr *frame, failure *Failure) *Failure {
	for len(fr.deferred) > 0 {
		last := len(fr.deferred) - 1
		call := fr.deferred[last]
		fr.deferred[last], fr.deferred = nil, fr.deferred[:last]
		if g.failure != nil && g.failure.Kind == Exited {
			continue
		}
		outer, outerDepth := g.recoverable, g.recovering
		if failure != nil {
			g.recoverable, g.recovering = failure, fr.depth+1
		}
		g.setPlace(InGo) // if the callee is a cell's, it says so itself
		raised := g.execute(fr, call)
		if failure != nil {
			failure, g.recoverable, g.recovering = g.recoverable, outer, outerDepth
		}
		if raised != nil {
			failure = raised
		}
	}
	return failure
}

// Recover is the built-in recover.
func Recover() any {
	g := lookup()
	if g == nil || g.depth != g.recovering || g.recoverable == nil {
		return nil
	}
	value := g.recoverable.Value
	g.recoverable, g.unwinding = nil, nil
	return value
}
