package interp

import (
	"errors"
	"fmt"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/celltest"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// A command is what a line that starts with %, ! or ? does.
type command struct {
	usage, summary string // empty if it is left out of the help
	details        string // what "%help NAME" adds

	// run does a plain command. It is called on the cell's goroutine, in its turn
	// among the statements, unless alone is set. Its error fails the cell.
	run func(e *execution, args string) error
	// alone is set if the command changes the session's names. It is then called
	// between the parts of the cell before and after it.
	alone bool
	// around runs code, which is the rest of the cell, in some special way.
	around func(e *execution, args, code string) *engine.Error
	// start is called before the code that the command times once; stop, after it.
	start func(e *execution) (stop func())
	// repeat times code by calling body, which runs it n times.
	repeat func(e *execution, args string, body func(n int)) error
}

// commands is by name: "%who", "%%time", "!" or "?".
var commands map[string]command

// This is no initializer because %help and %load lead back to the table.
func init() {
	commands = map[string]command{
		"?": {usage: "?NAME", summary: "show a signature and its doc comment, or an op's attributes", run: explain,
			details: `NAME is any Go name or selector, a package, an op or a command. NAME? does the same.`},
		"!": {usage: "!COMMAND", summary: "run a shell command", run: runShell,
			details: `The command runs in sh, without input, and an exit status other than 0 fails the
cell. Each has a shell of its own, so change the folder with %cd. A line that
type-checks as Go, such as !done, is Go.`},
		"??": {usage: "??NAME", summary: "show the source of a declaration", run: showSource,
			details: `NAME?? does the same. The source of a package is found through the go command.`},
		"%cd": {usage: "%cd [FOLDER | -]", summary: "change the working folder", run: changeFolder,
			details: `Without a folder it goes home, and with - to the folder before.`},
		"%pwd": {usage: "%pwd", summary: "print the working folder", run: printFolder},
		"%env": {usage: "%env [NAME[=VALUE]]", summary: "list, print or set environment variables", run: environment,
			details: `%env NAME VALUE sets one too. The list hides the values of names that hold KEY,
TOKEN, SECRET or PASSWORD.`},
		"%history": {usage: "%history [OPTIONS] [N-M]", summary: "list the cells that have run", run: notHere("%history must be a cell of its own"),
			details: `-n numbers them, -l N keeps the last N, and -g TEXT those that hold the text.`},
		widget.Command: {run: func(_ *execution, change string) error { return widget.Apply(change) }},
		"%help":        {usage: "%help [COMMAND]", summary: "list the commands, or tell more of one", run: help},
		"%who": {usage: "%who [WORD]...", summary: "list your names, with types, dtypes and shapes", run: listNames,
			details: `With words, it lists those whose name or type holds one, as in %who Tensor.`},
		"%ops": {usage: "%ops WORD...", summary: "search TensorFlow's ops by name", run: searchOps,
			details: `It lists the ops whose name holds every word, whatever the case.`},
		"%time": {usage: "%time CODE", summary: "run the line once, and tell how long it took", start: startClock,
			details: `What the code declares is kept, and its value is shown.`},
		"%%time": {usage: "%%time", summary: "the same for the rest of the cell", start: startClock},
		"%timeit": {usage: "%timeit [-n N] [-r R] CODE", summary: "time the line over many runs", repeat: timeRepeatedly,
			details: `It makes R runs of N loops. Without -n it first calls the code once, untimed, and
finds an N that takes a tenth of a second. R is 7, or 3 if a run takes over two
seconds. What the code declares is not kept.`},
		"%%timeit": {usage: "%%timeit [-n N] [-r R]", summary: "the same for the rest of the cell", repeat: timeRepeatedly},
		"%test": {usage: "%test [OPTIONS]", summary: "run the cell's Test and Benchmark functions", run: onlyMarks,
			details: `They run after the cell's statements, and one that fails fails the cell. With -run
and no -bench, no benchmark runs. The options are go test's:
` + celltest.Usage},
		"%load": {usage: "%load FILE | FOLDER", summary: "run a Go file, a notebook or a package here, and keep its names", run: load, alone: true,
			details: `The file runs in the current folder and stops at its first failure, as it does
under tfrepl run. Of a folder it takes the package, with its unexported names and
without its tests and its function main.`},
		"%require": {usage: "%require MODULE[@VERSION]", summary: "name a module whose packages cells may import", run: require, alone: true,
			details: `Without a version it takes the latest, and says which. Alone, it lists the
requirements. The modules of the go.mod or go.work around the working folder need
no such line.`},
		"%reset": {usage: "%reset [NAME]...", summary: "forget these names, or all", run: reset, alone: true,
			details: `Tensors that nothing else holds are freed. Goroutines go on running.`},
		"%save": {usage: "%save [-f] FILE", summary: "write the cells that succeeded to a .go, .ipynb or .md file", run: notHere("%save works at the terminal's prompt, as a cell of its own"),
			details: `It works at the terminal's prompt. With -f it replaces a file that exists.`},
		"%restore": {usage: "%restore", summary: "after a restart of the engine, run the earlier cells again", run: notHere("%restore must be a cell of its own")},
	}
	addGonbCommands()
	addInsideCommands()
}

// notHere stands for a command that the front end does, when it has not.
func notHere(why string) func(*execution, string) error {
	return func(*execution, string) error { return errors.New(why) }
}

// onlyMarks stands for a command that does nothing in its turn.
func onlyMarks(*execution, string) error { return nil }

func checkCommands(cell *source.Cell) error {
	for _, line := range cell.Commands {
		fault := ""
		if advice := gonbAdvice(line); advice != "" {
			fault = advice
		} else if _, ok := commands[line.Name]; !ok {
			fault = fmt.Sprintf("unknown command %s; %%help lists them", line.Name)
		} else if line.Times() && commands[line.Name].around == nil {
			fault = checkTiming(cell, line)
		}
		if fault != "" {
			return source.Errors{{Offset: cell.Offset(line.Pos), Message: fault}}
		}
	}
	return nil
}

// commandRunner returns the install.Host.Command for a cell's commands.
func (e *execution) commandRunner(lines []source.Command) func(int, ...func(int)) {
	stops := map[int]func(){}
	return func(index int, body ...func(int)) {
		var err error
		switch c, args := commands[lines[index].Name], lines[index].Args; {
		case c.run != nil:
			err = c.run(e, args)
		case c.repeat != nil:
			err = c.repeat(e, args, body[0])
		case stops[index] == nil:
			stops[index] = c.start(e)
		default:
			stops[index]()
			delete(stops, index)
		}
		if err != nil && caller.Context().Err() == nil { // after an interrupt, that is the cell's error
			machine.Reject(err)
		}
	}
}
