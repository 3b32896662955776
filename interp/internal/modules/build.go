package modules

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

// descriptionsFile lies beside the plugin in its entry of the cache.
const descriptionsFile = "descriptions.gob"

// entryFormat is part of each key. It changes with what an entry holds, since builds
// of tfrepl from a clone need not differ in their build information.
const entryFormat = "modules 3"

// A build is the plugin for one cell's imports.
type build struct {
	*workspace
	*listing
	requests  []Request
	missing   []Request // those that no earlier plugin has served; without any, there is no plugin
	key       string
	originals map[string]string // the folders of copies -> those of their originals
	plugin    plugins.Plugin
}

// prepare finds the plugin in the cache, or builds it.
func (n *Needs) prepare(ctx context.Context, w *workspace, requests []Request) (*build, error) {
	earlier := slices.SortedFunc(maps.Keys(n.editable), func(a, b Request) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	l, err := w.listPackages(ctx, slices.Concat(requests, earlier))
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		if err := w.fault(ctx, l, r); err != nil {
			return nil, &Error{r.Path, err}
		}
	}
	if err := l.identify(w); err != nil {
		return nil, err
	}
	b := &build{workspace: w, listing: l, requests: slices.Clone(requests), originals: map[string]string{}}
	b.addAffected(ctx, earlier)
	l.packages = l.closure(b.requests...)

	b.missing = slices.DeleteFunc(slices.Clone(b.requests), func(r Request) bool {
		path := l.byPath[r.Path].path
		return process.served[Request{path, r.Blank}] || process.served[Request{Path: path}]
	})
	if len(b.missing) == 0 {
		return b, nil
	}

	parts := []string{entryFormat, ourKey(), tfrepl.CompiledIn(), fmt.Sprint(b.missing)}
	for _, name := range settings {
		parts = append(parts, w.env[name])
	}
	for _, p := range l.packages {
		if process.spoiled[p.path] {
			return nil, fmt.Errorf("the initialization of %s was cut short in this session; restart to import it", p.ImportPath)
		}
		if p.Module != nil {
			parts = append(parts, p.path, p.identity, compiledName(p.Module), w.held[p.Module.Path].compiledIn)
		}
	}
	b.key = plugins.Key(parts...)
	b.plugin.Dir, err = plugins.Fill(b.key, func(entry, _ string) error { return b.make(ctx, entry) })
	if err == nil || ctx.Err() != nil {
		return b, err
	}
	err = b.avoidRefusedAssembly(err)
	if errors.Is(err, errBuildAgain) {
		return nil, err
	}
	return nil, errors.New(b.inUsersNames(err.Error()) + b.substitutionNotes())
}

// addAffected adds the earlier imports that an edit reaches, so that cells and
// packages go on seeing one version of each package.
func (b *build) addAffected(ctx context.Context, earlier []Request) {
	for grew := true; grew; {
		grew = false
		edited := slices.DeleteFunc(b.closure(b.requests...), func(p *pkg) bool {
			return process.latest[p.ImportPath] == "" || process.latest[p.ImportPath] == p.path
		})
		for _, r := range earlier {
			reached := slices.ContainsFunc(b.closure(r), func(p *pkg) bool { return slices.Contains(edited, p) })
			if reached && !slices.Contains(b.requests, r) && b.fault(ctx, b.listing, r) == nil {
				b.requests, grew = append(b.requests, r), true
			}
		}
	}
}

// mainPath is the plugin's own, since the runtime takes two with one path for the same.
func (b *build) mainPath() string { return generatedPrefix + b.key }

// make fills an entry of the cache.
func (b *build) make(ctx context.Context, entry string) error {
	renames := b.renames(b.packages)
	for _, p := range b.packages {
		if !p.isCopy() {
			continue
		}
		dir, err := b.copyPackage(p)
		if err != nil {
			return err
		}
		// A later plugin has its copy in another folder, and must agree with this one.
		if plugins.Setting("-trimpath") != "true" {
			renames = append(renames, plugins.Rename{Package: p.path, Dir: dir, Name: p.path, UsesCgo: len(p.CgoFiles) > 0})
		}
	}
	if err := b.write(b.mainPath(), b.packages...); err != nil {
		return err
	}
	flags := append(plugins.RenameFlags(renames), "-v")
	d, err := b.describe(ctx, flags)
	if err != nil {
		return err
	}
	mainFlags, err := b.writeMain(d)
	if err == nil {
		err = b.write(b.mainPath(), b.packages...) // again, for the modules that writeMain has made
	}
	if err != nil {
		return err
	}
	if err := b.tool.Link(ctx, b.command(slices.Concat(flags, mainFlags)...), entry, b.mainPath()); err != nil {
		return withoutProgress(err)
	}
	file, err := os.Create(filepath.Join(entry, descriptionsFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(d.descriptions), file.Sync(), file.Close())
}

// withoutProgress takes out of the go command's words those that only said what it was at.
func withoutProgress(err error) error {
	lines := slices.DeleteFunc(strings.Split(err.Error(), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "go: downloading ") || line != "" && !strings.ContainsAny(line, " \t:")
	})
	return errors.New(strings.Join(lines, "\n"))
}
