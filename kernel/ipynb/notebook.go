// Package ipynb reads and writes Jupyter notebooks of Go cells, in nbformat 4
// and in Markdown. It keeps whatever it does not understand, and writes files as
// Jupyter does, so the two can take turns on a file without noise in a diff.
//
// Of ours it imports only display/record and tfbind/replace, and it
// is not part of the stable API.
package ipynb

import "slices"

// The types of cell.
const (
	Code     = "code"
	Markdown = "markdown"
)

// The types of output.
const (
	Stream        = "stream"
	DisplayData   = "display_data"
	ExecuteResult = "execute_result"
	Error         = "error"
)

// KernelName is the name under which Jupyter knows tfrepl's kernel.
const KernelName = "tfrepl"

// KernelDisplayName is what Jupyter's menus call the kernel.
const KernelDisplayName = "Go (tfrepl)"

// firstMinorWithIDs is the version of nbformat 4 that requires cell ids.
// Earlier ones forbid them.
const firstMinorWithIDs = 5

// latestMinor is the last version of nbformat 4 whose types of cell are all known.
const latestMinor = 5

// A Notebook is the content of a notebook's file. In its maps, as in those of its
// cells and outputs, the numbers that were read are json.Numbers, or [NotFinite].
type Notebook struct {
	Cells    []*Cell
	Metadata map[string]any

	minor int
	rest  map[string]any
	page  *page // if it was read from Markdown
}

// A Cell is one cell of a notebook.
type Cell struct {
	Type     string
	ID       string // filled in on writing, if the format needs one
	Source   string
	Metadata map[string]any

	// Code cells only.
	Line           int // of its fence, if it was read from Markdown
	ExecutionCount int // zero if the cell has not run
	Outputs        []Output

	rest map[string]any
}

// An Output is one thing that a code cell printed, showed or failed with.
type Output struct {
	Type string

	// Stream.
	Name string // stdout or stderr
	Text string

	// DisplayData and ExecuteResult. Data maps MIME types to strings (base64
	// for binary types) or, for JSON types, to any JSON value.
	Data           map[string]any
	Metadata       map[string]any
	ExecutionCount int

	// Error.
	ErrorName  string
	ErrorValue string
	Traceback  []string

	rest map[string]any
}

// New returns a notebook for tfrepl's kernel with a code cell for each source.
func New(sources ...string) *Notebook {
	nb := &Notebook{
		minor: firstMinorWithIDs,
		Metadata: map[string]any{
			"kernelspec":    map[string]any{"name": KernelName, "display_name": KernelDisplayName, "language": "go"},
			"language_info": LanguageInfo(),
		},
	}
	for _, source := range sources {
		nb.Cells = append(nb.Cells, &Cell{Type: Code, Source: source})
	}
	return nb
}

// LanguageInfo describes Go to Jupyter's editors and converters.
func LanguageInfo() map[string]any {
	return map[string]any{
		"name":            "go",
		"mimetype":        "text/x-go",
		"file_extension":  ".go",
		"codemirror_mode": "go",
		"pygments_lexer":  "go",
	}
}

// HasTag reports whether the cell carries any of the tags.
func (c *Cell) HasTag(tags ...string) bool {
	carried, _ := c.Metadata["tags"].([]any)
	return slices.ContainsFunc(carried, func(tag any) bool {
		name, _ := tag.(string)
		return slices.Contains(tags, name)
	})
}

// Runs reports whether running the notebook includes the cell.
func (c *Cell) Runs() bool { return c.Type == Code && !c.HasTag("skip-execution") }

// ExpectsError reports whether the cell is tagged as one that fails.
func (c *Cell) ExpectsError() bool { return c.HasTag("raises-exception", "nbval-raises-exception") }

// AddTag tags the cell.
func (c *Cell) AddTag(tag string) {
	if c.HasTag(tag) {
		return
	}
	if c.Metadata == nil {
		c.Metadata = map[string]any{}
	}
	carried, _ := c.Metadata["tags"].([]any)
	c.Metadata["tags"] = append(carried, tag)
}
