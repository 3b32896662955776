package engine

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

// IsChild reports whether this process was started as an engine.
func IsChild() bool { return len(os.Args) == 2 && os.Args[1] == childFlag }

// Serve answers the client with evaluator, and ends the process when the client
// goes away. Call it only if [IsChild]. It changes the files behind os.Stdin,
// os.Stdout and os.Stderr, but not the pointers, and sets os.Args before the first
// call of evaluator.
func Serve(evaluator Evaluator) {
	syscall.CloseOnExec(requestsFD)
	syscall.CloseOnExec(repliesFD)
	s := &server{
		evaluator:    evaluator,
		client:       newSender(os.NewFile(repliesFD, "replies")),
		acknowledged: make(chan struct{}, 1),
	}
	s.frontend.Store(new(Frontend))
	s.outputs = []*standardOutput{protect(os.Stdout), protect(os.Stderr)}
	s.client.send(message{Verb: ready})
	s.read()
	// The engine leads a process group, so this takes what cells started too.
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	os.Exit(1)
}

// A server is the child's end of the protocol, and the evaluator's Output.
type server struct {
	evaluator Evaluator
	client    *sender
	stdin     *stdin // nil if descriptor 0 is the user's
	outputs   []*standardOutput
	frontend  atomic.Pointer[Frontend]

	showing      sync.Mutex
	acknowledged chan struct{}
}

// read handles requests until the client is gone. It never waits for the
// evaluator, so interrupts and the parent's death are always noticed.
func (s *server) read() {
	// One goroutine does all the work, and keeps the stack that checking grew.
	work := make(chan func() message, 1)
	go func() {
		for job := range work {
			reply := job()
			reply.Verb = answer
			s.client.send(reply)
		}
	}()

	_ = syscall.SetNonblock(requestsFD, true) // so that the scheduler does the waiting
	decoder := gob.NewDecoder(os.NewFile(requestsFD, "requests"))
	cancel := func() {}
	var debugRequests chan<- string
	for {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		switch m.Verb {
		case configure:
			os.Args = m.Args
			if !m.OwnStdin {
				s.stdin = &stdin{client: s.client}
			}
			debugRequests = s.serveDebugger(m.DebugSetup)
		case debugRequest:
			debugRequests <- m.Text
		case describeFrontend:
			s.frontend.Store(&m.Frontend)
		case execute:
			var ctx context.Context
			ctx, cancel = interruptible()
			work <- func() message { return message{Error: s.execute(ctx, m)} }
		case interrupt:
			cancel()
		case complete:
			work <- func() message { return message{Completion: s.evaluator.Complete(m.Cell.Code, m.Cursor)} }
		case inspect:
			work <- func() message { return message{Text: s.evaluator.Inspect(m.Cell.Code, m.Cursor)} }
		case giveInput:
			go s.stdin.give(m)
		case acknowledge:
			s.acknowledged <- struct{}{}
		}
	}
}

// interruptible returns a cell's context, which only an interrupt cancels:
// goroutines that outlive the cell may hold it.
func interruptible() (context.Context, func()) { return context.WithCancel(context.Background()) }

func (s *server) execute(ctx context.Context, m message) *Error {
	for _, output := range s.outputs {
		output.mend()
	}
	if s.stdin != nil {
		stop, err := s.stdin.serve(ctx, m.AllowInput)
		if err != nil {
			return &Error{Name: Unavailable, Message: "opening standard input: " + err.Error()}
		}
		defer stop()
	}
	return s.evaluator.Execute(ctx, m.Cell, s)
}

func (s *server) Display(c Content)   { s.show(Display, c, false) }
func (s *server) Update(c Content)    { s.show(Update, c, false) }
func (s *server) Result(c Content)    { s.show(Result, c, false) }
func (s *server) Clear(wait bool)     { s.show(Clear, Content{}, wait) }
func (s *server) Waiting(what string) { s.client.send(message{Verb: waiting, Text: what}) }
func (s *server) Frontend() Frontend  { return *s.frontend.Load() }

func (s *server) Untimed() (resume func()) {
	s.client.send(message{Verb: stopClock})
	return sync.OnceFunc(func() { s.client.send(message{Verb: startClock}) })
}

func (s *server) StopReads() {
	if s.stdin != nil {
		s.stdin.stopReads()
	}
}

func (s *server) show(kind Kind, content Content, wait bool) {
	encoded, err := json.Marshal(content)
	if err != nil {
		fmt.Fprintln(os.Stderr, "tfrepl: cannot show the value:", err)
		return
	}
	s.showing.Lock()
	defer s.showing.Unlock()
	s.client.send(message{Verb: show, Kind: kind, Content: encoded, Wait: wait})
	<-s.acknowledged
}
