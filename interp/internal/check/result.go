package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// ResultName is the variable that holds the last value shown, unless the user
// has declared that name.
const ResultName = "ans"

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

// TakesResult reports whether [ResultName] is free for a value that a cell shows.
func (s *Scope) TakesResult() bool { return s.names[ResultName] == nil || s.names[ResultName].IsResult }

// Results returns a new variable for each value of the trailing expression. It also
// says how many of them, from the first, are shown, and whether the last is an error
// that fails the cell.
func (c *Cell) Results() (all []Declaration, shown int, endsInError bool) {
	for _, t := range valueTypes(c.Info.TypeOf(c.Trailing)) {
		d := c.scope.declare(types.NewVar(c.Trailing.Pos(), c.Package, ResultName, t), nil)
		d.Binding.IsResult = true
		all = append(all, d)
	}
	endsInError = types.Implements(all[len(all)-1].Object.Type(), errorInterface)
	switch {
	case c.onlyCounts(c.Trailing):
		return all, 0, endsInError
	case endsInError:
		return all, len(all) - 1, true
	}
	return all, len(all), false
}

func valueTypes(t types.Type) []types.Type {
	if tuple, ok := t.(*types.Tuple); ok {
		return typewalk.Parts(tuple)
	}
	if t == types.Typ[types.UntypedNil] {
		return []types.Type{types.Universe.Lookup("any").Type()}
	}
	return []types.Type{types.Default(t)}
}

// onlyCounts reports whether e is a call such as fmt.Println or fmt.Scan, whose count nobody wants to see.
func (c *Cell) onlyCounts(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	fn := typeutil.StaticCallee(c.Info, call)
	return fn != nil && slices.ContainsFunc([]string{"fmt.Print", "fmt.Fprint", "fmt.Scan"}, func(prefix string) bool { return strings.HasPrefix(fn.FullName(), prefix) })
}
