package interp

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/lower"
)

func TestMain(m *testing.M) {
	lower.Verify = true
	Main()
	m.Run()
}

// interruptCue is what a cell prints to be interrupted, so that no test waits on a clock.
const interruptCue = "^C\n"

// A testSession is a real engine process, and what it has printed.
type testSession struct {
	*engine.Client
	count int

	lock      sync.Mutex
	output    strings.Builder
	interrupt context.CancelFunc
	typed     []string // the lines that answer reads of standard input
}

func startSession(t testing.TB) *testSession {
	s := new(testSession)
	s.Client = engine.Start(engine.Options{Dir: t.TempDir(), Output: s.take})
	t.Cleanup(s.Close)
	if err := s.Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *testSession) take(event engine.Event) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.output.WriteString(event.Text)
	if text, ok := event.Content.Data["text/plain"]; ok {
		fmt.Fprintln(&s.output, text)
	}
	if strings.HasSuffix(s.output.String(), interruptCue) {
		s.interrupt()
	}
}

// answer types the next line, which is echoed as a terminal would.
func (s *testSession) answer(context.Context) (string, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.typed) == 0 {
		return "", io.EOF
	}
	line := s.typed[0] + "\n"
	s.typed = s.typed[1:]
	s.output.WriteString(line)
	return line, nil
}

// run returns all that a cell prints and shows, and then its error's report.
func (s *testSession) run(code string) string {
	s.count++
	return s.execute(context.Background(), engine.Cell{Code: code, Count: s.count})
}

func (s *testSession) execute(ctx context.Context, cell engine.Cell) string {
	ctx, cancel := engine.WithTimeout(ctx, 2*time.Minute) // so that a hang shows its cell
	defer cancel()
	s.lock.Lock()
	s.interrupt = cancel
	s.lock.Unlock()

	var input engine.InputFunc
	if s.typed != nil {
		input = s.answer
	}
	failure := s.Execute(ctx, cell, input)

	s.lock.Lock()
	defer s.lock.Unlock()
	defer s.output.Reset()
	if failure != nil && (cell.File == "" || !failure.Exited || failure.ExitCode != 0) {
		fmt.Fprintln(&s.output, strings.Join(failure.Lines(), "\n"))
	}
	return s.output.String()
}
