package debug

import (
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Client is a front end's hold on the debugger. Of several, the one that attached
// last is in charge.
type Client struct {
	*Debugger
	stopped func(*Stop)
	resumed func()

	// These belong to Debugger.mu.
	breakpoints        []*Breakpoint
	onPanic, onFailure bool
}

// Attach has all calls from now on run under the debugger. stopped and resumed are
// told of each stop and of its end, in order, and must not wait or call back.
func (d *Debugger) Attach(stopped func(*Stop), resumed func()) *Client {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.resume(goal{})
	if len(d.clients) == 0 {
		d.detach = machine.Debug(d)
	}
	c := &Client{Debugger: d, stopped: stopped, resumed: resumed}
	d.clients = append(d.clients, c)
	d.arm()
	return c
}

// Detach lets all code run on. Calls that are under way go on in their twins.
func (c *Client) Detach() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client() == c {
		c.resume(goal{})
	}
	c.clients = slices.DeleteFunc(c.clients, func(other *Client) bool { return other == c })
	if len(c.clients) == 0 {
		c.detach()
	}
	c.arm()
}

// client returns the one in charge, or one that wants nothing.
func (d *Debugger) client() *Client {
	if len(d.clients) == 0 {
		return new(Client)
	}
	return d.clients[len(d.clients)-1]
}

// SetBreakpoints replaces the client's breakpoints.
func (c *Client) SetBreakpoints(all []*Breakpoint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.breakpoints = slices.Clone(all)
	c.arm()
}

// StopOn says whether to stop at every panic, as it starts, and at a failure that
// has ended a cell or goroutine.
func (c *Client) StopOn(panics, failures bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onPanic, c.onFailure = panics, failures
}

// Pause stops at the next statement that any goroutine comes to.
func (c *Client) Pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stop == nil && c.client() == c {
		c.aim(goal{motion: pause})
	}
}

// StopAtStart stops at the first statement of the cell that is about to run.
func (c *Client) StopAtStart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aim(goal{motion: begin})
}

// Resume ends the stop, and reports whether there was one.
func (c *Client) Resume(motion Motion) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stop == nil || c.client() != c {
		return false
	}
	c.resume(c.stop.goalOf(motion))
	return true
}

// Wait returns when there is no stop.
func (c *Client) Wait() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitForOthers()
}

// Release ends any stop, because the cell is being interrupted.
func (d *Debugger) Release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.resume(goal{})
}

// Stopped returns the present stop, or nil if there is none or it is another client's.
func (c *Client) Stopped() *Stop {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client() != c {
		return nil
	}
	return c.stop
}
