package ipynb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This file has metadata as jupytext's Markdown format holds it: a notebook's in
// front matter, under "jupyter", and a cell's as key=JSON after a fence's language.

var (
	byteOrderMark = []byte("\uFEFF")
	frontMatter   = regexp.MustCompile(`(?s)^\s*---[ \t]*\r?\n(.*?\n)---[ \t]*(?:\r?\n|$)`)
	jupyterKey    = regexp.MustCompile(`(?m)^["']?jupyter["']?:`)
	optionKey     = regexp.MustCompile(`(?:^|\s)([\w.-]+)\s*=\s*`)
)

// cutFrontMatter returns the YAML at the start of a file, and the offset of what
// follows it.
func cutFrontMatter(data []byte) (header []byte, end int) {
	rest := bytes.TrimPrefix(data, byteOrderMark)
	at := frontMatter.FindSubmatchIndex(rest)
	if at == nil {
		return nil, 0
	}
	return rest[at[2]:at[3]], len(data) - len(rest) + at[1]
}

// readFrontMatter leaves any but jupytext's to be read as text.
func (r *pageReader) readFrontMatter() error {
	header, end := cutFrontMatter(r.data)
	if !jupyterKey.Match(header) {
		r.proseFrom, _ = r.lineAround(0)
		return nil
	}
	var fields map[string]any
	if err := yaml.Unmarshal(header, &fields); err != nil {
		return fmt.Errorf("its front matter is broken: %w", err)
	}
	plain, err := plainForm(fields["jupyter"])
	if err != nil {
		return fmt.Errorf("its front matter does not fit in a notebook: %w", err)
	}
	metadata, _ := plain.(map[string]any)
	if settings, ok := metadata["jupytext"].(map[string]any); ok {
		delete(settings, "text_representation")
		if len(settings) == 0 {
			delete(metadata, "jupytext")
		}
	}
	if metadata["kernelspec"] != nil {
		delete(r.nb.Metadata, "language_info") // the kernel tells the language
	}
	maps.Copy(r.nb.Metadata, metadata)
	delete(fields, "jupyter")
	if len(fields) > 0 {
		others, _ := yaml.Marshal(fields) // it was read from YAML
		r.nb.Cells = append(r.nb.Cells, &Cell{Type: "raw", Source: "---\n" + string(others) + "---"})
	}
	r.jupytext, r.proseFrom = true, end
	return nil
}

func (nb *Notebook) frontMatter() ([]byte, error) {
	metadata := with(nb.Metadata, New().Metadata)
	delete(metadata, "language_info")
	delete(metadata, "widgets")
	settings, _ := metadata["jupytext"].(map[string]any)
	settings = with(settings, map[string]any{})
	settings["text_representation"] = map[string]any{"extension": ".md", "format_name": "markdown", "format_version": "1.3"}
	if metadata["tfrepl"] != nil && settings["notebook_metadata_filter"] == nil {
		settings["notebook_metadata_filter"] = "tfrepl" // or jupytext would drop it on saving
	}
	metadata["jupytext"] = settings

	// JSON is YAML, and reading it so makes numbers of the json.Numbers.
	asJSON, err := json.Marshal(map[string]any{"jupyter": metadata})
	if err != nil {
		return nil, err
	}
	var fields any
	if err := yaml.Unmarshal(asJSON, &fields); err != nil {
		return nil, err
	}
	header := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(header)
	encoder.SetIndent(2)
	if err := encoder.Encode(fields); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return append(header.Bytes(), "---\n"...), err
}

// parseOptions passes over what other tools put after a fence's language, but not
// a misspelling of what decides how the cell is run.
func parseOptions(text string) (map[string]any, error) {
	options := map[string]any{}
	for at := optionKey.FindStringSubmatchIndex(text); at != nil; at = optionKey.FindStringSubmatchIndex(text) {
		key := text[at[2]:at[3]]
		text = text[at[1]:]
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var value any
		err := decoder.Decode(&value)
		if _, isList := value.([]any); key == "tags" && !isList {
			return nil, fmt.Errorf(`the fence has tags=%.40s, want a JSON list, as in tags=["parameters"]`, text)
		}
		if err != nil && key == "tfrepl" {
			return nil, fmt.Errorf(`the fence has tfrepl=%.40s, want a JSON object, as in tfrepl={"rtol": 0.01}`, text)
		}
		if err == nil {
			options[key], text = value, text[decoder.InputOffset():]
		}
	}
	return options, nil
}

// volatile is the cell metadata that tells only of the last session.
var volatile = []string{"autoscroll", "collapsed", "scrolled", "trusted", "execution", "ExecuteTime"}

// options returns the cell's metadata, each entry after a space.
func (c *Cell) options() (text string) {
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		value, err := json.Marshal(c.Metadata[key]) // which escapes the > that would end a comment
		if err == nil && !slices.Contains(volatile, key) && optionKey.FindString(key+"=") == key+"=" {
			text += " " + key + "=" + strings.ReplaceAll(string(value), "`", `\u0060`)
		}
	}
	return text
}
