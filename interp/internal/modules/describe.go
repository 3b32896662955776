package modules

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// compiled is what go list says of a package once it has built it.
type compiled struct {
	ImportPath, Dir, Export string
	CompiledGoFiles         []string
}

// A describer finds what cells must know of the requested packages: their types, and
// all that their generic code uses, which is interpreted.
type describer struct {
	*build
	compiled map[string]*compiled // by path in the process, as all here is
	listed   map[string]*pkg
	fset     *token.FileSet
	importer types.Importer

	exports      map[string]*export
	done         map[string]bool
	descriptions []*symbols.Description
	// objects are those that the plugin must give the value or the type of.
	objects map[string]map[string]types.Object
	// linknames has the symbols that some functions and variables stand for, by "path.name".
	linknames map[string]string
	types     typewalk.Walker
}

// An export is a package's export data, cut down to what its exported names lead to.
type export struct {
	data      []byte
	mentions  []string
	isGeneric bool // it has generic functions or methods
}

func (b *build) describe(ctx context.Context, flags []string) (*describer, error) {
	d := &describer{
		build: b, compiled: map[string]*compiled{}, listed: map[string]*pkg{}, fset: token.NewFileSet(), exports: map[string]*export{},
		done: map[string]bool{}, objects: map[string]map[string]types.Object{}, linknames: map[string]string{},
	}
	d.types.Visit = d.visitType
	var named []string
	for _, r := range b.missing {
		if !r.Blank {
			named = append(named, b.byPath[r.Path].path)
		}
	}
	if len(named) == 0 {
		return d, nil
	}
	args := []string{"-deps", "-export", "-compiled", "-json=ImportPath,Dir,Export,CompiledGoFiles"}
	for _, r := range b.missing { // the blank ones too, so that all is compiled side by side
		args = append(args, b.byPath[r.Path].path)
	}
	all, err := list[compiled](ctx, b.workspace, b.command(flags...), args...)
	if err != nil {
		return nil, withoutProgress(err)
	}
	for _, c := range all {
		d.compiled[c.ImportPath] = c
	}
	for _, p := range b.packages {
		d.listed[p.path] = p
	}
	d.importer = importer.ForCompiler(d.fset, "gc", func(path string) (io.ReadCloser, error) {
		if d.compiled[path] == nil {
			return nil, fmt.Errorf("the go command has not built %s", path)
		}
		return os.Open(d.compiled[path].Export)
	})
	for _, path := range named {
		if err := d.addRequested(path); err != nil {
			return nil, fmt.Errorf("reading the types of %s: %w", path, err)
		}
	}
	return d, nil
}

func (d *describer) addRequested(path string) error {
	pkg, err := d.importer.Import(path)
	if err != nil {
		return err
	}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			d.need(object)
		}
	}
	return d.add(path)
}

// add describes a package, and those that its description needs.
func (d *describer) add(path string) error {
	if d.done[path] || symbols.IsBuiltIn(path) {
		return nil
	}
	d.done[path] = true
	e, err := d.export(path)
	if err != nil {
		return err
	}
	if e.isGeneric {
		return d.addSource(path)
	}
	d.descriptions = append(d.descriptions, &symbols.Description{Path: path, ExportData: e.data, Mentions: e.mentions})
	// A package must have one set of types. Those with generic code have theirs from source.
	for _, mentioned := range e.mentions {
		if p := d.listed[mentioned]; p == nil || p.Module == nil || p.isOurs() {
			continue
		}
		other, err := d.export(mentioned)
		if err == nil && other.isGeneric {
			err = d.add(mentioned)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *describer) export(path string) (*export, error) {
	if d.exports[path] != nil {
		return d.exports[path], nil
	}
	pkg, err := d.importer.Import(path)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if err := gcexportdata.Write(&data, d.fset, pkg); err != nil {
		return nil, err
	}
	mentioned := map[string]*types.Package{}
	if pkg, err = gcexportdata.Read(bytes.NewReader(data.Bytes()), token.NewFileSet(), mentioned, path); err != nil {
		return nil, err
	}
	delete(mentioned, path)
	d.exports[path] = &export{data.Bytes(), slices.Sorted(maps.Keys(mentioned)), slices.ContainsFunc(pkg.Scope().Names(), func(name string) bool {
		return hasGenericCode(pkg.Scope().Lookup(name))
	})}
	return d.exports[path], nil
}

func hasGenericCode(object types.Object) bool {
	switch t := object.Type().(type) {
	case *types.Signature:
		return t.TypeParams().Len()+t.RecvTypeParams().Len() > 0
	case *types.Named:
		return t.Obj() == object && slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return hasGenericCode(m) })
	}
	return false
}

