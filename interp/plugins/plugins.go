// Package plugins brings compiled Go into the running engine. It runs the go
// command, and builds, caches, probes and opens plugins.
//
// A plugin must have been compiled just as the engine was, in every package that
// they share. Opening one that was not leaves the process unsound, so each is first
// opened in a throwaway process. A plugin is never unloaded.
//
// The package serves tfrepl's own packages and is not part of the stable API. It
// imports nothing of tfrepl's, and is safe for concurrent use.
package plugins

import (
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"plugin"
	"slices"
)

const pluginFile = "plugin.so"

// A Plugin is an entry of the cache that holds a built plugin.
type Plugin struct{ Dir string }

func (p Plugin) file() string { return filepath.Join(p.Dir, pluginFile) }

// Open loads the plugin and runs its init functions. Opening it again is harmless.
func (p Plugin) Open() (*plugin.Plugin, error) { return plugin.Open(p.file()) }

// Files are texts by their paths within a folder.
type Files map[string]string

// Key identifies the files' content, as built for this engine.
func (f Files) Key() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		parts = append(parts, name, f[name])
	}
	return Key(parts...)
}

// Write creates the files in dir.
func (f Files) Write(dir string) error {
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Cached returns what [Build] has made of the same files, in any engine like this
// one. It starts no process.
func Cached(files Files) (Plugin, bool) {
	dir, ok := Lookup(files.Key())
	return Plugin{dir}, ok
}

// Build makes a plugin of a main package that imports only the standard library,
// and has seen it open. Its language is that of the engine's Go release. Build
// fetches nothing; cancelling ctx stops it. Where no build can succeed, the error is
// an [*Impossible].
func Build(ctx context.Context, files Files) (Plugin, error) {
	key := files.Key()
	dir, err := Fill(key, func(entry, scratch string) error {
		tool, err := FindGo(ctx, false)
		if err != nil {
			return err
		}
		// The runtime takes two plugins with one path for the same.
		module := Files{"go.mod": fmt.Sprintf("module tfrepl/%s\n\ngo %s\n", key, version.Lang(Release())[len("go"):])}
		maps.Copy(module, files)
		if err := module.Write(scratch); err != nil {
			return err
		}
		// The user's GOFLAGS are meant for the user's code.
		command := Command{Dir: scratch, Scratch: filepath.Dir(scratch), Env: []string{"GOWORK=off", "GOFLAGS=-mod=readonly", "GOPROXY=off"}}
		if err := tool.Link(ctx, command, entry, "."); err != nil {
			return err
		}
		return Probe(ctx, Plugin{entry})
	})
	return Plugin{dir}, err
}
