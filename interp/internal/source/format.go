package source

import (
	"errors"
	"go/format"
	"regexp"
	"strings"
)

// A passage is a run of a cell's lines that gofmt can take as one.
type passage struct {
	kind       pieceKind // a declPiece may follow others; a commandPiece is left as it is
	start, end int
	hasClause  bool // it starts with a package clause
}

// Format lays a cell out as gofmt does. Its commands are left as they are, and so
// is every line that starts with !. Its error is of type Errors.
func Format(text string) (string, error) {
	alwaysShell := func(int) bool { return true }
	if _, err := Parse("", text, alwaysShell); err != nil {
		return "", err
	}
	pieces, _ := split(text, alwaysShell)
	var out strings.Builder
	for _, p := range passages(text, pieces) {
		own := text[p.start:p.end]
		code := strings.TrimSpace(own)
		if code == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteString("\n")
			if strings.Contains(own[:strings.Index(own, code)], "\n") {
				out.WriteString("\n")
			}
		}
		code, err := p.format(code)
		if err != nil {
			return "", Errors{{p.start, err.Error()}}
		}
		out.WriteString(code)
	}
	if strings.HasSuffix(text, "\n") && out.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String(), nil
}

// passages covers text. Comments go with the code that follows them, or that
// stands before them on their line.
func passages(text string, pieces []piece) (all []passage) {
	end := 0
	add := func(kind pieceKind, to int) {
		all, end = append(all, passage{kind, end, to, kind == packagePiece}), to
	}
	afterLine := func(offset int) int { return offset + strings.IndexByte(text[offset:]+"\n", '\n') + 1 }
	if strings.HasPrefix(text, "#!") {
		add(commandPiece, min(afterLine(0), len(text)))
	}
	for _, p := range pieces {
		if p.start < end {
			continue // on the line of a command that times it
		}
		to, kind := p.end, p.kind
		switch {
		case kind == commandPiece && isTiming(p.name) && p.end == len(text) && (strings.HasPrefix(p.name, "%%") || isBare(text, p)):
			to = afterLine(p.start)
		case kind == commandPiece && p.end < len(text) && text[p.end] == '\n':
			to++
		case text[to-1] != '\n' && lineRest.MatchString(text[to:]):
			to = afterLine(to)
		}
		to = min(to, len(text))
		if last := len(all) - 1; last >= 0 && continues(all[last].kind, kind, text[p.start:]) {
			all[last].end, end = to, to
			if kind == declPiece && all[last].kind != stmtPiece {
				all[last].kind = declPiece
			}
		} else {
			add(kind, to)
		}
	}
	if last := len(all) - 1; last >= 0 && all[last].kind != commandPiece {
		all[last].end = len(text)
	} else {
		add(stmtPiece, len(text))
	}
	return all
}

// isBare reports whether a command that times code has none on its own line.
func isBare(text string, p piece) bool {
	line, _, _ := strings.Cut(text[p.start+len(p.name):], "\n")
	return strings.TrimSpace(line) == p.args
}

// continues reports whether a piece, which code starts with, may join a passage.
func continues(passage, next pieceKind, code string) bool {
	switch next {
	case importPiece:
		return passage == packagePiece || passage == importPiece
	case declPiece:
		return passage != commandPiece && (passage != stmtPiece || !strings.HasPrefix(code, "func"))
	}
	return next == stmtPiece && passage == stmtPiece
}

func (p passage) format(code string) (string, error) {
	lead := ""
	switch {
	case p.kind == commandPiece:
		return code, nil
	case p.kind == stmtPiece: // or a function literal at the start would be taken for a declaration
		lead = "_ = 0\n\n"
	case !p.hasClause: // imports are sorted only in a whole file
		lead = "package p\n\n"
	}
	// gofmt would move a build constraint above the lead, so it must not know one. A
	// dotless i hides it, and leaves the line as wide.
	if lead != "" {
		code = constraint.ReplaceAllString(code, "${1}bu\u0131ld")
	}
	formatted, err := format.Source([]byte(lead + code + "\n"))
	code, isWhole := strings.CutPrefix(string(formatted), lead)
	if err == nil && !isWhole {
		err = errors.New("gofmt would move a part of this code out of the cell")
	}
	return strings.TrimSpace(hiddenConstraint.ReplaceAllString(code, "${1}build")), err
}

var (
	constraint       = regexp.MustCompile(`(//go:|//\s*\+)build`)
	hiddenConstraint = regexp.MustCompile(`(//go:|//\s*\+)bu\x{131}ld`)
)
