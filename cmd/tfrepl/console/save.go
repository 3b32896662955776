package console

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

var requireLine = regexp.MustCompile(`(?m)^%require( +[^\s/]\S*)+`)

// A transcript is the cells of a session that succeeded, across restarts of the engine.
type transcript struct {
	cells   []string
	written []string // files that it may replace without being told to
}

func (t *transcript) add(code string) {
	if !lines.IsAside(code) {
		t.cells = append(t.cells, code)
	}
}

// saveCommand returns the arguments of a cell that is a %save and nothing else.
func saveCommand(code string) (arguments string, ok bool) {
	name, arguments, _ := strings.Cut(strings.TrimSpace(code), " ")
	return strings.TrimSpace(arguments), name == "%save" && !strings.Contains(arguments, "\n")
}

// save writes a notebook or a script, and returns what to tell the user.
func (t *transcript) save(arguments string) (string, error) {
	path, force := strings.CutPrefix(arguments, "-f ")
	path = strings.TrimSpace(path)
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		path = home + path[1:]
	}
	extension := strings.ToLower(filepath.Ext(path))
	_, err := os.Lstat(path)
	switch {
	case extension != ".go" && !ipynb.IsNotebook(path):
		return "", fmt.Errorf("got %q, want a file name that ends in .go, .ipynb or .md", path)
	case len(t.cells) == 0:
		return "", errors.New("no cell has succeeded yet")
	case err == nil && !force && !slices.Contains(t.written, path):
		return "", fmt.Errorf("%s exists; %%save -f %s replaces it", path, arguments)
	case extension == ".go":
		err = os.WriteFile(path, []byte(lines.Join(t.cells)), 0o666)
	default:
		err = ipynb.New(t.cells...).Write(path)
	}
	if err != nil {
		return "", err
	}
	t.written = append(t.written, path)
	if len(t.cells) == 1 {
		return "Saved 1 cell in " + path, nil
	}
	return fmt.Sprintf("Saved %d cells in %s", len(t.cells), path), nil
}
