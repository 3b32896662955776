package modules

import (
	"cmp"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/module"

	"github.com/tfrepl/tfrepl"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

const ourModule = "github.com/tfrepl/tfrepl"

// A held module is one that the process has packages of. A plugin must have the same
// source of it, compiled under the same file names, since the runtime compares both.
type held struct {
	Version    string
	source     module.Version // itself, or what replaced it
	compiledIn string         // its folder, as the compiler named it
}

// engineModules returns the engine's dependencies that have a version, by path.
var engineModules = sync.OnceValue(func() map[string]held {
	root, isVendored := dependencyRoot()
	if testing.Testing() && len(plugins.Engine().Deps) == 0 {
		return modulesByFileNames(root)
	}
	all := map[string]held{}
	for _, dep := range plugins.Engine().Deps {
		source := cmp.Or(dep.Replace, dep)
		h := held{dep.Version, module.Version{Path: source.Path, Version: source.Version}, dep.Path + "@" + dep.Version}
		if isVendored {
			h.compiledIn = root + dep.Path
		} else if root != "" {
			path, _ := module.EscapePath(source.Path) // it fails only for a folder
			version, _ := module.EscapeVersion(source.Version)
			h.compiledIn = root + path + "@" + version
		}
		if dep.Path != ourModule && module.Check(source.Path, source.Version) == nil {
			all[dep.Path] = h
		}
	}
	return all
})

// dependencyRoot returns what the file names of the engine's dependencies start with:
// the module cache, a vendor folder, or under -trimpath nothing.
func dependencyRoot() (root string, isVendored bool) {
	root, rest, _ := strings.Cut(fileAt(reflect.ValueOf(module.Check).Pointer()), "golang.org/x/mod")
	return root, !strings.HasPrefix(rest, "@")
}

// fileAt returns the file of the function that holds an address, or "".
func fileAt(pc uintptr) string {
	fn := runtime.FuncForPC(pc)
	if fn == nil {
		return ""
	}
	file, _ := fn.FileLine(pc)
	return file
}

// modulesByFileNames serves a test binary, whose build information lists no
// dependencies. It samples the binary's code, up and down from a known function.
func modulesByFileNames(root string) map[string]held {
	const step = 64 // bytes; a function is seldom smaller, and a module never
	all, known := map[string]held{}, reflect.ValueOf(module.Check).Pointer()
	for _, direction := range []int{-step, step} {
		for pc, last := known, ""; runtime.FuncForPC(pc) != nil; pc += uintptr(direction) {
			file := fileAt(pc)
			if file == last {
				continue
			}
			last = file
			escapedPath, rest, _ := strings.Cut(strings.TrimPrefix(file, root), "@")
			escapedVersion, _, _ := strings.Cut(rest, "/")
			m := module.Version{Path: escapedPath, Version: escapedVersion}
			if root != "" {
				m.Path, _ = module.UnescapePath(escapedPath) // what fails is no module
				m.Version, _ = module.UnescapeVersion(escapedVersion)
			}
			if m.Path != ourModule && module.Check(m.Path, m.Version) == nil {
				all[m.Path] = held{m.Version, m, root + escapedPath + "@" + escapedVersion}
			}
		}
	}
	return all
}

// compiledName returns the name that the compiler gives a module's folder, unless told another.
func compiledName(m *Module) string {
	switch {
	case plugins.Setting("-trimpath") != "true":
		return m.Dir
	case m.Version == "":
		return m.Path
	}
	return m.Path + "@" + m.Version
}

// renames has the packages of held modules compiled under the names that they have
// in the process.
func (w *workspace) renames(packages []*pkg) (all []plugins.Rename) {
	for _, p := range packages {
		if p.Module == nil {
			continue
		}
		want := w.held[p.Module.Path].compiledIn
		if p.Module.Path == ourModule {
			want = tfrepl.CompiledIn()
		}
		if want != "" && want != compiledName(p.Module) {
			name := want + strings.TrimPrefix(p.ImportPath, p.Module.Path)
			all = append(all, plugins.Rename{Package: p.ImportPath, Dir: p.Dir, Name: name, UsesCgo: len(p.CgoFiles) > 0})
		}
	}
	return all
}
