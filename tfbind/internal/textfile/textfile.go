// Package textfile reads a text file line by line, however it was saved. It
// imports nothing of tfrepl's.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine bounds the memory that a file without line ends takes.
const maxLine = 1 << 30

// ErrBinary is the error for a file that holds a zero byte.
var ErrBinary = errors.New("it is not text; save it as UTF-8, and end its name in .gz if it is compressed")

// Lines yields lines without their ends, which are LF, CRLF or CR. A byte-order
// mark chooses between UTF-8 and UTF-16.
type Lines struct {
	Number int // of the last line read, from 1

	scanner *bufio.Scanner
}

// Read gives use the lines of a file, which is gzipped if its name ends in .gz.
func Read(path string, use func(*Lines) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return use(New(f))
	}
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return fmt.Errorf("it is empty, cut short or not gzipped: %w", err)
	}
	return use(New(unzipped))
}

// New returns the lines of r.
func New(r io.Reader) *Lines {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLine)
	scanner.Split(splitLine)
	return &Lines{scanner: scanner}
}

// Next returns the next line, or io.EOF.
func (l *Lines) Next() (string, error) {
	more := l.scanner.Scan()
	// After a failed read the scanner still gives what it has, which may be half a line.
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", fmt.Errorf("line %d is past the limit of 1 GB", l.Number+1)
	case errors.As(err, new(*os.PathError)):
		return "", err
	case err != nil:
		return "", fmt.Errorf("cut short or corrupt after line %d: %w", l.Number, err)
	case !more:
		return "", io.EOF
	case bytes.IndexByte(l.scanner.Bytes(), 0) >= 0:
		return "", ErrBinary
	}
	l.Number++
	return l.scanner.Text(), nil
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end == len(data)-1 && !atEOF: // an LF may follow
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
