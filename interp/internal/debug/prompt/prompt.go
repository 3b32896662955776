// Package prompt serves the debugger as text, with the names of Delve's commands. It
// reads os.Stdin and writes os.Stdout, so it works in any front end that takes input.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

// A dialogue is one use of %debug.
type dialogue struct {
	ctx      context.Context
	debugger *debug.Debugger
	client   *debug.Client // nil if it looks at a failure that is past

	stop        *debug.Stop
	selected    int // index into stop.Frames
	breakpoints []breakpoint
	lastID      int
	repeated    string // what an empty line does
}

// What a command returns to end the wait at a stop.
var (
	errResumed = errors.New("resumed")
	errQuit    = errors.New("quit")
)

// Inspect opens the frames of the last failure, until the user leaves.
func Inspect(ctx context.Context, debugger *debug.Debugger) error {
	stop := debugger.LastFailure()
	if stop == nil || len(stop.Frames) == 0 {
		return errors.New("%debug: no cell has failed while it ran; %debug CODE steps through code")
	}
	_ = (&dialogue{ctx: ctx, debugger: debugger}).wait(stop) // however it ends, nothing is left to run
	return nil
}

// Step calls run, which runs a cell, and stops at its first statement. If the user
// quits before the cell's end, it calls interrupt, which must cancel ctx.
func Step(ctx context.Context, debugger *debug.Debugger, run, interrupt func()) {
	stops, finished := make(chan *debug.Stop, 1), make(chan struct{})
	d := &dialogue{ctx: ctx, debugger: debugger}
	d.client = debugger.Attach(func(stop *debug.Stop) { stops <- stop }, func() {})
	d.client.StopOn(false, true)
	d.client.StopAtStart()
	defer d.client.Detach()
	defer close(finished)
	go func() {
		for {
			select {
			case <-finished:
				return
			case stop := <-stops:
				if errors.Is(d.wait(stop), errQuit) {
					d.quit(interrupt)
				}
			}
		}
	}()
	run()
	d.client.Wait() // a goroutine may have stopped just as the cell ended
}

func (d *dialogue) quit(interrupt func()) {
	if d.stop.Reason == debug.Failure {
		d.client.Resume(debug.Continue) // so that the failure is the cell's error
	} else {
		interrupt()
	}
}

// wait takes commands at a stop, and returns errResumed or errQuit.
func (d *dialogue) wait(stop *debug.Stop) error {
	d.stop, d.selected = stop, 0
	if stop.Detail != "" {
		fmt.Println(stop.Detail)
	}
	d.show(2)
	for {
		fmt.Print("(debug) ")
		line, err := readLine()
		if err != nil || d.ctx.Err() != nil {
			return errQuit
		}
		switch err := d.do(strings.TrimSpace(line)); {
		case errors.Is(err, errResumed) || errors.Is(err, errQuit):
			return err
		case d.ctx.Err() != nil:
			return errQuit
		case err != nil:
			fmt.Println(err)
		}
	}
}

// readLine takes no byte past the line, since the code may read input too.
func readLine() (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := os.Stdin.Read(next); err != nil && len(line) == 0 {
			return "", err
		} else if err != nil || next[0] == '\n' {
			return string(line), nil
		}
	}
}

func (d *dialogue) do(line string) error {
	if line == "" {
		line = d.repeated
	}
	name, args, _ := strings.Cut(line, " ")
	c, args := lookUp(name), strings.TrimSpace(args)
	d.repeated = ""
	switch {
	case line == "":
		return nil
	case c == nil || c.args == "" && args != "": // as in "n + 1"
		return d.print(line)
	case c.repeats:
		d.repeated = line
	}
	return c.run(d, args)
}

func (d *dialogue) frame() *debug.Frame { return d.stop.Frames[d.selected] }

func place(frame *debug.Frame) string {
	if frame.Function == "" {
		return fmt.Sprintf("%s:%d", frame.Source, frame.Line)
	}
	return fmt.Sprintf("%s:%d, in %s", frame.Source, frame.Line, frame.Function)
}

const lineWidth = 160

// show prints the selected frame's line, with so many before and after it.
func (d *dialogue) show(around int) {
	frame := d.frame()
	lines := strings.Split(strings.TrimRight(frame.Text(), "\n"), "\n")
	fmt.Println("at", place(frame))
	if frame.RanCompiled() {
		defer fmt.Printf("This call ran as compiled code, which keeps no variables; %%debug CODE runs it again with them.\n")
	}
	for n := max(1, frame.Line-around); n <= min(len(lines), frame.Line+around); n++ {
		arrow := "  "
		if n == frame.Line {
			arrow = "=>"
		}
		line := grid.Cut(strings.ReplaceAll(lines[n-1], "\t", "    "), lineWidth)
		fmt.Println(strings.TrimRight(fmt.Sprintf("%s %3d  %s", arrow, n, line), " "))
	}
}
