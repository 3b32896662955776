package engine

import (
	"context"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lookInterval is how often a running cell is checked for a read of os.Stdin.
// An *os.File can't announce its reads, and nothing waits on this timer.
const lookInterval = 10 * time.Millisecond

// A stdin puts a pipe behind os.Stdin, and asks the client for input when a read
// finds the pipe empty.
type stdin struct {
	client *sender

	mu      sync.Mutex
	reader  *os.File
	fd      int // reader's
	writer  *os.File
	spent   bool // the pipe has ended or was interrupted; the next cell gets a new one
	request int  // counts requests
	asking  bool
	starved bool // the last look found a read waiting
}

// serve prepares os.Stdin for one cell, until stop is called.
func (s *stdin) serve(ctx context.Context, allowInput bool) (stop func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	closedByUser := s.reader != nil && s.reader.SetReadDeadline(time.Time{}) != nil
	// What a cell left unread was typed for that cell.
	if s.reader == nil || closedByUser || s.spent && allowInput || s.hasUnread() {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	if !allowInput {
		s.end()
		return func() {}, nil
	}

	running := true
	var timer *time.Timer
	timer = time.AfterFunc(lookInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if running && !s.spent {
			s.look()
			timer.Reset(lookInterval)
		}
	})
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		timer.Stop()
		if ctx.Err() != nil {
			s.end() // a read that the evaluator left behind must not take later input
		}
		running, s.asking, s.starved = false, false, false
	}, nil
}

func (s *stdin) stopReads() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.reader.SetReadDeadline(time.Unix(1, 0))
	s.end()
}

func (s *stdin) open() error {
	reader, writer, err := rawPipe()
	if err != nil {
		return err
	}
	if s.reader != nil {
		s.end()
		_ = s.reader.Close()
	}
	_ = syscall.SetNonblock(reader, true) // gives it deadlines
	s.reader, s.fd = os.NewFile(uintptr(reader), "/dev/stdin"), reader
	s.writer, s.spent = os.NewFile(uintptr(writer), "input"), false
	// Readers made by earlier cells hold the pointer, so the pointer stays.
	*os.Stdin = *s.reader
	return nil
}

// end makes reads return end of file.
func (s *stdin) end() {
	if !s.spent {
		s.spent = true
		_ = s.writer.Close()
	}
}

// poll returns the pipe's events, without waiting.
func (s *stdin) poll() int16 {
	fds := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds, 0)
	return fds[0].Revents
}

func (s *stdin) hasUnread() bool { return s.poll()&unix.POLLIN != 0 }

// look asks for input if a read was waiting at this look and the last one; a
// single look may catch a read that has its bytes and is about to return.
func (s *stdin) look() {
	starved := s.poll() == 0 && beingRead(s.reader)
	switch {
	case starved && s.starved && !s.asking:
		s.request++
		s.asking = true
		s.client.send(message{Verb: wantInput, Input: s.request})
	case !starved && s.asking:
		s.asking = false
		s.client.send(message{Verb: dropInput})
	}
	s.starved = starved
}

// give passes on the client's answer, unless it comes too late.
func (s *stdin) give(m message) {
	s.mu.Lock()
	wanted, writer := s.asking && m.Input == s.request, s.writer
	s.mu.Unlock()
	if !wanted {
		return
	}
	_, _ = writer.WriteString(m.Text) // blocks while long input is being read

	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Input == s.request {
		s.asking, s.starved = false, false
	}
	if m.EOF && writer == s.writer {
		s.end()
	}
}

// beingRead reports whether a goroutine is inside f.Read, from the read lock
// that package os holds meanwhile. The tests of input pin this layout.
func beingRead(f *os.File) bool {
	const readLocked = 1 << 1
	state := reflect.ValueOf(f).Elem().FieldByName("pfd").FieldByName("fdmu").FieldByName("state")
	return atomic.LoadUint64((*uint64)(state.Addr().UnsafePointer()))&readLocked != 0
}

// rawPipe returns a blocking pipe that no child process inherits.
func rawPipe() (reader, writer int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := syscall.Pipe(fds[:]); err != nil {
		return 0, 0, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return fds[0], fds[1], nil
}
