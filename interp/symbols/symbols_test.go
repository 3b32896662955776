package symbols_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

func mustImport(t *testing.T, path string) *types.Package {
	t.Helper()
	pkg, err := symbols.Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func exported(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

func isGeneric(t types.Type) bool {
	g, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && g.TypeParams() != nil
}

// A reach follows the types that a cell can get hold of, and checks each named one.
type reach struct {
	*testing.T
	seen map[types.Type]bool
}

func (r reach) visit(t types.Type) {
	t = types.Unalias(t)
	if r.seen[t] || isGeneric(t) {
		return
	}
	r.seen[t] = true
	switch t := t.(type) {
	case *types.Named:
		if i, ok := t.Underlying().(*types.Interface); ok && !i.IsMethodSet() || t.Obj().Pkg() == nil || t.TypeArgs() != nil {
			return
		}
		compiled, ok := symbols.Type(t.Obj().Pkg().Path(), t.Obj().Name())
		if !ok {
			r.Errorf("no reflect type for %s", t)
			return
		}
		for method := range t.Methods() {
			if method.Exported() && !isGeneric(method.Type()) {
				if m, ok := reflect.PointerTo(compiled).MethodByName(method.Name()); !ok || m.Type == nil {
					r.Errorf("%s is not linked", method)
				}
				r.visit(method.Type())
			}
		}
		r.visit(t.Underlying())
	case *types.Map:
		r.visit(t.Key())
		r.visit(t.Elem())
	case interface{ Elem() types.Type }:
		r.visit(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				r.visit(field.Type())
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			r.visit(method.Type())
		}
	case *types.Signature:
		r.visit(t.Params())
		r.visit(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			r.visit(v.Type())
		}
	}
}

func TestEveryNameHasItsCompiledForm(t *testing.T) {
	r := reach{t, map[types.Type]bool{}}
	for _, path := range symbols.Paths() {
		for _, object := range exported(mustImport(t, path)) {
			r.visit(object.Type())
			v, ok := symbols.Value(path, object.Name())
			switch object := object.(type) {
			case *types.Var:
				ok = ok && v.CanSet()
			case *types.Func:
				ok = isGeneric(object.Type()) || ok && v.Type().NumIn() == object.Signature().Params().Len()
			default:
				ok = !ok
			}
			if !ok {
				t.Errorf("%s: got the value %v", object, v)
			}
		}
	}
}

func TestLibraryIsThisReleases(t *testing.T) {
	if running := version.Lang(runtime.Version()); running != symbols.GoVersion {
		t.Fatalf("cells get the library of %s, not of %s; docs/architecture.md tells how to add a release", symbols.GoVersion, running)
	}
	_, hasCutLast := symbols.Value("strings", "CutLast")
	if want := symbols.GoVersion != "go1.26"; hasCutLast != want || (mustImport(t, "strings").Scope().Lookup("CutLast") != nil) != want {
		t.Errorf("%s has strings.CutLast: %v", symbols.GoVersion, hasCutLast)
	}
}

func TestValuesAreTheRealOnes(t *testing.T) {
	if v, _ := symbols.Value("os", "Stdout"); v.Addr().Interface() != &os.Stdout {
		t.Error("os.Stdout is a copy")
	}
	// Nothing else in this binary calls this method of an unexported type.
	order, _ := symbols.Value("encoding/binary", "BigEndian")
	if got := order.MethodByName("GoString").Call(nil)[0].String(); got != "binary.BigEndian" {
		t.Errorf("got %q", got)
	}
	for _, name := range []string{"File", "Missing", "O_RDWR"} {
		if _, ok := symbols.Value("os", name); ok {
			t.Errorf("os.%s has a value", name)
		}
	}
	if _, ok := symbols.Type("os", "Stdout"); ok {
		t.Error("os.Stdout is a type")
	}
}

func TestConstantsAreThisPlatforms(t *testing.T) {
	for _, c := range [][3]string{
		{"runtime", "GOOS", strconv.Quote(runtime.GOOS)},
		{"runtime", "GOARCH", strconv.Quote(runtime.GOARCH)},
		{"os", "O_CREATE", strconv.Itoa(os.O_CREATE)},
	} {
		if got := mustImport(t, c[0]).Scope().Lookup(c[1]).(*types.Const).Val().String(); got != c[2] {
			t.Errorf("%s.%s = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestOneUniverse(t *testing.T) {
	var group sync.WaitGroup
	for _, path := range []string{"fmt", "io", "net/http", "fmt"} {
		group.Go(func() {
			if _, err := symbols.Import(path); err != nil {
				t.Error(err)
			}
			symbols.Type(path, "missing")
		})
	}
	group.Wait()
	writer := mustImport(t, "fmt").Scope().Lookup("Fprint").(*types.Func).Signature().Params().At(0).Type()
	if writer != mustImport(t, "io").Scope().Lookup("Writer").Type() {
		t.Error("fmt's io.Writer is not io's")
	}
}

func TestRefusals(t *testing.T) {
	for path, want := range map[string]string{
		"github.com/google/uuid": "has not been imported",
		"internal/abi":           "has not been imported",
		"json":                   `did you mean "encoding/json"?`,
		"plugin":                 "built together",
		"C":                      "cgo",
	} {
		if _, err := symbols.Import(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}

func TestByName(t *testing.T) {
	count := map[string]int{}
	for _, path := range symbols.Paths() {
		count[mustImport(t, path).Name()]++
	}
	settled := map[string]string{"json": "encoding/json", "rand": "math/rand/v2", "template": "text/template", "scanner": "text/scanner"}
	for name, n := range count {
		path, ok := symbols.ByName(name)
		if !ok || mustImport(t, path).Name() != name || n > 1 && path != settled[name] {
			t.Errorf("ByName(%q) = %q, among %d packages", name, path, n)
		}
	}
	if path, ok := symbols.ByName("compiled"); ok {
		t.Errorf("%s is offered to cells", path)
	}
}

func TestLinkingLeavesGlobalsAlone(t *testing.T) {
	flag.VisitAll(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			t.Errorf("flag -%s is registered", f.Name)
		}
	})
	for _, path := range []string{"/debug/vars", "/debug/pprof/"} {
		if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", path, nil)); pattern != "" {
			t.Errorf("%s is served", path)
		}
	}
}

func TestDoc(t *testing.T) {
	for _, c := range [][3]string{
		{"strings", "", "Package strings"},
		{"strings", "NewReader", "NewReader returns"},
		{"strings", "Builder.Len", "Len returns"},
		{"net/http", "Client.Timeout", "time limit"},
		{"io", "EOF", "no more input"},
		{"sort", "Interface.Len", "number of elements"},
		{"builtin", "append", "append built-in"},
	} {
		if got := symbols.Doc(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("Doc(%q, %q) = %q", c[0], c[1], got)
		}
	}
	for _, path := range symbols.Paths() {
		if strings.Contains(path, "tfrepl") && !strings.HasPrefix(symbols.Doc(path, ""), "Package ") {
			t.Errorf("%s has no comment", path)
		}
	}
	if got := symbols.Doc("../src/strings", ""); got != "" {
		t.Errorf("an unknown package has the comment %q", got)
	}
}

func isMethodOfAnotherPackage(decl ast.Decl) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return ok && fn.Recv != nil && strings.Contains(types.ExprString(fn.Recv.List[0].Type), ".")
}

func TestEveryGenericNameHasAStandIn(t *testing.T) {
	describe := func(object types.Object) string { return types.ObjectString(object, (*types.Package).Name) }
	for _, path := range symbols.Paths() {
		var files []*ast.File
		for _, source := range symbols.Generic(path) {
			file, err := parser.ParseFile(symbols.Fset, path, source, 0)
			if err != nil {
				t.Fatal(err)
			}
			// A generic method of a real type is no Go that the checker takes; the cases try those.
			if !slices.ContainsFunc(file.Decls, isMethodOfAnotherPackage) {
				files = append(files, file)
			}
		}
		config := types.Config{Importer: symbols.Importer(symbols.Import)}
		standIn, err := config.Check("stand-in", symbols.Fset, files, nil)
		if err != nil {
			t.Fatal(err)
		}
		needed := 0
		for _, want := range exported(mustImport(t, path)) {
			named, isType := want.Type().(*types.Named)
			if !isGeneric(want.Type()) || isType && named.NumMethods() == 0 {
				continue
			}
			needed++
			got := standIn.Scope().Lookup(want.Name())
			switch {
			case got == nil:
				t.Errorf("missing: %s", want)
			case isType:
				for method := range named.Methods() {
					if m, _, _ := types.LookupFieldOrMethod(got.Type(), true, nil, method.Name()); m == nil || describe(m) != describe(method) {
						t.Errorf("got %v, want %s", m, method)
					}
				}
			case !types.Identical(got.Type(), want.Type()) && describe(got) != describe(want):
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if n := len(exported(standIn)); n != needed {
			t.Errorf("%s: the stand-in exports %d names, want %d", path, n, needed)
		}
	}
}
