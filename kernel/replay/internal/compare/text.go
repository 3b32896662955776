package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// maxLines is how much of a text a report shows.
const maxLines = 40

// readings hide what packages log and testing print of a clock and of the machine.
var readings = []Sanitizer{
	{regexp.MustCompile(`(?m)^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d(\.\d+)? `), "… "},
	{regexp.MustCompile(`(?m)^( *--- (?:PASS|FAIL|SKIP): \S+) \(\d+\.\d\ds\)$`), "$1"},
	{regexp.MustCompile(`(?m)^(Benchmark\S*?)(?:-\d+)? *\t *\d+\t.* ns/op.*$`), "$1 …"},
	{regexp.MustCompile(`(?m)^goos: \w+\ngoarch: \w+\n(?:cpu: .*\n)?`), ""},
}

func sanitized(text string, sanitizers []Sanitizer) string {
	for _, s := range sanitizers {
		text = s.Pattern.ReplaceAllString(text, s.Replacement)
	}
	return text
}

// clean returns text as it ends up on the screen, sanitised.
func (r Rules) clean(text string) string { return sanitized(ipynb.OnScreen(text), r.Sanitizers) }

func (r Rules) text(recorded, got string) string {
	return r.cleanText(r.clean(recorded), r.clean(got))
}

// cleanText returns "" if the texts are the same but for numbers within the
// tolerance and readings of a clock.
func (r Rules) cleanText(recorded, got string) string {
	if recorded != got && !r.Exact {
		recorded, got = sanitized(recorded, readings), sanitized(got, readings)
		got = withoutDrift(recorded, got, r.Tolerance)
	}
	if recorded == got {
		return ""
	}
	return "\n" + lineDiff(recorded, got)
}

// withoutDrift returns got with the recorded lines in place of those that match
// them, so that a diff shows only what counts.
func withoutDrift(recorded, got string, tolerance record.Tolerance) string {
	want, have := strings.Split(recorded, "\n"), strings.Split(got, "\n")
	var respaced []int
	moved := false
	for i := range min(len(want), len(have)) {
		if want[i] == have[i] {
			continue
		}
		wantNumbers, wantText := quantities(want[i])
		haveNumbers, haveText := quantities(have[i])
		matching := 0
		for matching < min(len(wantNumbers), len(haveNumbers)) && sameQuantity(wantNumbers[matching], haveNumbers[matching], tolerance) {
			matching++
		}
		switch {
		case matching < len(wantNumbers) || !slices.EqualFunc(wantText, haveText, sameButForPadding):
			if len(have[i]) > record.LongLine { // the part that is shown must not be mere drift
				copy(haveNumbers, wantNumbers[:matching])
				have[i] = interleave(haveText, haveNumbers)
			}
		case slices.Equal(wantNumbers, haveNumbers):
			respaced = append(respaced, i)
		default:
			have[i], moved = want[i], true
		}
	}
	if moved { // a number of another width shifts a table's columns on every line
		for _, i := range respaced {
			have[i] = want[i]
		}
	}
	return strings.Join(have, "\n")
}

// sameButForPadding lets spaces differ, as long as they part the same words.
func sameButForPadding(a, b string) bool {
	return strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", "") && slices.Equal(word.FindAllString(a, -1), word.FindAllString(b, -1))
}

func interleave(between, numbers []string) string {
	var line strings.Builder
	for i, number := range numbers {
		line.WriteString(between[i] + number)
	}
	return line.String() + between[len(numbers)]
}

func lineDiff(recorded, got string) string {
	if !strings.HasSuffix(recorded, "\n") && !strings.HasSuffix(got, "\n") {
		recorded, got = recorded+"\n", got+"\n" // spares the remark about a missing newline
	}
	_, unified, _ := strings.Cut(string(diff.Diff("recorded", []byte(recorded), "got", []byte(got))), "\n")
	lines := strings.Split(unified, "\n")
	const heading = 2
	var removed []int // that await the lines that replace them
	for i := heading; i < len(lines); i++ {
		switch {
		case strings.HasPrefix(lines[i], "-"):
			removed = append(removed, i)
		case strings.HasPrefix(lines[i], "+") && len(removed) > 0:
			old, changed := record.Neighbourhood(lines[removed[0]][1:], lines[i][1:])
			lines[removed[0]], lines[i], removed = "-"+old, "+"+changed, removed[1:]
		case !strings.HasPrefix(lines[i], `\`):
			removed = nil
		}
	}
	return excerpt("", strings.Join(lines, "\n"))
}

// excerpt returns the start of text, each line after a prefix.
func excerpt(prefix, text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	shown := lines[:min(len(lines), maxLines)]
	for i, line := range shown {
		shown[i] = fmt.Sprintf("%s%.*s", prefix, record.LongLine+1, line)
		if len(shown[i]) < len(prefix)+len(line) {
			shown[i] += "…"
		}
	}
	if more := len(lines) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("… and %d more lines", more))
	}
	return strings.Join(shown, "\n")
}
