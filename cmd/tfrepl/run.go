package main

import (
	"flag"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/cmd/tfrepl/console"
	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

func init() {
	commands["run"] = command{
		usage: []string{
			"run [--timeout 30s] FILE.go [ARGUMENT]...",
			"run FILE.ipynb|FILE.md [-o OUT] [--allow-errors] [--timeout 30s] [-p name=value]...",
		},
		summary: "run a script, a program or a notebook",
		help: `
A Go file is a script or a "package main" program, and runs as one cell unless
lines of "// %%" divide it into several. The arguments after it are the
program's, in os.Args, except for a --timeout that follows at once; put -- first
to pass that on too. os.Exit(n) exits with n.

A notebook runs in its own folder, from top to bottom, and stops at the first
cell that fails. The file itself is not changed.

The exit status is 0 on success, 1 if a cell failed, and 2 for bad usage or an
unreadable file.`,
		flags: runFlags,
		passesOn: func(args []string, next string) bool {
			name, _, _ := strings.Cut(next, "=")
			return len(args) == 1 && !ipynb.IsNotebook(args[0]) && name != "--timeout" && name != "-timeout"
		},
	}
}

func runFlags(flags *flag.FlagSet) func([]string) error {
	timeout := timeoutFlag(flags, 0, "interrupt a cell that runs longer than this `duration`")
	runNotebook := notebookFlags(flags)
	return func(args []string) error {
		switch {
		case len(args) == 0:
			return usageError("no file to run")
		case ipynb.IsNotebook(args[0]) && len(args) > 1:
			return usageError("got %d files, want one notebook", len(args))
		case ipynb.IsNotebook(args[0]):
			return runNotebook(args[0], *timeout)
		}
		var err error
		flags.Visit(func(f *flag.Flag) {
			if f.Name != "timeout" {
				err = usageError("-%s is for notebooks, and %s is not one", f.Name, args[0])
			}
		})
		if err != nil {
			return err
		}
		return runScript(args, *timeout)
	}
}

func runScript(args []string, timeout time.Duration) error {
	file, err := os.Open(args[0])
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	return readAndRun(file, console.Script{Name: args[0], Args: args, Stdin: os.Stdin, Timeout: timeout})
}

func readAndRun(source io.Reader, script console.Script) error {
	text, err := lines.ReadScript(script.Name, source)
	if err != nil {
		return unreadable(err)
	}
	script.Source = text
	return exitStatus(script.Run())
}
