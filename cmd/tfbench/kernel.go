package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/kernel/wire"
)

// A language is how to start a kernel, and how to say the same things to each.
type language struct {
	argv      func(b *bench) []string // the connection file follows
	env       []string
	extension string
	// firstResult is a new kernel's first cell, and timed prints the seconds
	// that work(%d) takes and then the value of result().
	firstResult, timed string
}

var (
	goCells = language{
		argv:        func(b *bench) []string { return []string{b.tfrepl, "kernel", "-f"} },
		extension:   ".cell",
		firstResult: "a := tf.Const([][]float32{{1, 2}, {3, 4}})\na.MatMul(a)",
		// The block keeps began out of the session, where declaring it again would drop all traces.
		timed: "%%%%time\n{\nbegan := time.Now()\nwork(%d)\nfmt.Println(time.Since(began).Seconds(), result())\n}",
	}
	pythonCells = language{
		argv:        func(b *bench) []string { return []string{b.python, "-m", "ipykernel_launcher", "-f"} },
		extension:   ".py",
		firstResult: "import tensorflow as tf\na = tf.constant([[1., 2.], [3., 4.]])\ntf.matmul(a, a)",
		timed:       "import time\nbegan = time.perf_counter()\nwork(%d)\nprint(time.perf_counter() - began, result())",
	}
)

// dialPatience is how long a kernel may take to welcome its client.
const dialPatience = time.Minute

// A kernel is a running Jupyter kernel, and a client of it.
type kernel struct {
	*wire.Client
	cmd      *exec.Cmd
	launched time.Time
	exited   chan struct{}
	shown    string // the displays of the last cell, as JSON
}

// launch starts a kernel on loopback. The caller must call stop.
func (b *bench) launch(l language) (*kernel, error) {
	// Listening once is how to have the system choose five free ports.
	probe, err := wire.Listen(wire.Connection{Transport: "tcp", IP: "127.0.0.1", SignatureScheme: "hmac-sha256", Key: rand.Text()}, func(string, ...any) {})
	if err != nil {
		return nil, err
	}
	probe.Close()
	file := filepath.Join(b.dir, rand.Text()+".json")
	data, _ := json.Marshal(probe.Connection()) // strings and numbers always marshal
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return nil, err
	}

	argv := append(l.argv(b), file)
	k := &kernel{cmd: b.command(argv[0], argv[1:]...), launched: time.Now(), exited: make(chan struct{})}
	k.cmd.Env = append(k.cmd.Env, l.env...)
	var log strings.Builder
	k.cmd.Stderr, k.cmd.WaitDelay = &log, time.Second
	if err := k.cmd.Start(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(b.ctx)
	go func() {
		defer close(k.exited)
		err := k.cmd.Wait()
		cancel(errors.Join(fmt.Errorf("%s ended:\n%s", argv[0], &log), err))
	}()
	giveUp := time.AfterFunc(dialPatience, func() { cancel(fmt.Errorf("%s sent no iopub_welcome", argv[0])) })
	defer giveUp.Stop()
	if k.Client, err = wire.Dial(ctx, probe.Connection()); err != nil {
		k.stop()
		return nil, err
	}
	return k, nil
}

func (k *kernel) stop() {
	_ = k.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-k.exited
}

func (k *kernel) begin(code string) (id string, err error) {
	return k.Send(wire.Shell, "execute_request", map[string]any{
		"code": code, "silent": false, "store_history": true, "allow_stdin": false, "stop_on_error": false,
	})
}

// A cellError is the reply to a cell that failed.
type cellError struct {
	Name      string `json:"ename"`
	Traceback []string
}

func (e *cellError) Error() string { return strings.Join(e.Traceback, "\n") }

// await waits for a cell's reply and its idle status, and returns its standard output.
func (k *kernel) await(id string) (string, error) {
	reply, published, err := k.Await(wire.Shell, id)
	if err != nil {
		return "", err
	}
	var failure cellError
	if err := json.Unmarshal(reply.Content, &failure); err != nil {
		return "", err
	} else if failure.Name != "" {
		return "", &failure
	}
	var stdout strings.Builder
	k.shown = ""
	for _, m := range published {
		if m.Header.Type == "display_data" {
			k.shown += string(m.Content)
		}
		var stream struct{ Name, Text string }
		if m.Header.Type == "stream" && json.Unmarshal(m.Content, &stream) == nil && stream.Name == "stdout" {
			stdout.WriteString(stream.Text)
		}
	}
	return stdout.String(), nil
}

func (k *kernel) run(code string) (string, error) {
	id, err := k.begin(code)
	if err != nil {
		return "", err
	}
	return k.await(id)
}

// scan runs a cell, and parses the numbers that it prints.
func (k *kernel) scan(code string, numbers ...any) error {
	stdout, err := k.run(code)
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(stdout, numbers...); err != nil {
		return fmt.Errorf("the cell printed %q: %w", stdout, err)
	}
	return nil
}

func (k *kernel) processes() (map[int]float64, error) { return processesFrom(k.cmd.Process.Pid) }

// processesFrom returns the resident bytes of a process and of each one below it, by process ID.
func processesFrom(root int) (map[int]float64, error) {
	listing, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	children, resident := map[int][]int{}, map[int]float64{}
	for line := range strings.Lines(string(listing)) {
		var pid, parent, kibibytes int
		if _, err := fmt.Sscan(line, &pid, &parent, &kibibytes); err != nil {
			return nil, fmt.Errorf("ps printed %s: %w", strconv.Quote(line), err)
		}
		children[parent], resident[pid] = append(children[parent], pid), float64(kibibytes)*1024
	}
	family := map[int]float64{}
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		family[queue[0]] = resident[queue[0]]
	}
	return family, nil
}
