package symbols

import (
	"go/build"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/doctext"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/ours"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/std"
)

var comments sync.Map // path -> map[string]string

// Doc returns the doc comment of a name, which may be "Type.Method" or
// "Type.Field", or of the package when name is empty. The standard library's
// comments, those of the path "builtin" included, are read from an installed Go;
// without one they are empty.
func Doc(path, name string) string {
	byName, ok := comments.Load(path)
	if !ok {
		byName, _ = comments.LoadOrStore(path, readComments(path))
	}
	return byName.(map[string]string)[name]
}

func readComments(path string) map[string]string {
	if slices.Contains(ours.Paths, path) {
		return ours.Comments(path)
	}
	if info, ok := Lookup(path); ok {
		return readFolder(path, info.Dir, info.GoFiles)
	}
	if path != "builtin" && !std.Has(path) || goroot() == "" {
		return nil
	}
	// Help is optional, so an unreadable GOROOT only means that there is none.
	pkg, err := build.ImportDir(filepath.Join(goroot(), "src", path), 0)
	if err != nil {
		return nil
	}
	return readFolder(path, pkg.Dir, pkg.GoFiles)
}

func readFolder(path, dir string, names []string) map[string]string {
	var files []string
	for _, name := range names {
		files = append(files, filepath.Join(dir, name))
	}
	byName, _ := doctext.Read(path, files)
	return byName
}

var goroot = sync.OnceValue(plugins.GOROOT)
