// Package lines finds where cells end, in typed text and in scripts, and checks
// and formats their syntax, without waiting for the engine. Of ours it imports only
// interp/internal/source, and it is not part of the stable API.
package lines

import (
	"go/scanner"
	"go/token"
	"strings"
)

// IsComplete reports whether code can be run as it stands. If not, indent is what
// the next line should start with. Code that no further line could mend counts
// as complete, so that running it reports the error.
func IsComplete(code string) (complete bool, indent string) {
	var state state
	for line := range strings.Lines(code) {
		state.add(line)
	}
	return state.verdict()
}

// state follows the tokens of a cell a line at a time, as commands and shell
// lines between statements are not Go.
type state struct {
	open      []opening
	lines     int
	quoted    string // "`" or "/*" while inside one
	continued bool   // the last token can't end a statement
	broken    bool
}

type opening struct {
	closer token.Token
	line   int
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

func (s *state) verdict() (bool, string) {
	if s.broken || len(s.open) == 0 && s.quoted == "" && !s.continued {
		return true, ""
	}
	if s.quoted != "" {
		return false, ""
	}
	depth := 0
	for i, o := range s.open {
		if i == 0 || o.line != s.open[i-1].line {
			depth++
		}
	}
	if s.continued {
		depth++
	}
	return false, strings.Repeat("\t", depth)
}

func (s *state) add(line string) {
	s.lines++
	if done, _ := s.verdict(); done {
		text := strings.TrimSpace(line)
		name, rest, _ := strings.Cut(text, " ")
		switch {
		case name == "%time" || name == "%timeit" || name == "%debug":
			line = rest
		case text != "" && strings.Contains("%!?", text[:1]):
			return
		}
	}
	source := s.quoted + line
	s.quoted = ""
	var scan scanner.Scanner
	scan.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), func(_ token.Position, problem string) {
		switch problem {
		case "raw string literal not terminated":
			s.quoted = "`"
		case "comment not terminated":
			s.quoted = "/*"
		case "string literal not terminated", "rune literal not terminated":
			s.broken = true
		}
	}, 0)
	for {
		_, tok, _ := scan.Scan()
		switch tok {
		case token.EOF:
			return
		case token.LPAREN, token.LBRACK, token.LBRACE:
			s.open = append(s.open, opening{closers[tok], s.lines})
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if n := len(s.open); n > 0 && s.open[n-1].closer == tok {
				s.open = s.open[:n-1]
			} else {
				s.broken = true
			}
		}
		// The scanner ends a finished line with a semicolon. Inside brackets, their
		// own indentation serves lists and case clauses.
		inList := len(s.open) > 0 && (tok == token.COMMA || tok == token.COLON || closers[tok] != 0)
		s.continued = tok != token.SEMICOLON && tok != token.ILLEGAL && !inList
	}
}
