package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfrepl/tfrepl/interp"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

// root is the checkout.
const root = "../.."

// patience bounds every wait, so that a hang is a failure with a name.
const patience = 2 * time.Minute

// The test binary is also the tfrepl on PATH, and its engine.
func TestMain(m *testing.M) {
	interp.Main()
	testscript.Main(withLibrary{m}, map[string]func(){"tfrepl": main})
}

// withLibrary names the library in the environment, since tests move the home folder.
type withLibrary struct{ *testing.M }

func (m withLibrary) Run() int {
	library, err := install.Ensure(context.Background(), os.Stderr)
	if err == nil {
		err = os.Setenv(string(install.FromVariable), library.Path)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return m.M.Run()
}

// A session runs cells in a fresh engine and an empty folder.
type session struct {
	t      *testing.T
	client *engine.Client
	count  int

	mu     sync.Mutex
	events []engine.Event
}

func startSession(t *testing.T, frontend engine.Frontend) *session {
	s := &session{t: t}
	s.client = engine.Start(engine.Options{Dir: t.TempDir(), Frontend: frontend, Grace: patience, Output: func(event engine.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, event)
	}})
	t.Cleanup(s.client.Close)
	return s
}

// run returns what came since the cell before, and the cell's error.
func (s *session) run(code string, timeout time.Duration) ([]engine.Event, *engine.Error) {
	if err := s.client.Ready(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	ctx, cancel := engine.WithTimeout(s.t.Context(), timeout)
	defer cancel()
	s.count++
	err := s.client.Execute(ctx, engine.Cell{Code: code, Count: s.count}, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.events
	s.events = nil
	return events, err
}

func report(err *engine.Error) string { return strings.Join(err.Lines(), "\n") }

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func library() string { return os.Getenv(string(install.FromVariable)) }
