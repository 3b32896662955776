package modules

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// The runtime holds one package of a path. So a later version is built from a copy,
// whose path lies just below the original's and may thus import all that it may.

func (p *pkg) isCopy() bool { return p.path != p.ImportPath }

// copyPackage makes p a module of the workspace, under its new path.
func (b *build) copyPackage(p *pkg) (dir string, err error) {
	files := plugins.Files{}
	for _, name := range p.files() {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return "", err
		}
		files[name] = string(text)
	}
	for _, name := range p.sources() {
		files[name] = b.withNewImports(files[name])
	}
	if p.isPortable {
		for _, name := range slices.Concat(p.sources(), p.SFiles) {
			files[name] = withoutAssemblyTags(files[name])
		}
	}
	for _, name := range p.CgoFiles {
		files[name] = strings.ReplaceAll(files[name], "${SRCDIR}", p.Dir)
	}
	if len(p.CgoFiles) > 0 {
		// By default, the earlier version's C functions would answer for this one's.
		files["tfrepl_copy.go"] = fmt.Sprintf("package %s\n\n// #cgo CPPFLAGS: -fvisibility=protected %q\nimport \"C\"\n", p.Name, "-I"+p.Dir)
	}
	dir, err = b.addModule(p.path, "go "+p.language()+"\n", files)
	b.originals[dir] = p.Dir
	return dir, err
}

// language returns the Go that p is written in, as a go.mod says it.
func (p *pkg) language() string {
	if p.Module == nil {
		return strings.TrimPrefix(symbols.GoVersion, "go")
	}
	return cmp.Or(p.Module.GoVersion, "1.16") // what the go command assumes
}

func (b *build) withNewImports(text string) string {
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly) // the compiler reports errors
	for _, spec := range slices.Backward(file.Imports) {
		path, _ := strconv.Unquote(spec.Path.Value)
		if imported := b.byPath[path]; imported != nil && imported.isCopy() {
			text = text[:spec.Path.Pos()-file.FileStart] + strconv.Quote(imported.path) + text[spec.Path.End()-file.FileStart:]
		}
	}
	return text
}

// inUsersNames replaces the folders and paths of copies by those of their originals.
func (b *build) inUsersNames(text string) string {
	relative := func(dir string) string {
		short, _ := filepath.Rel(b.Dir, dir) // both are absolute
		return short
	}
	for dir, original := range b.originals {
		if short := relative(original); len(short) < len(original) {
			original = short
		}
		text = strings.NewReplacer(relative(dir)+"/", original+"/", dir+"/", original+"/").Replace(text)
	}
	for _, p := range b.packages {
		if p.isCopy() {
			text = strings.ReplaceAll(text, p.path, p.ImportPath)
		}
	}
	return text
}

// noteWhatStays tells of the names of an edited package for which earlier cells
// keep the earlier version: all but the functions whose types are the same.
func noteWhatStays(before, after *types.Package, identity string) {
	var stale []string
	for _, name := range before.Scope().Names() {
		old, now := before.Scope().Lookup(name), after.Scope().Lookup(name)
		if !old.Exported() {
			continue
		}
		isSame := now != nil && types.Identical(old.Type(), now.Type())
		switch old := old.(type) {
		case *types.Func:
			isSame = isSame && old.Signature().TypeParams() == nil
		case *types.Const:
			constant, isConstant := now.(*types.Const)
			isSame = isSame && isConstant && constant.Val().ExactString() == old.Val().ExactString()
		case *types.Var:
			isSame = false
		}
		if !isSame {
			stale = append(stale, after.Name()+"."+name)
		}
	}
	const mostNamed = 4
	if len(stale) > mostNamed {
		stale = append(stale[:mostNamed], fmt.Sprint(len(stale)-mostNamed, " more"))
	}
	if len(stale) > 0 {
		notice.Give("%s has a new version (%.7s), but earlier values and functions keep the old one's %s; run their cells again",
			symbols.ImportPath(after.Path()), identity, strings.Join(stale, ", "))
	}
}
