package ipynb

import (
	"path/filepath"
	"strings"
)

// IsNotebook reports whether path is named as a notebook is, in either format.
func IsNotebook(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".ipynb") || IsMarkdown(path)
}

// IsMarkdown reports whether path is named as a Markdown file is.
func IsMarkdown(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".md" || extension == ".markdown"
}
