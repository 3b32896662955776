package console

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/rivo/uniseg"
)

// A position is where the cursor stands. Its column equals the width after a full
// row, where the terminal waits for one more character before it wraps.
type position struct{ row, column int }

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x1b(?:\[[ -?]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))`)
})

// glyphs yields what a terminal takes as units, with their widths: characters with
// their accents, control characters and escape sequences.
func glyphs(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for text != "" {
			glyph, width := text[:1], 0
			switch {
			case text[0] == keyEscape:
				glyph = text[:max(1, len(escapeSequence().FindString(text)))]
			case text[0] < ' ':
			case text[0] < unicode.MaxASCII && (len(text) == 1 || text[1] < unicode.MaxASCII):
				width = 1
			default:
				glyph, _, width, _ = uniseg.FirstGraphemeClusterInString(text, -1)
			}
			if !yield(glyph, width) {
				return
			}
			text = text[len(glyph):]
		}
	}
}

// after returns where writing text leaves the cursor.
func (p position) after(text string, width int) position {
	for glyph, columns := range glyphs(text) {
		switch {
		case glyph == "\n":
			p = position{p.row + 1, 0}
		case glyph == "\r":
			p.column = 0
		case glyph == "\b":
			p.column = max(0, min(p.column, width-1)-1)
		case glyph == "\t":
			p.column = max(p.column, min(p.column/8*8+8, width-1))
		case p.column+columns > width:
			p = position{p.row + 1, columns}
		default:
			p.column += columns
		}
	}
	return p
}

// clip cuts a row to a width, and keeps its escape sequences.
func clip(row string, width int) string {
	var kept strings.Builder
	for glyph, columns := range glyphs(row) {
		width -= columns
		if width >= 0 || glyph[0] == keyEscape {
			kept.WriteString(glyph)
		}
	}
	return kept.String()
}

// visible makes text safe to put in a row: it can't move the cursor or send commands.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

// move returns the sequence that goes up some rows and to a column.
func move(up, column int) string {
	sequence := "\r"
	if up > 0 {
		sequence += fmt.Sprintf("\x1b[%dA", up)
	}
	if column > 0 {
		sequence += fmt.Sprintf("\x1b[%dC", column)
	}
	return sequence
}
