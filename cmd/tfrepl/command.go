package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/tfrepl/tfrepl/display/grid"
)

// Exit statuses.
const (
	exitFailed exitStatus = 1 // a cell or a test failed
	exitUsage  exitStatus = 2 // bad usage, or an unreadable file
)

// A command is one subcommand. Each has a file, whose init adds it to commands.
type command struct {
	usage   []string // synopses, without the leading "tfrepl "
	summary string   // one line, for the list of commands
	help    string   // paragraphs, for --help; the flags are listed after them
	// flags declares the command's flags, and returns what runs once they are
	// parsed, with the other arguments. Its error is printed and gives exitFailed,
	// unless it is an exitStatus or comes from usageError or unreadable.
	flags func(flags *flag.FlagSet) func(args []string) error
	// passesOn, if set, reports that next and all that follows are not flags of
	// ours, given the plain arguments so far.
	passesOn func(args []string, next string) bool
}

// commands holds the subcommands by name; "" is tfrepl without one.
var commands = map[string]command{}

// An exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A refusal ends the program with exitUsage.
type refusal struct {
	error
	showUsage bool
}

// usageError reports a wrong command line.
func usageError(format string, args ...any) error { return refusal{fmt.Errorf(format, args...), true} }

// unreadable reports a file that can't be read or understood.
func unreadable(err error) error { return refusal{err, false} }

// untilSignal returns a context that Ctrl-C, SIGTERM or the loss of the terminal cancels.
func untilSignal() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // asking for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

// dispatch runs a command line and returns its exit status.
func dispatch(args []string) int {
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	name := ""
	if len(args) > 0 && args[0] != "" {
		if _, ok := commands[args[0]]; ok {
			name, args = args[0], args[1:]
		}
	}
	c := commands[name]
	title := strings.TrimSpace("tfrepl " + name)
	flags := flag.NewFlagSet(title, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	run := c.flags(flags)
	args, err := c.parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(c.manual(flags))
		if name == "" {
			fmt.Print(commandList())
		}
		return 0
	case err != nil:
		err = usageError("%w", err)
	default:
		err = run(args)
	}

	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", title, err)
	refused, ok := errors.AsType[refusal](err)
	if !ok {
		return int(exitFailed)
	}
	if refused.showUsage {
		fmt.Fprintf(os.Stderr, "%sRun '%s --help' for more.\n", c.synopsis(), title)
	}
	return int(exitUsage)
}

// parse takes flags wherever they stand, and returns the other arguments.
func (c command) parse(flags *flag.FlagSet, rest []string) (args []string, err error) {
	for len(rest) > 0 {
		next := rest[0]
		switch {
		case next == "--":
			return append(args, rest[1:]...), nil
		case c.passesOn != nil && c.passesOn(args, next):
			return append(args, rest...), nil
		case len(next) < 2 || next[0] != '-':
			args, rest = append(args, next), rest[1:]
			continue
		}
		n := 1
		if f := flags.Lookup(strings.TrimLeft(next, "-")); f != nil && len(rest) > 1 {
			if value, ok := f.Value.(interface{ IsBoolFlag() bool }); !ok || !value.IsBoolFlag() {
				n = 2
			}
		}
		if err := flags.Parse(rest[:n]); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return args, nil
}

func (c command) synopsis() string {
	return "usage: tfrepl " + strings.Join(c.usage, "\n       tfrepl ") + "\n"
}

func (c command) manual(flags *flag.FlagSet) string {
	text := c.synopsis() + "\n" + strings.TrimSpace(c.help) + "\n"
	heading := "\nFlags:\n"
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		dashes := "--"[:min(len(f.Name), 2)]
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		text += fmt.Sprintf("%s  %s\n        %s\n", heading, strings.TrimSpace(dashes+f.Name+" "+value), usage)
		heading = ""
	})
	return text
}

func commandList() string {
	list := grid.Table{TextColumns: 3}
	for _, name := range slices.Sorted(maps.Keys(commands))[1:] {
		list.Rows = append(list.Rows, []string{"", name, commands[name].summary})
	}
	return "\nCommands:\n" + list.Text() + "\n\nRun 'tfrepl COMMAND --help' for a command's flags.\n"
}
