package symbols

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/leftout"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/ours"
	"github.com/tfrepl/tfrepl/interp/symbols/internal/std"
)

// Fset is the file set of the imported packages, and of whatever is checked
// against them. Imported objects have no meaningful position.
var Fset = token.NewFileSet()

// Toolchain is the Go toolchain whose library cells see, such as "go1.27.3": of
// those that tfrepl knows, the newest whose release is no newer than this program's.
var Toolchain = std.Toolchain()

// GoVersion is the language of cells, such as "go1.27".
var GoVersion = version.Lang(Toolchain)

// universe holds every package read so far. One that is only mentioned by
// another is there too, incomplete, and is filled in place by its own import.
var universe = struct {
	sync.Mutex
	packages map[string]*types.Package
}{packages: map[string]*types.Package{"unsafe": types.Unsafe}}

// IsBuiltIn reports whether tfrepl itself holds a package, so that no plugin need.
func IsBuiltIn(path string) bool {
	return path == "unsafe" || slices.Contains(ours.Paths, path) || std.Has(path)
}

// Import returns the compiled form of a built-in package, the same one on every call.
func Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	universe.Lock()
	defer universe.Unlock()
	return importLocked(path)
}

func importLocked(path string) (*types.Package, error) {
	if pkg := universe.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	var exportData func(string) ([]byte, error)
	switch {
	case slices.Contains(ours.Paths, path):
		exportData = ours.ExportData
		// Ours carry the oldest release's idea of the standard types that they mention,
		// and the first to be read counts.
		for _, mentioned := range ours.Mentions(path) {
			if !std.Revised(mentioned) {
				continue
			}
			if _, err := importLocked(mentioned); err != nil {
				return nil, err
			}
		}
	case std.Has(path):
		exportData = std.ExportData
	default:
		return nil, cmp.Or(Refusal(path), fmt.Errorf("package %s has not been imported%s", path, Hint(path)))
	}
	data, err := exportData(path)
	if err != nil {
		return nil, fmt.Errorf("reading the types of %s: %w", path, err)
	}
	return gcexportdata.Read(bytes.NewReader(data), Fset, universe.packages, path)
}

// imported lists the packages whose export data has been read.
func imported() []string {
	universe.Lock()
	defer universe.Unlock()
	var paths []string
	for path, pkg := range universe.packages {
		if pkg.Complete() {
			paths = append(paths, path)
		}
	}
	return paths
}

// Refusal says why cells can never import a package, or is nil.
func Refusal(path string) error {
	if path == "C" {
		return errors.New("cells cannot use cgo; put that code in a package of your module, and import it")
	}
	if reason := leftout.Impossible[path]; reason != "" {
		return fmt.Errorf("package %s is not available in cells: %s", path, reason)
	}
	return nil
}

// Hint returns the end of a message about a package that does not exist, if a
// built-in one is likely to be meant.
func Hint(path string) string {
	if meant, ok := ByName(packageName(path)); ok && !strings.Contains(path, ".") && meant != path {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

// Paths returns the paths of the packages that cells can import without a build, sorted.
func Paths() []string {
	return slices.Sorted(slices.Values(slices.Concat(builtInPaths(), boundPaths())))
}

func builtInPaths() []string {
	paths := slices.DeleteFunc(slices.Concat(std.Paths(), ours.Paths), func(path string) bool {
		return strings.Contains(path, "/internal/")
	})
	slices.Sort(paths)
	return paths
}

// preferred settles the names that several packages have.
var preferred = map[string]string{
	"json":     "encoding/json",
	"rand":     "math/rand/v2",
	"scanner":  "text/scanner",
	"template": "text/template",
}

var pathsByName = sync.OnceValue(func() map[string]string {
	paths := map[string]string{}
	for _, path := range builtInPaths() {
		paths[packageName(path)] = path
	}
	for name, path := range preferred {
		paths[name] = path
	}
	return paths
})

// ByName returns the package that a name stands for when a cell uses it without
// an import.
func ByName(name string) (path string, ok bool) {
	path, ok = pathsByName()[name]
	return path, ok
}

func packageName(path string) string {
	path = strings.TrimSuffix(path, "/v2")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// Generic returns the texts of Go files that declare the package's exported
// generic functions, and its generic types that have methods, along with
// unexported helpers. In them, an import of path itself means the compiled
// package. They may also import one internal package of compiled support, which
// Import and Value serve like any other.
func Generic(path string) []string { return generic.Sources(path, GoVersion) }

// An Importer makes a types.Importer of a function such as [Import].
type Importer func(path string) (*types.Package, error)

// Import calls i.
func (i Importer) Import(path string) (*types.Package, error) { return i(path) }
