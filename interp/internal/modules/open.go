package modules

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/mod/semver"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// probe opens the plugin in a throwaway process. It does so for a cached one too,
// since what an init function does can depend on its surroundings.
func (b *build) probe(ctx context.Context) error {
	// An init function may clash with an earlier plugin's. The cache may have dropped some.
	earlier := slices.DeleteFunc(slices.Clone(process.opened), func(p plugins.Plugin) bool {
		_, isCached := plugins.Lookup(filepath.Base(p.Dir))
		return !isCached
	})
	err := plugins.Probe(ctx, append(earlier, b.plugin)...)
	refusal, ok := errors.AsType[*plugins.Refusal](err)
	if !ok {
		return err
	}
	if refusal.InInit {
		cure := "Nothing was loaded; mend that, and import it again"
		if slices.ContainsFunc(b.packages, (*pkg).isCopy) {
			cure += ". An edited package runs its init functions again, so if they register a name, restart"
		}
		return fmt.Errorf("%s\n%s", b.inUsersNames(refusal.Message), cure)
	}
	p := b.byPath[refusal.Differing]
	if p != nil && p.editable && !process.clashing[p.Module.Path] {
		process.clashing[p.Module.Path] = true
		return errBuildAgain
	}
	plugins.Remove(b.plugin.Dir) // the cure need not change its key
	switch {
	case p == nil:
		return fmt.Errorf("%w\nThe build cannot be loaded; import it again to build it anew", refusal)
	case p.isOurs() && b.own[ourModule] != "":
		return fmt.Errorf("the source of %s in %s is not what this tfrepl was built from; build it again, or work outside that module", p.ImportPath, b.own[ourModule])
	}
	return fmt.Errorf("%s was built otherwise than the engine's own; build tfrepl with the same GOFLAGS (now %q) and without -cover, or unset them", refusal.Differing, b.env["GOFLAGS"])
}

// adopt opens the plugin, and gives its packages to the cells.
func (n *Needs) adopt(b *build, typesOnly bool) error {
	addition := symbols.Addition{Packages: map[string]symbols.Added{}}
	if len(b.missing) > 0 {
		err := b.readDescriptions(&addition)
		if err == nil && !typesOnly {
			err = b.open(&addition)
		}
		if err != nil {
			return err
		}
	}
	for _, p := range b.packages {
		isRequested := slices.ContainsFunc(b.requests, func(r Request) bool { return r.Path == p.ImportPath })
		if isRequested || p.Module != nil && !p.isOurs() {
			addition.Packages[p.path] = symbols.Added{ImportPath: p.ImportPath, Name: p.Name, Editable: p.editable, Dir: p.Dir, GoFiles: slices.Concat(p.GoFiles, p.CgoFiles)}
		}
		if p.isPortable && process.identities[p.path] == "" {
			notice.Give("the assembly of %s cannot be loaded into a running program, so its plain Go stands in, which may be slower", p.ImportPath)
		}
		if p.Module != nil && !p.isOurs() {
			if earlier := process.identities[process.latest[p.ImportPath]]; earlier != "" && earlier != p.identity {
				process.replaced[earlier] = true
			}
			process.identities[p.path], process.latest[p.ImportPath] = p.identity, p.path
			n.hold(b, p.Module)
		}
	}
	symbols.Add(addition)
	for _, r := range b.requests {
		p := b.byPath[r.Path]
		process.served[Request{p.path, r.Blank}] = true
		if p.editable {
			n.editable = with(n.editable, r, true)
		}
		if r.Blank {
			continue
		}
		var before *types.Package
		if slices.Contains(symbols.Paths(), r.Path) {
			before, _ = symbols.ForCells(r.Path) // it has been read before
		}
		after, err := symbols.Bind(p.path)
		if err != nil {
			return &Error{r.Path, err}
		}
		if before != nil && before != after {
			noteWhatStays(before, after, p.identity)
		}
	}
	return nil
}

