package ipynb

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
)

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// overwritten matches the states of a progress line before its last.
	overwritten   = regexp.MustCompile(`(?m)^.*\r([^\r\n])`)
	trailingSpace = regexp.MustCompile(`(?m)[ \t]+$`)
)

// OnScreen returns text as it ends up on the screen, without colours.
func OnScreen(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(overwritten.ReplaceAllString(text, "$1"), "\r", "")
	}
	return text
}

// PlainText returns the output's text or, if it has none, its MIME types.
func (o Output) PlainText() string {
	switch o.Type {
	case Stream:
		return o.Text
	case Error:
		return o.ErrorName + ": " + o.ErrorValue
	}
	if text, ok := o.Data["text/plain"].(string); ok {
		return text
	}
	return strings.Join(slices.Sorted(maps.Keys(o.Data)), ", ")
}

// Transcript returns what an output fence holds of a cell's outputs: the text of
// those that a replay compares. It has no blank line at either end and no space at
// the end of a line, since editors remove those.
func Transcript(outputs []Output) string {
	var all []byte
	endLine := func() {
		if len(all) > 0 && all[len(all)-1] != '\n' {
			all = append(all, '\n')
		}
	}
	for _, output := range outputs {
		switch {
		case output.Type == Stream:
			all = append(all, output.Text...)
		case record.IsCompared(output.Metadata):
			endLine()
			all = append(all, output.PlainText()...)
			endLine()
		}
	}
	text := strings.ReplaceAll(OnScreen(string(all)), "\x00", "\uFFFD") // as CommonMark reads it
	return strings.Trim(trailingSpace.ReplaceAllString(text, ""), "\n")
}

// AsTranscript returns the outputs of a cell of which only the text is known.
func AsTranscript(text string) []Output {
	return []Output{{Type: DisplayData, Data: map[string]any{"text/plain": text}, Metadata: map[string]any{"tfrepl": map[string]any{"transcript": true}}}}
}

// IsTranscript reports whether outputs came from [AsTranscript], and so can be
// compared only with the [Transcript] of others.
func IsTranscript(outputs []Output) bool {
	if len(outputs) != 1 {
		return false
	}
	ours, _ := outputs[0].Metadata["tfrepl"].(map[string]any)
	return ours["transcript"] == true
}
