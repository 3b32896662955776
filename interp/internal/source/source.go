// Package source parses a cell, in which imports, declarations, statements and
// commands mix freely. It imports nothing of ours.
package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
	"sync/atomic"
)

// Limits on a cell, past which checking it could take minutes.
const (
	MaxSize     = 4 << 20 // bytes
	MaxBrackets = 500     // open at once
	MaxDepth    = 5000    // of the syntax tree, as in a chain of operators or of else-ifs
)

// A Cell is parsed source. No two cells share a position.
type Cell struct {
	Name, Text string
	Fset       *token.FileSet
	File       *token.File
	IsProgram  bool // it has a package clause
	Imports    []*ast.ImportSpec
	Decls      []ast.Decl // constants, types, variables and functions
	Stmts      []ast.Stmt
	Commands   []Command
	Header     [][2]int // offsets around the package clause and each import declaration
}

// A Command is a line that starts with %, ! or ?.
type Command struct {
	Name string // "%who", "%%time", "!", "?" or "??"
	Args string
	// Pos and End span the line. For a command that times code, they span that too,
	// and it is among the cell's statements.
	Pos, End token.Pos
}

// Times reports whether Go code follows the command.
func (c Command) Times() bool { return isTiming(c.Name) }

// An Error is a fault at a byte offset in the cell's text.
type Error struct {
	Offset  int // negative if it has no place
	Message string
}

// Errors lists faults in the order of their places.
type Errors []Error

func (e Errors) Error() string { return e[0].Message }

// Each kind of piece is parsed from a copy of the text with all else blanked,
// after one of these. They have one length, so that positions agree.
const (
	fileHeader = "package main;         "
	funcHeader = "package main;func _(){"
)

// nextBase starts far above the positions of imported packages.
var nextBase atomic.Int64

const firstBase = 1 << 40

// Offset returns where pos is in c.Text, or -1.
func (c *Cell) Offset(pos token.Pos) int {
	offset := int(pos) - c.File.Base() - len(fileHeader)
	if offset < 0 || offset > c.File.Size() {
		return -1
	}
	return min(offset, len(c.Text))
}

// Pos is the inverse of Offset.
func (c *Cell) Pos(offset int) token.Pos { return token.Pos(c.File.Base() + len(fileHeader) + offset) }

// Parse parses text. isShell says whether the line at an offset, which starts
// with ! and could be Go, is a command. On a syntax error, of type Errors, the
// cell holds what could be parsed, or is nil if the text is over a limit.
func Parse(name, text string, isShell func(offset int) bool) (*Cell, error) {
	pieces, err := split(text, isShell)
	if err != nil {
		return nil, err
	}
	size := len(fileHeader) + len(text) + len("\n}")
	base := firstBase + int(nextBase.Add(int64(size+1))) - size
	c := &Cell{Name: name, Text: text, Fset: token.NewFileSet()}
	c.Fset.AddFile("", 1, base-2) // go/types expects a file for every earlier position too
	c.File = c.Fset.AddFile(name, base, size)
	c.File.SetLinesForContent([]byte(fileHeader + text + "\n}"))

	var faults Errors
	for _, decl := range c.parse(pieces, importPiece, &faults) {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			for _, spec := range decl.Specs {
				c.Imports = append(c.Imports, spec.(*ast.ImportSpec))
			}
		}
	}
	c.Decls = c.parse(pieces, declPiece, &faults)
	if decls := c.parse(pieces, stmtPiece, &faults); len(decls) > 0 {
		c.Stmts = slices.DeleteFunc(decls[0].(*ast.FuncDecl).Body.List, func(s ast.Stmt) bool {
			_, isEmpty := s.(*ast.EmptyStmt)
			return isEmpty
		})
	}
	for _, p := range pieces {
		c.IsProgram = c.IsProgram || p.kind == packagePiece
		if p.kind == packagePiece || p.kind == importPiece {
			c.Header = append(c.Header, [2]int{p.start, p.end})
		}
		if p.kind == commandPiece {
			c.Commands = append(c.Commands, Command{p.name, p.args, c.Pos(p.start), c.Pos(p.end)})
		}
	}
	if len(faults) > 0 {
		// Later syntax errors mostly follow from the first.
		return c, Errors{slices.MinFunc(faults, func(a, b Error) int { return a.Offset - b.Offset })}
	}
	return c, nil
}

func (c *Cell) parse(pieces []piece, kind pieceKind, faults *Errors) []ast.Decl {
	if !slices.ContainsFunc(pieces, func(p piece) bool { return p.kind == kind }) {
		return nil
	}
	text := blank(c.Text)
	for _, p := range pieces {
		if p.kind == kind {
			copy(text[p.start:], c.Text[p.start:p.end])
		}
	}
	whole := fileHeader + string(text) + "\n "
	if kind == stmtPiece {
		whole = funcHeader + string(text) + "\n}"
	}
	fset := token.NewFileSet()
	fset.AddFile("", c.File.Base()-1, 0)
	file, err := parser.ParseFile(fset, "", whole, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		first := slices.MinFunc(list, func(a, b *scanner.Error) int { return a.Pos.Offset - b.Pos.Offset })
		offset, message := first.Pos.Offset-len(fileHeader), first.Msg
		if end := len(strings.TrimRight(c.Text, " \t\r\n")); offset > len(c.Text) {
			offset, message = end, "unexpected end of the cell"
		}
		*faults = append(*faults, Error{offset, "syntax error: " + message})
	}
	if deepest := tooDeep(file); deepest != nil {
		*faults = append(*faults, Error{c.Offset(deepest.Pos()), fmt.Sprintf("the code is nested more than %d deep, which is the limit for a cell", MaxDepth)})
		return nil
	}
	return file.Decls
}

// blank returns white space with text's length and line breaks.
func blank(text string) []byte {
	blanked := []byte(text)
	for i, b := range blanked {
		if b != '\n' {
			blanked[i] = ' '
		}
	}
	return blanked
}

func tooDeep(file *ast.File) (deepest ast.Node) {
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if len(stack) > MaxDepth && deepest == nil {
			deepest = n
		}
		return deepest == nil
	})
	return deepest
}
