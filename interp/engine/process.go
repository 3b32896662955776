package engine

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
)

// A process is one life of the engine.
type process struct {
	cmd     *exec.Cmd
	child   *sender
	streams *streams

	ready          chan struct{}
	answers        chan message
	debugResponses chan string
	dead           chan struct{} // closed once it is reaped and its output delivered
	cause          string        // of death; valid once dead is closed

	waitingFor atomic.Pointer[string] // what the evaluator says that an interrupt waits for
	clock      atomic.Pointer[clock]  // the running cell's
	restoring  atomic.Bool            // the cells have shown their results before

	mu          sync.Mutex
	reaped      bool
	input       InputFunc // the running cell's
	cancelInput func()
}

func startProcess(options Options) (*process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	// A failed start would blame the binary for a missing folder.
	if _, err := os.Stat(options.Dir); options.Dir != "" && err != nil {
		return nil, err
	}
	childRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeFiles(childRequests)
	replies, childReplies, err := os.Pipe()
	if err != nil {
		closeFiles(requests)
		return nil, err
	}
	defer closeFiles(childReplies)
	streams, err := openStreams(options.Output)
	if err != nil {
		closeFiles(requests, replies)
		return nil, err
	}

	cmd := exec.Command(self, childFlag)
	cmd.Dir = options.Dir
	// The stacks of a dying engine are the interpreter's, of no use to the user.
	cmd.Env = append(append([]string{"GOTRACEBACK=none"}, cmd.Environ()...), options.Env...)
	if options.Stdin != nil {
		cmd.Stdin = options.Stdin
	}
	cmd.Stdout, cmd.Stderr = streams.pipes[0].writer, streams.pipes[1].writer
	cmd.ExtraFiles = []*os.File{childRequests, childReplies}
	// In a session of its own, the engine gets no signal from the terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		streams.close()
		closeFiles(requests, replies)
		return nil, err
	}

	p := &process{
		cmd: cmd, child: newSender(requests), streams: streams,
		ready: make(chan struct{}), answers: make(chan message, 1), dead: make(chan struct{}),
		cancelInput: func() {}, debugResponses: make(chan string, 1),
	}
	go func() {
		p.read(replies)
		p.bury()
		closeFiles(requests, replies)
		close(p.dead)
	}()
	p.child.send(message{Verb: configure, Args: options.Args, OwnStdin: options.Stdin != nil, DebugSetup: options.DebugSetup()})
	return p, nil
}

// executable returns this very program, also after an upgrade has replaced its
// file, where the system can tell.
func executable() (string, error) {
	const running = "/proc/self/exe"
	path, err := os.Executable()
	named, _ := os.Stat(path)
	if actual, unknown := os.Stat(running); unknown == nil && !os.SameFile(named, actual) {
		return running, nil
	}
	return path, err
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// read handles the child's messages until it ends.
func (p *process) read(replies io.Reader) {
	decoder := gob.NewDecoder(replies)
	for {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		switch m.Verb {
		case ready:
			close(p.ready)
		case answer:
			p.setInput(nil)
			p.streams.endCell()
			p.answers <- m
		case show:
			if m.Kind != Result || !p.restoring.Load() {
				p.streams.catchUp(m.event())
			}
			p.child.send(message{Verb: acknowledge})
		case debugResponse:
			p.streams.catchUp() // what an evaluation has printed
			p.debugResponses <- m.Text
		case debugEvent:
			p.streams.catchUp(Event{Kind: Debug, Text: m.Text})
		case waiting:
			p.waitingFor.Store(&m.Text)
		case stopClock:
			p.clock.Load().stop()
		case startClock:
			p.clock.Load().start()
		case wantInput:
			p.streams.catchUp()
			p.askForInput(m.Input)
		case dropInput:
			p.stopAsking()
		}
	}
}

func (p *process) sayWaiting() {
	p.streams.catchUp(Event{Kind: Stderr, Text: fmt.Sprintf(
		"waiting for %s to finish; interrupt again to restart the engine and lose its values\n", *p.waitingFor.Load())})
}

func (p *process) setInput(input InputFunc) {
	p.stopAsking()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.input = input
}

func (p *process) askForInput(request int) {
	p.stopAsking()
	p.mu.Lock()
	defer p.mu.Unlock()
	input := p.input
	if input == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	returned := make(chan struct{})
	p.cancelInput = func() { cancel(); <-returned }
	go func() {
		text, err := input(ctx)
		wanted := ctx.Err() == nil
		close(returned)
		if wanted {
			p.child.send(message{Verb: giveInput, Input: request, Text: text, EOF: err != nil})
		}
	}()
}

// stopAsking returns once no InputFunc is running.
func (p *process) stopAsking() {
	p.mu.Lock()
	cancel := p.cancelInput
	p.mu.Unlock()
	cancel()
}

// kill ends the engine and whatever its cells started.
func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
}

func (p *process) bury() {
	p.kill()
	p.mu.Lock()
	p.reaped = true
	p.mu.Unlock()
	err := p.cmd.Wait()
	p.setInput(nil)

	p.cause = "exit status 0"
	if err != nil {
		p.cause = err.Error()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		p.cause += "; the system may have run out of memory"
	}
	if words := lastWords(p.streams.endCell()); words != "" {
		p.cause += ": " + words
	}
	p.streams.close()
}
