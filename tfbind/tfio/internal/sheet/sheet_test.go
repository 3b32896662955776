package sheet

import (
	"bytes"
	"errors"
	"strconv"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/internal/textfile"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("Title\n\na;b\n1,5;\"1.200\"\r\n-2e3;5 %\n"))
	f.Add([]byte("\ufeffsep=,\n,a,b\n0,\"1,234.5\",x\nTotal,1,\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := new(Sheet)
		_ = Read(textfile.New(bytes.NewReader(data)), Options{}, 1, func(first *Sheet) bool { s = first; return false })
		for column := range s.Names {
			numbers, _ := s.Numbers(column, nil)
			for _, number := range numbers {
				if _, err := strconv.ParseFloat(number, 64); number != "" && errors.Is(err, strconv.ErrSyntax) {
					t.Errorf("%q is not in strconv's syntax", number)
				}
			}
		}
	})
}
