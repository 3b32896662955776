package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxSourceLines is how much of a failed cell a report quotes.
const maxSourceLines = 20

// maxLineWidth is how much of a line of source or of an error a report quotes.
const maxLineWidth = 1000

// Place names the cell.
func (f Failure) Place() string {
	if f.Line > 0 {
		return fmt.Sprintf("cell %d (line %d)", f.Cell, f.Line)
	}
	return fmt.Sprintf("cell %d", f.Cell)
}

// String quotes the cell and lists its problems.
func (f Failure) String() string {
	source := strings.Split(strings.TrimRight(strings.ReplaceAll(f.Source, "\r\n", "\n"), "\n"), "\n")
	if more := len(source) - maxSourceLines; more > 1 {
		source = append(source[:maxSourceLines], fmt.Sprintf("… and %d more lines", more))
	}
	text := fmt.Sprintf("%s:\n%s", f.Place(), indent("    | ", strings.Join(source, "\n")))
	for _, problem := range f.Problems {
		text += indent("    ", problem)
	}
	return text
}

func indent(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if start := fmt.Sprintf("%.*s", maxLineWidth, line); len(start) < len(line) {
			line = start + "…"
		}
		out.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return out.String()
}

// details returns what went wrong.
func (r Result) details() string {
	text := ""
	for _, failure := range r.Failures {
		text += failure.String()
	}
	if r.Err != nil {
		text += r.Err.Error() + "\n"
	}
	return text
}

// String returns the notebook's part of a report like that of go test.
func (r Result) String() string {
	seconds := r.Elapsed.Seconds()
	switch {
	case r.Updated:
		return fmt.Sprintf("ok  \t%s\t%.3fs\t(updated)\n", r.Path, seconds)
	case !r.Failed() && r.Cells == 0:
		return fmt.Sprintf("ok  \t%s\t%.3fs\t[no cells to run]\n", r.Path, seconds)
	case !r.Failed():
		return fmt.Sprintf("ok  \t%s\t%.3fs\n", r.Path, seconds)
	}
	details := r.details()
	if slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.Differs }) {
		details += "If the new output is right, record it with --update.\n"
	}
	return fmt.Sprintf("--- FAIL: %s (%.2fs)\n%sFAIL\t%[1]s\t%.3[2]fs\n", r.Path, seconds, indent("    ", details))
}

// Annotations returns the workflow commands that make GitHub Actions show the
// failures beside the file. Their paths are relative to workspace.
func (r Result) Annotations(workspace string) string {
	file := r.Path
	if absolute, err := filepath.Abs(file); err == nil {
		if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	text := ""
	annotate := func(line int, title, body string) {
		text += fmt.Sprintf("::error file=%s,line=%d,title=%s::%s\n", property.Replace(file), line, title, message.Replace(strings.TrimSpace(body)))
	}
	if r.Err != nil {
		annotate(1, "notebook", r.Err.Error())
	}
	for _, failure := range r.Failures {
		annotate(cmp.Or(failure.Line, lineOfCell(r.Path, failure.Cell)), fmt.Sprintf("cell %d", failure.Cell), failure.String())
	}
	return text
}

// lineOfCell returns the line of the file on which a cell's source starts, or 1.
func lineOfCell(path string, number int) int {
	data, _ := os.ReadFile(path)
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	open := func() bool { _, err := decoder.Token(); return err == nil }
	skip := func() bool { return decoder.Decode(new(json.RawMessage)) == nil }
	seek := func(field string) bool {
		for ok := open(); ok && decoder.More(); ok = skip() {
			if key, _ := decoder.Token(); key == field {
				return true
			}
		}
		return false
	}
	found := seek("cells") && open()
	for range number - 1 {
		found = found && skip()
	}
	if !found || !seek("source") {
		return 1
	}
	return 1 + bytes.Count(data[:decoder.InputOffset()], []byte("\n"))
}

// JUnit returns a report in JUnit's XML, with a test case for each notebook.
func JUnit(results []Result) []byte {
	type problem struct {
		Message string `xml:"message,attr"`
		Details string `xml:",chardata"`
	}
	type testCase struct {
		Class   string   `xml:"classname,attr"`
		Name    string   `xml:"name,attr"`
		File    string   `xml:"file,attr"`
		Time    string   `xml:"time,attr"`
		Failure *problem `xml:"failure"`
		Error   *problem `xml:"error"`
	}
	var report struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   struct {
			Name     string     `xml:"name,attr"`
			Tests    int        `xml:"tests,attr"`
			Failures int        `xml:"failures,attr"`
			Errors   int        `xml:"errors,attr"`
			Time     string     `xml:"time,attr"`
			Cases    []testCase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	suite, total := &report.Suite, 0.0
	for _, r := range results {
		c := testCase{Class: filepath.Dir(r.Path), Name: filepath.Base(r.Path), File: r.Path, Time: fmt.Sprintf("%.3f", r.Elapsed.Seconds())}
		switch {
		case r.Err != nil:
			c.Error = &problem{r.Err.Error(), r.details()}
			suite.Errors++
		case r.Failed():
			summary, _, _ := strings.Cut(r.Failures[0].Problems[0], "\n")
			c.Failure = &problem{fmt.Sprintf("cell %d: %s", r.Failures[0].Cell, strings.TrimRight(summary, ": ")), r.details()}
			suite.Failures++
		}
		suite.Cases, total = append(suite.Cases, c), total+r.Elapsed.Seconds()
	}
	suite.Name, suite.Tests, suite.Time = "tfrepl", len(results), fmt.Sprintf("%.3f", total)
	data, _ := xml.MarshalIndent(report, "", "  ") // strings and numbers always marshal
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}
