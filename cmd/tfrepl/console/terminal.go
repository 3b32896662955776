package console

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/chzyer/readline"
	"golang.org/x/sys/unix"
)

const (
	bracketPastes   = "\x1b[?2004h"
	unbracketPastes = "\x1b[?2004l"
)

// A terminal is standard input. If the screen can draw on it, it is raw until it
// is released, also while cells run.
type terminal struct {
	screen  *screen
	cooked  *readline.State // nil if it does its own editing
	reading sync.Mutex      // held by whoever may read from it
}

// takeTerminal starts reading keys from standard input, and calls gone if that fails.
func takeTerminal(s *screen, gone func()) (t *terminal, k *keyboard, err error) {
	t, k = &terminal{screen: s}, newKeyboard()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGWINCH)
	go func() {
		for received := range signals {
			if received == os.Interrupt {
				k.push(key{code: keyInterrupt})
			} else {
				s.redraw()
			}
		}
	}()
	if !s.Terminal {
		go func() { readLines(k); gone() }()
		return t, k, nil
	}

	// Unlike other packages' raw mode, readline's still turns \n into \r\n.
	if t.cooked, err = readline.MakeRaw(syscall.Stdin); err != nil {
		return nil, nil, err
	}
	s.control(bracketPastes)
	go func() {
		defer gone()
		keys := decoder{chunks: readChunks(t)}
		for pressed, ok := keys.next(); ok; pressed, ok = keys.next() {
			if pressed.code == readline.CharCtrlZ {
				t.lend(suspend)
			} else {
				k.push(pressed)
			}
		}
	}()
	return t, k, nil
}

func (t *terminal) release() {
	if t.cooked != nil {
		t.screen.control(unbracketPastes)
		_ = readline.Restore(syscall.Stdin, t.cooked) // fails only when the terminal is gone
	}
}

// lend gives f the terminal as a shell would, and neither reads nor draws meanwhile.
func (t *terminal) lend(f func()) {
	t.reading.Lock()
	defer t.reading.Unlock()
	t.screen.stepAside(func() {
		_, _ = io.WriteString(t.screen.out, unbracketPastes)
		_ = readline.Restore(syscall.Stdin, t.cooked)
		f()
		_, _ = readline.MakeRaw(syscall.Stdin)
		_, _ = io.WriteString(t.screen.out, bracketPastes)
	})
}

// Read never waits inside a read, which would take keys from whoever has borrowed
// the terminal. It may return nothing.
func (t *terminal) Read(p []byte) (int, error) {
	hasInput := func(timeout *unix.Timeval) bool {
		var stdin unix.FdSet
		stdin.Set(syscall.Stdin)
		n, err := unix.Select(syscall.Stdin+1, &stdin, nil, nil, timeout)
		return n > 0 || err != nil && !errors.Is(err, unix.EINTR)
	}
	hasInput(nil)
	t.reading.Lock()
	defer t.reading.Unlock()
	if !hasInput(new(unix.Timeval)) {
		return 0, nil
	}
	return os.Stdin.Read(p)
}

// suspend stops the job as the terminal would, and returns when it goes on.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(500 * time.Millisecond): // with no shell to resume it, a job is not stopped
	}
}

func readChunks(r io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for {
			chunk := make([]byte, 4096)
			n, err := r.Read(chunk)
			if err != nil {
				return
			}
			chunks <- chunk[:n]
		}
	}()
	return chunks
}

// readLines serves a terminal that does its own editing and echo.
func readLines(k *keyboard) {
	// Ctrl-D ends one read; only a terminal that is gone ends them all.
	for input := bufio.NewReader(os.Stdin); readline.IsTerminal(syscall.Stdin); {
		line, err := input.ReadString('\n')
		switch {
		case line != "":
			k.push(key{code: keyPaste, text: strings.TrimSuffix(line, "\n")})
			k.push(key{code: keyEnter})
		case errors.Is(err, io.EOF):
			k.push(key{code: keyEnd})
		default:
			return
		}
	}
}
