package export

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// finish checks and formats a program. A cell may leave a variable, a label, an import
// or a value that it times unused, which a program may not.
func finish(text string) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("the program would not parse, which is a bug in tfrepl: %w", err)
	}
	var edits []edit
	config := types.Config{Importer: symbols.Importer(symbols.ForCells), Error: func(reported error) {
		fault := reported.(types.Error)
		path, _ := astutil.PathEnclosingInterval(file, fault.Pos, fault.Pos+1)
		switch {
		case strings.HasPrefix(fault.Msg, "label ") && strings.HasSuffix(fault.Msg, " declared and not used"):
			edits = append(edits, edit{fault.Pos, path[1].(*ast.LabeledStmt).Colon + 1, ""})
		case strings.Contains(fault.Msg, "declared and not used"):
			at := afterDeclaration(path)
			edits = append(edits, edit{at, at, "\n_ = " + path[0].(*ast.Ident).Name + ";"})
		case strings.Contains(fault.Msg, " imported ") && strings.HasSuffix(fault.Msg, "not used"):
			edits = append(edits, edit{path[1].Pos(), path[1].End() + 1, ""})
		case strings.HasSuffix(fault.Msg, " is not used"):
			edits = append(edits, edit{fault.Pos, fault.Pos, "_ = "})
		case isBlankImport(path): // its cell has vouched for it, and nothing has read its types
		case err == nil:
			line := strings.Split(text, "\n")[fset.PositionFor(fault.Pos, false).Line-1]
			err = fmt.Errorf("a program cannot say what the cells do: %s, in\n\t%s", fault.Msg, strings.TrimSpace(line))
		}
	}}
	_, _ = config.Check("main", fset, []*ast.File{file}, nil) // Error has had each fault
	if err != nil {
		return nil, err
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			// gofmt would move such a line to the top, where it takes effect.
			if constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text) {
				edits = append(edits, edit{c.Pos(), c.Pos() + 2, "// >"})
			}
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	for _, e := range slices.Backward(edits) {
		text = text[:e.from-file.FileStart] + e.text + text[e.to-file.FileStart:]
	}
	return format.Source([]byte(text))
}

func isBlankImport(path []ast.Node) bool {
	return slices.ContainsFunc(path, func(n ast.Node) bool {
		spec, ok := n.(*ast.ImportSpec)
		return ok && spec.Name != nil && spec.Name.Name == "_"
	})
}

// afterDeclaration returns where a statement can first use a variable, given the
// nodes from its name outwards.
func afterDeclaration(path []ast.Node) token.Pos {
	i := slices.IndexFunc(path, func(n ast.Node) bool { _, ok := n.(ast.Stmt); return ok })
	if loop, ok := path[i].(*ast.RangeStmt); ok {
		return loop.Body.Lbrace + 1
	}
	var body *ast.BlockStmt
	switch around := path[i+1].(type) {
	case *ast.IfStmt:
		return around.Body.Lbrace + 1
	case *ast.ForStmt:
		return around.Body.Lbrace + 1
	case *ast.CommClause:
		if around.Comm == path[i] {
			return around.Colon + 1
		}
	case *ast.SwitchStmt:
		body = around.Body
	case *ast.TypeSwitchStmt:
		body = around.Body
	}
	if body != nil && len(body.List) > 0 {
		return body.List[0].(*ast.CaseClause).Colon + 1
	}
	return path[i].End()
}
