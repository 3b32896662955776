package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/assist"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/debug"
	"github.com/tfrepl/tfrepl/interp/internal/frozen"
	"github.com/tfrepl/tfrepl/interp/internal/install"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/selfcheck"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// A session is the engine's evaluator: the names that cells have declared.
type session struct {
	scope     *check.Scope
	installer *install.Installer
	sources   assist.Sources
	debugger  *debug.Debugger
}

func newSession() *session {
	s := new(session)
	s.debugger = debug.New(debuggee{s})
	s.start()
	return s
}

// start leaves the session without names.
func (s *session) start() {
	s.installer, s.sources = install.New(), assist.Sources{}
	s.scope = s.installer.Scope
}

// An execution is one cell being run.
type execution struct {
	*session
	engine.Cell
	ctx       context.Context
	interrupt func() // cancels ctx
	out       engine.Output
	loading   []string // the files that %load is in the middle of
	tests     cellTests
}

func (s *session) Execute(ctx context.Context, cell engine.Cell, out engine.Output) *engine.Error {
	if err := cmp.Or(selfcheck.Verify(), errCompile); err != nil {
		return &engine.Error{Name: engine.Unavailable, Message: err.Error()}
	}
	sink.Set(outputSink{out})
	notice.SetPrinter(outputSink{out}.notice)
	e := &execution{session: s, Cell: cell, out: out}
	e.ctx, e.interrupt = context.WithCancel(ctx)
	defer s.debugger.Enter(e.ctx, func() func() { return out.Untimed() })()
	// %save and %restore leave out a cell that fails, so no later one may rely on its %require.
	undo := needs.Checkpoint()
	failure := e.all()
	if failure != nil {
		undo()
	}
	return failure
}

// all runs the cell.
func (e *execution) all() *engine.Error {
	e.debugger.Remember(e.name(), e.Code)
	e.tests = cellTests{} // %load copies an execution, and uses it for several cells
	return e.rest(e.Code)
}

// rest runs the cell from some point on. A command that changes the session's names
// divides it into parts, since what follows can only be checked afterwards.
func (e *execution) rest(text string) *engine.Error {
	for {
		before, line, after, found := source.Cut(text, func(name string) bool { return commands[name].alone || commands[name].around != nil })
		if failure := e.part(before, !found); failure != nil || !found {
			return failure
		}
		if around := commands[line.Name].around; around != nil {
			return around(e, line.Args, after)
		}
		if err := commands[line.Name].run(e, line.Args); err != nil {
			return reportError(err)
		}
		text = after
	}
}

func (e *execution) name() string {
	switch {
	case e.File != "":
		return e.File
	case e.Count > 0:
		return fmt.Sprint("cell ", e.Count)
	}
	return "cell"
}

func (e *execution) part(text string, isLast bool) *engine.Error {
	if strings.TrimSpace(text) == "" && len(e.tests.runs) == 0 {
		return nil
	}
	if failure := e.importModules(text); failure != nil {
		return failure
	}
	cell, body, err := e.compile(text)
	if err != nil {
		return reportFaults(e.name(), text, err)
	}
	defer frozen.GiveNotices(e.name())
	defer func() {
		defer e.debugger.Compiling()()
		e.installer.Finish()
	}()
	compiler.Prepare(e.ctx, e.out.Untimed)
	e.sources.Add(cell.Cell)
	e.tests.add(cell.Cell, e.scope)
	if isLast {
		body = e.withTests(body)
	}
	run := &machine.Run{
		Program:  e.File != "",
		Waiting:  func() { e.out.Waiting("TensorFlow") },
		Stopping: e.out.StopReads,
		Background: func(failure *machine.Failure) {
			fmt.Fprintln(os.Stderr, strings.Join(reportFailure(failure).Lines(), "\n"))
			e.debugger.Failed(failure)
		},
	}
	if failure := run.Do(e.ctx, body); failure != nil {
		e.debugger.Failed(failure)
		return reportFailure(failure)
	}
	return nil
}

// compile gives the session the names of text, and returns what runs its statements.
func (e *execution) compile(text string) (cell *check.Cell, body func(), err error) {
	defer e.debugger.Compiling()()
	cell, err = e.check(e.name(), text)
	if err != nil {
		return nil, nil, err
	}
	host := install.Host{Command: e.commandRunner(cell.Commands), Warn: func(message string) { fmt.Fprintln(os.Stderr, "tfrepl:", message) }}
	if !e.Silent {
		host.Show = func(values []any) {
			shown := display.Render(values...)
			e.out.Result(engine.Content{Data: shown.Data, Metadata: shown.Metadata})
		}
	}
	body, err = e.installer.Install(cell, host)
	return cell, body, err
}

// check parses and type-checks text. Its error is a source.Errors.
func (s *session) check(name, text string) (*check.Cell, error) {
	// A line that starts with ! is Go until the checker finds fault with it.
	var doubtful, shell []int
	for {
		doubtful = nil
		parsed, err := source.Parse(name, text, func(offset int) bool {
			if slices.Contains(shell, offset) {
				return true
			}
			doubtful = append(doubtful, offset)
			return false
		})
		if err == nil {
			err = checkCommands(parsed)
		}
		if err != nil {
			return nil, err
		}
		cell, err := s.scope.Check(parsed)
		if err == nil {
			return cell, nil
		}
		cell.Discard()
		faults, _ := errors.AsType[source.Errors](err)
		known := len(shell)
		for _, offset := range doubtful {
			line, _, _ := strings.Cut(text[offset:], "\n")
			if slices.ContainsFunc(faults, func(f source.Error) bool {
				return offset <= f.Offset && f.Offset <= offset+len(line) && !strings.HasSuffix(f.Message, " is not used")
			}) {
				shell = append(shell, offset)
			}
		}
		if len(shell) == known {
			return nil, err
		}
	}
}

// An outputSink passes what package display shows to the front end.
type outputSink struct{ engine.Output }

func (s outputSink) Display(c sink.Content)  { s.Output.Display(engine.Content(c)) }
func (s outputSink) Update(c sink.Content)   { s.Output.Update(engine.Content(c)) }
func (s outputSink) Frontend() sink.Frontend { return sink.Frontend(s.Output.Frontend()) }

// notice shows a notice so that neither a replay nor a pipe takes it for a result.
func (s outputSink) notice(text string) {
	if !s.Frontend().Notebook {
		notice.ToStderr(text)
		return
	}
	s.Display(sink.Content{Data: map[string]any{"text/plain": text}, Metadata: record.NotCompared()})
}

func (s *session) Complete(code string, cursor int) engine.Completion {
	defer s.debugger.Compiling()()
	return s.assistant().Complete(code, cursor)
}

func (s *session) Inspect(code string, cursor int) string {
	if line := pinned(code); line != "" {
		return line
	}
	defer s.debugger.Compiling()()
	return s.assistant().Inspect(code, cursor)
}
