package interp

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// A package's files use each other's names, so %load joins them into one cell.

// A joinedFile is where one file starts in such a cell.
type joinedFile struct {
	name      string
	firstLine int
}

// joined has the files of each such cell, by the cell's name.
var joined sync.Map

// placeOf returns the file and line that a line of the named cell came from.
func placeOf(name string, line int) (string, int) {
	found, _ := joined.Load(name)
	files, _ := found.([]joinedFile)
	for _, file := range slices.Backward(files) {
		if file.firstLine <= line {
			return file.name, line - file.firstLine + 1
		}
	}
	return name, line
}

// readPackage returns the package in a folder as one cell.
func readPackage(dir string) ([]loadedCell, error) {
	context := build.Default
	context.CgoEnabled = true
	for flag := range strings.FieldsSeq(os.Getenv("GOFLAGS")) {
		if tags, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			context.BuildTags = strings.Split(tags, ",")
		}
	}
	pkg, err := context.ImportDir(dir, 0)
	if _, isEmpty := errors.AsType[*build.NoGoError](err); isEmpty {
		return nil, fmt.Errorf("%s has no Go files for this platform, tests aside", dir)
	}
	if err != nil {
		return nil, err
	}
	if len(pkg.CgoFiles)+len(pkg.SFiles)+len(pkg.EmbedPatterns) > 0 {
		return nil, fmt.Errorf("%s uses cgo, assembly or go:embed, which cannot be interpreted; import it", dir)
	}
	if language := languageOf(dir); language != "" && version.Compare("go"+language, "go1.22") < 0 {
		notice.Give("%s is written for Go %s, where the turns of a loop share its variables; in a cell each has its own, so import it if that matters", dir, language)
	}
	var whole strings.Builder
	var files []joinedFile
	imported, line := map[string]string{}, 1
	for _, name := range pkg.GoFiles {
		name = filepath.Join(dir, name)
		text, err := asPartOfCell(name, imported)
		if err != nil {
			return nil, err
		}
		files = append(files, joinedFile{name, line})
		line += strings.Count(text, "\n") + 1
		whole.WriteString(text + "\n")
	}
	name := filepath.Clean(dir) + "/"
	joined.Store(name, files)
	return []loadedCell{{name: name, code: whole.String()}}, nil
}

// languageOf returns the Go version in the go.mod around a folder, or "".
func languageOf(dir string) string {
	for dir, _ = filepath.Abs(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			continue
		}
		if file, err := modfile.ParseLax("go.mod", text, nil); err == nil && file.Go != nil {
			return file.Go.Version
		}
		break
	}
	return ""
}

// asPartOfCell returns a file's text, line for line, less its function main. An
// import gets another name if imported has its own for a different path.
func asPartOfCell(name string, imported map[string]string) (string, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	text := strings.TrimPrefix(string(content), "\uFEFF")
	file, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
	if err != nil {
		return "", err
	}
	type edit struct {
		from, to token.Pos
		text     string
	}
	var edits []edit
	renamed := map[string]string{}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		own := likelyName(importPath)
		if spec.Name != nil {
			own = spec.Name.Name
		}
		free := own
		for n := 2; own != "_" && own != "." && imported[free] != "" && imported[free] != importPath; n++ {
			free = fmt.Sprint(own, "_", n)
		}
		imported[free] = importPath
		if free != own {
			renamed[own] = free
			edits = append(edits, edit{spec.Pos(), spec.Path.Pos(), free + " "})
		}
	}
	for _, id := range file.Unresolved { // it errs only on keys of literals, and no key is a package
		if renamed[id.Name] != "" {
			edits = append(edits, edit{id.Pos(), id.End(), renamed[id.Name]})
		}
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "main" {
			edits = append(edits, edit{fn.Name.Pos(), fn.Name.End(), "_"})
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return int(b.from - a.from) })
	for _, e := range edits {
		text = text[:e.from-file.FileStart] + e.text + text[e.to-file.FileStart:]
	}
	return text, nil
}

// likelyName returns the name that a package has by convention.
func likelyName(importPath string) string {
	prefix, _, _ := module.SplitPathVersion(importPath)
	return strings.TrimPrefix(path.Base(prefix), "go-")
}
