package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

func init() {
	commands["fmt"] = command{
		usage:   []string{"fmt [--check] PATH..."},
		summary: "run gofmt on the cells of notebooks and scripts",
		help: `
Formats the cells of each notebook or script, and of each notebook in or below a
folder, and lists the files that changed. Commands, text and outputs are left as
they are. So is a cell with a syntax error, which is reported unless the cell is
tagged raises-exception or skip-execution.

The exit status is 0 on success, 1 if --check found a file to format, and 2 for
bad usage, an unreadable file or a syntax error.`,
		flags: func(flags *flag.FlagSet) func([]string) error {
			check := flags.Bool("check", false, "change nothing; list the files that need it, and fail if there is one")
			return func(paths []string) error { return formatAll(paths, *check) }
		},
	}
}

func formatAll(paths []string, check bool) error {
	if len(paths) == 0 {
		return usageError("name a notebook, a script or a folder, such as . for this one")
	}
	files, err := ipynb.Find(paths)
	if err != nil {
		return unreadable(err)
	}
	var status error
	var problems []error
	for _, path := range files {
		format := formatScript
		if ipynb.IsNotebook(path) {
			format = formatNotebook
		}
		write, err := format(path)
		problems = append(problems, err)
		if write == nil {
			continue
		}
		fmt.Println(path)
		if check {
			status = exitFailed
		} else {
			problems = append(problems, write())
		}
	}
	if err := errors.Join(problems...); err != nil {
		return unreadable(err)
	}
	return status
}

// formatNotebook returns what writes the file, if formatting changes it.
func formatNotebook(path string) (write func() error, err error) {
	nb, err := ipynb.Read(path)
	if err != nil {
		return nil, err
	}
	for i, cell := range nb.Cells {
		if cell.Type != ipynb.Code {
			continue
		}
		switch formatted, fault := lines.Format(cell.Source); {
		case fault == nil && formatted != cell.Source:
			cell.Source, write = formatted, func() error { return nb.Write(path) }
		case fault != nil && cell.Runs() && !cell.ExpectsError():
			err = errors.Join(err, fmt.Errorf("%s: cell %d: %w", path, i+1, fault))
		}
	}
	return write, err
}

func formatScript(path string) (write func() error, err error) {
	if !strings.EqualFold(filepath.Ext(path), ".go") {
		return nil, fmt.Errorf("%s is not named as a notebook or a script is; want .ipynb, .md or .go", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := lines.ReadScript(path, file)
	if err != nil {
		return nil, err
	}
	formatted, err := lines.Format(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if formatted == text {
		return nil, nil
	}
	return func() error { return replace.Bytes(path, []byte(formatted)) }, nil
}
