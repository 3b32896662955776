package ipynb

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A page is the Markdown file that a notebook was read from, kept so that writing
// it again changes only what has changed.
type page struct {
	data  []byte
	cells []fencedCell
}

// A fencedCell is a code cell and its place in the page.
type fencedCell struct {
	*Cell
	code   fence
	output *fence // nil if it has none
}

// A fence is a fenced block. Its offsets are those of the starts of lines.
type fence struct {
	start, body, closing, end int
	prefix                    string // puts a further line in the same list item or quotation
	info, content             string
}

type pageReader struct {
	page
	nb        *Notebook
	jupytext  bool // its front matter is jupytext's, and so are its marks between cells
	proseFrom int

	line, lineStart int // the last line that was counted
}

// ParseMarkdown reads a notebook from a Markdown file: each go fence is a cell, and
// an output fence straight after it is its recording.
func ParseMarkdown(data []byte) (*Notebook, error) {
	switch {
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return nil, errNotUTF8
	case bytes.Contains(data, []byte("\r")) && !bytes.Contains(data, []byte("\n")):
		return nil, errors.New("its lines end in a bare carriage return; save it with LF or CRLF line ends")
	}
	r := &pageReader{page: page{data: data}, nb: New(), line: 1}
	r.nb.page = &r.page
	if err := r.readFrontMatter(); err != nil {
		return nil, err
	}
	// Offsets stay those of the file.
	source := bytes.Clone(data)
	copy(source, bytes.Repeat([]byte("\n"), r.proseFrom))
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(source))
	err := ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || n == document || n.Pos() < r.proseFrom {
			return ast.WalkContinue, nil
		}
		return ast.WalkContinue, r.readBlock(n)
	})
	if err != nil {
		return nil, err
	}
	r.endProse(len(data), len(data))
	return r.nb, r.nb.checkLanguage()
}

var (
	regionStart = regexp.MustCompile(`^<!--\s*#(region|markdown|md|raw)\b(.*)-->\s*$`)
	regionEnd   = regexp.MustCompile(`(?m)^<!--\s*#end(?:region|markdown|md|raw)\s*-->.*\n?`)
	cellBreak   = regexp.MustCompile(`\n[ \t\r]*\n[ \t\r]*\n$`)
	conflict    = regexp.MustCompile(`^(<{7}|>{7}) `)
)

func (r *pageReader) readBlock(n ast.Node) error {
	start, end := r.lineAround(n.Pos())
	line := r.data[start:end]
	isTop := r.jupytext && n.Parent().Kind() == ast.KindDocument
	block, isFence := n.(*ast.FencedCodeBlock)
	switch {
	case conflict.Match(line):
		return fmt.Errorf("line %d is a merge conflict marker; resolve the conflict first", r.lineAt(start))
	case isTop && regionStart.Match(line):
		return r.readRegion(start, end)
	case isFence && language(r.data, block) == "{code-cell}":
		return fmt.Errorf("line %d: this is a MyST notebook; convert it with `jupytext --to md FILE`", r.lineAt(start))
	case isFence && language(r.data, block) == "go":
		return r.readCell(block)
	case isTop && cellBreak.Match(r.data[max(r.proseFrom, start-80):max(r.proseFrom, start)]):
		r.endProse(start, start)
	}
	return nil
}

// readRegion reads the cell between jupytext's marks, where a fence is only text.
// The first mark is on the line from start to body.
func (r *pageReader) readRegion(start, body int) error {
	closing := regionEnd.FindIndex(r.data[body:])
	if closing == nil {
		return fmt.Errorf("line %d: the region is never closed", r.lineAt(start))
	}
	r.endProse(start, body+closing[1])
	mark := regionStart.FindSubmatch(r.data[start:body])
	cell := &Cell{Type: Markdown, Source: strings.TrimSuffix(unixLines(r.data[body:body+closing[0]]), "\n")}
	if string(mark[1]) == "raw" {
		cell.Type = "raw"
	}
	cell.Metadata, _ = parseOptions(string(mark[2])) // none of them bears on a run
	r.nb.Cells = append(r.nb.Cells, cell)
	return nil
}

func language(data []byte, block *ast.FencedCodeBlock) string {
	if block.Info == nil {
		return ""
	}
	words := append(strings.Fields(string(block.Info.Segment.Value(data))), "")
	return strings.ToLower(words[0])
}

