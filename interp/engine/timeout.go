package engine

import (
	"context"
	"sync"
	"time"
)

// A clock counts down a cell's time, except while the evaluator has stopped it.
type clock struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration // at since
	since   time.Time
	stopped int // calls of Untimed that have not been resumed
}

type clockKey struct{}

// WithTimeout returns a context for [Client.Execute] that is cancelled, with the
// cause context.DeadlineExceeded, once the cell has used d. What the evaluator
// calls untimed, such as building a module, does not count.
func WithTimeout(parent context.Context, d time.Duration) (ctx context.Context, cancel func()) {
	ctx, end := context.WithCancelCause(parent)
	c := &clock{left: d, since: time.Now(), timer: time.AfterFunc(d, func() { end(context.DeadlineExceeded) })}
	return context.WithValue(ctx, clockKey{}, c), func() {
		c.timer.Stop()
		end(nil)
	}
}

// clockOf returns nil, whose methods do nothing, if ctx has no timeout.
func clockOf(ctx context.Context) *clock {
	c, _ := ctx.Value(clockKey{}).(*clock)
	return c
}

func (c *clock) stop() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped++
	if c.stopped == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
}

func (c *clock) start() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped == 1 {
		c.since = time.Now()
		c.timer.Reset(c.left)
	}
	c.stopped = max(c.stopped-1, 0)
}
