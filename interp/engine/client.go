package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
)

const (
	// patience is how long an interrupted cell gets to stop before the user is told
	// that a further interrupt restarts the engine. One that comes before that, or
	// within readingTime of it, is ignored: a double click must lose nothing.
	patience     = time.Second
	readingTime  = time.Second
	defaultGrace = 5 * time.Second
)

// ValuesGone is the last line of the message of every [Restarted] error.
const ValuesGone = "The engine was restarted and its values are gone; %restore runs the earlier successful cells again."

// Options configure a [Client]. The zero value works.
type Options struct {
	Dir  string   // the engine's working directory
	Env  []string // added to the environment
	Args []string // what cells see as os.Args; {"tfrepl"} by default
	// Stdin, a pipe or a file, becomes the engine's standard input. If it is nil,
	// reads of os.Stdin call the InputFunc given to Execute.
	Stdin    *os.File
	Frontend Frontend
	// Output gets every event, in order and one at a time, between cells too. All
	// of a cell's output comes before Execute returns. While Output blocks, the
	// cell's writes block. Of the client's methods it may call only Interrupt.
	Output func(Event)
	// Progress is told about fetching libtensorflow; os.Stderr by default.
	Progress io.Writer
	// Grace is how long a cell may go on after its context is cancelled, before
	// the engine is restarted; five seconds by default.
	Grace time.Duration
	// DebugSetup returns requests that the debugger of each new engine gets before any
	// cell, so that it stops where the last one did. It may be nil.
	DebugSetup func() []string
}

// An InputFunc answers a read of os.Stdin with text, usually a line with its
// newline. Any error is end of file for the rest of the cell. It must return
// promptly when ctx is cancelled, which means that the read has gone.
type InputFunc func(ctx context.Context) (string, error)

// A Client runs and supervises an engine. Its methods may be called from any
// goroutine; Execute, Complete and Inspect take turns.
type Client struct {
	options    Options
	closing    context.Context
	close      func()
	turn       chan struct{} // holds a token while the engine is in use
	interrupts chan struct{}
	latest     atomic.Pointer[process] // for the debugger, which does not wait for the turn

	// These belong to whoever has the turn.
	process   *process
	told      Frontend // what process knows
	succeeded []Cell   // in this engine
	lost      []Cell   // succeeded in engines that have since died
	history   []Cell   // all that the user ran
	notice    *Error   // of a death that no cell has reported yet

	mu        sync.Mutex
	frontend  Frontend
	executing int // calls of Execute in progress
}

// Start returns at once, while it fetches libtensorflow if that is missing and
// starts the engine. The caller must call Close.
func Start(options Options) *Client {
	if options.Output == nil {
		options.Output = func(Event) {}
	}
	if options.Progress == nil {
		options.Progress = os.Stderr
	}
	if len(options.Args) == 0 {
		options.Args = []string{"tfrepl"}
	}
	if options.DebugSetup == nil {
		options.DebugSetup = func() []string { return nil }
	}
	options.Grace = cmp.Or(options.Grace, defaultGrace)
	c := &Client{options: options, frontend: options.Frontend, turn: make(chan struct{}, 1), interrupts: make(chan struct{}, 2)}
	c.closing, c.close = context.WithCancel(context.Background())
	c.turn <- struct{}{}
	go func() {
		defer c.release()
		c.fetchLibrary()
		_ = c.spawn()
	}()
	return c
}

// Ready waits until the engine takes cells. Call it before starting a timeout.
func (c *Client) Ready(ctx context.Context) error {
	if err := c.acquire(ctx, nil); err != nil {
		return err
	}
	c.release()
	return nil
}

