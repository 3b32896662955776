package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/tfbind"
)

// Task is one process of a cluster.
type Task struct {
	job     string
	index   int
	Address string
}

func (t Task) String() string {
	return fmt.Sprintf("/job:%s/task:%d at %s", t.job, t.index, t.Address)
}

// Name is what TensorFlow calls t.
func (t Task) Name() string { return fmt.Sprintf("/job:%s/replica:0/task:%d", t.job, t.index) }

// Tasks lists the tasks, by job and then by number.
func (jobs Jobs) Tasks() (tasks []Task) {
	for _, job := range slices.Sorted(maps.Keys(jobs)) {
		for i, address := range jobs[job] {
			tasks = append(tasks, Task{job, i, address})
		}
	}
	return tasks
}

// probe checks that t answers HTTP/2's greeting, and returns this end's host.
func (t Task) probe(ctx context.Context) (localHost string, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", t.Address)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	const greeting, settingsFrame = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 4
	var header [4]byte // a frame's length and type
	if _, err = io.WriteString(conn, greeting); err == nil {
		_, err = io.ReadFull(conn, header[:])
	}
	if err != nil || header[3] != settingsFrame {
		return "", errors.New("the port is open, but no worker answers there")
	}
	return conn.LocalAddr().(*net.TCPAddr).IP.String(), nil
}

var remoteDetails = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\nAdditional GRPC error information from remote target (/job:\w+/replica:0/task:\d+).*`)
})

// Explain returns err's text, naming the task behind it in place of gRPC's details.
func (jobs Jobs) Explain(err error) string {
	status, ok := err.(*tfbind.Status)
	if !ok {
		return err.Error()
	}
	details := remoteDetails().FindStringSubmatch(status.Message)
	tasks := jobs.Tasks()
	at := slices.IndexFunc(tasks, func(t Task) bool { return details != nil && t.Name() == details[1] })
	// The task that reports a lost connection may be the one that survived.
	if status.Code == tfbind.Unavailable || at >= 0 && (status.Code == tfbind.Aborted || status.Code == tfbind.Cancelled) {
		if err := firstUnreachable(tasks); err != nil {
			return err.Error() + "; once it runs again, call Connect"
		}
	}
	text := remoteDetails().ReplaceAllString(status.Message, "")
	switch {
	case at < 0:
		return text
	case strings.Contains(text, "Unable to find a context_id"):
		return fmt.Sprintf("%s was restarted, and has lost its tensors; call Connect", tasks[at])
	case strings.Contains(text, "Unable to find the relevant tensor remote_handle"):
		return fmt.Sprintf("%s lost a tensor when it was restarted; make that again", tasks[at])
	}
	return fmt.Sprintf("on %s: %s", tasks[at], text)
}

func firstUnreachable(tasks []Task) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	faults := make([]error, len(tasks))
	var probes sync.WaitGroup
	for i, t := range tasks {
		probes.Go(func() { _, faults[i] = t.probe(ctx) })
	}
	probes.Wait()
	for i, t := range tasks {
		if faults[i] != nil {
			return fmt.Errorf("%s is unreachable: %w", t, faults[i])
		}
	}
	return nil
}

// Await waits until all tasks answer, since TensorFlow would wait for ever and
// not say for which. It returns this end's host.
func (jobs Jobs) Await(interrupt context.Context, timeout time.Duration) (localHost string, err error) {
	ctx, cancel := context.WithTimeout(interrupt, timeout)
	defer cancel()
	for _, t := range jobs.Tasks() {
		host, err := t.probe(ctx)
		for cause := err; err != nil; host, err = t.probe(ctx) {
			select {
			case <-ctx.Done():
				return "", fmt.Errorf("%s is unreachable: %w", t, cmp.Or(interrupt.Err(), cause))
			case <-time.After(100 * time.Millisecond):
			}
		}
		localHost = cmp.Or(localHost, host)
	}
	return localHost, nil
}
