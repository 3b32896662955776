// Package plain keeps users' text inert and measures it in terminal columns.
// It imports nothing of ours.
package plain

import (
	"fmt"
	"html"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Line writes as Go escapes whatever a terminal or an XML parser would act on:
// control characters, changes of direction and invalid UTF-8.
func Line(s string) string { return escape(s, "") }

// Lines is like [Line], but keeps newlines and tabs.
func Lines(s string) string { return escape(s, "\n\t") }

// Markup makes s one line of text for HTML or SVG, fit for an attribute too.
func Markup(s string) string { return html.EscapeString(Line(s)) }

func escape(s, keep string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case isActive(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func isActive(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// Width is the number of columns that s takes.
func Width(s string) int { return uniseg.StringWidth(s) }

// Cut shortens s to at most width columns, the last of them an ellipsis.
func Cut(s string, width int) string {
	used, fits, state := 0, 0, -1
	for rest := s; rest != ""; {
		var columns int
		_, rest, columns, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += columns
		if used > width {
			return s[:fits] + "…"
		}
		if used < width {
			fits = len(s) - len(rest)
		}
	}
	return s
}

// Wrap breaks s into at most the given number of lines that fit, at spaces where
// it can. If s needs more, the last line ends in an ellipsis.
func Wrap(s string, most int, fits func(line string) bool) (lines []string) {
	for !fits(s) {
		var ends []int // of each character
		for clusters := uniseg.NewGraphemes(s); clusters.Next(); {
			_, end := clusters.Positions()
			ends = append(ends, end)
		}
		tooMany := sort.Search(len(ends), func(i int) bool { return !fits(s[:ends[i]] + "…") })
		end := ends[max(tooMany-1, 0)]
		if end == len(s) {
			break
		}
		if len(lines) >= most-1 {
			return append(lines, s[:end]+"…")
		}
		if space := strings.LastIndexByte(s[:end+1], ' '); space > 0 {
			end = space
		}
		lines, s = append(lines, s[:end]), strings.TrimLeft(s[end:], " ")
	}
	return append(lines, s)
}

// Right pads s on the left to width columns.
func Right(s string, width int) string { return Spaces(width-Width(s)) + s }

// Left pads s on the right to width columns.
func Left(s string, width int) string { return s + Spaces(width-Width(s)) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Count writes n with a noun and separators, as in "1,024 values".
func Count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	switch {
	case noun == "":
		return digits
	case n != 1:
		noun += "s"
	}
	return digits + " " + noun
}

// A Style is the parameters of an ANSI Select Graphic Rendition sequence.
type Style string

// The styles in use.
const (
	Faint Style = "2"
	Bold  Style = "1"
	Alarm Style = "1;31"
)

// If returns s in the style if color is true, and otherwise as it is.
func (style Style) If(color bool, s string) string {
	if !color || style == "" || strings.TrimSpace(s) == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}
