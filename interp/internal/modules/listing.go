package modules

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl"
	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A pkg is what go list says of a package, and what is derived from that.
type pkg struct {
	ImportPath, Name, Dir string
	Standard              bool
	Module                *Module
	Imports               []string
	Error                 *struct {
		Pos, Err    string
		ImportStack []string
	}
	GoFiles, CgoFiles, EmbedFiles, IgnoredGoFiles                                        []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SwigFiles, SwigCXXFiles, SysoFiles []string

	identity string // changes with its source, and with that of all it imports
	editable bool   // it or something that it imports lies in a folder of the user's
	path     string // in the process; not ImportPath if that stands for another version

	isPortable bool // it is built without its assembly
}

const pkgFields = "ImportPath,Name,Dir,Standard,Module,Imports,Error,GoFiles,CgoFiles,EmbedFiles,IgnoredGoFiles," +
	"CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SwigFiles,SwigCXXFiles,SysoFiles"

func (p *pkg) files() []string {
	return slices.Concat(p.sources(), p.EmbedFiles, p.CFiles, p.CXXFiles, p.MFiles, p.HFiles,
		p.FFiles, p.SFiles, p.SwigFiles, p.SwigCXXFiles, p.SysoFiles)
}

// sources returns the Go files, with those that may stand in for the assembly.
func (p *pkg) sources() []string {
	if len(p.SFiles) > 0 {
		return slices.Concat(p.GoFiles, p.CgoFiles, p.IgnoredGoFiles)
	}
	return slices.Concat(p.GoFiles, p.CgoFiles)
}

// isOurs reports whether p is of the source that the engine holds. In a clone of
// tfrepl, any other package is as good as the user's.
func (p *pkg) isOurs() bool {
	dir, isInModule := strings.CutPrefix(p.ImportPath, ourModule+"/")
	if !isInModule || p.Module == nil {
		return false
	}
	_, err := fs.Stat(tfrepl.Source, dir)
	return err == nil
}

// A listing has packages and all that they import, each after its imports.
type listing struct {
	packages []*pkg
	byPath   map[string]*pkg // by import path
}

