package assist

import (
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
)

// tabulate aligns rows in columns, and cuts the lines to width.
func tabulate(rows [][]string, width int) string {
	return grid.Table{Rows: rows, TextColumns: len(rows[0]), MaxColumn: 36, MaxLine: width}.Text() + "\n"
}

// flow fills lines with words.
func flow(words []string, indent string, width int) string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word)+2 <= width {
			lines[last] += "  " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n")
}
