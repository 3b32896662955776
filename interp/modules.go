package interp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/mod/semver"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/modules"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// needs outlasts %reset, as the loaded modules do.
var needs modules.Needs

// require does %require.
func require(e *execution, args string) error {
	arguments := requirements(args)
	if len(arguments) == 0 {
		for _, requirement := range needs.Required() {
			fmt.Println("%require", requirement)
		}
	}
	for _, argument := range arguments {
		err := e.whileBuilding("finding "+argument, func(options modules.Options) error { return needs.Require(e.ctx, argument, options) })
		if err != nil {
			return fmt.Errorf("%%require: %w", err)
		}
	}
	return nil
}

// requirements splits the arguments of %require, which may be written as in go.mod.
func requirements(args string) (all []string) {
	for word := range strings.FieldsSeq(args) {
		word = strings.Trim(word, `"`)
		switch {
		case strings.HasPrefix(word, "//"):
			return all
		case semver.IsValid(word) && len(all) > 0:
			all[len(all)-1] += "@" + word
		default:
			all = append(all, word)
		}
	}
	return all
}

// pinned returns a %require line with the versions that it came to, or "" for any other text.
func pinned(line string) string {
	args, isRequirement := strings.CutPrefix(line, "%require ")
	all := requirements(args)
	for i, argument := range all {
		all[i] = needs.Pinned(argument)
	}
	if !isRequirement || len(all) == 0 || slices.Contains(all, "") {
		return ""
	}
	return "%require " + strings.Join(all, " ")
}

// importModules loads the packages that text imports and tfrepl is not built with.
func (e *execution) importModules(text string) *engine.Error {
	return importWith(e.name(), text, func(requests []modules.Request) error {
		label := "building " + requests[0].Path
		if len(requests) > 1 {
			label += fmt.Sprintf(" and %d more", len(requests)-1)
		}
		return e.whileBuilding(label, func(options modules.Options) error { return needs.Import(e.ctx, requests, options) })
	})
}

// importWith calls load if text imports such packages, and lays out its error.
func importWith(name, text string, load func([]modules.Request) error) *engine.Error {
	if !strings.Contains(text, "import") {
		return nil
	}
	cell, err := source.Parse(name, text, func(int) bool { return true })
	if err != nil {
		return nil // the check reports it
	}
	var requests []modules.Request
	offsets := map[string]int{}
	for _, spec := range cell.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if modules.NeedsImport(path) {
			requests = append(requests, modules.Request{Path: path, Blank: spec.Name != nil && spec.Name.Name == "_"})
			offsets[path] = cell.Offset(spec.Path.Pos())
		}
	}
	if len(requests) == 0 {
		return nil
	}
	err = load(requests)
	if interrupted, ok := errors.AsType[*engine.Error](err); ok || err == nil {
		return interrupted
	}
	blamed := requests[0].Path
	if one, ok := errors.AsType[*modules.Error](err); ok {
		blamed = one.Path
	}
	return reportFaults(name, text, source.Errors{{Offset: offsets[blamed], Message: strings.ReplaceAll(err.Error(), "\n", "\n\t")}})
}

// whileBuilding does work that runs the go command. That is not the cell's time, and
// if it lasts the user sees what it is at.
func (e *execution) whileBuilding(label string, work func(modules.Options) error) error {
	defer e.out.Untimed()()
	var latest atomic.Pointer[string]
	latest.Store(new(""))
	result := make(chan error, 1)
	go func() {
		result <- work(modules.Options{Progress: func(line string) { latest.Store(&line) }})
	}()

	// A go command that says nothing is seldom building, so it gets longer.
	const patience, patienceWithSilence, pause = 2 * time.Second, 10 * time.Second, 500 * time.Millisecond
	status, start := statusLine{out: e.out}, time.Now()
	for next := time.After(patience); ; next = time.After(pause) {
		select {
		case <-next:
			if *latest.Load() == "" && time.Since(start) < patienceWithSilence {
				continue
			}
			status.show(fmt.Sprintf("%s · %.0f s · %s", label, time.Since(start).Seconds(), *latest.Load()))
		case err := <-result:
			if status.id != "" {
				status.show(fmt.Sprintf("%s took %.0f s", label, time.Since(start).Seconds()))
			}
			if err != nil && e.ctx.Err() != nil {
				return &engine.Error{Name: engine.Interrupted, Message: label + " was stopped, and nothing has changed"}
			}
			return err
		}
	}
}

// A statusLine is one line that is redrawn, and that no replay compares.
type statusLine struct {
	out engine.Output
	id  string // empty until it is shown
}

func (s *statusLine) show(text string) {
	text = strings.TrimSuffix(text, " · ")
	to, isNew := s.out.Frontend(), s.id == ""
	if isNew {
		s.id = rand.Text()
	}
	if runes := []rune(text); to.Width > 0 && len(runes) >= to.Width { // a line that wraps cannot be redrawn
		text = string(runes[:to.Width-1])
	}
	content := engine.Content{Data: map[string]any{"text/plain": text}, Metadata: record.NotCompared(), ID: s.id}
	switch {
	case !to.Notebook && !to.Terminal:
		if isNew {
			fmt.Fprintln(os.Stderr, text)
		}
	case isNew:
		s.out.Display(content)
	default:
		s.out.Update(content)
	}
}

// withModules puts before a failure's own calls those of compiled modules that it began in.
func withModules(failure *machine.Failure) []machine.Entry {
	var stack []machine.Entry
	for _, frame := range modules.Frames(failure.Callers) {
		stack = append(stack, machine.Entry{Function: frame.Function, Site: machine.Site{File: frame.File, Line: frame.Line, Text: frame.Text}})
	}
	return append(stack, failure.Stack...)
}
