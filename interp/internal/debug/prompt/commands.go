package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

type command struct {
	names   []string
	args    string // as the help writes them; empty if it takes none
	summary string
	run     func(d *dialogue, args string) error
	repeats bool // on an empty line
}

func commands() []command {
	return []command{
		{[]string{"next", "n"}, "", "run to the next line of this function", move(debug.StepOver), true},
		{[]string{"step", "s"}, "", "run to the next line, also into a call", move(debug.StepIn), true},
		{[]string{"stepout", "so"}, "", "run until this function has returned", move(debug.StepOut), true},
		{[]string{"continue", "c"}, "", "run to a breakpoint, a failure or the end", move(debug.Continue), true},
		{[]string{"break", "b"}, "[PLACE] [if EXPR]", "stop at a LINE, a CELL:LINE or a FUNCTION", (*dialogue).addBreakpoint, false},
		{[]string{"condition", "cond"}, "ID [EXPR]", "change a breakpoint's condition", (*dialogue).setCondition, false},
		{[]string{"breakpoints", "bp"}, "", "list the breakpoints", (*dialogue).listBreakpoints, false},
		{[]string{"clear"}, "ID", "remove a breakpoint", (*dialogue).clear, false},
		{[]string{"clearall"}, "", "remove them all", (*dialogue).clearAll, false},
		{[]string{"print", "p", "call", "set"}, "CODE", "evaluate Go, as does any line that is no command", (*dialogue).print, false},
		{[]string{"whatis"}, "EXPR", "print a value's type", (*dialogue).whatIs, false},
		{[]string{"locals", "args"}, "", "list the frame's variables", (*dialogue).locals, false},
		{[]string{"vars"}, "", "list the session's variables", (*dialogue).globals, false},
		{[]string{"stack", "bt"}, "", "list the frames", (*dialogue).stack, false},
		{[]string{"frame"}, "N", "select a frame", selectFrame(0), false},
		{[]string{"up"}, "[N]", "select the caller", selectFrame(+1), true},
		{[]string{"down"}, "[N]", "select the callee", selectFrame(-1), true},
		{[]string{"list", "l", "ls"}, "", "show more of the source", (*dialogue).list, false},
		{[]string{"help", "h"}, "", "list the commands", (*dialogue).help, false},
		{[]string{"quit", "q", "exit"}, "", "leave, and end the cell", func(*dialogue, string) error { return errQuit }, false},
	}
}

func lookUp(name string) *command {
	for _, c := range commands() {
		if slices.Contains(c.names, name) {
			return &c
		}
	}
	return nil
}

func (d *dialogue) help(string) error {
	list := grid.Table{TextColumns: 2}
	for _, c := range commands() {
		list.Rows = append(list.Rows, []string{strings.TrimSpace(strings.Join(c.names, ", ") + " " + c.args), c.summary})
	}
	fmt.Println(strings.TrimRight(list.Text(), "\n"))
	return nil
}

var errPast = errors.New("the code has failed and cannot go on; %debug CODE steps through code, and quit leaves")

func move(motion debug.Motion) func(*dialogue, string) error {
	return func(d *dialogue, _ string) error {
		switch {
		case d.stop.Reason == debug.Failure && motion != debug.Continue:
			return errPast
		case d.client != nil:
			d.client.Resume(motion)
		}
		return errResumed
	}
}

func (d *dialogue) print(code string) error {
	values, err := d.debugger.Evaluate(d.ctx, d.frame(), code)
	if err != nil || len(values) == 0 {
		return err
	}
	text, err := debug.Text(d.ctx, values)
	if err == nil {
		fmt.Println(text)
	}
	return err
}

func (d *dialogue) whatIs(code string) error {
	values, err := d.debugger.Evaluate(d.ctx, d.frame(), code)
	for _, value := range values {
		fmt.Println(cmp.Or(debug.ValueOf(value).Type(), "nil"))
	}
	return err
}

func (d *dialogue) locals(string) error  { return list(d.frame().Locals()) }
func (d *dialogue) globals(string) error { return list(d.debugger.Globals()) }

func list(variables []debug.Variable) error {
	if len(variables) == 0 {
		fmt.Println("(none)")
	}
	for _, v := range variables {
		fmt.Println(v.Name, "=", v.Summary())
	}
	return nil
}

// listedFrames is how many frames stack lists on each side of the selected one.
const listedFrames = 25

func (d *dialogue) stack(string) error {
	from, to := max(0, d.selected-listedFrames), min(len(d.stop.Frames), d.selected+listedFrames)
	for i := from; i < to; i++ {
		arrow := "  "
		if i == d.selected {
			arrow = "=>"
		}
		fmt.Printf("%s %3d  %s\n", arrow, i, place(d.stop.Frames[i]))
	}
	if to < len(d.stop.Frames) {
		fmt.Println("     …")
	}
	return nil
}

// selectFrame goes a number of frames in a direction, or with 0, to that number.
func selectFrame(direction int) func(*dialogue, string) error {
	return func(d *dialogue, args string) error {
		index, err := strconv.Atoi(args)
		if direction != 0 && args == "" {
			index, err = 1, nil
		}
		if err != nil {
			return fmt.Errorf("want a number, not %q", args)
		}
		if direction != 0 {
			index = d.selected + direction*index
		}
		if index < 0 || index >= len(d.stop.Frames) {
			return fmt.Errorf("the frames go from 0 to %d", len(d.stop.Frames)-1)
		}
		d.selected = index
		d.show(2)
		return nil
	}
}

func (d *dialogue) list(string) error {
	d.show(10)
	return nil
}
