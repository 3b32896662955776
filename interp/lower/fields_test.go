package lower

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// TestFieldsAreFoundByName tells the checker of an image.Point that is not the compiled
// struct{ X, Y int }, as if another release of Go had changed it.
func TestFieldsAreFoundByName(t *testing.T) {
	const (
		literal = "return image.Point{X: 1, Y: 2}"
		access  = "p := new(image.Point); p.X = 1; y := &p.Y; *y = 2; p.X += func() image.Point { return *p }().Y; return *p"
	)
	for _, c := range []struct{ fields, body, want string }{
		{"Y, X int", literal, "(1,2)"},
		{"Y, X int", access, "(3,2)"},
		{"Y, X int", "return image.Point{2, 1}", "(1,2)"},
		{"gone string; X, Y int", literal, "(1,2)"},
		{"gone string; X, Y int", access, "(3,2)"},
		{"Y int", "return image.Point{Y: 2}", "(0,2)"},
		{"X, Y, Z int", "return image.Point{Z: 1}", "has no field Z of type int"},
		{"X int32; Y int", literal, "has no field X of type int32"},
		{"Y, X int", "return image.Point(struct{ Y, X int }{2, 1})", "cannot be converted"},
		{"X, Y int", "return image.Point(struct{ X, Y int }{1, 2})", "(1,2)"},
	} {
		image := checkSource(t, "image", "package image; type Point struct{"+c.fields+"}", nil).Package
		unit := checkSource(t, "main", `package main; import "image"; func f() image.Point {`+c.body+"}",
			func(string) (*types.Package, error) { return image, nil })
		_, err := NewLinker().Compile(unit)
		got := fmt.Sprint(err)
		if err == nil {
			f := unit.Symbols[unit.Package.Scope().Lookup("f")].Function()
			machine.Aside(t.Context(), func() { got = fmt.Sprint(f.Call(nil)[0]) })
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("with struct{ %s }, %s\ngives %s, want %s", c.fields, c.body, got, c.want)
		}
	}
}
