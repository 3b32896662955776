package ipynb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxSize is the size in bytes of the largest file that Read accepts.
const maxSize = 512 << 20

// Read reads the notebook at path, in the format that its name tells. Its errors
// name the file.
func Read(path string) (*Notebook, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	parse := Parse
	if IsMarkdown(path) {
		parse = ParseMarkdown
	}
	nb, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return nb, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxSize {
		return nil, fmt.Errorf("%s: the file has %d MB; the limit for a notebook is %d MB", path, info.Size()>>20, maxSize>>20)
	}
	return io.ReadAll(io.LimitReader(file, maxSize))
}

// Parse reads a notebook from the content of its file. It refuses a notebook
// that says it is in a language other than Go.
func Parse(data []byte) (*Notebook, error) {
	document, err := parseJSON(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err != nil {
		return nil, err
	}
	fields, ok := document.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("not a notebook: the file holds %s, want a JSON object", describe(document))
	}
	if fields["nbformat"] == nil {
		return nil, errors.New(`not a notebook: there is no "nbformat" field`)
	}
	top := object{fields: fields, err: &err}
	switch major := top.count("nbformat"); {
	case err != nil:
		return nil, err
	case major < 4:
		return nil, fmt.Errorf("the notebook is in nbformat version %d, want version 4; convert it with `jupyter nbconvert --to notebook --inplace FILE`", major)
	case major > 4:
		return nil, fmt.Errorf("the notebook is in nbformat version %d, which is newer than the version 4 that tfrepl reads", major)
	}
	if fields["cells"] == nil {
		return nil, errors.New(`not a notebook: there is no "cells" field`)
	}
	nb := &Notebook{minor: top.count("nbformat_minor"), Metadata: top.table("metadata"), rest: fields}
	for _, cell := range top.objects("cells", "cell") {
		nb.Cells = append(nb.Cells, readCell(cell, nb.minor))
	}
	if err != nil {
		return nil, err
	}
	return nb, nb.checkLanguage()
}

func (nb *Notebook) checkLanguage() error {
	if language := nb.language(); language != "" && !isGo(language) {
		return fmt.Errorf("this is a notebook in %s, and tfrepl runs Go; if its cells are Go, choose the kernel %q in Jupyter and save it", language, KernelDisplayName)
	}
	return nil
}

var errNotUTF8 = errors.New("the file is not UTF-8 text, as a notebook must be; save it as UTF-8")

var mergeMarker = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}|\|{7})(\s|$)`)

func parseJSON(data []byte) (any, error) {
	line := func(offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if !utf8.Valid(data) {
		// The decoder would replace the bad bytes, and writing back would lose them.
		return nil, errNotUTF8
	}
	data, mark := quoteNotFinite(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document any
	err := decoder.Decode(&document)
	end := int(decoder.InputOffset())
	if err == nil && len(bytes.TrimSpace(data[end:])) == 0 {
		return unquoteNotFinite(document, mark), nil
	}
	if at := mergeMarker.FindIndex(data); at != nil {
		return nil, fmt.Errorf("line %d is a merge conflict marker; resolve the conflict first", line(at[0]))
	}
	var syntax *json.SyntaxError
	switch {
	case err == nil:
		return nil, fmt.Errorf("broken JSON: text follows the end of the notebook on line %d", line(end))
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty, want a notebook in JSON")
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("broken JSON on line %d: %w", line(max(int(syntax.Offset)-1, 0)), err)
	}
	return nil, fmt.Errorf("broken JSON: the file is cut short on line %d", line(len(data)))
}

// language returns the language that the metadata names, if it names one. The
// kernelspec comes first, since language_info is stale until a kernel has run.
func (nb *Notebook) language() string {
	field := func(table, key string) string {
		fields, _ := nb.Metadata[table].(map[string]any)
		value, _ := fields[key].(string)
		return value
	}
	kernel := field("kernelspec", "name")
	switch {
	case kernel == KernelName:
		return "go"
	case field("kernelspec", "language") != "":
		return field("kernelspec", "language")
	case field("language_info", "name") != "":
		return field("language_info", "name")
	case strings.HasPrefix(kernel, "python"):
		return "python"
	}
	return ""
}

func isGo(language string) bool {
	return strings.EqualFold(language, "go") || strings.EqualFold(language, "golang")
}

func readCell(o object, minor int) *Cell {
	cell := &Cell{Type: o.kind("cell_type"), ID: o.text("id"), Metadata: o.table("metadata"), rest: o.fields}
	if !hasSource(cell.Type) {
		if minor <= latestMinor { // a misspelt "code" must not leave a cell out unnoticed
			o.fail(`its "cell_type" is %q, want code, markdown or raw`, cell.Type)
		}
		return cell
	}
	if o.fields["source"] == nil {
		o.fail(`there is no "source" field`)
	}
	cell.Source = o.text("source")
	if cell.Type == Code {
		cell.ExecutionCount = o.count("execution_count")
		for _, output := range o.objects("outputs", "output") {
			cell.Outputs = append(cell.Outputs, readOutput(output))
		}
	}
	return cell
}

// hasSource is false of the cell types that later versions of the format may add.
func hasSource(cellType string) bool {
	return cellType == Code || cellType == Markdown || cellType == "raw"
}

func readOutput(o object) Output {
	out := Output{Type: o.kind("output_type"), rest: o.fields}
	switch out.Type {
	case Stream:
		out.Name, out.Text = o.text("name"), o.text("text")
	case DisplayData, ExecuteResult:
		out.Data, out.Metadata, out.ExecutionCount = o.table("data"), o.table("metadata"), o.count("execution_count")
		for mime, value := range out.Data {
			if list, ok := value.([]any); ok && !IsJSON(mime) {
				out.Data[mime] = strings.Join(o.strings(mime, list), "")
			}
		}
	case Error:
		out.ErrorName, out.ErrorValue = o.text("ename"), o.text("evalue")
		out.Traceback = o.strings("traceback", take[[]any](o, "traceback", "a list"))
	}
	return out
}

// IsJSON reports whether a MIME bundle holds data of this type as a JSON value
// rather than as a string.
func IsJSON(mime string) bool {
	return mime == "application/json" || strings.HasPrefix(mime, "application/") && strings.HasSuffix(mime, "+json")
}
