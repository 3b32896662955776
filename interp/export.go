package interp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/export"
	"github.com/tfrepl/tfrepl/interp/internal/modules"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// ErrUnreadable is wrapped by an error of [Export] that lies in reading the notebook.
var ErrUnreadable = errors.New("cannot read the notebook")

// Export writes the notebook or script at path as a Go program in the folder dir,
// and runs none of it. The notes are for the user: mostly where the program may
// not do just what the cells do.
func Export(path, dir string) (notes []string, err error) {
	cells, err := readCells(path, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	e := exporter{execution{session: newSession(), loading: []string{path}}, export.New(), &folders{now: folder}, new(modules.Needs)}
	if err := e.add(cells); err != nil {
		return nil, err
	}
	program, err := e.program.Source(export.Heading + filepath.Base(path) + ".")
	if err != nil {
		return nil, err
	}
	notes, err = export.Write(dir, program, e.needs.Used())
	return append(e.program.Notes, notes...), err
}

// An exporter goes through cells as an execution does, but only checks them.
type exporter struct {
	execution
	program *export.Program
	folders *folders
	needs   *modules.Needs
}

// folders has the folder in which the cells would run by now, and the one before it.
type folders struct{ now, before string }

// find returns the file that a cell would mean by path.
func (f *folders) find(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if strings.Contains(path, "..") { // which leads out of a link's target
		if real, err := filepath.EvalSymlinks(f.now + "/" + path); err == nil {
			return real
		}
	}
	return filepath.Join(f.now, path)
}

// change follows a %cd. The folder may be one that the cells have yet to make.
func (f *folders) change(args string, mayFail bool) {
	folder, _ := destination(args, f.before) // without a home, the cell fails
	folder = f.find(folder)
	if _, err := os.Stat(folder); folder != "" && (err == nil || !mayFail) {
		f.now, f.before = folder, f.now
	}
}

func (e *exporter) add(cells []loadedCell) error {
	for _, cell := range cells {
		if strings.TrimSpace(cell.prose) != "" {
			e.program.Comment(cell.prose)
		}
		for text, found := cell.code, true; found; {
			var before string
			var line source.Command
			before, line, text, found = source.Cut(text, func(name string) bool { return commands[name].alone })
			if err := e.addPart(cell, before); err != nil {
				return err
			}
			if err := e.command(line); err != nil {
				return fmt.Errorf("%s: %w", cell.name, err)
			}
		}
	}
	return nil
}

func (e *exporter) addPart(cell loadedCell, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	failure := importWith(cell.name, text, func(requests []modules.Request) error {
		return e.needs.Import(context.Background(), requests, e.moduleOptions())
	})
	if failure != nil && !cell.mayFail {
		return errors.New(strings.Join(failure.Traceback, "\n"))
	}
	checked, err := e.check(cell.name, text)
	switch {
	case err == nil:
		for _, line := range checked.Commands {
			if line.Name == "%cd" {
				e.folders.change(line.Args, cell.mayFail)
			}
		}
		return e.program.Add(checked, cell.mayFail)
	case cell.mayFail:
		e.program.Comment(text + "\n\nThis does not compile: " + err.Error())
		return nil
	}
	return errors.New(strings.Join(reportFaults(cell.name, text, err).Traceback, "\n"))
}

func (e *exporter) moduleOptions() modules.Options {
	dir := e.folders.now
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir) // the go command needs a folder that exists
	}
	return modules.Options{Dir: dir, TypesOnly: true}
}

func (e *exporter) command(line source.Command) error {
	switch line.Name {
	case "":
		return nil
	case "%require":
		for _, argument := range requirements(line.Args) {
			if err := e.needs.Require(context.Background(), argument, e.moduleOptions()); err != nil {
				return fmt.Errorf("%%require: %w", err)
			}
		}
		return nil
	case "%load":
		inner, cells, err := e.enter(e.folders.find(loadPath(line.Args)))
		if err != nil {
			return err
		}
		return (&exporter{inner, e.program, e.folders, e.needs}).add(cells)
	}
	return commands[line.Name].run(&e.execution, line.Args)
}
