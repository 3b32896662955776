package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var missingMarks = []string{"", "-", "?", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"}

// IsMissing reports whether a cell is a usual way of writing "no value".
func IsMissing(cell string) bool { return slices.Contains(missingMarks, trim(cell)) }

func isNumber(cell string) bool {
	_, point := canonical(cell, '.')
	_, comma := canonical(cell, ',')
	return point || comma
}

// Numbers returns a column's cells in strconv's syntax, with "" for each that is
// missing. together lists the columns that the caller reads as numbers with it.
func (s *Sheet) Numbers(column int, together []int) ([]string, error) {
	decimal := s.Decimal
	if decimal == 0 {
		decimal = s.decimalOf(column)
	}
	out := make([]string, len(s.Rows))
	for i, r := range s.Rows {
		cell := trim(r.Cells[column])
		if IsMissing(cell) {
			continue
		}
		number, ok := canonical(cell, cmp.Or(decimal, ','))
		if decimal == 0 && ok {
			if other, _ := canonical(cell, '.'); other != number {
				decimal = s.settle(cell, together)
				if decimal == 0 {
					return nil, s.CellError(r, column, fmt.Sprintf("could be %s or %s; say which with tfio.Decimal('.') or tfio.Decimal(',')", other, number))
				}
				s.keepMark(column, decimal)
				number, ok = canonical(cell, decimal)
			}
		}
		switch {
		case ok:
			out[i] = number
		case isNumber(cell):
			return nil, s.CellError(r, column, fmt.Sprintf("does not fit the column's decimal mark, %q", decimal))
		default:
			out[i], ok = numberWords[strings.ToLower(cell)]
			if !ok {
				return nil, s.CellError(r, column, "is not a number")
			}
		}
	}
	return out, nil
}

var numberWords = map[string]string{
	"true": "1", "false": "0", "nan": "NaN",
	"inf": "Inf", "+inf": "Inf", "-inf": "-Inf", "infinity": "Inf", "-infinity": "-Inf",
}

// decimalOf returns the mark of a column of numbers: that of its first number
// that can be read in only one way, or 0.
func (s *Sheet) decimalOf(column int) rune {
	if mark := s.marks[column]; mark != 0 {
		return mark
	}
	mark := s.shownMark(column)
	s.keepMark(column, mark)
	return mark
}

// keepMark holds the later parts of a file to the mark that a column was read with.
func (s *Sheet) keepMark(column int, mark rune) {
	if s.marks != nil {
		s.marks[column] = mark
	}
}

func (s *Sheet) shownMark(column int) rune {
	for _, r := range s.Rows {
		if mark := onlyMark(r.Cells[column]); mark != 0 {
			return mark
		}
	}
	return 0
}

// onlyMark returns the decimal mark under which cell is a number, if just one is.
func onlyMark(cell string) rune {
	if !strings.ContainsAny(cell, ".,") {
		return 0
	}
	_, point := canonical(cell, '.')
	_, comma := canonical(cell, ',')
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

// fractionMark returns the mark before the fractions of a column that holds nothing
// but numbers, or 0. An address such as 192.168.100.102 has no fraction.
func (s *Sheet) fractionMark(column int) rune {
	mark, hasFraction := s.shownMark(column), false
	for _, r := range s.Rows {
		cell := trim(r.Cells[column])
		if mark == 0 || IsMissing(cell) || numberWords[strings.ToLower(cell)] != "" {
			continue
		}
		if _, ok := canonical(cell, mark); !ok {
			return 0
		}
		hasFraction = hasFraction || strings.ContainsRune(cell, mark)
	}
	if !hasFraction {
		return 0
	}
	return mark
}

// settle returns the decimal mark for a cell such as 1.250 that its own column leaves
// open, or 0. A column that the caller does not read as numbers may hold versions
// or lists, so it alone never makes the cell a thousand times larger.
func (s *Sheet) settle(cell string, together []int) rune {
	var shown rune
	byNumbers := false
	for column := range s.Names {
		isRead := slices.Contains(together, column)
		mark := s.fractionMark(column)
		if isRead {
			mark = s.decimalOf(column)
		}
		if mark == 0 {
			continue
		}
		if shown != 0 && shown != mark {
			return 0
		}
		shown, byNumbers = mark, byNumbers || isRead
	}
	// Where the comma is the decimal mark, spreadsheets separate with semicolons.
	commaSeparated := s.separator == ','
	switch {
	case shown == 0 && commaSeparated && !strings.Contains(cell, ","):
		return '.'
	case byNumbers, strings.ContainsRune(cell, shown), shown == '.' && commaSeparated:
		return shown
	}
	return 0
}

// canonical rewrites a number, which may have grouped digits, an exponent or a
// percent sign, in strconv's syntax.
func canonical(cell string, decimal rune) (string, bool) {
	cell, percent := strings.CutSuffix(strings.ReplaceAll(cell, "\u2212", "-"), "%")
	cell = strings.TrimSpace(cell)
	sign := ""
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		sign, cell = strings.TrimPrefix(cell[:1], "+"), cell[1:]
	}
	exponent := 0
	if at := strings.IndexAny(cell, "eE"); at >= 0 {
		e, err := strconv.ParseInt(cell[at+1:], 10, 16)
		if err != nil {
			return "", false
		}
		cell, exponent = cell[:at], int(e)
	}
	if percent {
		exponent -= 2
	}
	whole, fraction, _ := strings.Cut(cell, string(decimal))
	whole, ok := ungroup(whole)
	if !ok || !allDigits(fraction) || whole == "" && fraction == "" {
		return "", false
	}
	number := sign + whole
	if fraction != "" {
		number += "." + fraction
	}
	if exponent != 0 {
		number += "e" + strconv.Itoa(exponent)
	}
	return number, true
}

// ungroup removes the marks between thousands, if they stand where they should.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, notDigit)
	if at < 0 {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(whole[at:])
	if at == 0 || at > 3 || whole[0] == '0' || !strings.ContainsRune(".,' \u00a0\u202f\u2019", mark) {
		return "", false
	}
	groups := strings.Split(whole, string(mark))
	for _, group := range groups[1:] {
		if len(group) != 3 || !allDigits(group) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

func allDigits(s string) bool { return !strings.ContainsFunc(s, notDigit) }
