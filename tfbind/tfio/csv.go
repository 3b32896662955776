package tfio

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/textfile"
	"github.com/tfrepl/tfrepl/tfbind/tfio/internal/sheet"
)

// A CSVOption tells [LoadCSV] something that the file leaves open.
type CSVOption func(*csvOptions)

type csvOptions struct {
	sheet.Options
	fill *float64

	fillClass      string
	missingClasses []string
}

// Separator sets the character between cells. By default it is whichever of
// comma, semicolon, tab and | divides the rows evenly.
func Separator(r rune) CSVOption { return func(o *csvOptions) { o.Separator = r } }

// Decimal sets the decimal mark, '.' or ','. By default the numbers themselves
// decide, and one that could be read in two ways is an error.
func Decimal(r rune) CSVOption { return func(o *csvOptions) { o.Decimal = r } }

// HeaderRow gives the line, counted from 1, that names the columns. By default
// it is the first with a name for every column.
func HeaderRow(line int) CSVOption { return func(o *csvOptions) { o.HeaderRow = line } }

// ColumnNames names the columns of a file that has no header, or renames those of [HeaderRow].
func ColumnNames(names ...string) CSVOption { return func(o *csvOptions) { o.Names = names } }

// NoHeader says that a file has no header, and calls its columns "0", "1" and so on.
func NoHeader() CSVOption { return func(o *csvOptions) { o.NoHeader = true } }

// SkipRows leaves out that many lines at the start, whatever they hold.
func SkipRows(lines int) CSVOption { return func(o *csvOptions) { o.SkipRows = lines } }

// Comment leaves out the lines that start with r, such as '#'.
func Comment(r rune) CSVOption { return func(o *csvOptions) { o.Comment = r } }

// SkipFooter leaves out that many rows at the end, such as totals and notes.
// Empty rows do not count.
func SkipFooter(rows int) CSVOption { return func(o *csvOptions) { o.FooterRows = &rows } }

// FillMissing gives the number that stands for an empty cell, NA and the like,
// which are otherwise errors, and for NaN. It may be math.NaN().
func FillMissing(value float64) CSVOption { return func(o *csvOptions) { o.fill = &value } }

// FillClass gives the class that [Table.Classes] takes for an empty cell, which is
// otherwise an error, and for any of the marks, such as "?".
func FillClass(name string, marks ...string) CSVOption {
	marks = append(slices.Clone(marks), "")
	return func(o *csvOptions) { o.fillClass, o.missingClasses = name, marks }
}

// LoadCSV reads a table with named columns, as spreadsheets save it: a
// byte-order mark, any line ends, semicolons or tabs, empty rows and titles above
// the header make no difference. A file whose name ends in .gz is gzipped.
func LoadCSV(path string, options ...CSVOption) (table *Table, err error) {
	ScanCSV(path, math.MaxInt, options...)(func(whole *Table, failure error) bool {
		table, err = whole, failure
		return true
	})
	return table, err
}

// ScanCSV is [LoadCSV] for a file that may be larger than memory. It yields tables
// of about the given number of rows, one after another, and ends after an error.
func ScanCSV(path string, rows int, options ...CSVOption) iter.Seq2[*Table, error] {
	var o csvOptions
	for _, option := range options {
		option(&o)
	}
	return func(yield func(*Table, error) bool) {
		if rows < 1 {
			yield(nil, inFile("load", path, fmt.Errorf("cannot read %d rows at a time", rows)))
			return
		}
		noticed := false
		err := textfile.Read(path, func(lines *textfile.Lines) error {
			return sheet.Read(lines, o.Options, rows, func(s *sheet.Sheet) bool {
				if at := slices.IndexFunc(s.Rows, s.IsHeader); at >= 0 && !noticed && o.HeaderRow == 0 && !o.NoHeader {
					notice.Give("row %d of %s repeats the header and is read as data; delete it if files were joined", s.Rows[at].Line, path)
					noticed = true
				}
				return yield(&Table{path: path, sheet: s, options: &o}, nil)
			})
		})
		if errors.Is(err, textfile.ErrBinary) {
			err = errors.New("it is not CSV text; save it from the spreadsheet as CSV UTF-8, and end its name in .gz if it is compressed")
		}
		if err != nil {
			yield(nil, inFile("load", path, err))
		}
	}
}
