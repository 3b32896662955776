package hot

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

var sizes = types.SizesFor("gc", runtime.GOARCH)

func checkPrelude(t *testing.T) *types.Scope {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package main\nimport \"unsafe\"\ntype K struct{ first, span uintptr }\n"+prelude, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("main", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Scope()
}

func TestThePreludeHasTheEnginesLayouts(t *testing.T) {
	scope := checkPrelude(t)
	plain, _ := reflect.TypeFor[machine.Func]().FieldByName("plain")
	for name, real := range map[string]reflect.Type{
		"thread": reflect.TypeFor[machine.Thread](), "function": reflect.TypeFor[machine.Func](), "closure": plain.Type, "answer": reflect.TypeFor[answer](),
	} {
		twin := scope.Lookup(name).Type().Underlying().(*types.Struct)
		var fields []*types.Var
		for field := range twin.Fields() {
			fields = append(fields, field)
		}
		for i, offset := range sizes.Offsetsof(fields) {
			field, found := real.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, fields[i].Name()) })
			switch {
			case fields[i].Name() == "entry": // only compiled code's closures have one
				if offset < int64(real.Size()) {
					t.Errorf("%s.entry lies within a %v", name, real)
				}
			case !found || int64(field.Offset) != offset || fields[i].Name() != "plain" && int64(field.Type.Size()) != sizes.Sizeof(fields[i].Type()):
				t.Errorf("%s.%s is at %d, and %v has %+v", name, fields[i].Name(), offset, real, field)
			}
		}
	}
	if got, want := sizes.Sizeof(scope.Lookup("answers").Type()), reflect.TypeFor[answers]().Field(0).Type.Size(); got != int64(want) {
		t.Errorf("answers takes %d bytes, want %d", got, want)
	}
}

func TestThePreludeHasTheServicesSignatures(t *testing.T) {
	for field := range checkPrelude(t).Lookup("Host").Type().(*types.Struct).Fields() {
		twin, real := field.Type().(*types.Signature), reflect.TypeOf(service(field.Name()))
		same := real != nil && twin.Params().Len() == real.NumIn() && twin.Results().Len() == real.NumOut()
		for i := 0; same && i < real.NumIn(); i++ {
			same = sizes.Sizeof(twin.Params().At(i).Type()) == int64(real.In(i).Size())
		}
		if !same {
			t.Errorf("Host.%s is a %v, and the engine's a %v", field.Name(), twin, real)
		}
	}
}