func (r *pageReader) readCell(block *ast.FencedCodeBlock) (err error) {
	var c fencedCell
	if c.code, err = r.locate(block); err != nil {
		return err
	}
	c.Cell = &Cell{Type: Code, Source: c.code.content, Line: r.lineAt(c.code.start)}
	if c.Metadata, err = parseOptions(c.code.info[len("go"):]); err != nil {
		return fmt.Errorf("line %d: %w", c.Line, err)
	}
	if strings.Contains(c.code.info+" ", " .noeval ") { // jupytext's mark of a fence that is only text
		return nil
	}
	end := c.code.end
	if next, ok := block.NextSibling().(*ast.FencedCodeBlock); ok && language(r.data, next) == "output" {
		output, err := r.locate(next)
		if err != nil {
			return err
		}
		c.output, c.Outputs, end = &output, AsTranscript(output.content), output.end
	}
	r.endProse(c.code.start, end)
	r.nb.Cells, r.cells = append(r.nb.Cells, c.Cell), append(r.cells, c)
	return nil
}

var (
	fenceOpening = regexp.MustCompile("(`{3,}|~{3,})[ \t]*$")
	listMarker   = regexp.MustCompile(`[^>\s]`)
	quoteMarker  = regexp.MustCompile(`> ?`) // takes a space with it, if there is one
)

// locate finds the lines of a fence that has an info string.
func (r *pageReader) locate(block *ast.FencedCodeBlock) (f fence, err error) {
	info := block.Info.Segment
	f.info = string(info.Value(r.data))
	f.start, f.body = r.lineAround(info.Start)
	opening := fenceOpening.FindSubmatchIndex(r.data[f.start:info.Start])
	f.prefix = listMarker.ReplaceAllString(quoteMarker.ReplaceAllString(string(r.data[f.start:f.start+opening[0]]), "> "), " ")
	f.closing = f.body
	var content []byte
	for i := range block.Lines().Len() {
		line := block.Lines().At(i)
		value := line.Value(r.data)
		// In a list item, goldmark empties a line of only spaces. They may be a raw string's.
		if own, ok := bytes.CutPrefix(r.data[f.closing:line.Stop], []byte(f.prefix)); ok && len(bytes.TrimSpace(own)) == 0 {
			value = own
		}
		content, f.closing = append(content, value...), line.Stop
	}
	f.content = strings.TrimSuffix(unixLines(content), "\n")
	_, f.end = r.lineAround(f.closing)
	marker := r.data[f.start+opening[2] : f.start+opening[3]]
	if !bytes.HasPrefix(bytes.TrimLeft(r.data[f.closing:f.end], "> \t"), marker) {
		return f, fmt.Errorf("line %d: the fence is never closed", r.lineAt(f.start))
	}
	for line := range strings.Lines(f.content) {
		if conflict.MatchString(line) && f.info != "output" {
			return f, fmt.Errorf("the fence on line %d holds a merge conflict marker; resolve the conflict first", r.lineAt(f.start))
		}
	}
	return f, nil
}

// endProse makes a cell of the text up to end, if there is any, and goes on at next.
func (r *pageReader) endProse(end, next int) {
	prose := strings.Trim(unixLines(r.data[r.proseFrom:max(r.proseFrom, end)]), "\n")
	if strings.TrimSpace(prose) != "" {
		r.nb.Cells = append(r.nb.Cells, &Cell{Type: Markdown, Source: prose})
	}
	r.proseFrom = next
}

// lineAround returns the start of the line that holds offset, and of the next.
func (p *page) lineAround(offset int) (start, end int) {
	start = bytes.LastIndexByte(p.data[:offset], '\n') + 1
	if start == 0 && bytes.HasPrefix(p.data, byteOrderMark) {
		start = len(byteOrderMark)
	}
	if n := bytes.IndexByte(p.data[offset:], '\n'); n >= 0 {
		return start, offset + n + 1
	}
	return start, len(p.data)
}

// lineAt must be asked for offsets in their order.
func (r *pageReader) lineAt(offset int) int {
	r.line += bytes.Count(r.data[r.lineStart:offset], []byte("\n"))
	r.lineStart = offset
	return r.line
}

func unixLines(data []byte) string { return strings.ReplaceAll(string(data), "\r\n", "\n") }
