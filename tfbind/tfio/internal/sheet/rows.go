package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/textfile"
)

// A Row is one record. The space around a cell is removed, unless it is in quotes.
type Row struct {
	Line  int // where it starts in the file, from 1
	Cells []string
}

// A rowReader cuts a file into rows. It hands the CSV parser one line at a time, and
// keeps the lines of the row being parsed, since only they tell which cells were quoted.
type rowReader struct {
	file      *textfile.Lines
	parser    *csv.Reader
	separator rune
	skipped   int // lines at the start, which the parser does not count

	lines  []string // the last of them is the file's line of that Number
	fed    int      // how many of lines the parser has been given
	unread string   // what did not fit the parser's buffer
}

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?$`) // Excel's own hint

// sampleLines leaves room for empty lines and long cells among the sampleRows.
const sampleLines = 10 * sampleRows

func newRowReader(file *textfile.Lines, o Options) (*rowReader, error) {
	r := &rowReader{file: file, separator: o.Separator, skipped: o.SkipRows}
	for file.Number-o.SkipRows < sampleLines {
		line, err := file.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, err
		}
		if file.Number > o.SkipRows {
			r.lines = append(r.lines, line)
		}
	}
	if len(r.lines) > 0 {
		if m := separatorLine.FindStringSubmatch(r.lines[0]); m != nil {
			r.lines[0] = ""
			if r.separator == 0 {
				r.separator = []rune(m[1])[0]
			}
		}
	}
	if r.separator == 0 {
		r.separator = findSeparator(strings.Join(r.lines, "\n"), o.Comment)
	}
	r.parser = newParser(r, r.separator, o.Comment)
	return r, nil
}

func newParser(text io.Reader, separator, comment rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.Comment = separator, comment
	r.FieldsPerRecord = -1
	r.TrimLeadingSpace = separator != '\t' // it would swallow the tab of an empty cell
	return r
}

// findSeparator picks the character that cuts most rows into equally many
// cells. The comma loses ties, because it also occurs in numbers and prose.
func findSeparator(text string, comment rune) rune {
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		r := newParser(strings.NewReader(text), separator, comment)
		rowsOfWidth := map[int]int{}
		for range sampleRows {
			cells, err := r.Read()
			if err == io.EOF {
				break
			}
			if err != nil || len(cells) < 2 {
				continue
			}
			rowsOfWidth[len(cells)]++
			if n := rowsOfWidth[len(cells)]; n > bestRows {
				best, bestRows = separator, n
			}
		}
	}
	return best
}

// Read gives the parser at most one line.
func (r *rowReader) Read(p []byte) (int, error) {
	if r.unread == "" {
		if r.fed == len(r.lines) {
			line, err := r.file.Next()
			if err != nil {
				return 0, err
			}
			r.lines = append(r.lines, line)
		}
		r.unread = r.lines[r.fed] + "\n"
		r.fed++
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// next returns the next row that holds anything, or io.EOF. A quoted cell is
// something, even if it is empty.
func (r *rowReader) next() (Row, error) {
	for {
		r.lines, r.fed = r.lines[r.fed:], 0
		cells, err := r.parser.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return Row{}, fmt.Errorf("row %d, column %d: %w; a cell that holds a quote must be in quotes, with its own quote doubled",
				r.skipped+bad.StartLine, len(cells)+1, bad.Err)
		}
		if err != nil {
			return Row{}, err
		}
		anyQuoted := false
		for i, cell := range cells {
			line, column := r.parser.FieldPos(i)
			text := r.lines[len(r.lines)-1-(r.file.Number-r.skipped-line)]
			if column <= len(text) && text[column-1] == '"' {
				anyQuoted = true
			} else {
				cells[i] = trim(cell)
			}
		}
		if anyQuoted || usedWidth(cells) > 0 {
			line, _ := r.parser.FieldPos(0)
			return Row{r.skipped + line, cells}, nil
		}
	}
}

func trim(cell string) string {
	return strings.TrimSpace(strings.TrimFunc(cell, func(r rune) bool { return r == '\ufeff' || r == '\u200b' || r == '\x1a' }))
}

// usedWidth is the number of cells up to the last that is not empty.
func usedWidth(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
