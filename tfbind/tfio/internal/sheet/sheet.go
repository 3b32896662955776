// Package sheet finds the table in a CSV file as spreadsheets save it, and
// reads its cells as numbers. Of tfrepl's packages it imports only textfile and notice.
package sheet

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/textfile"
)

// Options settle what a file leaves open. A zero field is worked out.
type Options struct {
	Separator  rune
	Decimal    rune
	Comment    rune
	SkipRows   int
	HeaderRow  int
	NoHeader   bool
	Names      []string // for a file without a header, or in place of the one at HeaderRow
	FooterRows *int
}

// A Sheet is a rectangle of text with named columns.
type Sheet struct {
	Names   []string
	Rows    []Row
	Decimal rune // if it is known for all columns

	separator rune
	marks     map[int]rune // by column; shared by the parts of a file, and nil if it has one
}

// sampleRows is how much of a file decides its separator and header.
const sampleRows = 200

var summaryLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|average|mean|summe|gesamt):?$`)

// Read yields the table of a file in parts of at least size rows, until yield
// returns false. The last part may have any number, and only it may have none.
func Read(file *textfile.Lines, o Options, size int, yield func(*Sheet) bool) error {
	if err := o.check(); err != nil {
		return err
	}
	r, err := newRowReader(file, o)
	if err != nil {
		return err
	}
	var (
		rows   []Row
		ended  bool
		header *Row
	)
	// fill reads until more than spare rows follow the first n.
	fill := func(n, spare int) error {
		for !ended && len(rows)-spare <= n {
			row, err := r.next()
			ended = err == io.EOF
			if err != nil && !ended {
				return err
			}
			if !ended && (header == nil || !isComment(row, *header)) {
				rows = append(rows, row)
			}
		}
		return nil
	}
	if err := fill(sampleRows, o.HeaderRow); err != nil {
		return err
	}
	if len(rows) == 0 {
		return errors.New("the file has no rows")
	}
	whole := Sheet{Names: o.Names, separator: r.separator, Decimal: o.Decimal}
	if !o.NoHeader && (o.Names == nil || o.HeaderRow != 0) {
		at, err := findHeader(rows, o.HeaderRow)
		if err != nil {
			return err
		}
		header = new(rows[at])
		rows = slices.DeleteFunc(rows[at+1:], func(r Row) bool { return isComment(r, *header) })
	}
	if o.Separator == 0 && r.separator == ',' && mayBeSpaced(header, rows) {
		notice.Give("%q in row %d is read as one number; if it is several, say tfio.Separator(' ')", rows[0].Cells[0], rows[0].Line)
	}
	switch {
	case o.Names != nil:
	case o.NoHeader:
		whole.Names = numberedNames(rows)
	default:
		for _, name := range header.Cells {
			whole.Names = append(whole.Names, trim(name))
		}
		whole.Names = whole.Names[:usedWidth(whole.Names)]
	}
	// The last part must hold the footer, and rows to compare a row of totals with.
	spare := sampleRows
	if o.FooterRows != nil {
		spare = max(spare, *o.FooterRows)
	}
	for {
		if err := fill(size, spare); err != nil {
			return err
		}
		if !ended && whole.marks == nil {
			whole.marks = map[int]rune{}
		}
		part := whole
		if ended {
			part.Rows = rows
			err = part.dropFooter(o.FooterRows)
		} else {
			part.Rows, rows = rows[:size:size], rows[size:]
		}
		if err == nil {
			err = part.checkWidths(ended)
		}
		if err != nil || !yield(&part) || ended {
			return err
		}
	}
}

func (o Options) check() error {
	isUsable := func(r rune) bool { return r >= 0 && !strings.ContainsRune("\"\r\n\ufffd", r) }
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark is '.' or ',', not %q", o.Decimal)
	case !isUsable(o.Separator):
		return fmt.Errorf("%q cannot be the separator", o.Separator)
	case !isUsable(o.Comment) || o.Comment != 0 && o.Comment == o.Separator:
		return fmt.Errorf("%q cannot start a comment", o.Comment)
	case o.SkipRows < 0:
		return fmt.Errorf("cannot skip %d rows", o.SkipRows)
	}
	return nil
}

// numberedNames calls the columns 0, 1 and so on, as pandas does.
func numberedNames(rows []Row) []string {
	names := []string{"0"}
	for _, r := range rows {
		for len(names) < usedWidth(r.Cells) {
			names = append(names, strconv.Itoa(len(names)))
		}
	}
	return names
}

// mayBeSpaced reports whether one column of numbers with spaces between their thousands
// could as well be several columns. header may be nil.
func mayBeSpaced(header *Row, rows []Row) bool {
	if len(rows) == 0 {
		return false
	}
	spaces := strings.Count(rows[0].Cells[0], " ")
	fits := func(r Row) bool { return len(r.Cells) == 1 && strings.Count(r.Cells[0], " ") == spaces }
	return spaces > 0 && (header == nil || fits(*header)) && !slices.ContainsFunc(rows, func(r Row) bool {
		return !fits(r) || !isNumber(r.Cells[0]) || strings.HasSuffix(r.Cells[0], "%")
	})
}

// isComment reports a note that starts with # and is too short to be a row.
func isComment(r, header Row) bool {
	return strings.HasPrefix(r.Cells[0], "#") && len(r.Cells) < usedWidth(header.Cells) && usedWidth(r.Cells) == 1
}

// findHeader returns the index of the row that names the columns: the one at
// the given line, or else the first with a name for each column in common use.
// Rows above it are titles.
func findHeader(rows []Row, line int) (int, error) {
	if line != 0 {
		at := slices.IndexFunc(rows, func(r Row) bool { return r.Line == line })
		if at < 0 {
			return 0, fmt.Errorf("row %d is empty or past the end, so it cannot be the header", line)
		}
		return at, nil
	}
	sample := rows[:min(len(rows), sampleRows)]
	filled := map[int]int{}
	for _, r := range sample {
		for i, cell := range r.Cells {
			if trim(cell) != "" {
				filled[i]++
			}
		}
	}
	at := slices.IndexFunc(sample, func(r Row) bool {
		for i, n := range filled {
			// The first column may lack a name, as pandas's and R's row labels do.
			if i > 0 && 2*n >= len(sample) && (i >= len(r.Cells) || trim(r.Cells[i]) == "") {
				return false
			}
		}
		return usedWidth(r.Cells) > 0
	})
	const fix = "give its row with tfio.HeaderRow, or for a file without one say tfio.NoHeader or tfio.ColumnNames; tfio.SkipRows leaves out lines at the top"
	if at < 0 {
		return 0, errors.New("found no header that names every column; " + fix)
	}
	if looksLikeData(rows[at:]) {
		if at > 0 {
			r, above := rows[at], rows[at-1]
			return 0, fmt.Errorf("row %d looks like data, and row %d above it does not name each of its %d columns (separated cells: %q); %s",
				r.Line, above.Line, usedWidth(r.Cells), r.Cells[:min(len(r.Cells), 8)], fix)
		}
		return 0, fmt.Errorf("row %d holds numbers, so it looks like data and not like a header; %s", rows[at].Line, fix)
	}
	if at > 0 && namesMost(rows[at-1], rows[at]) && !hasTextAboveNumber(rows[at:]) {
		notice.Give("row %d is taken for a title, and row %d for the header; if that is data, say tfio.SkipRows(%d) and tfio.ColumnNames",
			rows[at-1].Line, rows[at].Line, rows[at].Line-1)
	}
	return at, nil
}

// namesMost reports whether a title could be a header that lacks one name, as R writes them.
func namesMost(title, header Row) bool {
	names := len(slices.DeleteFunc(slices.Clone(title.Cells), func(cell string) bool { return cell == "" }))
	return names > 1 && names == usedWidth(header.Cells)-1
}

// looksLikeData reports whether the first row has numbers, and no text that
// stands above a number.
func looksLikeData(rows []Row) bool {
	return slices.ContainsFunc(rows[0].Cells, isNumber) && !hasTextAboveNumber(rows)
}

func hasTextAboveNumber(rows []Row) bool {
	for i, cell := range rows[0].Cells {
		isText := !isNumber(cell) && !IsMissing(cell) && numberWords[strings.ToLower(cell)] == ""
		if isText && len(rows) > 1 && i < len(rows[1].Cells) && isNumber(rows[1].Cells[i]) {
			return true
		}
	}
	return false
}

// dropFooter removes the rows that the user calls a footer. Left to itself it
// refuses a row of totals, which would pass for data.
func (s *Sheet) dropFooter(rows *int) error {
	if rows != nil {
		if *rows < 0 || *rows > len(s.Rows) {
			return fmt.Errorf("cannot skip a footer of %d rows: there are %d below the header", *rows, len(s.Rows))
		}
		s.Rows = s.Rows[:len(s.Rows)-*rows]
		return nil
	}
	if len(s.Rows) < 2 {
		return nil
	}
	last, others := s.Rows[len(s.Rows)-1], s.Rows[:len(s.Rows)-1]
	for i, cell := range last.Cells {
		isClass := func(r Row) bool { return i < len(r.Cells) && r.Cells[i] == cell }
		if summaryLabel.MatchString(trim(cell)) && !slices.ContainsFunc(others, isClass) {
			return fmt.Errorf("row %d, column %d: %q looks like a row of totals; leave it out with tfio.SkipFooter(1), or keep it with tfio.SkipFooter(0)",
				last.Line, i+1, cell)
		}
	}
	return nil
}

// checkWidths refuses rows whose cells may have slipped into other columns.
func (s *Sheet) checkWidths(isLastPart bool) error {
	for i, r := range s.Rows {
		switch used := usedWidth(r.Cells); {
		case used > len(s.Names):
			return fmt.Errorf("row %d, column %d: %q has no name in the header, which has %d columns; a cell that holds %q must be in quotes",
				r.Line, used, r.Cells[used-1], len(s.Names), s.separator)
		case len(r.Cells) < len(s.Names):
			hint := ""
			if isLastPart && i == len(s.Rows)-1 {
				hint = "; if it is a note and the file is not cut short, leave it out with tfio.SkipFooter"
			}
			return fmt.Errorf("row %d ends before column %q: it has %d of the header's %d cells%s",
				r.Line, s.Names[len(r.Cells)], len(r.Cells), len(s.Names), hint)
		}
	}
	return nil
}

// CellError returns an error that says where the cell is and what it holds.
func (s *Sheet) CellError(r Row, column int, problem string) error {
	if s.IsHeader(r) {
		problem += "; the row repeats the header, so delete it if files were joined"
	}
	return fmt.Errorf("row %d, column %d (%q): %.60q %s", r.Line, column+1, s.Names[column], r.Cells[column], problem)
}

// IsHeader reports whether a row of data holds just the columns' names.
func (s *Sheet) IsHeader(r Row) bool {
	return len(s.Names) > 1 && slices.Equal(r.Cells[:len(s.Names)], s.Names)
}