// acquire takes the turn, with a live engine.
func (c *Client) acquire(ctx context.Context, interrupts <-chan struct{}) *Error {
	tooEarly := &Error{Name: Interrupted, Message: "interrupted before the cell began"}
	if ctx.Err() != nil {
		return tooEarly
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return tooEarly
	case <-interrupts:
		return tooEarly
	}
	if c.process != nil && isClosed(c.process.dead) && isClosed(c.process.ready) {
		c.notice = c.replace("the engine died between cells (" + c.process.cause + ")")
	}
	err := c.spawn()
	if err == nil {
		select {
		case <-c.process.ready:
			return nil
		case <-c.process.dead:
			err = &Error{Name: Unavailable, Message: "the engine did not start (" + c.process.cause + ")\n" + startAdvice()}
			c.process = nil
		case <-ctx.Done():
			err = tooEarly
		case <-interrupts:
			err = tooEarly
		}
	}
	c.release()
	return err
}

func startAdvice() string {
	if testing.Testing() {
		return "a test binary must call interp.Main in its TestMain"
	}
	return BadLibrary
}

func (c *Client) release() { <-c.turn }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// spawn starts an engine if there is none. Callers that drop its error leave it
// for the next acquire to meet again.
func (c *Client) spawn() *Error {
	if c.closing.Err() != nil {
		return &Error{Name: Unavailable, Message: "the engine was shut down"}
	}
	if c.process != nil {
		return nil
	}
	p, err := startProcess(c.options)
	if err != nil {
		return &Error{Name: Unavailable, Message: "the engine did not start: " + err.Error()}
	}
	c.process, c.told = p, Frontend{}
	c.latest.Store(p)
	unwatch := context.AfterFunc(c.closing, p.kill)
	go func() { <-p.dead; unwatch() }()
	return nil
}

// replace ends the engine and starts another, and returns the error that says so.
func (c *Client) replace(why string) *Error {
	c.process.kill()
	<-c.process.dead
	c.process = nil
	c.lost, c.succeeded = append(c.lost, c.succeeded...), nil
	if err := c.spawn(); c.closing.Err() != nil {
		return err
	}
	return &Error{Name: Restarted, Message: why + "\n" + ValuesGone}
}

// Execute runs a cell, and returns nil if it succeeded. Cancelling ctx interrupts
// the cell, and restarts the engine if the cell outlasts Options.Grace. With a
// nil input, os.Stdin is at end of file.
//
// If the engine died since the last cell, this one is not run: its error says
// what happened. The cells "%restore" and "%history" are handled here.
func (c *Client) Execute(ctx context.Context, cell Cell, input InputFunc) *Error {
	c.countExecuting(+1)
	defer c.countExecuting(-1)
	if err := c.acquire(ctx, c.interrupts); err != nil {
		return err
	}
	defer c.release()
	if cell.Aside {
		// The user may not see this error, so the next cell tells of a restart too.
		err := c.run(ctx, cell, input)
		if err != nil && err.Name == Restarted {
			c.notice = &Error{Name: Restarted, Message: err.Message}
		}
		return err
	}
	words := append(strings.Fields(cell.Code), "")
	if words[0] == "%history" && !strings.Contains(strings.TrimSpace(cell.Code), "\n") {
		return c.listHistory(words[1 : len(words)-1])
	}
	if !cell.Silent {
		c.history = append(c.history, cell)
	}
	notice := c.notice
	c.notice = nil
	switch {
	case strings.TrimSpace(cell.Code) == "%restore":
		return c.restore(ctx, input)
	case notice != nil:
		notice.Message = "this cell was not run: " + notice.Message
		return notice
	}
	return c.run(ctx, cell, input)
}

func (c *Client) countExecuting(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.executing += change
	for c.executing == 0 && len(c.interrupts) > 0 {
		<-c.interrupts
	}
}

// Interrupt interrupts the running cell, if there is one, without waiting. If
// the cell does not stop the user is told, and a call after that restarts the engine.
func (c *Client) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.executing > 0 && len(c.interrupts) < cap(c.interrupts) {
		c.interrupts <- struct{}{}
	}
}

