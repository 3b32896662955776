package engine_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/engine/enginetest"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	if slices.Contains(os.Args, "front-end") {
		client := engine.Start(engine.Options{Output: func(e engine.Event) { fmt.Println(e.Text) }})
		_ = client.Execute(context.Background(), engine.Cell{Code: "pid\nout \" \"\nspawn\nout \" \"\nblock"}, nil)
	}
	m.Run()
}

// A session is a client and what it has shown.
type session struct {
	*engine.Client
	t      testing.TB
	mu     sync.Mutex
	events []engine.Event
}

func start(t testing.TB, options engine.Options) *session {
	s := &session{t: t}
	if options.Output == nil {
		options.Output = func(e engine.Event) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events = append(s.events, e)
		}
	}
	s.Client = engine.Start(options)
	t.Cleanup(s.Close)
	return s
}

// shown joins the events, marking each change of kind with <kind>.
func (s *session) shown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := map[engine.Kind]string{engine.Stdout: "out", engine.Stderr: "err", engine.Display: "display",
		engine.Update: "update", engine.Result: "result", engine.Clear: "clear"}
	var b strings.Builder
	last := engine.Stdout
	for _, e := range s.events {
		if e.Kind != last {
			b.WriteString("<" + names[e.Kind] + ">")
		}
		text, _ := e.Content.Data["text/plain"].(string)
		b.WriteString(e.Text + e.Content.ID + text)
		last = e.Kind
	}
	return b.String()
}

func (s *session) begin(ctx context.Context, code string, input engine.InputFunc) <-chan *engine.Error {
	s.mu.Lock()
	s.events = nil
	s.mu.Unlock()
	done := make(chan *engine.Error, 1)
	go func() { done <- s.Execute(ctx, engine.Cell{Code: code}, input) }()
	return done
}

func (s *session) run(code string, input engine.InputFunc) string {
	s.t.Helper()
	if err := <-s.begin(s.t.Context(), code, input); err != nil {
		s.t.Fatalf("%q: %v", code, err)
	}
	return s.shown()
}

func (s *session) expect(code, want string) {
	s.t.Helper()
	equal(s.t, s.run(code, nil), want)
}

func (s *session) await(text string) {
	s.t.Helper()
	eventually(s.t, "output "+text, func() bool { return strings.Contains(s.shown(), text) })
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.400q, want %.400q", got, want)
	}
}

func failsWith(t *testing.T, err *engine.Error, name string, words ...string) {
	t.Helper()
	if err == nil || err.Name != name {
		t.Fatalf("got error %v, want %s", err, name)
	}
	for _, word := range words {
		if !strings.Contains(err.Message, word) {
			t.Errorf("%q lacks %q", err.Message, word)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

func gone(pid string) func() bool {
	return func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	}
}

func TestOutputKeepsItsOrder(t *testing.T) {
	s := start(t, engine.Options{})
	s.expect("out a\nshow id b\nerr c\nupdate id d\nclear\nout e\nstate", "a<display>idb<err>c<update>idd<clear><out>e<result>0")
	var code, want strings.Builder
	for i := range 300 {
		fmt.Fprintf(&code, "err %d\nout %d\nout ,\n", i, i)
		fmt.Fprintf(&want, "<err>%d<out>%d,", i, i)
	}
	s.expect(code.String(), want.String())
}

func TestManyLinesArriveWholeInFewEvents(t *testing.T) {
	s := start(t, engine.Options{})
	var want strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&want, i)
	}
	s.expect("lines 100000", want.String())
	if len(s.events) > 1000 {
		t.Errorf("%d events", len(s.events))
	}
}

func TestSplitCharactersAreRejoined(t *testing.T) {
	s := start(t, engine.Options{})
	s.expect(`out "a\xe4"`+"\npause 80\n"+`out "\xb8\x96"`, "a世")
	for _, e := range s.events {
		if !utf8.ValidString(e.Text) {
			t.Errorf("event %q", e.Text)
		}
	}
	s.expect(`out "\xff\xe4"`, "\xff\xe4")
}

