package interp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/debug/adapter"
	"github.com/tfrepl/tfrepl/interp/internal/debug/prompt"
	"github.com/tfrepl/tfrepl/interp/internal/install"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/profile"
	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// addInsideCommands adds the commands that look inside running code.
func addInsideCommands() {
	commands["%debug"] = command{usage: "%debug [CODE]", summary: "look at the last failure's variables, or step through code", around: debugCode,
		details: `It takes Delve's commands, such as next, step, break, print and stack; help lists
them. The rest of the cell counts as CODE. JupyterLab's debugger works too.`}
	commands["%%debug"] = command{around: debugCode}
	commands["%%checknan"] = command{usage: "%%checknan", summary: "fail at the op that first makes a NaN or an infinity", around: checkNaN,
		details: `It covers the rest of the cell, with gradients, traced functions and Fit, which all
run slower. A program calls tf.CheckNaN.`}
	commands["%%profile"] = command{usage: "%%profile [-l N] [-o FILE]", summary: "tell where the cell's time goes, by line and by op", around: profileCode,
		details: `Each table has N rows at most, 10 by default. FILE is for go tool pprof.`}
}

// A debuggee is the session as the debugger sees it.
type debuggee struct{ *session }

func (d debuggee) Installer() *install.Installer { return d.installer }

func (debuggee) Describe(failure *machine.Failure) string { return reportFailure(failure).Error() }

// Debugger makes the session an [engine.Debuggable].
func (s *session) Debugger(notify func([]byte)) func([]byte) []byte {
	return adapter.New(s.debugger, notify).Answer
}

func debugCode(e *execution, _, code string) (failure *engine.Error) {
	if strings.TrimSpace(code) == "" {
		defer context.AfterFunc(e.ctx, e.out.StopReads)()
		defer e.out.Untimed()()
		if err := prompt.Inspect(e.ctx, e.debugger); err != nil {
			return reportError(err)
		}
		return nil
	}
	prompt.Step(e.ctx, e.debugger, func() { failure = e.rest(code) }, e.interrupt)
	return failure
}

func checkNaN(e *execution, args, code string) (failure *engine.Error) {
	if args != "" {
		return reportError(fmt.Errorf("%%%%checknan takes no options, and its code starts on the next line; got %q", args))
	}
	if strings.TrimSpace(code) == "" {
		return reportError(errors.New("%%checknan has no code after it"))
	}
	tf.CheckNaN(func() { failure = e.rest(code) })
	return failure
}

var profileOption = regexp.MustCompile(`^-([lo])\s*("[^"]+"|'[^']+'|\S+)\s*`)

func profileOptions(args string) (rows int, path string, err error) {
	rows = 10
	for args != "" {
		option := profileOption.FindStringSubmatch(args)
		switch {
		case option == nil:
			return 0, "", fmt.Errorf("%%%%profile takes -l N and -o FILE, and its code starts on the next line; got %q", args)
		case option[1] == "o":
			path = loadPath(option[2])
		default:
			if rows, err = strconv.Atoi(option[2]); err != nil || rows < 1 {
				return 0, "", fmt.Errorf("%%%%profile: -l is %s; want a number of rows", option[2])
			}
		}
		args = args[len(option[0]):]
	}
	return rows, path, nil
}

func profileCode(e *execution, args, code string) (failure *engine.Error) {
	rows, path, err := profileOptions(args)
	switch {
	case err != nil:
		return reportError(err)
	case strings.TrimSpace(code) == "":
		return reportError(errors.New("%%profile has no code after it"))
	}
	p := profile.Record(func() { failure = e.rest(code) })
	if failure != nil && failure.Name == engine.Refused {
		return failure
	}
	// The profile of a cell that failed or was interrupted tells as much as any.
	e.out.Display(engine.Content{Data: p.Forms(profile.Layout{Rows: rows, Width: e.width(), Seconds: seconds}), Metadata: record.NotCompared()})
	if path == "" {
		return failure
	}
	if err := replace.File(path, p.Write); err != nil && failure == nil {
		return reportError(fmt.Errorf("%%%%profile: %w", err))
	}
	return failure
}