func (c *Client) run(ctx context.Context, cell Cell, input InputFunc) *Error {
	p := c.process
	c.mu.Lock()
	frontend := c.frontend
	c.mu.Unlock()
	if frontend != c.told {
		c.told = frontend
		p.child.send(message{Verb: describeFrontend, Frontend: frontend})
	}
	p.waitingFor.Store(new("the cell"))
	p.clock.Store(clockOf(ctx))
	p.setInput(input)
	p.child.send(message{Verb: execute, Cell: cell, AllowInput: input != nil})

	interrupted := false
	var told time.Time
	var slow, giveUp <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case reply := <-p.answers:
			if reply.Error == nil && !cell.Silent && !cell.Aside && !lines.IsAside(cell.Code) {
				c.succeeded = append(c.succeeded, cell)
			}
			return reply.Error
		case <-p.dead:
			return c.replace("the engine died (" + p.cause + ")")
		case <-giveUp:
			return c.replace("the cell did not stop when it was interrupted.")
		case <-slow:
			p.sayWaiting()
			told = time.Now()
			continue
		case <-cancelled:
			cancelled = nil
			if giveUp == nil {
				giveUp = time.After(c.options.Grace)
			}
		case <-c.interrupts:
			if !told.IsZero() && time.Since(told) >= readingTime {
				giveUp = time.After(0)
			}
		}
		if !interrupted {
			interrupted, slow = true, time.After(patience)
			p.child.send(message{Verb: interrupt})
		}
	}
}

// restore runs the cells that were lost with earlier engines. After a failure, a
// further %restore goes on with the cell after the one that failed.
func (c *Client) restore(ctx context.Context, input InputFunc) *Error {
	cells := c.lost
	c.lost = nil
	c.process.restoring.Store(true)
	defer c.process.restoring.Store(false)
	for i, cell := range cells {
		if err := c.run(ctx, cell, input); err != nil {
			next := i + 1
			if err.Name == Interrupted {
				next = i
			}
			c.lost = append(c.lost, cells[next:]...)
			note := fmt.Sprintf("%%restore stopped at cell %d of %d; run it again to go on.", i+1, len(cells))
			err.Traceback = append(err.Lines(), note)
			return err
		}
	}
	report := fmt.Sprintf("restored %d cells\n", len(cells))
	switch len(cells) {
	case 0:
		report = "nothing to restore\n"
	case 1:
		report = "restored 1 cell\n"
	}
	c.process.streams.catchUp(Event{Kind: Stderr, Text: report})
	return nil
}

// Complete lists what could stand at cursor, a byte offset into code. It offers
// nothing if ctx ends first, as it may while a cell runs.
func (c *Client) Complete(ctx context.Context, code string, cursor int) Completion {
	completion := c.ask(ctx, complete, code, cursor).Completion
	if len(completion.Matches) == 0 {
		return Completion{Start: cursor, End: cursor}
	}
	return completion
}

// Inspect describes what stands at cursor, a byte offset into code. It returns ""
// if there is nothing to say or ctx ends first.
func (c *Client) Inspect(ctx context.Context, code string, cursor int) string {
	return c.ask(ctx, inspect, code, cursor).Text
}

func (c *Client) ask(ctx context.Context, question verb, code string, cursor int) message {
	if cursor < 0 || cursor > len(code) || c.acquire(ctx, nil) != nil {
		return message{}
	}
	reply := make(chan message, 1)
	go func() {
		defer c.release()
		defer close(reply)
		c.process.child.send(message{Verb: question, Cell: Cell{Code: code}, Cursor: cursor})
		select {
		case m := <-c.process.answers:
			reply <- m
		case <-c.process.dead:
		}
	}()
	select {
	case m := <-reply:
		return m
	case <-ctx.Done():
		return message{}
	}
}

// SetFrontend says what the front end can show, from the next cell on.
func (c *Client) SetFrontend(frontend Frontend) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frontend = frontend
}

// Close kills the engine, and returns when it is gone and Output has been called
// for the last time. A running Execute fails.
func (c *Client) Close() {
	c.close()
	c.turn <- struct{}{}
	defer c.release()
	if c.process != nil {
		<-c.process.dead
		c.process = nil
	}
}
