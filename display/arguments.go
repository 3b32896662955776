package display

import (
	"fmt"
	"math"

	"github.com/tfrepl/tfrepl/display/internal/plain"
)

// misuse panics with an error that names the view or method.
func misuse(name, format string, args ...any) {
	panic(fmt.Errorf("display.%s: %s", name, fmt.Sprintf(format, args...)))
}

func checkBetween(method string, n, lo, hi int) {
	if n < lo || n > hi {
		misuse(method, "got %d; want %d to %d", n, lo, hi)
	}
}

func checkRange(method string, lo, hi float64) {
	if !(lo < hi) || math.IsInf(lo, 0) || math.IsInf(hi, 0) {
		misuse(method, "got %v and %v; want two finite numbers, the lower first", lo, hi)
	}
}

// checkNames returns names, which must number n, fit to be drawn.
func checkNames(method string, names []string, n int) []string {
	if len(names) != n {
		misuse(method, "got %s; want %d", plain.Count(len(names), "name"), n)
	}
	return oneLineEach(names)
}

// oneLine makes a user's text fit to be a label.
func oneLine(text string) string { return brief(plain.Line(text)) }

// title makes a user's text fit to be a title, which is drawn over several lines
// if it must be.
func title(text string) string { return plain.Cut(plain.Line(text), 1000) }

// brief cuts a title to what descriptions and records hold of it.
func brief(line string) string { return plain.Cut(line, 200) }

func oneLineEach(texts []string) []string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = oneLine(text)
	}
	return lines
}