func TestOutputBetweenCells(t *testing.T) {
	s := start(t, engine.Options{})
	file := filepath.Join(t.TempDir(), "news")
	s.expect("when "+file, "")
	if err := os.WriteFile(file, []byte("later"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.await("later")
}

func TestABlockedFrontEndHoldsBackAnEndlessPrinter(t *testing.T) {
	blocked, resume, size := make(chan struct{}), make(chan struct{}), 0
	block := sync.OnceFunc(func() { close(blocked); <-resume })
	s := start(t, engine.Options{Output: func(e engine.Event) { block(); size += len(e.Text) }})
	done := s.begin(t.Context(), "lines -1", nil)
	<-blocked
	time.Sleep(500 * time.Millisecond)
	s.Interrupt()
	time.Sleep(100 * time.Millisecond)
	close(resume)
	failsWith(t, <-done, engine.Interrupted)
	if size > 1<<20 {
		t.Errorf("%d bytes were buffered", size)
	}
}

func TestLibraryChatterGoesToTheLog(t *testing.T) {
	s := start(t, engine.Options{})
	s.expect("state", "<result>0")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	chatter := "2025-01-02 03:04:05.678901: I tensorflow/core/util/port.cc:153] oneDNN is on\n" +
		"WARNING: All log messages before absl::InitializeLog() is called are written to STDERR\n" +
		"I0000 00:00:1735787045.678901   12345 service.cc:152] XLA service initialized\n"
	kept := "2025-01-02 03:04:05.678901: F tensorflow/a.cc:1] Check failed\n[mine] too\n"
	s.expect("err "+strconv.Quote(chatter+kept), "<err>"+kept)
	path, _ := engine.LogFile()
	logged, _ := os.ReadFile(path)
	equal(t, string(logged), chatter)
}

func TestInterrupts(t *testing.T) {
	s := start(t, engine.Options{Grace: time.Minute})
	s.Interrupt() // with no cell running, it is forgotten
	s.expect("add 5\npause 20", "")

	done := s.begin(t.Context(), "out go\nblock", nil)
	s.await("go")
	s.Interrupt()
	failsWith(t, <-done, engine.Interrupted)
	s.expect("state", "<result>5")

	done = s.begin(t.Context(), "out go\nhang MatMul", nil)
	s.await("go")
	s.Interrupt()
	s.Interrupt() // a double click
	s.await("interrupt again")
	s.Interrupt() // too soon to have been read
	select {
	case err := <-done:
		t.Fatalf("the cell ended with %v", err)
	case <-time.After(1500 * time.Millisecond):
	}
	s.Interrupt()
	failsWith(t, <-done, engine.Restarted, "restarted", "values are gone")
	s.expect("state", "<result>0")
}

func TestACancelledCellThatHangsIsKilled(t *testing.T) {
	s := start(t, engine.Options{Grace: 10 * time.Millisecond})
	ctx, cancel := context.WithCancel(t.Context())
	done := s.begin(ctx, "out go\nhang MatMul", nil)
	s.await("go")
	cancel()
	failsWith(t, <-done, engine.Restarted, "did not stop")
}

func TestCrashAndRestore(t *testing.T) {
	s := start(t, engine.Options{})
	s.expect("%restore", "<err>nothing to restore\n")
	s.expect("add 2", "")
	failsWith(t, <-s.begin(t.Context(), "add 100\nfail no", nil), "Failure")
	s.expect("add 3", "")
	failsWith(t, <-s.begin(t.Context(), "err \"last words\\n\"\nsignal 6", nil), engine.Restarted, "last words", "SIGABRT", "values are gone")
	equal(t, s.shown(), "<err>last words\nSIGABRT: abort\n")
	s.expect("add 10\nstate", "<result>10")
	failsWith(t, <-s.begin(t.Context(), "signal 9", nil), engine.Restarted, "out of memory")
	s.expect(" %restore\n", "<err>restored 3 cells\n")
	s.expect("state", "<result>15")
}

func TestTheReasonForACrashIsPickedOut(t *testing.T) {
	s := start(t, engine.Options{})
	frames := strings.Repeat("    @     0x7f0000000000  tensorflow::Run()\n", 30)
	for said, reason := range map[string]string{
		"2026-01-02 03:04:05.678901: F core/a.cc:7] Check failed: 1 == 2; \n":   "Check failed: 1 == 2",
		"F0000 00:00:1700000000.123456   4321 b.cc:8] no such device\n":         "no such device",
		"runtime: sp=0x1\nfatal error: stack overflow\n":                        "fatal error: stack overflow",
		"terminate called after throwing 'bad_alloc'\n  what():  bad_alloc\n\n": "terminate called after throwing 'bad_alloc'\n  what():  bad_alloc",
	} {
		failsWith(t, <-s.begin(t.Context(), fmt.Sprintf("err %q\nsignal 6", said+frames), nil), engine.Restarted, "2: "+reason+")")
	}
}

func TestDeathBetweenCellsIsReported(t *testing.T) {
	s := start(t, engine.Options{})
	pid := s.run("pid", nil)
	if err := exec.Command("sh", "-c", "kill -9 "+pid).Run(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the engine's death", gone(pid))
	failsWith(t, <-s.begin(t.Context(), "state", nil), engine.Restarted, "values are gone")
	s.expect("state", "<result>0")
}

func TestInput(t *testing.T) {
	s := start(t, engine.Options{})
	answers := func(texts ...string) engine.InputFunc {
		return func(context.Context) (string, error) {
			if len(texts) == 0 {
				return "", io.EOF
			}
			text := texts[0]
			texts = texts[1:]
			return text, nil
		}
	}
	s.expect("read", "read \"\" EOF\n")
	equal(t, s.run("read\nread\nread", answers("a\n", "b\n")), "read \"a\\n\" <nil>\nread \"b\\n\" <nil>\nread \"\" EOF\n")
	equal(t, s.run("readall", answers(strings.Repeat("x", 1<<20), "y")), "read 1048577 bytes\n")
	s.run("pause 60", func(context.Context) (string, error) { t.Error("asked with no read"); return "", nil })

	done := s.begin(t.Context(), "out name?\nread", func(ctx context.Context) (string, error) {
		equal(t, s.shown(), "name?")
		s.Interrupt()
		<-ctx.Done()
		return "late\n", nil
	})
	failsWith(t, <-done, engine.Interrupted)
	equal(t, s.run("read", answers("fresh\n")), "read \"fresh\\n\" <nil>\n")
}

func TestOptionsReachTheEngine(t *testing.T) {
	source, err := os.Open("engine_test.go")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = source.Close() }()
	s := start(t, engine.Options{Stdin: source, Args: []string{"prog", "-x"}, Frontend: engine.Frontend{Notebook: true}})
	s.expect("read", "read \"package engine_test\\n\" <nil>\n")
	s.expect("describe", fmt.Sprintf("%+v [\"prog\" \"-x\"]\n", engine.Frontend{Notebook: true}))
	s.SetFrontend(engine.Frontend{Width: 7})
	s.expect("describe", fmt.Sprintf("%+v [\"prog\" \"-x\"]\n", engine.Frontend{Width: 7}))
}

func TestAnEngineThatCannotStart(t *testing.T) {
	s := start(t, engine.Options{Dir: filepath.Join(t.TempDir(), "missing")})
	failsWith(t, <-s.begin(t.Context(), "state", nil), engine.Unavailable, "did not start", "missing")
}

func TestCompleteAndInspect(t *testing.T) {
	s := start(t, engine.Options{})
	equal(t, fmt.Sprint(s.Complete(t.Context(), "x.Re()", 4)), "{2 4 [{Relu function func Relu()}]}")
	equal(t, s.Inspect(t.Context(), "x.Relu", 3), "help on x.R")
	equal(t, s.Inspect(t.Context(), "x", 9), "")

	done := s.begin(t.Context(), "out go\nblock", nil)
	s.await("go")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	equal(t, fmt.Sprint(s.Complete(ctx, "Re", 2)), "{2 2 []}")
	s.Close()
	failsWith(t, <-done, engine.Unavailable, "shut down")
}

func TestTheEngineAndItsChildrenDieWithTheFrontEnd(t *testing.T) {
	front := exec.Command(os.Args[0], "front-end")
	stdout, _ := front.StdoutPipe()
	if err := front.Start(); err != nil {
		t.Fatal(err)
	}
	var pids [2]string
	_, err := fmt.Fscan(bufio.NewReader(stdout), &pids[0], &pids[1])
	_ = front.Process.Kill()
	_ = front.Wait()
	if err != nil {
		t.Fatal(err)
	}
	for _, pid := range pids {
		eventually(t, "the end of process "+pid, gone(pid))
	}
}

func TestRestartsLeakNoDescriptors(t *testing.T) {
	s := start(t, engine.Options{})
	open := func() int {
		s.expect("state", "<result>0")
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries)
	}
	before := open()
	for range 10 {
		failsWith(t, <-s.begin(t.Context(), "signal 9", nil), engine.Restarted)
	}
	if after := open(); after > before {
		t.Errorf("%d descriptors became %d", before, after)
	}
}

func BenchmarkCell(b *testing.B) {
	for _, code := range []string{"add 1", "state", "out a", "lines 100", "lines 100000"} {
		b.Run(code, func(b *testing.B) {
			s := start(b, engine.Options{Output: func(engine.Event) {}})
			s.run(code, nil)
			for b.Loop() {
				_ = s.Execute(b.Context(), engine.Cell{Code: code}, nil)
			}
		})
	}
}

func TestUntimedWorkIsNotChargedToATimeout(t *testing.T) {
	s := start(t, engine.Options{})
	s.expect("state", "<result>0")
	ctx, cancel := engine.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	done := s.begin(ctx, "build 2500\nout built\nblock", nil)
	failsWith(t, <-done, engine.Interrupted)
	s.await("built")
}

func TestUnreadInputEndsWithItsCell(t *testing.T) {
	s := start(t, engine.Options{})
	for _, line := range []string{"Ada Lovelace\n", "Grace Hopper\n"} {
		<-s.begin(t.Context(), "word", func(context.Context) (string, error) { return line, nil })
		s.await(strings.Fields(line)[0])
	}
}

func TestHistoryOutlastsTheEngine(t *testing.T) {
	s := start(t, engine.Options{})
	for i, code := range []string{"add 1", "signal 9", "add 2\nadd 3"} {
		_ = s.Execute(t.Context(), engine.Cell{Code: code, Count: i + 1}, nil)
	}
	s.expect("%history", "add 1\nsignal 9\nadd 2\nadd 3\n")
	s.expect("%history -n 2-", "   2: signal 9\n   3: add 2\n      add 3\n")
	s.expect("%history -l 1 -g add 1-2", "   1: add 1\n")
}
