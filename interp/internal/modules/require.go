package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// fetchAdvice follows the go command's own words on a module that it could not get.
const fetchAdvice = "Check the path and the version, and that this machine can reach its GOPROXY; a private module needs GOPRIVATE"

// Required lists the session's requirements as MODULE@VERSION, sorted.
func (n *Needs) Required() (all []string) {
	for _, path := range slices.Sorted(maps.Keys(n.required)) {
		all = append(all, path+"@"+n.required[path])
	}
	return all
}

// Pinned returns the MODULE@VERSION that an argument of [Needs.Require] came to, or "".
func (n *Needs) Pinned(argument string) string {
	name, _, _ := strings.Cut(argument, "@")
	for _, candidate := range prefixes(name) {
		if version := n.required[candidate]; version != "" {
			return candidate + "@" + version
		}
	}
	return ""
}

// prefixes lists the paths of the modules that could hold a package, the longest first.
func prefixes(name string) (all []string) {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		all = append(all, name)
	}
	return all
}

// Require adds a requirement. Like the argument of go get, it is the path of a module
// or of a package, and perhaps @ and a version or a query for one.
func (n *Needs) Require(ctx context.Context, argument string, options Options) error {
	name, query, hasQuery := strings.Cut(argument, "@")
	if !isPackagePath(name) || hasQuery && query == "" {
		return fmt.Errorf("got %q, want a module's path and perhaps its version, as in gonum.org/v1/gonum@v0.18.0", argument)
	}
	tool, err := plugins.FindGo(ctx, true)
	if err != nil {
		return err
	}
	process.Lock()
	defer process.Unlock()
	var found *Module
	// Without the requirements so far, so that a bad one can be replaced.
	err = inWorkspace(ctx, tool, nil, options, func(w *workspace) (err error) {
		found, err = w.resolve(ctx, name, query)
		return err
	})
	if err != nil {
		return err
	}
	if err := checkLanguage(found.Path+" "+found.Version, found.GoVersion); err != nil {
		return fmt.Errorf("%w, or require an earlier version", err)
	}
	if loaded, ok := process.modules[found.Path]; ok && loaded.Version != found.Version {
		return fmt.Errorf("this session has loaded %s %s, and Go cannot unload it; restart to use %s", found.Path, loaded.Version, found.Version)
	}
	if query != found.Version {
		notice.Give("%s is at %s; to keep that version, write %%require %[1]s@%[2]s", found.Path, found.Version)
	}
	n.required = with(n.required, found.Path, found.Version)
	return nil
}

// resolve finds the module that is or holds name, and the version that query stands for.
func (w *workspace) resolve(ctx context.Context, name, query string) (*Module, error) {
	var firstFailure error
	for _, candidate := range prefixes(name) {
		if w.isOwn(candidate) {
			return nil, fmt.Errorf("%s needs no requirement: import its packages as they are", candidate)
		}
		if module.CheckPath(candidate) != nil || firstFailure != nil && !strings.Contains(candidate, "/") {
			continue
		}
		// The latest is of no use if the process holds another.
		modules, err := w.listModules(ctx, candidate+"@"+cmp.Or(query, w.held[candidate].Version, "latest"))
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			firstFailure = cmp.Or(firstFailure, err)
		case modules[0].Error != nil:
			firstFailure = cmp.Or(firstFailure, errors.New(modules[0].Error.Err))
		default:
			return modules[0], nil
		}
	}
	return nil, fmt.Errorf("%w\n%s", cmp.Or(firstFailure, module.CheckPath(name)), fetchAdvice)
}
