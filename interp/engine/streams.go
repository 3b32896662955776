package engine

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

const (
	batchDelay = 25 * time.Millisecond // text is held this long, to be joined by more
	batchSize  = 256 << 10
	// floodWrites is how many writes in a row, within one batch, make a stream give
	// up its exact order against the other stream for speed, until the flood ends.
	floodWrites = 200
)

// A stream is the pipe behind the child's descriptor 1 or 2.
type stream struct {
	kind    Kind
	reader  int
	writer  *os.File
	flooded bool
	text    []byte // read, and not yet delivered
}

// streams reads what the child writes, and delivers it in batches. While deliver
// blocks nothing is read, and so the child's writes block too.
type streams struct {
	pipes   [2]*stream
	arrival *arrivals
	deliver func(Event)
	quit    [2]int // a pipe, closed to end run
	ended   chan struct{}

	mu     sync.Mutex
	closed bool
	native nativeText
	latest *stream   // the one whose text is being batched, if any
	due    time.Time // of that batch
	writes int       // in that batch
	buffer [64 << 10]byte
}

func openStreams(deliver func(Event)) (*streams, error) {
	s := &streams{deliver: deliver, ended: make(chan struct{})}
	var fds [3][2]int
	var err error
	opened := 0
	for ; opened < len(fds); opened++ {
		if fds[opened][0], fds[opened][1], err = rawPipe(); err != nil {
			break
		}
	}
	if err == nil {
		s.arrival, err = watchArrivals([2]int{fds[0][0], fds[1][0]})
	}
	if err != nil {
		for _, pipe := range fds[:opened] {
			closeAll(pipe[:]...)
		}
		return nil, err
	}
	for i, kind := range []Kind{Stdout, Stderr} {
		_ = syscall.SetNonblock(fds[i][0], true)
		s.pipes[i] = &stream{kind: kind, reader: fds[i][0], writer: os.NewFile(uintptr(fds[i][1]), "output")}
		keepWritesApart(s.pipes[i].writer, true)
	}
	s.quit = fds[2]
	go s.run()
	return s, nil
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}

func (s *streams) run() {
	defer close(s.ended)
	fds := []unix.PollFd{{Fd: int32(s.quit[0])}, {Fd: int32(s.pipes[0].reader)}, {Fd: int32(s.pipes[1].reader)}}
	for i := range fds {
		fds[i].Events = unix.POLLIN
	}
	for timeout := -1; ; {
		n, err := unix.Poll(fds, timeout)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if fds[0].Revents != 0 {
			return
		}
		s.mu.Lock()
		s.sweep()
		if n == 0 {
			s.endFloods()
		}
		if s.latest != nil && !time.Now().Before(s.due) {
			s.flush()
		}
		timeout = -1
		if s.latest != nil || s.pipes[0].flooded || s.pipes[1].flooded {
			timeout = max(1, int(time.Until(s.due).Milliseconds())+1)
		}
		s.mu.Unlock()
	}
}

// sweep takes what the pipes hold; one read empties a pipe.
func (s *streams) sweep() {
	for _, i := range s.arrival.inOrder() {
		pipe := s.pipes[i]
		n, _ := syscall.Read(pipe.reader, s.buffer[:])
		if n <= 0 {
			continue
		}
		if pipe != s.latest {
			s.flush()
			s.pipes[1-i].setFlooded(false)
			s.latest, s.due, s.writes = pipe, time.Now().Add(batchDelay), 0
		}
		pipe.text = append(pipe.text, s.buffer[:n]...)
		s.writes++
		if s.writes == floodWrites {
			pipe.setFlooded(true)
		}
		if len(pipe.text) >= batchSize {
			s.flush()
		}
	}
}

func (p *stream) setFlooded(flooded bool) {
	if p.flooded != flooded {
		p.flooded = flooded
		keepWritesApart(p.writer, !flooded)
	}
}

func (s *streams) endFloods() {
	for _, pipe := range s.pipes {
		pipe.setFlooded(false)
	}
}

// flush delivers the batch, but for the start of a character that is cut short.
func (s *streams) flush() {
	pipe := s.latest
	if pipe == nil {
		return
	}
	s.latest = nil
	whole := len(pipe.text)
	for i := whole - 1; i >= 0 && i > whole-utf8.UTFMax; i-- {
		if utf8.RuneStart(pipe.text[i]) {
			if !utf8.FullRune(pipe.text[i:]) {
				whole = i
			}
			break
		}
	}
	s.release(pipe, whole)
}

func (s *streams) release(pipe *stream, n int) {
	text := string(pipe.text[:n])
	pipe.text = append(pipe.text[:0], pipe.text[n:]...)
	if pipe.kind == Stderr {
		text = s.native.filter(text)
	}
	if text != "" {
		s.deliver(Event{Kind: pipe.kind, Text: text})
	}
}

// catchUp delivers all that the child has written so far, and then events.
func (s *streams) catchUp(events ...Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed { // the engine may die while the client has something to say
		return
	}
	s.sweep()
	s.flush()
	s.endFloods()
	for _, event := range events {
		s.deliver(event)
	}
}

// endCell is catchUp with nothing held back. It returns the end of what came on
// standard error since the cell before.
func (s *streams) endCell() string {
	s.catchUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pipe := range s.pipes {
		s.release(pipe, len(pipe.text))
	}
	tail := s.native.tail
	s.native = nativeText{}
	return tail
}

func (s *streams) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	closeAll(s.quit[1])
	<-s.ended
	s.arrival.close()
	closeAll(s.quit[0], s.pipes[0].reader, s.pipes[1].reader)
	for _, pipe := range s.pipes {
		_ = pipe.writer.Close()
	}
}
