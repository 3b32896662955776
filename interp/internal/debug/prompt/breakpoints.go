package prompt

import (
	"fmt"
	"go/parser"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/debug"
)

type breakpoint struct {
	*debug.Breakpoint
	id    int
	place string
}

func (b breakpoint) String() string {
	if b.Condition != "" {
		return fmt.Sprintf("breakpoint %d at %s if %s", b.id, b.place, b.Condition)
	}
	return fmt.Sprintf("breakpoint %d at %s", b.id, b.place)
}

func (d *dialogue) addBreakpoint(args string) error {
	if d.stop.Reason == debug.Failure {
		return errPast
	}
	where, condition, _ := strings.Cut(" "+args, " if ")
	b, err := d.find(strings.TrimSpace(where))
	if err == nil {
		err = checkCondition(condition)
	}
	if err != nil {
		return err
	}
	d.lastID++
	b.id, b.Condition = d.lastID, strings.TrimSpace(condition)
	d.keep(append(d.breakpoints, b))
	fmt.Println(b)
	return nil
}

func checkCondition(condition string) error {
	if _, err := parser.ParseExpr(condition); err != nil && strings.TrimSpace(condition) != "" {
		return fmt.Errorf("the condition is no Go expression: %w", err)
	}
	return nil
}

// find takes "", "12", "3:12", "cell 3:12", "file.go:12", "f" or "T.Method".
func (d *dialogue) find(where string) (breakpoint, error) {
	name, text, line := d.frame().Source, d.frame().Text(), d.frame().Line
	colon := strings.LastIndex(where, ":")
	number, err := strconv.Atoi(where[colon+1:])
	switch {
	case where == "":
	case err != nil:
		function := strings.NewReplacer("(", "", ")", "", "*", "").Replace(strings.TrimPrefix(where, "main."))
		if !d.debugger.HasFunction(function) {
			return breakpoint{}, fmt.Errorf("no cell has declared a function %s; want a LINE, a CELL:LINE or a FUNCTION", where)
		}
		return breakpoint{Breakpoint: &debug.Breakpoint{Function: function}, place: function}, nil
	case colon < 0:
		line = number
	default:
		name, line = where[:colon], number
		if _, err := strconv.Atoi(name); err == nil {
			name = "cell " + name
		}
		var isKnown bool
		text, isKnown = d.debugger.Text(name)
		if !isKnown {
			return breakpoint{}, fmt.Errorf("%s is not among the latest cells and files", name)
		}
	}
	found := debug.StatementLine(text, line)
	if found == 0 {
		return breakpoint{}, fmt.Errorf("%s has no statement on line %d or after it", name, line)
	}
	return breakpoint{Breakpoint: &debug.Breakpoint{Text: text, Line: found}, place: fmt.Sprintf("%s:%d", name, found)}, nil
}

func (d *dialogue) keep(breakpoints []breakpoint) {
	d.breakpoints = breakpoints
	var all []*debug.Breakpoint
	for _, b := range breakpoints {
		all = append(all, b.Breakpoint)
	}
	if d.client != nil {
		d.client.SetBreakpoints(all)
	}
}

func (d *dialogue) indexOf(id string) (int, error) {
	index := slices.IndexFunc(d.breakpoints, func(b breakpoint) bool { return strconv.Itoa(b.id) == id })
	if index < 0 {
		return 0, fmt.Errorf("no breakpoint has the number %q", id)
	}
	return index, nil
}

func (d *dialogue) setCondition(args string) error {
	id, condition, _ := strings.Cut(args, " ")
	index, err := d.indexOf(id)
	if err == nil {
		err = checkCondition(condition)
	}
	if err != nil {
		return err
	}
	b := &d.breakpoints[index]
	b.Breakpoint = &debug.Breakpoint{Text: b.Text, Line: b.Line, Function: b.Function, Condition: strings.TrimSpace(condition)}
	d.keep(d.breakpoints)
	fmt.Println(b)
	return nil
}

func (d *dialogue) listBreakpoints(string) error {
	if len(d.breakpoints) == 0 {
		fmt.Println("(none)")
	}
	for _, b := range d.breakpoints {
		fmt.Println(b)
	}
	return nil
}

func (d *dialogue) clear(id string) error {
	index, err := d.indexOf(id)
	if err == nil {
		d.keep(slices.Delete(d.breakpoints, index, index+1))
	}
	return err
}

func (d *dialogue) clearAll(string) error {
	d.keep(nil)
	return nil
}
