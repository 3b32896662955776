package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/tfrepl/tfrepl/cmd/tfrepl/internal/ptytest"
	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

func TestCellsReadTheTerminal(t *testing.T) {
	t.Parallel()
	term := open(t, 40, 20)
	term.Type(`out "Name: "` + ctrlO + "read\rAdx\x7fa")
	term.Await("Name: Ada‸")
	term.Type("\rread\rtyped ahead\rread\r" + ctrlD + "next")
	term.Await("Name: Ada", `read "Ada\n" <nil>`, "In [2]: read", "typed ahead", `read "typed ahead\n" <nil>`,
		"In [3]: read", "", `read "" EOF`, "In [4]: next‸")
}

func TestInterrupts(t *testing.T) {
	t.Parallel()
	term := open(t, 120, 20)
	term.Type("add 7\rout go" + ctrlO + "block\rdropped")
	term.Await("go‸")
	term.Type(ctrlC)
	term.Await("go", "Interrupted: interrupted", "In [3]: ‸")

	term.Type("read\rhalf")
	term.Await("half‸")
	term.Type(ctrlC + "state\r")
	term.Await("half", "Interrupted: interrupted", "In [4]: state", "7", "In [5]: ‸")

	term.Type("out go" + ctrlO + "hang MatMul\r")
	term.Await("go‸")
	term.Type(ctrlC)
	awaitText(term, "waiting for MatMul")
	time.Sleep(1500 * time.Millisecond) // to read that
	term.Type(ctrlC)
	awaitText(term, "values are gone")
	term.Type("%restore\r")
	term.Await("In [6]: %restore", "restored 2 cells", "In [7]: ‸")
}

func TestTheEngineRestartsAfterTheBinaryIsRemoved(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	t.Parallel()
	copied := filepath.Join(t.TempDir(), "tfrepl")
	if err := exec.Command("cp", self(t).Path, copied).Run(); err != nil {
		t.Fatal(err)
	}
	term := ptytest.Start(t, exec.Command(copied, "prompt"), 120, 20)
	term.Type("add 5\r")
	term.Await("In [2]: ‸")
	if err := os.Remove(copied); err != nil {
		t.Fatal(err)
	}
	term.Type("signal 9\r%restore\rstate\r")
	term.Await("5", "In [5]: ‸")
}

func TestBackgroundOutputGoesAboveThePrompt(t *testing.T) {
	t.Parallel()
	term := open(t, 200, 20)
	dir := t.TempDir()
	release := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	term.Paste("when " + dir + "/1\nwhen " + dir + "/2\nout start")
	term.Type("\rf(\rx" + left)
	term.Await("start", "In [2]: f(", "   ...:     ‸x")
	release("1", " middle")
	term.Await("start middle", "In [2]: f(", "   ...:     ‸x")
	release("2", " end\nmore\n")
	term.Await("start middle end", "more", "In [2]: f(", "   ...:     ‸x")
}

func TestAChangeOfSizeReachesThePromptAndTheEngine(t *testing.T) {
	t.Parallel()
	term := open(t, 80, 20)
	term.Type("describe   long")
	term.Await("In [1]: describe   long‸")
	if err := pty.Setsize(term.Device, &pty.Winsize{Cols: 20, Rows: 20}); err != nil {
		t.Fatal(err)
	}
	term.Await("In [1]: describe   l", "ong‸")
	term.Type("\r")
	awaitText(term, "Width:20")
}

func TestLeavingRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*ptytest.Terminal, int){
		"Ctrl-D": func(term *ptytest.Terminal, _ int) { term.Type(ctrlD) },
		"SIGTERM in a cell": func(term *ptytest.Terminal, pid int) {
			term.Type("out go" + ctrlO + "hang\r")
			term.Await("go‸")
			_ = syscall.Kill(pid, syscall.SIGTERM)
		},
	} {
		t.Run(name, func(t *testing.T) {
			shell := exec.Command("sh", "-c", `before=$(stty -g); sh -c 'echo $$; exec "$0" prompt' "$0"; test $before = $(stty -g)`, self(t).Path)
			term := ptytest.Start(t, shell, 80, 20)
			term.Await("In [1]: ‸")
			pid, err := strconv.Atoi(strings.Fields(term.Screen())[0])
			if err != nil {
				t.Fatal(err)
			}
			leave(term, pid)
			if term.ExitCode() != 0 {
				t.Errorf("the terminal's modes changed:\n%s", term.Screen())
			}
		})
	}
}

func TestSuspendAndResume(t *testing.T) {
	t.Parallel()
	term := ptytest.Start(t, exec.Command("bash", "-mc", `"$0" prompt; read -r line; echo "shell got $line"; fg >/dev/null`, self(t).Path), 200, 20)
	term.Await("In [1]: ‸")
	// A job cannot stop while it is in the middle of starting its engine.
	term.Type("add 1\r")
	term.Await("In [2]: ‸")
	term.Type("kept" + ctrlZ)
	awaitText(term, "Stopped")
	term.Type("this\r")
	term.Await("shell got this", "In [2]: kept‸")
	term.Type("\r")
	term.Await(`"kept"`, "In [3]: ‸")
}

func TestADumbTerminalGetsNoEscapes(t *testing.T) {
	t.Parallel()
	term := open(t, 40, 20, "TERM=dumb")
	term.Type("f(\r")
	term.Await("In [1]: f(", "   ...: ‸")
	term.Type(")\r")
	term.Await("In [2]: ‸")
	term.Type("read\rline\r")
	awaitText(term, `read "line\n"`)
	term.Type(ctrlD)
	if term.ExitCode() != 0 || strings.Contains(term.Raw(), "\x1b") {
		t.Errorf("the terminal got %q", term.Raw())
	}
}

func TestSave(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	script, notebook := filepath.Join(dir, "my work.go"), filepath.Join(dir, "work.ipynb")
	if err := os.WriteFile(notebook, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	term := open(t, 300, 40)
	term.Type("add 1\rfail no\r?x\rsignal 9\rf(\r)\r%save " + script + "\r%save " + script + "\r%save work\r%save " + notebook + "\r")
	awaitText(term, "work.ipynb exists; %save -f")
	if got := term.Screen(); strings.Count(got, "Saved 2 cells") != 2 || !strings.Contains(got, "ends in .go, .ipynb or .md") {
		t.Errorf("the screen shows:\n%s", got)
	}
	term.Type("%save -f " + notebook + "\r" + ctrlD)
	term.ExitCode()

	want := []string{"add 1", "f(\n)"}
	source, _ := os.ReadFile(script)
	cells := lines.Split(string(source))
	if !slices.EqualFunc(cells, want, func(got, want string) bool { return strings.TrimSpace(got) == want }) {
		t.Errorf("the script has the cells %q", cells)
	}
	nb, err := ipynb.Read(notebook)
	if err != nil || !slices.EqualFunc(nb.Cells, want, func(got *ipynb.Cell, want string) bool { return got.Source == want }) {
		t.Errorf("the notebook is %+v, %v", nb, err)
	}
}
