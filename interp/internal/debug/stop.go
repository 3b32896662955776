package debug

import (
	"context"
	"go/token"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Stop is where the code stands still.
type Stop struct {
	Reason Reason
	Detail string   // the failure, or what is wrong with a breakpoint's condition
	Frames []*Frame // innermost first

	goroutine any  // nil after a failure
	goal      goal // that it has reached, if it ends a step or a pause
	ended     chan struct{}
}

// A Reason is why the code stopped.
type Reason int

// The reasons.
const (
	Stepped Reason = iota
	AtBreakpoint
	Paused
	Failure
)

// A Motion is how far the code goes on from a stop. Breakpoints count in any.
type Motion int

// The motions.
const (
	Continue Motion = iota
	StepIn          // to the next line, in whatever function
	StepOver        // to the next line of this function, or of a caller
	StepOut         // to the next statement of a caller
	pause           // to any statement
	begin           // to the first statement of a cell
)

// A goal is what ends a motion.
type goal struct {
	motion    Motion
	goroutine any
	// The body of a range over a function counts as part of the function that has the
	// loop. So these are of that function's call.
	depth int
	owner token.Pos
}

func (s *Stop) goalOf(motion Motion) goal {
	if motion == Continue || s.goroutine == nil {
		return goal{}
	}
	g := goal{motion: motion, goroutine: s.goroutine, depth: s.Frames[0].Depth, owner: s.Frames[0].annotations().Owner}
	for _, frame := range s.Frames {
		if a := frame.annotations(); a.Owner == g.owner && !a.IsLoopBody {
			g.depth = frame.Depth
			break
		}
	}
	return g
}

func (g goal) isReachedAt(t *trap, goroutine any, depth int) bool {
	if g.goroutine != goroutine {
		return g.motion == pause || g.motion == begin && machine.Interruption() != nil
	}
	switch a := t.twin.body.Annotations; g.motion {
	case StepOver:
		return depth <= g.depth || a.IsLoopBody && a.Owner == g.owner
	case StepOut:
		return depth < g.depth
	}
	return true
}

// A pass is one call's way along one line, which has a trap for each statement and
// stops only once. Going back in the line, as a loop does, starts another pass.
type pass struct {
	last    *trap
	depth   int
	stopped bool
}

func (p *pass) advance(t *trap, depth int) {
	if p.last != nil && depth > p.depth && p.stopped && t.step.Line != p.last.step.Line {
		return // the line has called a function, and may go on
	}
	isSame := p.last != nil && p.depth == depth && p.last.twin == t.twin && p.last.step.Line == t.step.Line && p.last.step.Pos < t.step.Pos
	*p = pass{t, depth, isSame && p.stopped}
}

// spring is what an armed trap does.
func (d *Debugger) spring(t *trap) {
	if machine.CurrentRun().Unseen {
		return
	}
	goroutine, depth := machine.Whereabouts()
	d.mu.Lock()
	d.waitForOthers()
	if d.passes[goroutine] == nil {
		d.passes[goroutine] = new(pass)
	}
	p := d.passes[goroutine]
	p.advance(t, depth)
	hasStopped, goal, breakpoints, ctx := p.last == t && p.stopped, d.goal, t.breakpoints, d.cell.ctx
	d.mu.Unlock()
	defer leaveIfInterrupted(ctx)
	if hasStopped || ctx.Err() != nil {
		return
	}

	stop := &Stop{goroutine: goroutine}
	switch isHit, fault := d.hits(ctx, breakpoints, t); {
	case isHit:
		stop.Reason, stop.Detail = AtBreakpoint, fault
	case !goal.isReachedAt(t, goroutine, depth):
		return
	case goal.motion == pause:
		stop.Reason, stop.goal = Paused, goal
	default:
		stop.goal = goal
	}
	stop.Frames = d.frames(machine.Frames())
	stop.Frames[0].standAt(t)
	*p = pass{t, depth, true}
	d.halt(stop)
}

// Polled is for the machine. It pauses a call that began before the debugger did.
func (d *Debugger) Polled() {
	d.mu.Lock()
	pauses, ctx := d.goal.motion == pause && d.stop == nil, d.cell.ctx
	d.mu.Unlock()
	if !pauses || machine.CurrentRun().Unseen {
		return
	}
	goroutine, _ := machine.Whereabouts()
	if frames := d.frames(machine.Frames()); len(frames) > 0 && !frames[0].isTwin() {
		frames[0].mayBePolling = true
		d.halt(&Stop{Reason: Paused, Frames: frames, goroutine: goroutine, goal: goal{motion: pause}})
		leaveIfInterrupted(ctx)
	}
}

// leaveIfInterrupted keeps a cell from running one more statement after a stop that
// an interrupt has ended.
func leaveIfInterrupted(ctx context.Context) {
	if ctx.Err() != nil && machine.Interruption() != nil {
		<-machine.Interruption()
		machine.StopIfInterrupted()
	}
}

// halt holds the calling goroutine until the client ends the stop.
func (d *Debugger) halt(stop *Stop) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waitForOthers()
	// Another goroutine may have stopped first, and the client has then set a new goal.
	isOutdated := stop.goal.motion != Continue && stop.goal != d.goal
	if len(d.clients) == 0 || d.cell.ctx.Err() != nil || isOutdated {
		return
	}
	defer d.cell.untimed()()
	d.stop, stop.ended = stop, make(chan struct{})
	d.arm()
	d.client().stopped(stop)
	d.waitForOthers()
}

// waitForOthers returns, with d.mu held again, when there is no stop.
func (d *Debugger) waitForOthers() {
	for d.stop != nil {
		ended := d.stop.ended
		d.mu.Unlock()
		<-ended
		d.mu.Lock()
	}
}

func (d *Debugger) resume(toward goal) {
	if d.stop != nil {
		close(d.stop.ended)
		d.stop = nil
		d.client().resumed()
	}
	d.aim(toward)
}

func (d *Debugger) aim(toward goal) {
	if d.goal.motion == pause {
		d.dismiss()
	}
	if toward.motion == pause {
		d.dismiss = machine.Summon()
	}
	d.goal = toward
	d.arm()
}
