package interp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const (
	maxFaults    = 10  // as many as the Go compiler shows
	maxCalls     = 30  // in a traceback; the middle is left out
	maxLineWidth = 160 // bytes of a source line that a report quotes
)

// reportFaults lays out the source.Errors of a cell that was refused.
func reportFaults(name, text string, err error) *engine.Error {
	faults, _ := errors.AsType[source.Errors](err)
	report := &engine.Error{Name: engine.Refused}
	var messages []string
	for _, fault := range faults[:min(len(faults), maxFaults)] {
		if fault.Offset < 0 {
			messages = append(messages, name+": "+fault.Message)
			report.Traceback = append(report.Traceback, name+": "+fault.Message)
			continue
		}
		start := strings.LastIndexByte(text[:fault.Offset], '\n') + 1
		line, _, _ := strings.Cut(text[start:], "\n")
		file, number := placeOf(name, strings.Count(text[:start], "\n")+1)
		message := fmt.Sprintf("%s:%d:%d: %s", file, number, fault.Offset-start+1, fault.Message)
		messages = append(messages, message)
		report.Traceback = slices.Concat(report.Traceback, strings.Split(message, "\n"), quoteWithCaret(line, fault.Offset-start))
	}
	if len(faults) > maxFaults {
		report.Traceback = append(report.Traceback, "too many errors")
	}
	report.Message = strings.Join(messages, "\n")
	return report
}

func quoteWithCaret(line string, column int) []string {
	before, after := line[:column], clip(line[column:])
	if len(before) > maxLineWidth {
		before = "…" + strings.ToValidUTF8(before[len(before)-maxLineWidth/2:], "")
	}
	var padding strings.Builder
	for _, r := range before {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			padding.WriteRune(r)
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			padding.WriteString("  ")
		default:
			padding.WriteByte(' ')
		}
	}
	return []string{"    " + before + after, "    " + padding.String() + "^"}
}

func clip(line string) string {
	line = strings.TrimRight(line, " \t\r")
	if len(line) > maxLineWidth {
		return strings.ToValidUTF8(line[:maxLineWidth], "") + "…"
	}
	return line
}

func reportError(err error) *engine.Error {
	if report, ok := errors.AsType[*engine.Error](err); ok {
		return report
	}
	return &engine.Error{Name: "error", Message: err.Error()}
}

// reportFailure lays out the early end of a cell or of a goroutine that it started.
func reportFailure(failure *machine.Failure) *engine.Error {
	report := &engine.Error{Message: failure.Message}
	switch failure.Kind {
	case machine.Interrupted:
		report.Name, report.Message = engine.Interrupted, "the cell was stopped, and its variables keep their values"
	case machine.Exited:
		report.Name, report.Exited, report.ExitCode = "exit", true, failure.Value.(int)
	case machine.Fatal:
		report.Name = "fatal error"
	case machine.Rejected:
		report.Name, report.Message = "error", describe(failure.Value)
	case machine.Panicked:
		report.Name, report.Message = "panic", describe(failure.Value)
		if _, ok := failure.Value.(*tf.Error); ok {
			report.Name = "tf.Error"
		}
	}
	if failure.Background {
		report.Message += " (in a goroutine)"
	}
	report.Traceback = slices.Concat(strings.Split(report.Error(), "\n"), traceback(withModules(failure)))
	return report
}

// describe puts a panic's value into words. That may call the user's code, which
// may itself fail or never end.
func describe(value any) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	text := make(chan string, 1)
	machine.Aside(ctx, func() {
		switch value.(type) {
		case error, fmt.Stringer, string:
			text <- fmt.Sprint(value)
		default:
			if t := reflect.TypeOf(value); t.Kind() < reflect.Array && t.PkgPath() == "" {
				text <- fmt.Sprint(value)
			} else {
				text <- fmt.Sprintf("%T(%+v)", value, value)
			}
		}
	})
	select {
	case described := <-text:
		return described
	default:
		return fmt.Sprintf("a value of type %T, which could not be printed", value)
	}
}

// traceback lists calls, innermost first.
func traceback(stack []machine.Entry) []string {
	var entries [][]string
	for i := 0; i < len(stack); {
		call, repeats := stack[i], 0
		for ; i < len(stack) && stack[i] == call; i++ {
			repeats++
		}
		file, line := placeOf(call.File, call.Line)
		heading := fmt.Sprintf("  at %s:%d", file, line)
		if call.Function != "" {
			heading += ", in " + call.Function
		}
		if repeats > 1 {
			heading += fmt.Sprintf(" (%d times)", repeats)
		}
		entries = append(entries, []string{heading, "      " + clip(strings.TrimSpace(call.Text))})
	}
	if extra := len(entries) - maxCalls; extra > 0 {
		entries = slices.Replace(entries, maxCalls/2, maxCalls/2+extra, []string{fmt.Sprintf("  … %d more calls", extra)})
	}
	return slices.Concat(entries...)
}
