package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	servedSpeedUp = 3
	// servedSlack is what a service may gain and still count as flat: a step of Go's heap and of malloc's.
	servedSlack = 10e6
)

// A server is one process that answers requests for the small model.
type server struct {
	cmd     *exec.Cmd
	said    *bufio.Scanner
	address string
}

// A servedRow measures the example service, and returns the cells of its lines.
type servedRow struct {
	name    string
	measure func(*bench, *server) ([][]string, error)
}

var servedRows = []servedRow{{"requests", (*bench).compareServers}, {"swaps", (*bench).swapUnderLoad}, {"million", (*bench).serveLong}}

// serve loads docs/examples/serve on loopback. Each row gets a new process, which must also stop cleanly.
func (b *bench) serve() error {
	name := func(r servedRow) string { return r.name }
	rows, err := chosen(b, servedRows, name)
	if err != nil {
		return err
	}
	program := filepath.Join(b.dir, "serve")
	if err := finish(exec.CommandContext(b.ctx, "go", "build", "-o", program, "github.com/tfrepl/tfrepl/docs/examples/serve")); err != nil {
		return err
	}
	k, err := b.launch(goCells)
	if err != nil {
		return err
	}
	_, err = k.run(source("work/model.cell"))
	k.stop()
	if err != nil {
		return err
	}
	b.printHeader("Row", "Work", "tfrepl", "Python", "Target", "Met")
	return eachRow(b, rows, name, func(r servedRow) error {
		s, err := b.startServer(program, "-listen", "127.0.0.1:0")
		if err != nil {
			return err
		}
		lines, err := r.measure(b, s)
		for _, cells := range lines {
			b.printRow(append([]string{r.name}, cells...)...)
		}
		return errors.Join(err, s.stop())
	})
}

func (b *bench) startServer(name string, args ...string) (*server, error) {
	s := &server{cmd: b.command(name, args...)}
	var log strings.Builder
	s.cmd.Stderr = &log
	stdout, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s.said = bufio.NewScanner(stdout)
	if s.address, err = s.await("listening on "); err != nil {
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, s.stop()), &log)
	}
	return s, nil
}

// await returns the rest of the server's next line.
func (s *server) await(prefix string) (string, error) {
	s.said.Scan()
	rest, ok := strings.CutPrefix(s.said.Text(), prefix)
	if !ok {
		return "", fmt.Errorf("%s said %q, want %q", s.cmd.Path, s.said.Text(), prefix)
	}
	return rest, nil
}

func (s *server) stop() error {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	return s.cmd.Wait()
}

// compareServers gives Python a process for each core, and has the sides take turns.
func (b *bench) compareServers(ours *server) (lines [][]string, err error) {
	sides := [][]string{{ours.address}, nil}
	for range runtime.NumCPU() {
		worker, startErr := b.startServer(b.python, "-c", source("work/serve.py"))
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, worker.stop()) }()
		sides[1] = append(sides[1], worker.address)
	}
	var rates, tails, sums [2][]float64
	for round := range 1 + cmp.Or(b.samples, 5) {
		for i, addresses := range sides {
			l, err := load(addresses, counted(b.scaled(10_000)))
			if err = errors.Join(err, l.failure); err != nil {
				return nil, err
			}
			if round > 0 { // the first warms up
				rates[i], tails[i], sums[i] = append(rates[i], l.rate()), append(tails[i], l.percentile(99)), append(sums[i], l.sum)
			}
		}
	}
	if ours, theirs := median(sums[0]), median(sums[1]); !(math.Abs(ours-theirs) <= resultTolerance*math.Abs(theirs)) {
		return nil, fmt.Errorf("the sides did not do the same work: tfrepl computed %v, and Python %v", ours, theirs)
	}
	ourRate, theirRate, ourTail, theirTail := median(rates[0]), median(rates[1]), median(tails[0]), median(tails[1])
	return [][]string{
		{
			fmt.Sprint("Requests a second, on ", connections, " connections"), fmt.Sprintf("%s (%s times)", figure(ourRate), figure(ourRate/theirRate)), figure(theirRate),
			"tfrepl / Python ≥ " + figure(servedSpeedUp), yesOrNo(ourRate >= servedSpeedUp*theirRate),
		},
		{"Their 99th percentile", formatSeconds(ourTail), formatSeconds(theirTail), "No worse", yesOrNo(ourTail <= theirTail)},
	}, nil
}

func (b *bench) swapUnderLoad(s *server) ([][]string, error) {
	swaps := max(2, b.scaled(20))
	var over atomic.Bool
	swapped := make(chan error, 1)
	go func() {
		defer over.Store(true)
		var err error
		for i := 0; i < swaps && err == nil; i++ {
			time.Sleep(100 * time.Millisecond)
			if err = s.cmd.Process.Signal(syscall.SIGHUP); err == nil {
				_, err = s.await("swapped")
			}
		}
		swapped <- err
	}()
	l, err := load([]string{s.address}, func() bool { return !over.Load() })
	if err = errors.Join(err, <-swapped); err != nil {
		return nil, err
	}
	result := fmt.Sprintf("%d of %d", l.failed, len(l.latencies))
	return [][]string{{fmt.Sprint("Failed requests over ", swaps, " swaps of the model"), result, "", "None", yesOrNo(l.failed == 0)}}, l.failure
}

func (b *bench) serveLong(s *server) ([][]string, error) {
	count := b.scaled(1_000_000)
	tenth := (count + 9) / 10
	var resident [2]float64
	for i, part := range []int{tenth, count - tenth} {
		l, err := load([]string{s.address}, counted(part))
		if err = errors.Join(err, l.failure); err != nil {
			return nil, err
		}
		processes, err := processesFrom(s.cmd.Process.Pid)
		if err != nil {
			return nil, err
		}
		resident[i] = processes[s.cmd.Process.Pid]
	}
	work, change := fmt.Sprintf("Resident memory after %d and %d requests", tenth, count), formatBytes(resident[0])+" → "+formatBytes(resident[1])
	return [][]string{{work, change, "", "Gains under " + formatBytes(servedSlack), yesOrNo(resident[1] < resident[0]+servedSlack)}}, nil
}
