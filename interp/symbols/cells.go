package symbols

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"sync"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/generic"
)

// A Source is the checked text of a package's generic code, which has no compiled
// form and so is interpreted.
type Source struct {
	Package *types.Package
	Info    *types.Info
	Files   []SourceFile
	// IsStandIn is set if all that the text declares is interpreted. Otherwise the
	// text is a module's package, in which only generic functions have bodies.
	IsStandIn bool
}

// A SourceFile is one file of a [Source].
type SourceFile struct {
	Syntax *ast.File
	Text   string

	goVersion string
}

// view holds the packages as cells see them. Its lock is taken before universe's.
var view = struct {
	sync.Mutex
	packages map[string]*types.Package
	sources  sync.Map // *types.Package -> *Source
}{packages: map[string]*types.Package{}}

// ForCells returns a package as cells see it: the generic code of the result has a
// [Source]. It also serves the packages that [Add] and [Bind] have brought, and
// gives the latest version of one that has several.
func ForCells(path string) (*types.Package, error) {
	view.Lock()
	defer view.Unlock()
	return forCells(boundTo(path))
}

// SourceOf returns nil if the package has no generic code.
func SourceOf(pkg *types.Package) *Source {
	found, _ := view.sources.Load(pkg)
	source, _ := found.(*Source)
	return source
}

func forCells(path string) (pkg *types.Package, err error) {
	if view.packages[path] != nil {
		return view.packages[path], nil
	}
	if d := descriptionOf(path); d != nil {
		pkg, err = d.load()
	} else {
		pkg, err = withStandIns(path)
	}
	if err == nil {
		view.packages[path] = pkg
	}
	return pkg, err
}

// withStandIns returns a built-in package whose generic names are replaced by those
// of its stand-in. In that text, an import of path itself means the compiled package.
func withStandIns(path string) (*types.Package, error) {
	compiled, err := Import(path)
	texts := generic.Sources(path, GoVersion)
	if err != nil || len(texts) == 0 {
		return compiled, err
	}
	source := &Source{IsStandIn: true}
	var receivers []ast.Node
	for _, text := range texts {
		if err := source.parse(path, text); err != nil {
			return nil, err
		}
	}
	for decl := range source.funcs {
		if decl.Recv != nil {
			receivers = append(receivers, decl.Recv)
		}
	}
	config := types.Config{Importer: Importer(func(imported string) (*types.Package, error) {
		if imported == path {
			return compiled, nil
		}
		return forCells(imported)
	})}
	// Go lets no package declare a method on another's type, as a stand-in may have to.
	isOnReceiver := func(fault types.Error) bool {
		return slices.ContainsFunc(receivers, func(n ast.Node) bool { return n.Pos() <= fault.Pos && fault.Pos < n.End() })
	}
	if err := source.check(path, config, isOnReceiver); err != nil {
		return nil, err
	}
	source.replaceMethodsOf(compiled)
	for _, name := range compiled.Scope().Names() {
		source.Package.Scope().Insert(compiled.Scope().Lookup(name))
	}
	return source.Package, nil
}

// replaceMethodsOf makes the generic methods of compiled types the stand-in's, in
// place, since a type's methods cannot be exchanged.
func (s *Source) replaceMethodsOf(compiled *types.Package) {
	for decl := range s.funcs {
		ours := s.Info.Defs[decl.Name].(*types.Func)
		if decl.Recv == nil {
			continue
		}
		found, _, _ := types.LookupFieldOrMethod(ours.Signature().Recv().Type(), true, compiled, ours.Name())
		if theirs, ok := found.(*types.Func); ok && theirs.Pkg() == compiled {
			*theirs = *ours
			s.Info.Defs[decl.Name] = theirs
		}
	}
}

func (s *Source) funcs(yield func(*ast.FuncDecl) bool) {
	for _, file := range s.Files {
		for decl := range file.Funcs {
			if !yield(decl) {
				return
			}
		}
	}
}

func (s *Source) parse(name, text string) error {
	syntax, err := parser.ParseFile(Fset, name, text, parser.SkipObjectResolution)
	s.Files = append(s.Files, SourceFile{Syntax: syntax, Text: text})
	return err
}

// check gives s its Package and Info, and makes it known to [SourceOf].
func (s *Source) check(path string, config types.Config, tolerate func(types.Error) bool) (err error) {
	config.Sizes = types.SizesFor("gc", runtime.GOARCH)
	config.Error = func(fault error) {
		if err == nil && !tolerate(fault.(types.Error)) {
			err = fault
		}
	}
	var files []*ast.File
	for _, file := range s.Files {
		files = append(files, file.Syntax)
	}
	s.Info = NewInfo()
	s.Info.FileVersions = map[*ast.File]string{}
	s.Package, _ = config.Check(path, Fset, files, s.Info) // Error has had each fault
	s.Info.InitOrder = nil                                 // the compiled package has done that
	for i, file := range files {
		s.Files[i].goVersion = s.Info.FileVersions[file]
	}
	if err == nil {
		view.sources.Store(s.Package, s)
	}
	return err
}

// NewInfo returns an Info that records what compiling needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

// File returns the file's positions.
func (f SourceFile) File() *token.File { return Fset.File(f.Syntax.FileStart) }

// Funcs yields the functions and methods that have bodies.
func (f SourceFile) Funcs(yield func(*ast.FuncDecl) bool) {
	for _, decl := range f.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !yield(fn) {
			return
		}
	}
}

// GoVersionAt returns the language of the package's file that holds pos.
func GoVersionAt(pkg *types.Package, pos token.Pos) string {
	if source := SourceOf(pkg); source != nil {
		for _, file := range source.Files {
			if file.Syntax.FileStart <= pos && pos <= file.Syntax.FileEnd {
				return file.goVersion
			}
		}
	}
	return pkg.GoVersion()
}