var linkname = regexp.MustCompile(`(?m)^//go:linkname[ \t]+(\S+)[ \t]+(\S+)`)

// addSource describes a package by its files, less the bodies that are compiled.
func (d *describer) addSource(path string) error {
	description := &symbols.Description{Path: path, Files: map[string]string{}, GoVersion: "go" + d.listed[path].language()}
	var files []*ast.File
	for _, name := range d.compiled[path].CompiledGoFiles {
		whole, err := os.ReadFile(within(d.compiled[path].Dir, name))
		if err != nil {
			return err
		}
		for _, match := range linkname.FindAllSubmatch(whole, -1) {
			d.linknames[path+"."+string(match[1])] = string(match[2])
		}
		text, err := withoutCompiledBodies(string(whole))
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(d.fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		description.Files[filepath.Join(d.listed[path].Dir, filepath.Base(name))], files = text, append(files, file)
	}
	info := symbols.NewInfo()
	// The compiler has accepted the package, so any fault is of the cutting.
	config := types.Config{Importer: d.importer, GoVersion: description.GoVersion, Error: func(error) {}}
	_, _ = config.Check(path, d.fset, files, info)

	description.Imports = usedImports(files, info)
	d.descriptions = append(d.descriptions, description)
	for _, file := range files {
		for n := range ast.Preorder(file) {
			if isGenericDeclaration(n) {
				d.needUses(n, info)
			}
		}
	}
	for _, imported := range description.Imports {
		if err := d.add(imported); err != nil {
			return err
		}
	}
	return nil
}

func usedImports(files []*ast.File, info *types.Info) []string {
	used := map[string]bool{}
	for _, object := range info.Uses {
		if name, ok := object.(*types.PkgName); ok {
			used[name.Imported().Path()] = true
		}
	}
	for _, file := range files {
		for _, spec := range file.Imports {
			if spec.Name != nil && spec.Name.Name == "." {
				used[info.PkgNameOf(spec).Imported().Path()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func isGenericDeclaration(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.TypeSpec:
		return n.TypeParams != nil
	case *ast.FuncDecl:
		if n.Recv == nil || n.Type.TypeParams != nil {
			return n.Type.TypeParams != nil
		}
		for part := range ast.Preorder(n.Recv) {
			switch part.(type) {
			case *ast.IndexExpr, *ast.IndexListExpr:
				return true
			}
		}
	}
	return false
}

// withoutCompiledBodies empties the functions that are not generic. Each line keeps its number.
func withoutCompiledBodies(text string) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	var cut strings.Builder
	kept := 0
	ast.Inspect(file, func(n ast.Node) bool {
		body, isBody := n.(*ast.BlockStmt)
		if isBody {
			from, to := int(body.Lbrace-file.FileStart), int(body.Rbrace-file.FileStart)
			// A loop without end needs no return statement.
			cut.WriteString(text[kept:from] + "{ for {}" + strings.Repeat("\n", strings.Count(text[from:to], "\n")))
			kept = to
		}
		return !isBody && !isGenericDeclaration(n)
	})
	return cut.String() + text[kept:], nil
}

func (d *describer) needUses(declaration ast.Node, info *types.Info) {
	for n := range ast.Preorder(declaration) {
		if id, ok := n.(*ast.Ident); ok && info.Uses[id] != nil {
			d.need(info.Uses[id])
			d.types.Walk(info.Uses[id].Type())
		}
	}
}

// need has the plugin give an object, if that is package-level and not built in.
func (d *describer) need(object types.Object) {
	pkg := object.Pkg()
	if pkg == nil || object.Parent() != pkg.Scope() || symbols.IsBuiltIn(pkg.Path()) || d.objects[pkg.Path()][object.Name()] != nil {
		return
	}
	if p := d.listed[pkg.Path()]; p == nil || p.Standard && (internalRoot(p.path) != p.path || !object.Exported()) {
		return
	}
	if d.objects[pkg.Path()] == nil {
		d.objects[pkg.Path()] = map[string]types.Object{}
	}
	d.objects[pkg.Path()][object.Name()] = object
	// Reflection finds the parts of a compiled type, but not those of a generic one.
	if named, ok := object.Type().(*types.Named); ok && named.TypeParams() != nil {
		d.types.Walk(named)
	}
}

func (d *describer) visitType(t types.Type) []types.Type {
	named, ok := t.(*types.Named)
	switch {
	case !ok:
		return typewalk.Parts(t)
	case named.TypeParams() == nil:
		d.need(named.Obj())
		return nil
	}
	return append(typewalk.Parts(t), named.Origin().Underlying())
}
