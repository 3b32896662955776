package source

import (
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

type pieceKind int

const (
	stmtPiece pieceKind = iota
	declPiece
	importPiece
	packagePiece
	commandPiece
)

// A piece runs to a semicolon outside all brackets, or is a command.
type piece struct {
	kind       pieceKind
	start, end int
	name, args string // of a command
}

type splitter struct {
	text    string
	isShell func(offset int) bool
	pieces  []piece

	scanner scanner.Scanner
	file    *token.File
	start   int // of what the scanner reads
}

func split(text string, isShell func(offset int) bool) ([]piece, error) {
	if len(text) > MaxSize {
		return nil, Errors{{-1, fmt.Sprintf("the cell has %d bytes, and the limit is %d MB; load data from a file", len(text), MaxSize>>20)}}
	}
	s := &splitter{text: text, isShell: isShell}
	start := len(text) - len(strings.TrimPrefix(text, "\uFEFF"))
	if strings.HasPrefix(text[start:], "#!") {
		start = s.lineEnd(start)
	}
	s.restart(start)
	timing, afterLine := -1, true // the command that times the present line
	for {
		offset, first, _ := s.next()
		switch {
		case first == token.EOF:
			return s.pieces, nil
		case afterLine && s.isCommand(offset):
			if s.command(offset) {
				timing = len(s.pieces) - 1
			}
			continue
		}
		endsLine, err := s.code(offset, first)
		if err != nil {
			return nil, err
		}
		afterLine = endsLine
		if timing >= 0 {
			s.pieces[timing].end = max(s.pieces[timing].end, s.pieces[len(s.pieces)-1].end)
		}
		if endsLine {
			timing = -1
		}
	}
}

// restart scans from offset. The scanner must not see a command, which may open a string.
func (s *splitter) restart(offset int) {
	s.start, s.file = offset, token.NewFileSet().AddFile("", -1, len(s.text)-offset)
	s.scanner.Init(s.file, []byte(s.text[offset:]), nil, 0)
}

func (s *splitter) next() (offset int, tok token.Token, literal string) {
	pos, tok, literal := s.scanner.Scan()
	return s.start + s.file.Offset(pos), tok, literal
}

func (s *splitter) lineEnd(offset int) int {
	line, _, _ := strings.Cut(s.text[offset:], "\n")
	return offset + len(line)
}

func (s *splitter) isCommand(offset int) bool {
	switch s.text[offset] {
	case '%', '?':
		return true
	case '!':
		_, err := parser.ParseExpr(s.text[offset:s.lineEnd(offset)])
		return err != nil || s.isShell(offset)
	}
	return question.MatchString(s.text[offset:])
}

var (
	commandName   = regexp.MustCompile(`^(%%?\w*|!|\?+)`)
	question      = regexp.MustCompile(`^[\pL\d_.]+\?+[ \t\r]*(\n|$)`) // as in IPython, for ?name
	lineRest      = regexp.MustCompile(`^[ \t\r]*(\n|//)`)
	timingOptions = regexp.MustCompile(`^([ \t]+-[nr][ \t]*\d+\b)*`)
)

// foreignCells are other kernels' commands after which the rest of a cell is not Go.
var foreignCells = []string{"%%bash", "%%sh", "%%script", "%%writefile"}

func isTiming(name string) bool {
	name = strings.TrimLeft(name, "%")
	return name == "time" || name == "timeit" || name == "debug" // which is laid out as they are
}

// command reads the command at offset, and reports whether it times the rest of its line.
func (s *splitter) command(offset int) (timesLine bool) {
	p := piece{kind: commandPiece, start: offset, end: s.lineEnd(offset)}
	p.name = commandName.FindString(s.text[offset:p.end])
	rest := offset + len(p.name)
	p.args = s.text[rest:p.end]
	switch {
	case p.name == "" || p.name[0] == '?':
		p.name = "?"
		if line := strings.TrimSpace(s.text[offset:p.end]); strings.HasPrefix(line, "??") || strings.HasSuffix(line, "??") {
			p.name = "??"
		}
	case slices.Contains(foreignCells, p.name):
		p.end, p.args = len(s.text), s.text[rest:]
	}
	if isTiming(p.name) {
		p.args = timingOptions.FindString(p.args)
		timesLine = !strings.HasPrefix(p.name, "%%") && strings.TrimSpace(s.text[rest+len(p.args):p.end]) != ""
		if !timesLine {
			p.end = len(s.text)
		}
	}
	s.restart(rest + len(p.args))
	p.args = strings.TrimSpace(p.args)
	if p.name[0] == '?' {
		p.args = strings.TrimRight(p.args, "?")
	}
	s.pieces = append(s.pieces, p)
	return timesLine
}

// code reads the piece that starts with first, and reports whether a line break ends it.
func (s *splitter) code(start int, first token.Token) (endsLine bool, err error) {
	var outer []token.Token // the first tokens outside brackets
	p, depth := piece{start: start}, 0
	for offset, tok, literal := start, first, ""; ; offset, tok, literal = s.next() {
		if depth == 0 && len(outer) < 5 {
			outer = append(outer, tok)
		}
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
			if depth > MaxBrackets {
				return false, Errors{{offset, fmt.Sprintf("brackets are nested more than %d deep, which is the limit for a cell", MaxBrackets)}}
			}
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
			if depth < 0 {
				return false, Errors{{offset, "syntax error: unexpected " + tok.String()}}
			}
		}
		if tok == token.EOF || tok == token.SEMICOLON && depth == 0 {
			p.kind, p.end = kindOf(outer), min(offset+1, len(s.text))
			s.pieces = append(s.pieces, p)
			return literal == "\n" || lineRest.MatchString(s.text[p.end:]), nil
		}
	}
}

// kindOf tells a piece's kind from its first tokens, where a bracket stands for
// all up to its partner.
func kindOf(outer []token.Token) pieceKind {
	outer = append(outer, token.EOF, token.EOF, token.EOF)
	switch outer[0] {
	case token.PACKAGE:
		return packagePiece
	case token.IMPORT:
		return importPiece
	case token.CONST, token.TYPE, token.VAR:
		return declPiece
	case token.FUNC:
		isMethod := outer[1] == token.LPAREN && outer[2] == token.IDENT &&
			(outer[3] == token.LPAREN || outer[3] == token.LBRACK && outer[4] == token.LPAREN)
		if outer[1] == token.IDENT || isMethod {
			return declPiece
		}
	}
	return stmtPiece
}

// Cut divides text around the first command for which alone holds. The parts
// keep their lines and columns.
func Cut(text string, alone func(name string) bool) (before string, command Command, after string, found bool) {
	if !strings.Contains(text, "%") {
		return text, Command{}, "", false
	}
	pieces, _ := split(text, func(int) bool { return false }) // Parse reports the error
	for _, p := range pieces {
		if p.kind == commandPiece && alone(p.name) {
			end := p.end
			if isTiming(p.name) { // its code is what comes after it
				end = p.start + len(p.name)
			}
			return text[:p.start], Command{Name: p.name, Args: p.args}, string(blank(text[:end])) + text[end:], true
		}
	}
	return text, Command{}, "", false
}
