package interp

import (
	"context"
	"errors"
	"fmt"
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
	e := exporter{execution{session: newSession(), loading: []string{path}}, export.New(), filepath.Dir(path), new(modules.Needs)}
	if e.folder, err = filepath.Abs(e.folder); err != nil {
		return nil, err
	}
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
	folder  string // in which the cells would run
	needs   *modules.Needs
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
		return e.program.Add(checked, cell.mayFail)
	case cell.mayFail:
		e.program.Comment(text + "\n\nThis does not compile: " + err.Error())
		return nil
	}
	return errors.New(strings.Join(reportFaults(cell.name, text, err).Traceback, "\n"))
}

func (e *exporter) moduleOptions() modules.Options {
	return modules.Options{Dir: e.folder, TypesOnly: true}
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
		path := loadPath(line.Args)
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(e.folder, path)
		}
		inner, cells, err := e.enter(path)
		if err != nil {
			return err
		}
		return (&exporter{inner, e.program, e.folder, e.needs}).add(cells)
	}
	return commands[line.Name].run(&e.execution, line.Args)
}
