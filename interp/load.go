package interp

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// A loadedCell is one cell of a file.
type loadedCell struct {
	name, code string
	mayFail    bool
	prose      string // instead of code, for a cell that does not run
}

func load(e *execution, args string) error {
	inner, cells, err := e.enter(loadPath(args))
	if err != nil {
		return err
	}
	for _, cell := range cells {
		inner.Code, inner.File = cell.code, cell.name
		switch failure := inner.all(); {
		case failure != nil && (!cell.mayFail || failure.Name == engine.Interrupted):
			return failure
		case e.ctx.Err() != nil:
			return &engine.Error{Name: engine.Interrupted, Message: "%load was stopped after " + cell.name}
		}
	}
	return nil
}

// enter reads the file that %load names, and returns the execution for its cells.
func (e *execution) enter(path string) (inner execution, cells []loadedCell, err error) {
	if info, _ := os.Stat(path); info != nil && info.IsDir() {
		cells, err = readPackage(path)
	} else {
		cells, err = readCells(path, e.loading)
	}
	if err != nil {
		return inner, nil, fmt.Errorf("%%load: %w", err)
	}
	inner = *e
	inner.loading = append(slices.Clip(e.loading), path)
	return inner, cells, nil
}

func loadPath(args string) string {
	args = source.Unquoted(args)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(args, "~/") {
		return home + args[1:]
	}
	return args
}

// readCells reads a script or a notebook, which must not be among those loading.
func readCells(path string, loading []string) ([]loadedCell, error) {
	switch {
	case path == "":
		return nil, errors.New("it needs the name of a Go file, a notebook or a package's folder")
	case slices.Contains(loading, path):
		return nil, fmt.Errorf("%s loads itself", path)
	case ipynb.IsNotebook(path):
		return readNotebook(path)
	}
	return readScript(path)
}

func readScript(path string) (cells []loadedCell, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := lines.ReadScript(path, file)
	if err != nil {
		return nil, err
	}
	for _, code := range lines.Split(text) {
		cells = append(cells, loadedCell{name: path, code: code})
	}
	return cells, nil
}

func readNotebook(path string) (cells []loadedCell, err error) {
	notebook, err := ipynb.Read(path)
	if err != nil {
		return nil, err
	}
	for i, cell := range notebook.Cells {
		loaded := loadedCell{name: fmt.Sprintf("%s, cell %d", path, i+1), prose: cell.Source}
		if cell.Runs() {
			loaded.code, loaded.prose, loaded.mayFail = cell.Source, "", cell.ExpectsError()
		}
		cells = append(cells, loaded)
	}
	return cells, nil
}
