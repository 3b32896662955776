// Package assist answers questions about a session without running anything:
// what could stand at the cursor, what stands there, and which names and ops exist.
//
// Text that is being typed is seldom Go. It is mended, by closing what is open at
// the cursor, and then checked like a cell against the session's names; the check
// is discarded. The package imports what package check does, and opdef.
package assist

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// An Assistant answers for one session, between or within its cells but never
// while one is being checked.
type Assistant struct {
	Scope    *check.Scope
	Commands []Command
	Sources  Sources
}

// A Command is the help on a line that starts with %, ! or ?.
type Command struct{ Name, Usage, Summary, Details string }

// A spot is a cursor in a cell, as far as tokens tell.
type spot struct {
	code       string
	cursor     int
	lineStart  int
	start, end int // of the word around the cursor, or of the content of the string
	in         region
	command    string // the name of the command on the line, if any
}

type region int

const (
	inCode region = iota
	inString
	inCommandName
	inArguments // of a command that takes no Go
	inOther     // a comment, a number or a rune
)

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func locate(code string, cursor int) spot {
	s := spot{code: code, cursor: cursor, lineStart: strings.LastIndexByte(code[:cursor], '\n') + 1}
	s.start = len(strings.TrimRightFunc(code[:cursor], isWordPart))
	s.end = len(code) - len(strings.TrimLeftFunc(code[cursor:], isWordPart))
	if _, isQuoted := lines.Unclosed(code[:s.lineStart]); isQuoted {
		s.in = inOther
		return s
	}
	if betweenStatements, _ := lines.IsComplete(code[:s.lineStart]); betweenStatements {
		s.readCommand()
	}
	if s.in == inCode {
		s.readLastToken()
	}
	return s
}

// readCommand notes a command before the cursor. One that takes names is blanked,
// which leaves them as Go.
func (s *spot) readCommand() {
	line := strings.TrimLeft(s.code[s.lineStart:s.cursor], " \t")
	start := s.cursor - len(line)
	if line == "" || !strings.Contains("%?!", line[:1]) {
		return
	}
	s.command = line[:1]
	if s.command == "%" {
		s.command = strings.Fields(line)[0]
	}
	topic := strings.TrimLeft(line[len(s.command):], " \t?")
	switch {
	case s.command == line && line[0] == '%':
		s.in, s.start = inCommandName, start
	case (s.command == "?" || s.command == "%help") && strings.HasPrefix(topic, "%"):
		s.in, s.start = inCommandName, s.cursor-len(topic)
	case s.command == "!" && !strings.ContainsAny(line, " /"), strings.Contains(s.command, "%time"):
	case s.command == "?" || s.command == "%help":
		s.blank(start, s.cursor-len(topic))
	case s.command == "%who" || s.command == "%reset":
		s.blank(start, s.start)
	case s.command == "%load" || s.command == "%cd":
		s.in, s.start = inArguments, s.cursor-len(strings.TrimPrefix(topic, `"`))
	default:
		s.in, s.start = inArguments, start+strings.LastIndexAny(line, " \t\"'=<>!")+1
	}
}

func (s *spot) blank(start, end int) {
	s.code = s.code[:start] + strings.Repeat(" ", end-start) + s.code[end:]
}

func (s *spot) readLastToken() {
	line := s.code[s.lineStart:s.cursor]
	file, isOpen := token.NewFileSet().AddFile("", -1, len(line)), false
	var scan scanner.Scanner
	scan.Init(file, []byte(line), func(_ token.Position, problem string) {
		isOpen = isOpen || strings.HasSuffix(problem, "not terminated")
	}, scanner.ScanComments)
	for pos, tok, text := scan.Scan(); tok != token.EOF; pos, tok, text = scan.Scan() {
		switch offset := file.Offset(pos); {
		case offset+len(text) < len(line):
		case tok == token.STRING && isOpen:
			s.in, s.start, s.end = inString, s.lineStart+offset+1, s.cursor
			if n := strings.IndexAny(s.code[s.cursor:], text[:1]+"\n"); n >= 0 && s.code[s.cursor+n] != '\n' {
				s.end += n
			}
		case tok == token.COMMENT, tok.IsLiteral() && tok != token.IDENT:
			s.in = inOther
		}
	}
}

// A probe is a mended cell that has been checked.
type probe struct {
	*check.Cell
	path []ast.Node // the nodes around the cursor, innermost first
}

// probe calls use with the cell in which word stands for the spot's own. It does
// not if nothing can be made of the text.
func (a Assistant) probe(s spot, word string, use func(probe)) {
	defer survive()
	before, after := s.code[:s.start]+word, s.code[s.end:]
	if s.in == inString {
		quote := s.code[s.start-1 : s.start]
		before, after = before+quote, strings.TrimPrefix(after, quote)
	}
	closed := func(text string) string {
		closers, _ := lines.Unclosed(text)
		return text + closers
	}
	ownLine := strings.Repeat(" ", s.lineStart) + before[s.lineStart:]
	// The whole text is best, for the functions after the cursor. A call must follow
	// go and defer. The line alone serves when something before it is beyond repair.
	for i, text := range []string{before + after, closed(before), closed(before + "()"), closed(ownLine)} {
		cell, err := source.Parse("", text, func(offset int) bool { return offset < s.lineStart || offset > s.cursor })
		if cell == nil || err != nil && i == 0 {
			continue
		}
		path := pathTo(cell, cell.Pos(s.start), cell.Pos(s.start+len(word)))
		if len(path) == 0 || isBad(path[0]) {
			continue
		}
		checked, _ := a.Scope.Check(cell)
		defer checked.Discard()
		use(probe{checked, path})
		return
	}
}

// survive is deferred. Half-typed code is the worst that the checker meets, and a
// fault there must not cost the user the session.
func survive() { _ = recover() }

func isBad(n ast.Node) bool {
	_, ok := n.(*ast.BadStmt)
	return ok
}

// pathTo returns the nodes that span from start to end, innermost first.
func pathTo(cell *source.Cell, start, end token.Pos) (path []ast.Node) {
	search := func(root ast.Node) {
		ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
			// Broken syntax can leave a node that ends before its children do.
			if _, isFiller := n.(*ast.BadExpr); !isFiller && n.Pos() <= start && end <= n.End() && len(stack) >= len(path)-1 {
				path = append(slices.Clone(stack), n)
			}
			return n.Pos() <= start
		})
	}
	for _, spec := range cell.Imports {
		search(spec)
	}
	for _, decl := range cell.Decls {
		search(decl)
	}
	for _, stmt := range cell.Stmts {
		search(stmt)
	}
	slices.Reverse(path)
	return path
}

// at returns the node that is depth levels out from the cursor, or nil.
func (p probe) at(depth int) ast.Node {
	if depth < len(p.path) {
		return p.path[depth]
	}
	return nil
}

// isOwn reports whether a package is the one that cells are in.
func isOwn(pkg *types.Package) bool { return pkg != nil && pkg.Path() == "main" }

// qualify writes packages as a cell does.
func qualify(pkg *types.Package) string {
	if isOwn(pkg) {
		return ""
	}
	return pkg.Name()
}
