package ipynb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrNoNotebook is wrapped by the error for a folder without notebooks. That
// fails, or a renamed folder would leave a test that passes and tests nothing.
var ErrNoNotebook = errors.New("no notebook")

// Find returns the files among paths, and the notebooks in and below the
// folders among them, each once. Below a folder it skips names that start with
// a dot, as .ipynb_checkpoints does, and Markdown files whose front matter does
// not name tfrepl's kernel.
func Find(paths []string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	for _, path := range paths {
		notebooks, err := notebooksAt(filepath.Clean(strings.TrimSuffix(path, "/...")))
		if err != nil {
			return nil, err
		}
		for _, notebook := range notebooks {
			if absolute, _ := filepath.Abs(notebook); !seen[absolute] {
				seen[absolute] = true
				found = append(found, notebook)
			}
		}
	}
	return found, nil
}

func notebooksAt(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	var found []string
	// Unlike filepath.WalkDir, this follows a root that is a link.
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("in %s: %w", root, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && declaresItself(filepath.Join(root, path)):
			found = append(found, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%w in or below %s", ErrNoNotebook, root)
	}
	return found, err
}

// declaresItself reports whether a file that nobody named may be run.
func declaresItself(path string) bool {
	if !IsMarkdown(path) {
		return IsNotebook(path)
	}
	data, _ := readFile(path)
	header, _ := cutFrontMatter(data)
	return namesKernel.Match(header)
}

// namesKernel also matches front matter that is broken, which must fail a test
// rather than leave the notebook out of it.
var namesKernel = regexp.MustCompile(`(?s)\bkernelspec["']?:.*[\s{,]["']?name["']?:\s*["']?` + KernelName + `["']?\s*[\r\n,}#]`)
