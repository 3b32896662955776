package tf

import (
	"errors"
	"fmt"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/cluster"
	"github.com/tfrepl/tfrepl/tfbind/internal/loader"
)

// Cluster describes processes that run ops for one another, over TensorFlow's gRPC
// runtime. Each task calls [Cluster.Serve], as `tfrepl worker` does, and the
// program that drives them calls [Cluster.Connect].
type Cluster struct {
	// Jobs holds each job's tasks, as "host:port". Task 1 of the job "worker" has the
	// devices "/job:worker/task:1". If Jobs is empty, TF_CONFIG gives them.
	Jobs map[string][]string

	// InsecureListenOnAllInterfaces must be true. Both Serve and Connect listen on
	// every network interface, whatever host is named, with neither authentication
	// nor encryption. Whoever reaches the port can run any op, and so can read and
	// write this user's files.
	InsecureListenOnAllInterfaces bool

	// Address is the "host:port" at which the tasks reach the process that connects.
	// The default is its address on the route to the first task, with a free port.
	// Connecting again keeps it.
	Address string
	// Timeout is how long Connect waits for the tasks. The first Connect's is also
	// about how long a task may later stay silent. The default is 10 seconds.
	Timeout time.Duration
}

// complete checks c, and gives it its own copy of the jobs.
func (c *Cluster) complete() (err error) {
	if !c.InsecureListenOnAllInterfaces {
		return errors.New("TensorFlow's runtime listens on every network interface without authentication, so whoever reaches its port can run any op as this user; on a network that you trust, set InsecureListenOnAllInterfaces")
	}
	c.Jobs, err = cluster.New(c.Jobs)
	return err
}

// Serve starts one task of c in the background, for as long as the process lives,
// and returns its address. A job of "" or a task of -1 stands for the one that
// TF_CONFIG names, or else for the only one.
func (c Cluster) Serve(job string, task int) (address string, err error) {
	if err := c.complete(); err != nil {
		return "", err
	}
	jobs := cluster.Jobs(c.Jobs)
	t, err := jobs.Choose(job, task)
	if err != nil {
		return "", err
	}
	if err := loader.Load(); err != nil {
		return "", err
	}
	if err := tfbind.Serve(jobs.ServerDef(t, Config{}.encode())); err != nil {
		return "", fmt.Errorf("serving %s, whose port may be in use: %w", t.Address, err)
	}
	return t.Address, nil
}
