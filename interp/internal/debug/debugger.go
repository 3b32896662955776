// Package debug is the debugger of cells. It stops and steps them, and reads the
// variables of a call that has stopped or failed. Package adapter serves it to
// Jupyter, and package prompt to whoever types %debug.
//
// While a [Client] is attached, every call runs a twin of its function, which has a
// trap before each statement. A stop holds all goroutines, each at its next trap.
// Without a client nothing of this package runs, and the frames of a failure are
// read from the variables of the ordinary code.
package debug

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/install"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Session is what the debugger needs of the engine's evaluator.
type Session interface {
	// Installer has the session's names as they are now.
	Installer() *install.Installer
	// Describe puts a failure into one line.
	Describe(*machine.Failure) string
}

// A Debugger serves one session, and a process has one.
type Debugger struct {
	session   Session
	compiling sync.Mutex
	running   sync.Mutex // held while a cell runs

	mu        sync.Mutex
	cell      cell
	texts     []namedText // of the last cells, oldest first
	textBytes int
	failure   *machine.Failure // the last
	evaluated any              // the last code, which holds the methods of the values that it gave

	clients []*Client // the last is in charge
	detach  func()    // from the machine
	twins   []weak.Pointer[twin]
	stop    *Stop
	goal    goal
	dismiss func()        // ends the summons of a pause
	passes  map[any]*pass // by goroutine
}

// A cell is the one that is running, or that between two cells which never ends.
type cell struct {
	ctx     context.Context
	untimed func() (resume func())
}

func noCell() cell { return cell{context.Background(), func() func() { return func() {} }} }

// New returns a debugger without a client.
func New(session Session) *Debugger {
	return &Debugger{session: session, cell: noCell(), passes: map[any]*pass{}}
}

// Compiling must be called by whoever checks or compiles code, and then done, since
// the debugger does that too while a cell is running.
func (d *Debugger) Compiling() (done func()) {
	d.compiling.Lock()
	return d.compiling.Unlock
}

// Enter says that a cell is about to run, until leave is called. Cancelling ctx ends
// any stop. untimed keeps a stop from counting toward the cell's timeout.
func (d *Debugger) Enter(ctx context.Context, untimed func() (resume func())) (leave func()) {
	d.running.Lock()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cell = cell{ctx, untimed}
	unwatch := context.AfterFunc(ctx, d.Release)
	return func() {
		defer d.running.Unlock()
		unwatch()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.cell = noCell()
		if d.stop == nil {
			clear(d.passes)
			d.aim(goal{})
		}
	}
}

// Forget drops the last failure, and so frees what only its variables hold.
func (d *Debugger) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure, d.evaluated = nil, nil
}

// Failed keeps the failure of a cell or goroutine for [Debugger.LastFailure]. If the
// client stops on failures, it returns when that stop has ended.
func (d *Debugger) Failed(failure *machine.Failure) {
	if failure.Kind == machine.Exited || len(failure.Stack) == 0 {
		return
	}
	d.mu.Lock()
	d.failure = failure
	stops := d.client().onFailure && failure.Kind != machine.Interrupted
	d.mu.Unlock()
	if stops {
		d.halt(d.stopAt(failure))
	}
}

// LastFailure returns the frames of the last failure, or nil. Nothing is held there.
func (d *Debugger) LastFailure() *Stop {
	d.mu.Lock()
	failure := d.failure
	d.mu.Unlock()
	if failure == nil {
		return nil
	}
	return d.stopAt(failure)
}

func (d *Debugger) stopAt(failure *machine.Failure) *Stop {
	calls := failure.Frames
	if isCause(failure.Earlier, failure) {
		calls = slices.Concat(failure.Earlier.Frames, calls)
	}
	frames := d.frames(calls)
	if len(frames) > 0 && failure.Kind == machine.Interrupted {
		frames[0].mayBePolling = true
	}
	return &Stop{Reason: Failure, Detail: d.session.Describe(failure), Frames: frames}
}

// isCause reports whether an op's panic has come back as the error of a failure.
func isCause(earlier, failure *machine.Failure) (is bool) {
	err, _ := failure.Value.(error)
	if earlier == nil || err == nil {
		return false
	}
	cause, ok := earlier.Value.(*tf.Error)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// The error's methods may be the user's.
	return ok && machine.Aside(ctx, func() { is = errors.Is(err, cause) }) == nil && is
}

// Panicked is for the machine.
func (d *Debugger) Panicked(failure *machine.Failure) {
	d.mu.Lock()
	stops := d.client().onPanic
	d.mu.Unlock()
	if stops && !machine.CurrentRun().Unseen && len(failure.Stack) > 0 {
		d.halt(d.stopAt(failure))
	}
}

// WhileStill calls f if no cell is running or all is stopped, so that f may read
// variables, and reports whether it did.
func (d *Debugger) WhileStill(f func()) bool {
	d.mu.Lock()
	isStopped := d.stop != nil
	d.mu.Unlock()
	if !isStopped {
		if !d.running.TryLock() {
			return false
		}
		defer d.running.Unlock()
	}
	f()
	return true
}
