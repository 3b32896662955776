package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// private returns an unexported field of one of go/types' structs. Each that this
// package uses is in privateFields.
func private[T any](structure any, name string) *T {
	field := reflect.ValueOf(structure).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface().(*T)
}

type privateField struct {
	owner reflect.Type
	name  string
	typ   reflect.Type
}

var privateFields = []privateField{
	{reflect.TypeFor[types.Checker](), "firstErr", reflect.TypeFor[error]()},
	{reflect.TypeFor[types.Named](), "methods", reflect.TypeFor[[]*types.Func]()},
	{reflect.TypeFor[types.Named](), "obj", reflect.TypeFor[*types.TypeName]()},
}

// The checker has no public error codes or hooks, so this package goes by the
// wording of these errors, and by when it reports them: every signature before
// any body, and bodies in order.
const specimen = `package p
func first() { _ = inFirstBody; unused := 0 }
func second() { _ = inSecondBody; _ = first(); 1 }
const _ = amongSignatures`

var specimenErrors = []string{
	"undefined: amongSignatures",
	"undefined: inFirstBody",
	"declared and not used: unused",
	"undefined: inSecondBody",
	"first() (no value) used as value",
	"1 (untyped int constant) is not used",
}

// Verify reports an error, which names the thing, if go/types has changed
// something that this package relies on and Go does not promise.
func Verify() error { return errors.Join(verifyFields(privateFields), verifyErrors(specimenErrors)) }

func verifyFields(fields []privateField) error {
	for _, want := range fields {
		if got, ok := want.owner.FieldByName(want.name); !ok || got.Type != want.typ {
			return fmt.Errorf("the private field %v.%s", want.owner, want.name)
		}
	}
	return nil
}

func verifyErrors(want []string) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", specimen, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	var got []string
	config := types.Config{Error: func(err error) { got = append(got, err.(types.Error).Msg) }}
	_, _ = config.Check("p", fset, []*ast.File{file}, nil) // Error has had each
	if !slices.Equal(got, want) {
		return fmt.Errorf("the wording or order of go/types' errors, which are now %q", got)
	}
	return nil
}
