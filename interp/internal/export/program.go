// Package export writes checked cells as one Go program.
//
// The cells' text is kept, comments and all, and edited only where a program
// needs it. Statements go into main, and other declarations after it. Each thing
// that a name has stood for gets a name of its own, and a variable leaves main
// only if a function uses it. The result is type-checked before it is returned.
package export

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/check"
)

// A Program collects cells. The zero value is not ready; use [New].
type Program struct {
	// Notes tell where the program may not do what the cells do.
	Notes []string

	parts      []part
	entities   []*entity // in order of appearance
	byBinding  map[*check.Binding]*entity
	byObject   map[types.Object]*entity
	imports    map[[2]string]*entity // by path and name
	methods    map[methodKey]method
	withValues map[*types.TypeName]bool // types that have been at work
	forwarded  map[*ast.Ident]bool      // functions that are taken as values, and get another body later
	hasTraces  bool                     // a cell has had a *tf.Func
	functions  map[string][]function    // by name
	contested  map[string]bool          // names for which even an unexported method can change earlier code
	flags      map[string]*cell         // that last defined each
	names
	helpers []helper
}

// A part is a cell, or if that is nil a comment.
type part struct {
	*cell
	comment string
}

// New returns a program without cells.
func New() *Program {
	return &Program{
		byBinding:  map[*check.Binding]*entity{},
		byObject:   map[types.Object]*entity{},
		imports:    map[[2]string]*entity{},
		methods:    map[methodKey]method{},
		withValues: map[*types.TypeName]bool{},
		forwarded:  map[*ast.Ident]bool{},
		functions:  map[string][]function{},
		contested:  map[string]bool{},
		flags:      map[string]*cell{},
		names:      names{spelled: map[string]bool{}, taken: map[string]bool{"main": true, "init": true}},
	}
}

// Comment adds text as a comment.
func (p *Program) Comment(text string) { p.parts = append(p.parts, part{comment: comment(text)}) }

// Add adds a cell that has passed its check, and gives the session its names. If
// mayFail is set, the program reports the cell's failure and goes on.
func (p *Program) Add(checked *check.Cell, mayFail bool) error {
	c := &cell{Program: p, Cell: checked, mayFail: mayFail}
	p.parts = append(p.parts, part{cell: c})
	return c.resolve()
}

// Source returns the formatted program, with heading as its package comment.
func (p *Program) Source(heading string) ([]byte, error) {
	p.placeVariables()
	p.nameEntities()
	var statements, declarations []string
	for _, part := range p.parts {
		if part.cell == nil {
			statements = append(statements, part.comment)
			continue
		}
		body, moved := part.write()
		statements, declarations = append(statements, body), append(declarations, moved...)
	}
	variables := p.packageVariables()
	for _, h := range p.helpers {
		declarations = append(declarations, h.source)
	}
	return finish(fmt.Sprintf("%s\npackage main\n\n%s\n%s\nfunc main() {\n%s\n}\n\n%s\n",
		comment(heading), p.importDeclaration(), variables, strings.TrimSpace(strings.Join(statements, "\n\n")), strings.Join(declarations, "\n\n")))
}

func (p *Program) packageVariables() string {
	var specs string
	for _, e := range p.entities {
		if e.isShared {
			specs += e.name + " " + p.spell(e.object.Type()) + "\n"
		}
	}
	if specs == "" {
		return ""
	}
	return "var (\n" + specs + ")\n"
}

// comment turns any text into line comments.
func comment(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == 0 || r == '\r' || r == '\uFEFF' {
			return -1
		}
		return r
	}, text)
	return "// " + strings.ReplaceAll(strings.Trim(text, "\n"), "\n", "\n// ")
}
