package check

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"
)

// Doc returns the comment that this cell, or else an earlier one, gave to a
// top-level name or to a "Type.Method" or "Type.Field".
func (c *Cell) Doc(name string) string {
	if doc, ok := c.comments()[name]; ok {
		return doc
	}
	return c.scope.docs[name]
}

// comments has an entry, which may be empty, for all that the cell declares.
func (c *Cell) comments() map[string]string {
	docs := map[string]string{}
	add := func(prefix string, names []*ast.Ident, doc string) {
		for _, name := range names {
			docs[prefix+name.Name] = doc
		}
	}
	for _, stmt := range c.Stmts {
		add("", DeclaredVariables(stmt), c.commentOn(stmt))
	}
	for _, decl := range c.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			docs[QualifiedName(decl)] = c.commentOn(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				doc := cmp.Or(c.commentAbove(spec), c.commentAbove(decl), c.commentBeside(spec))
				switch spec := spec.(type) {
				case *ast.ValueSpec:
					add("", spec.Names, doc)
				case *ast.TypeSpec:
					docs[spec.Name.Name] = doc
					for _, member := range members(spec.Type) {
						add(spec.Name.Name+".", member.Names, c.commentOn(member))
					}
				}
			}
		}
	}
	return docs
}

func members(t ast.Expr) []*ast.Field {
	switch t := t.(type) {
	case *ast.StructType:
		return t.Fields.List
	case *ast.InterfaceType:
		return t.Methods.List
	}
	return nil
}

func (c *Cell) commentOn(n ast.Node) string { return cmp.Or(c.commentAbove(n), c.commentBeside(n)) }

// commentAbove returns the text of the // lines just above a node that starts its line.
func (c *Cell) commentAbove(n ast.Node) string {
	var lines []string
	rest := strings.TrimRight(c.Text[:max(c.Offset(n.Pos()), 0)], " \t")
	for strings.HasSuffix(rest, "\n") {
		start := strings.LastIndexByte(rest[:len(rest)-1], '\n') + 1
		line, ok := strings.CutPrefix(strings.TrimSpace(rest[start:]), "//")
		if !ok {
			break
		}
		lines, rest = append(lines, strings.TrimPrefix(line, " ")), rest[:start]
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func (c *Cell) commentBeside(n ast.Node) string {
	rest, ok := strings.CutPrefix(strings.TrimLeft(c.Text[max(c.Offset(n.End()), 0):], " \t"), "//")
	if !ok {
		return ""
	}
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}
