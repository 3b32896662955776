package tf

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// connected is the cluster that this process has joined, or nil.
var connected atomic.Pointer[Cluster]

// stateLifetime is how long tasks keep the tensors of a client that has gone silent.
const stateLifetime = 10 * time.Minute

// Connect adds the devices of c's tasks to [Devices], for [OnDevice] and
// [Tensor.To]. Connect again to add or drop tasks, or after one was restarted;
// the others keep their tensors. No ops may be running meanwhile.
func (c Cluster) Connect() (err error) {
	defer catch(&err)
	if err := c.complete(); err != nil {
		return err
	}
	if c.Timeout = cmp.Or(c.Timeout, 10*time.Second); c.Timeout < time.Second {
		return fmt.Errorf("got the timeout %v, want at least a second, as in 30 * time.Second", c.Timeout)
	}
	host, err := c.awaitTasks()
	if err != nil {
		return err
	}
	ctx := eagerContext()
	return changeDevices(func() error {
		// To connect anew would number remote tensors from the start, and an old
		// one would then stand for another.
		join, before := ctx.Reconnect, connected.Load()
		switch {
		case before == nil:
			join = ctx.Connect
			if err := cmp.Or(c.chooseAddress(host), limitSilence(c.Timeout)); err != nil {
				return err
			}
		case c.Address != "" && c.Address != before.Address:
			return fmt.Errorf("this process already listens at %s; restart to listen at %s", before.Address, c.Address)
		default:
			c.Address = before.Address
		}
		withClient := Cluster{Jobs: maps.Clone(c.Jobs)}
		withClient.Jobs[clientJob] = []string{c.Address}
		if err := join(withClient.serverDef(clientJob, 0), stateLifetime, c.Timeout); err != nil {
			return fmt.Errorf("connecting from %s: %s", c.Address, c.explain(err))
		}
		connected.Store(&c)
		for _, t := range c.tasks() {
			go c.keepTalking(t)
		}
		return nil
	})
}

// awaitTasks waits until all tasks answer, since TensorFlow would wait for ever and
// not say for which. It returns this end's host.
func (c Cluster) awaitTasks() (localHost string, err error) {
	ctx, cancel := context.WithTimeout(caller.Context(), c.Timeout)
	defer cancel()
	for _, t := range c.tasks() {
		host, err := t.probe(ctx)
		for cause := err; err != nil; host, err = t.probe(ctx) {
			select {
			case <-ctx.Done():
				return "", fmt.Errorf("%s is unreachable: %w", t, cmp.Or(caller.Context().Err(), cause))
			case <-time.After(100 * time.Millisecond):
			}
		}
		localHost = cmp.Or(localHost, host)
	}
	return localHost, nil
}

func (c *Cluster) chooseAddress(host string) error {
	if c.Address != "" {
		return checkAddress(c.Address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return err
	}
	c.Address = listener.Addr().String()
	return listener.Close()
}

// limitSilence has gRPC fail the calls of a task that froze or lost its network,
// which would otherwise never return. The user's own options come last, and win.
func limitSilence(timeout time.Duration) error {
	const variable = "TF_GRPC_DEFAULT_OPTIONS"
	ms := timeout.Milliseconds()
	options := fmt.Sprintf("grpc.keepalive_time_ms=%d,grpc.keepalive_timeout_ms=%d,grpc.http2.ping_timeout_ms=%[2]d,grpc.min_reconnect_backoff_ms=%[2]d", ms/2, ms)
	return cmp.Or(
		os.Setenv(variable, strings.TrimSuffix(options+","+os.Getenv(variable), ",")),
		// A streamed call waits for ever for a task that is gone.
		os.Setenv("TF_ENABLE_EAGER_CLIENT_STREAMING_ENQUEUE", "false"))
}

// keepTalking calls t now and then, while c is the cluster. During a long op the
// connection would otherwise carry only gRPC's pings, for which a server hangs up.
func (c *Cluster) keepTalking(t clusterTask) {
	for ; ; time.Sleep(time.Second) {
		deviceChange.RLock()
		if connected.Load() != c {
			deviceChange.RUnlock()
			return
		}
		eagerContext().Ping(t.name())
		deviceChange.RUnlock()
	}
}