func (b *build) readDescriptions(addition *symbols.Addition) error {
	file, err := os.Open(filepath.Join(b.plugin.Dir, descriptionsFile))
	if err == nil {
		err = errors.Join(gob.NewDecoder(file).Decode(&addition.Descriptions), file.Close())
	}
	if err != nil {
		plugins.Remove(b.plugin.Dir)
		return fmt.Errorf("the cached build was damaged (%w); import it again to build it anew", err)
	}
	return nil
}

func (b *build) open(addition *symbols.Addition) error {
	if refusal := b.plugin.Try(); refusal != nil {
		for _, p := range b.packages {
			process.spoiled[p.path] = p.identity != "" && process.identities[p.path] == ""
		}
		return errors.New(b.inUsersNames(refusal.Message))
	}
	process.opened = append(process.opened, b.plugin)
	opened, err := b.plugin.Open()
	if err != nil {
		return err
	}
	contents, err := opened.Lookup(contentsName)
	if err != nil {
		return err
	}
	var descriptors map[string]map[string]unsafe.Pointer
	addition.Tables, addition.Addresses, descriptors = contents.(contentsFunc)()
	for path, byName := range descriptors {
		for name, descriptor := range byName {
			addition.Tables[path][name] = reflect.Zero(reflect.PointerTo(rtype.TypeAt(descriptor))).Interface()
		}
	}
	return nil
}

// hold notes that the process now has a module, and tells if that is not the version asked for.
func (n *Needs) hold(b *build, m *Module) {
	if note := b.substitution(m); note != "" {
		notice.Give("%s", note)
	} else if pinned := b.required[m.Path]; pinned != "" && pinned != m.source().Version && b.vendored[m.Path].Version != pinned {
		notice.Give("%s is %s, not the %s that %%require names, since go.mod or another module asks for that; require the same, or change them",
			m.Path, m.source(), pinned)
	}
	if _, isHeld := b.held[m.Path]; !isHeld && m.source().Version != "" {
		process.modules[m.Path] = held{m.Version, m.source(), compiledName(m)}
	}
	if n.used[m.Path].Path == "" {
		n.used = with(n.used, m.Path, b.asUsed(m))
	}
}

// asUsed returns a module as a go.mod would name it to get the same code.
func (b *build) asUsed(m *Module) Module {
	used := *m
	if vendored, ok := b.vendored[m.Path]; ok && !b.isSubstituted(m.Path) {
		used.Version, used.Replace = vendored.Version, nil
	} else if source := m.source(); source.Path == m.Path {
		used.Version, used.Replace = source.Version, nil
	}
	return used
}

// substitution says that the process's version of a module stands in for the one
// asked for, or is "".
func (w *workspace) substitution(m *Module) string {
	if !w.isSubstituted(m.Path) {
		return ""
	}
	h, asked := w.held[m.Path], m.Version
	if by, ok := w.usersReplacement(m); ok && by != h.source {
		asked = "the replacement " + by.String()
	} else if pinned := w.required[m.Path]; pinned != "" && asked == h.Version {
		asked = pinned
	}
	switch _, cameWithPlugin := process.modules[m.Path]; {
	case asked == h.Version:
		return ""
	case semver.IsValid(asked) && semver.Compare(asked, h.Version) < 0:
		return fmt.Sprintf("this session holds %s %s, which stands in for the older %s, as in a build that needs both", m.Path, h.Version, asked)
	case cameWithPlugin:
		return fmt.Sprintf("this session has loaded %s %s, which stands in for %s; restart, and require that version first", m.Path, h.Version, asked)
	}
	return fmt.Sprintf("tfrepl is built with %s %s, which stands in for %s; to have that one, require it in a module and run tfrepl there with go tool", m.Path, h.Version, asked)
}

func (w *workspace) substitutionNote(m *Module) string {
	if note := w.substitution(m); note != "" {
		return "\nNote that " + note
	}
	return ""
}

// substitutionNotes follow a failed build, of which they may be the cause.
func (b *build) substitutionNotes() string {
	notes := map[string]bool{}
	for _, p := range b.packages {
		if p.Module != nil {
			notes[b.substitutionNote(p.Module)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(notes)), "")
}