func (w *workspace) listPackages(ctx context.Context, requests []Request) (*listing, error) {
	args := []string{"-e", "-deps", "-json=" + pkgFields}
	for _, r := range requests {
		args = append(args, r.Path)
	}
	packages, err := list[pkg](ctx, w, w.command(), args...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(packages, (*pkg).isOurs) && !w.withOurRequirements && w.own[ourModule] == "" {
		w.withOurRequirements = true
		if err := w.write(unbuiltMain); err != nil {
			return nil, err
		}
		return w.listPackages(ctx, requests)
	}
	l := &listing{packages, map[string]*pkg{}}
	for _, p := range packages {
		l.byPath[p.ImportPath] = p
	}
	return l, nil
}

// closure returns the requested packages and all that they import, in the listing's order.
func (l *listing) closure(requests ...Request) []*pkg {
	reached := map[string]bool{}
	for _, r := range requests {
		reached[r.Path] = true
	}
	for _, p := range slices.Backward(l.packages) {
		for _, path := range p.Imports {
			reached[path] = reached[path] || reached[p.ImportPath]
		}
	}
	return slices.DeleteFunc(slices.Clone(l.packages), func(p *pkg) bool { return !reached[p.ImportPath] })
}

// fault returns why a request cannot be built, as far as the listing tells.
func (w *workspace) fault(ctx context.Context, l *listing, r Request) error {
	for _, p := range l.closure(r) {
		switch {
		case p.Error == nil:
		case p.Name == "" && p.Module == nil && !p.Standard:
			return w.explainMissing(ctx, p, r)
		case p.Error.Pos != "":
			return errors.New(p.Error.Pos + ": " + p.Error.Err)
		case len(p.Error.ImportStack) < 2:
			return errors.New(p.Error.Err)
		default:
			return errors.New(strings.Join(p.Error.ImportStack, " imports ") + ": " + p.Error.Err)
		}
	}
	switch p := l.byPath[r.Path]; {
	case p == nil:
		return fmt.Errorf("the go command finds no package %s", r.Path)
	case p.Name == "main":
		return fmt.Errorf("%s is a program, which nothing can import; %%load %s brings in its source", r.Path, p.Dir)
	case internalRoot(r.Path) != r.Path && (p.Module == nil || !p.Module.Main || p.isOurs()):
		return fmt.Errorf("use of internal package %s not allowed; only those of the module around the working folder are", r.Path)
	}
	return nil
}

// internalRoot returns the folder within which a package can be imported, or path
// itself if it is not internal.
func internalRoot(path string) string {
	at := strings.LastIndex("/"+path+"/", "/internal/")
	if at < 0 {
		return path
	}
	return path[:max(at-1, 0)]
}

// explainMissing tells apart a module that nothing names, one that cannot be
// fetched, and one that lacks the package.
func (w *workspace) explainMissing(ctx context.Context, p *pkg, r Request) error {
	subject := "package " + p.ImportPath
	if p.ImportPath != r.Path {
		subject += ", which " + r.Path + " needs,"
	}
	candidates, err := w.listModules(ctx, prefixes(p.ImportPath)...)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, fetchAdvice)
	}
	for _, m := range candidates {
		files, _ := filepath.Glob(filepath.Join(m.Dir, strings.TrimPrefix(p.ImportPath, m.Path), "*.go"))
		switch {
		case m.Dir != "" && m.Error == nil && len(files) == 0:
			return fmt.Errorf("%s is not in %s%s", subject, strings.TrimSpace("module "+m.Path+" "+m.source().Version), w.substitutionNote(m))
		case m.Version != "" || m.Main:
			return fmt.Errorf("%s\n%s", p.Error.Err, fetchAdvice)
		}
	}
	if first, _, _ := strings.Cut(p.ImportPath, "/"); !strings.Contains(first, ".") {
		return fmt.Errorf("%s is not in the standard library, nor in a module around the working folder%s", subject, symbols.Hint(p.ImportPath))
	}
	return fmt.Errorf("%s is in no module that go.mod or %%require names; to fetch it, add the line\n%%require %s", subject, p.ImportPath)
}

// identify gives each package its identity and its path. A package that has a fault
// gets an identity too, which nothing is built under.
func (l *listing) identify(w *workspace) error {
	for _, p := range l.packages {
		p.path = p.ImportPath
		if p.Module == nil || p.isOurs() {
			continue
		}
		digest := sha256.New()
		fmt.Fprintln(digest, p.ImportPath, p.Module.GoVersion)
		if h, isHeld := w.held[p.Module.Path]; isHeld && !w.isOwn(p.Module.Path) {
			fmt.Fprintln(digest, h.source)
		} else if source := p.Module.source(); source.Version != "" {
			fmt.Fprintln(digest, source)
		} else {
			p.editable = true
			fmt.Fprintln(digest, compiledName(p.Module))
			for _, name := range p.files() {
				text, err := os.ReadFile(filepath.Join(p.Dir, name))
				if err != nil {
					return err
				}
				fmt.Fprintf(digest, "%q %x\n", name, sha256.Sum256(text))
			}
		}
		importsCopy := false
		for _, path := range p.Imports {
			if imported := l.byPath[path]; imported != nil { // "C" is not listed
				fmt.Fprintln(digest, imported.identity)
				p.editable = p.editable || imported.editable
				importsCopy = importsCopy || imported.isCopy()
			}
		}
		p.identity = fmt.Sprintf("%x", digest.Sum(nil)[:12])
		// An edit that is taken back is an edit too, after which the package starts afresh.
		for p.editable && process.replaced[p.identity] {
			fmt.Fprintln(digest, "again")
			p.identity = fmt.Sprintf("%x", digest.Sum(nil)[:12])
		}
		if len(p.SFiles) > 0 {
			_, p.isPortable = plugins.Lookup(p.portableKey())
		}
		loaded, isLoaded := process.identities[p.ImportPath]
		if importsCopy || p.isPortable || isLoaded && loaded != p.identity || !isLoaded && process.clashing[p.Module.Path] {
			p.path += "/edited_" + p.identity
		}
	}
	return nil
}
