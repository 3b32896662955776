package main

import (
	"errors"
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

func TestCommandLine(t *testing.T) {
	t.Parallel()
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Deadline:            time.Now().Add(5 * patience),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("TFREPL_LIBTENSORFLOW", library())
			env.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
			env.Setenv("TFREPL_OFFLINE", "1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "notebook": makeNotebook},
	})
}

// exits is "exits STATUS COMMAND...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// makeNotebook is "notebook FILE SCRIPT". A cell that starts with "// tag: NAME" gets that tag.
func makeNotebook(ts *testscript.TestScript, _ bool, args []string) {
	nb := ipynb.New(lines.Split(ts.ReadFile(args[1]))...)
	for _, cell := range nb.Cells {
		cell.Source = strings.TrimSpace(cell.Source)
		if rest, ok := strings.CutPrefix(cell.Source, "// tag: "); ok {
			cell.Metadata = map[string]any{"tags": []any{strings.Fields(rest)[0]}}
		}
	}
	ts.Check(nb.Write(ts.MkAbs(args[0])))
}

func TestHelpAndManualCoverEveryCommandAndFlag(t *testing.T) {
	var manual string
	for _, page := range manualPages(t) {
		manual += readFile(t, page)
	}
	for name, c := range commands {
		title := strings.TrimSpace("tfrepl " + name)
		output, err := exec.Command("tfrepl", strings.Fields(name+" --help")...).Output()
		if err != nil || !strings.HasPrefix(string(output), "usage: "+title) || c.help == "" || c.summary == "" && name != "" {
			t.Errorf("%s --help: %v\n%s", title, err, output)
		}
		if !strings.Contains(manual, title) {
			t.Errorf("the manual lacks %s", title)
		}
		flags := flag.NewFlagSet(name, flag.PanicOnError)
		c.flags(flags)
		flags.VisitAll(func(f *flag.Flag) {
			if !strings.Contains(string(output), "-"+f.Name) || !strings.Contains(manual, "-"+f.Name) {
				t.Errorf("the help or the manual lacks -%s of %s", f.Name, title)
			}
		})
	}
}
