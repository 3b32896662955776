package tf

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/internal/cluster"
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
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	if c.Timeout < time.Second {
		return fmt.Errorf("got the timeout %v, want at least a second, as in 30 * time.Second", c.Timeout)
	}
	jobs := cluster.Jobs(c.Jobs)
	host, err := jobs.Await(caller.Context(), c.Timeout)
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
			c.Address, err = cluster.ClientAddress(c.Address, host)
			if err := cmp.Or(err, cluster.LimitSilence(c.Timeout)); err != nil {
				return err
			}
		case c.Address != "" && c.Address != before.Address:
			return fmt.Errorf("this process already listens at %s; restart to listen at %s", before.Address, c.Address)
		default:
			c.Address = before.Address
		}
		if err := join(jobs.ClientDef(c.Address, Config{}.encode()), stateLifetime, c.Timeout); err != nil {
			return fmt.Errorf("connecting from %s: %s", c.Address, jobs.Explain(err))
		}
		connected.Store(&c)
		for _, t := range jobs.Tasks() {
			go c.keepTalking(t)
		}
		return nil
	})
}

// keepTalking calls t now and then, while c is the cluster. During a long op the
// connection would otherwise carry only gRPC's pings, for which a server hangs up.
func (c *Cluster) keepTalking(t cluster.Task) {
	for ; ; time.Sleep(time.Second) {
		deviceChange.RLock()
		if connected.Load() != c {
			deviceChange.RUnlock()
			return
		}
		eagerContext().Ping(t.Name())
		deviceChange.RUnlock()
	}
}
