package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/cmd/tfrepl/internal/ptytest"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

const ctrlC, ctrlD, ctrlL, ctrlO = "\x03", "\x04", "\x0c", "\x0f"

var anyPrompt = regexp.MustCompile(`^(In \[\d+\]| +\.\.\.):`)

// A prompt is the whole product in a terminal.
type prompt struct {
	*ptytest.Terminal
	t    *testing.T
	next int // the number of the cell being typed
}

func openPrompt(t *testing.T, dir string) *prompt {
	cmd := exec.Command("tfrepl")
	cmd.Dir = dir
	p := &prompt{Terminal: ptytest.Start(t, cmd, 200, 80), t: t}
	p.finish()
	return p
}

// begin types a cell on a clean screen, and runs it.
func (p *prompt) begin(keys string) { p.Type(ctrlL + keys + "\r") }

// finish waits for the next prompt, and returns what the cell showed.
func (p *prompt) finish(wanted ...string) string {
	p.t.Helper()
	p.next++
	p.Await(fmt.Sprintf("In [%d]: ‸", p.next))
	var shown string
	for line := range strings.Lines(p.Screen()) {
		if !anyPrompt.MatchString(line) {
			shown += line
		}
	}
	for _, want := range wanted {
		if !strings.Contains(shown, want) {
			p.t.Fatalf("the output lacks %q:\n%s", want, p.Screen())
		}
	}
	return shown
}

func (p *prompt) run(keys string, wanted ...string) string {
	p.t.Helper()
	p.begin(keys)
	return p.finish(wanted...)
}

func (p *prompt) awaitText(text string) {
	p.t.Helper()
	p.Until(text, func() bool { return strings.Contains(p.Screen(), text) })
}

func TestTheTourTypedAtThePrompt(t *testing.T) {
	t.Parallel()
	tour, err := ipynb.Read(root + "/notebooks/01-tour.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	p := openPrompt(t, root+"/notebooks")
	compared := 0
	for _, cell := range tour.Cells {
		if cell.Type != ipynb.Code {
			continue
		}
		// Ctrl-O starts a line without running those before it, and tabs would indent twice.
		shown := p.run(strings.NewReplacer("\n", ctrlO, "\t", "").Replace(strings.TrimSpace(cell.Source)))
		for _, output := range cell.Outputs {
			recorded, _ := output.Data["text/plain"].(string)
			recorded += output.Text
			if output.Data["image/png"] != nil {
				recorded = "└─" // charts are drawn in characters
			}
			compared++
			if !strings.Contains(shown, recorded) {
				t.Errorf("%s\nshows\n%s\nwant\n%s", cell.Source, shown, recorded)
			}
		}
	}
	p.Type(ctrlD)
	if p.ExitCode() != 0 || compared < 5 {
		t.Errorf("exit status %d, after comparing %d outputs", p.ExitCode(), compared)
	}
}

func TestThePromptCompletesExplainsAndReads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := openPrompt(t, dir)
	p.run("weights := tf.RandomUni\t(2, 3)")
	p.run("wei\t.Transp\t().Shape()", "[3 2]")
	p.run("func twice(n int) int {\rreturn 2 * n\r}")
	p.run("?op.MatMul", "transpose_a")
	p.run("%who", "weights", "float32[2,3]")
	p.run("!echo from the $((1+1))nd shell", "from the 2nd shell")
	p.begin(`var n int; fmt.Print("n", "? "); fmt.Scan(&n); twice(n)`)
	p.Await("n? ‸")
	p.Type("21\r")
	p.finish("42")

	p.Type(ctrlL + "tf.Const(\x1b[Z")
	p.awaitText("func tf.Const(")
	p.Type(ctrlC + "%save work.go\rexit\r")
	if status := p.ExitCode(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	script := exec.Command("tfrepl", "run", filepath.Join(dir, "work.go"))
	script.Stdin = strings.NewReader("50\n")
	if output, err := script.CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "100\n") {
		t.Errorf("the saved session: %v\n%s", err, output)
	}
}

func TestThePromptKeepsItsValues(t *testing.T) {
	t.Parallel()
	p := openPrompt(t, t.TempDir())
	p.run("x := tf.Const(20); next := func() float64 { return x.Add(1).Item() }")
	p.run("ticks := make(chan int); go func() { for { ticks <- 7 } }()")
	for _, wait := range []string{
		"for { x.Add(x) }",
		"time.Sleep(time.Hour)",
		"<-make(chan int)",
		"var wg sync.WaitGroup; wg.Add(1); wg.Wait()",
		"fmt.Scanln()",
		ctrlO + "!sleep 3600",
	} {
		p.begin(`fmt.Println(strings.ToUpper("waiting")); ` + wait)
		p.awaitText("WAITING")
		p.Type(ctrlC)
		p.finish("Interrupted")
		p.run("next() + float64(<-ticks)", "28")
	}
	for code, want := range map[string]string{
		"os.Exit(3)":                "Exit",
		`log.Fatal("gave" + " up")`: "gave up",
	} {
		p.run(code, want)
		p.run("next()", "21")
	}
}

func TestThePromptOutlivesItsEngine(t *testing.T) {
	t.Parallel()
	p := openPrompt(t, t.TempDir())
	p.run("x := tf.Const(41)")
	for code, cause := range map[string]string{
		`op.Abort(tf.Attrs{"error_msg": "on purpose"})`:                  "on purpose)",
		"debug.SetMaxThreads(1)":                                         "fatal error: thread exhaustion)",
		"self, _ := os.FindProcess(os.Getpid()); self.Kill(); select {}": "out of memory",
	} {
		p.run(code, cause, "restarted and its values are gone")
		p.run("x", "undefined: x")
		p.run("%restore", "restored")
		p.run("x.Add(1).Item()", "42")
	}
}

func TestInterruptsDuringANativeOp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	p := openPrompt(t, dir)
	p.run("x := 42")
	// The op has begun once the pipe opens, and cannot end until the pipe is read.
	interruptOp := func() *os.File {
		p.begin(`op.WriteFile("fifo", strings.Repeat("x", 1<<22)); for {}`)
		pipe, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { pipe.Close() })
		p.Type(ctrlC)
		p.awaitText("interrupt again to restart the engine")
		return pipe
	}

	if _, err := io.Copy(io.Discard, interruptOp()); err != nil {
		t.Fatal(err)
	}
	p.finish("Interrupted")
	p.run("x", "42")

	interruptOp()
	time.Sleep(1500 * time.Millisecond) // to read the warning
	p.Type(ctrlC)
	p.finish("values are gone")
	p.run("%restore", "restored 2 cells")
	p.run("x", "42")
}
