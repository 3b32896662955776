package engine

import (
	"context"
	"time"
)

// A Debuggable is an [Evaluator] that has a debugger.
type Debuggable interface {
	// Debugger returns what answers requests of the Debug Adapter Protocol, one at a
	// time and also while a cell runs. It gives notify its events. All are JSON.
	Debugger(notify func(event []byte)) (answer func(request []byte) []byte)
}

// serveDebugger returns a queue for the debugger's requests, which is never waited
// on, since the client sends one at a time.
func (s *server) serveDebugger(setup []string) chan<- string {
	answer := func([]byte) []byte { return nil }
	if evaluator, ok := s.evaluator.(Debuggable); ok {
		answer = evaluator.Debugger(func(event []byte) { s.client.send(message{Verb: debugEvent, Text: string(event)}) })
	}
	for _, request := range setup {
		answer([]byte(request))
	}
	requests := make(chan string, 1)
	go func() {
		for request := range requests {
			s.client.send(message{Verb: debugResponse, Text: string(answer([]byte(request)))})
		}
	}()
	return requests
}

// Debug returns the debugger's response to a request. It does not wait for a cell that
// is running, and must not be called again before it returns. The debugger's events
// go to Options.Output.
func (c *Client) Debug(ctx context.Context, request string) (string, *Error) {
	p, err := c.living(ctx)
	if err != nil {
		return "", err
	}
	p.child.send(message{Verb: debugRequest, Text: request})
	select {
	case response := <-p.debugResponses:
		return response, nil
	case <-p.dead:
		return "", &Error{Name: Restarted, Message: "the engine died (" + p.cause + ")"}
	}
}

// living returns an engine that has not died. It takes the turn only to start one,
// and then not for long, since a cell may start one first and keep the turn.
func (c *Client) living(ctx context.Context) (*process, *Error) {
	const look = 50 * time.Millisecond
	for {
		if p := c.latest.Load(); p != nil && !isClosed(p.dead) {
			return p, nil
		}
		attempt, cancel := context.WithTimeout(ctx, look)
		err := c.acquire(attempt, nil)
		cancel()
		if err == nil {
			c.release()
		} else if err.Name != Interrupted || ctx.Err() != nil {
			return nil, err
		}
	}
}
