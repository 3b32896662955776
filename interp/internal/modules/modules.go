// Package modules lets cells import packages that tfrepl was not built with.
//
// An import goes through these steps, a file each:
//
//	workspace  writes a go.work that joins the user's modules, the session's
//	           requirements and tfrepl's own source, and edits none of them
//	held       keeps each module that the process holds at the version it has
//	listing    has the go command list the packages, and gives each an identity
//	edited     copies a package to a new path if the process holds an earlier version
//	portable   has one copied whose assembly cannot go into a plugin
//	describe   records the packages' types, and the source of their generic code
//	tables     writes the plugin's main package, which lists their symbols
//
// The plugin is cached by those identities, probed, opened, and handed to package
// symbols. Nothing is ever unloaded, so a package path stands for the same code for
// the life of the process.
package modules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A Request is one import declaration.
type Request struct {
	Path  string
	Blank bool // only its init functions are wanted
}

// An Error is the failure of one request.
type Error struct {
	Path string
	error
}

// Needs is what a session has asked of modules. The zero value has asked nothing.
type Needs struct {
	required map[string]string // by %require: module path -> version
	editable map[Request]bool  // the imports that an edit can change
	used     map[string]Module // by path: all that the imports were made of
}

// with returns a copy of m, which may be nil, that has one more entry.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	larger := map[K]V{}
	maps.Copy(larger, m)
	larger[key] = value
	return larger
}

// Checkpoint returns a function that takes back the requirements made after this call.
func (n *Needs) Checkpoint() (undo func()) {
	before := n.required
	return func() { n.required = before }
}

// Used returns the modules that the session's imports were built from, by path.
func (n *Needs) Used() []Module {
	return slices.SortedFunc(maps.Values(n.used), func(a, b Module) int { return strings.Compare(a.Path, b.Path) })
}

// Options are the surroundings of an import or a requirement.
type Options struct {
	Dir string // the folder whose go.mod or go.work counts; by default the working one
	// TypesOnly loads nothing, so that cells can be checked but not run.
	TypesOnly bool
	// Progress is told what the go command is at. It may be nil.
	Progress func(line string)
}

// process is what this process holds of modules, for all its sessions.
var process = struct {
	sync.Mutex
	identities map[string]string // package path -> identity
	latest     map[string]string // import path -> the path of the version that came last
	replaced   map[string]bool   // the identities that a later version has followed
	served     map[Request]bool  // by package path
	modules    map[string]held   // besides the engine's own
	opened     []plugins.Plugin
	// clashing has the user's modules that the engine holds in another form, as a test
	// binary does the package that it tests.
	clashing map[string]bool
	// spoiled has the packages whose initialization was cut short, for which the
	// runtime would end the process if it met them again.
	spoiled map[string]bool
}{
	identities: map[string]string{}, latest: map[string]string{}, replaced: map[string]bool{}, served: map[Request]bool{},
	modules: map[string]held{}, clashing: map[string]bool{}, spoiled: map[string]bool{},
}

// errBuildAgain says that a failure has shown which packages to build from copies.
var errBuildAgain = errors.New("another build may fit")

// NeedsImport reports whether cells get a package through [Needs.Import].
func NeedsImport(path string) bool { return !symbols.IsBuiltIn(path) && symbols.Refusal(path) == nil }

// Import builds and loads packages, after which [symbols.ForCells] has them. If it
// fails, nothing has changed; the error is an [*Error] if one request is to blame.
func (n *Needs) Import(ctx context.Context, requests []Request, options Options) error {
	for _, r := range requests {
		if !isPackagePath(r.Path) {
			return &Error{r.Path, fmt.Errorf("%q is no import path; a package of your own has its module's path, as in example.com/shop/price", r.Path)}
		}
	}
	tool, err := plugins.FindGo(ctx, true)
	if _, ok := errors.AsType[*plugins.Impossible](err); ok {
		return fmt.Errorf("package %s is not built into tfrepl%s\nIt cannot be built here: %w", requests[0].Path, symbols.Hint(requests[0].Path), err)
	}
	if err != nil {
		return err
	}
	process.Lock()
	defer process.Unlock()
	for {
		var b *build
		err := inWorkspace(ctx, tool, n.required, options, func(w *workspace) (err error) {
			b, err = n.prepare(ctx, w, requests)
			return err
		})
		if err == nil && len(b.missing) > 0 && !options.TypesOnly {
			err = b.probe(ctx)
		}
		if errors.Is(err, errBuildAgain) {
			continue
		}
		if err != nil {
			return err
		}
		return n.adopt(b, options.TypesOnly)
	}
}

// isPackagePath rules out all that the go command would take for a flag or a pattern.
func isPackagePath(path string) bool {
	return module.CheckImportPath(path) == nil && !strings.Contains(path, "...") &&
		!slices.Contains([]string{"all", "cmd", "main", "std", "tool", "work"}, path)
}

func (o Options) dir() (string, error) {
	if o.Dir != "" {
		return o.Dir, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("the working folder is gone, so its go.mod cannot be found; change to another: %w", err)
	}
	return dir, nil
}
