package ipynb

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// MarshalMarkdown returns the notebook as a Markdown file, with a [Transcript] of
// each cell's outputs. Of one that was read from such a file and still has the
// same cells, every byte is kept but for the code and the outputs that changed.
func (nb *Notebook) MarshalMarkdown() (data []byte, err error) {
	cells := nb.codeCells()
	if nb.page != nil && slices.EqualFunc(nb.page.cells, cells, func(f fencedCell, c *Cell) bool { return f.Cell == c }) {
		data = nb.page.revised()
	} else if data, err = nb.newPage(); err != nil {
		return nil, err
	}
	written, err := ParseMarkdown(data)
	isSame := func(a, b *Cell) bool {
		return a.Source == unixLines([]byte(b.Source)) && Transcript(a.Outputs) == Transcript(b.Outputs)
	}
	if err != nil || !slices.EqualFunc(written.codeCells(), cells, isSame) {
		return nil, errors.New("as Markdown it would read back with other cells; look for a fence or a comment that a text cell leaves open")
	}
	return data, nil
}

func (nb *Notebook) codeCells() []*Cell {
	return slices.DeleteFunc(slices.Clone(nb.Cells), func(c *Cell) bool { return c.Type != Code })
}

func (p *page) revised() []byte {
	var out bytes.Buffer
	copied := 0
	for _, c := range p.cells {
		replace := func(from, to int, text string) {
			if bytes.HasSuffix(p.data[:c.code.body], []byte("\r\n")) {
				text = strings.ReplaceAll(text, "\n", "\r\n")
			}
			out.Write(p.data[copied:from])
			out.WriteString(text)
			copied = to
		}
		if c.Source != c.code.content {
			replace(c.code.body, c.code.closing, indented(c.code.prefix, c.Source))
		}
		switch text := Transcript(c.Outputs); {
		case c.output == nil && text != "":
			added := indented(c.code.prefix, "") + outputFence(c.code.prefix, "output", text)
			if p.data[c.code.end-1] != '\n' {
				added = "\n" + added
			}
			replace(c.code.end, c.code.end, added)
		case c.output == nil || text == Transcript(AsTranscript(c.output.content)):
		case text == "":
			replace(c.code.end, c.output.end, "")
		default:
			replace(c.output.start, c.output.end, outputFence(c.output.prefix, c.output.info, text))
		}
	}
	return append(out.Bytes(), p.data[copied:]...)
}

// indented puts prefix before each line of text, and a newline after it.
func indented(prefix, text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			out.WriteString(strings.TrimRight(prefix, " \t") + "\n")
		} else {
			out.WriteString(prefix + line + "\n")
		}
	}
	return out.String()
}

// fenced encloses text in more backticks than it has in a row.
func fenced(info, text string) string {
	marker := "```"
	for strings.Contains(text, marker) {
		marker += "`"
	}
	if text != "" {
		text += "\n"
	}
	return marker + info + "\n" + text + marker
}

// outputFence indents a fence of more than three backticks, which changes nothing in
// CommonMark. jupytext would not find its end, and take the next cells for text.
func outputFence(prefix, info, text string) string {
	if prefix == "" && strings.Contains(text, "```") {
		prefix = " "
	}
	return indented(prefix, fenced(info, text))
}

// needsRegion matches text that would not read back as one text cell.
var needsRegion = regexp.MustCompile("```|~~~|\\n\\s*\\n\\s*\\n|^\\s|\\s$|^$")

// listItem matches text that would go on with a list in the cell before.
var listItem = regexp.MustCompile(`^([-*+]|\d+[.)])\s`)

func (nb *Notebook) newPage() ([]byte, error) {
	out, err := nb.frontMatter()
	afterProse, afterOutput := false, false
	for _, c := range nb.Cells {
		source, options, isProse, hasOutput := unixLines([]byte(c.Source)), c.options(), false, false
		switch {
		case c.Type == Code:
			source = fenced("go"+options, source)
			if text := Transcript(c.Outputs); text != "" {
				source += "\n\n" + strings.TrimSuffix(outputFence("", "output", text), "\n")
				hasOutput = true
			}
		case c.Type != Markdown:
			source = "<!-- #raw" + options + " -->\n" + source + "\n<!-- #endraw -->"
		case options != "" || needsRegion.MatchString(source) || afterProse && listItem.MatchString(source):
			source = "<!-- #region" + options + " -->\n" + source + "\n<!-- #endregion -->"
		default:
			isProse = true
		}
		// Two blank lines divide text cells, and to jupytext an output fence is one.
		if isProse && (afterProse || afterOutput) {
			out = append(out, '\n')
		}
		out, afterProse, afterOutput = append(out, "\n"+source+"\n"...), isProse, hasOutput
	}
	return out, err
}
