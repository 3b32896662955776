package debug

import (
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

type namedText struct{ name, text string }

// Only the latest texts are kept, within both limits.
const (
	maxTexts     = 1000
	maxTextBytes = 1 << 20
)

// unnumbered is the name that all cells without a number share.
const unnumbered = "cell"

// Remember keeps the text of a cell or file, so that a breakpoint can be set by its
// name. It is also the one whole text, where a command has cut the cell into parts.
func (d *Debugger) Remember(name, text string) {
	if name == unnumbered {
		return
	}
	// A script's cells share its name, and each starts with a blank line for every line before it.
	before, _ := d.Text(name)
	if rest, continues := strings.CutPrefix(text, strings.Repeat("\n", strings.Count(before, "\n"))); continues && strings.HasSuffix(before, "\n") {
		text = before + rest
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts, d.textBytes = append(d.texts, namedText{name, text}), d.textBytes+len(text)
	for len(d.texts) > maxTexts || len(d.texts) > 1 && d.textBytes > maxTextBytes {
		d.textBytes -= len(d.texts[0].text)
		d.texts[0], d.texts = namedText{}, d.texts[1:]
	}
}

// Text returns the text of one of the latest cells or files.
func (d *Debugger) Text(name string) (text string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, known := range slices.Backward(d.texts) {
		if known.name == name {
			return known.text, true
		}
	}
	return "", false
}

func (d *Debugger) textOf(source *ir.Source) string {
	if text, ok := d.Text(source.Name); ok {
		return text
	}
	return strings.Join(source.Lines, "\n")
}
