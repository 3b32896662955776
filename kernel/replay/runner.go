package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/execute"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/suite"
)

// A Runner runs a notebook from top to bottom, and compares nothing.
type Runner struct {
	// Output, if set, is the file that gets the notebook with its new outputs,
	// even if a cell fails.
	Output      string
	Parameters  map[string]string // each as in [Parameter]
	Timeout     time.Duration     // for each cell; zero for none
	AllowErrors bool              // go on after a cell fails, and succeed
	// Stdout and Stderr, if set, get the text of outputs and of errors.
	Stdout, Stderr io.Writer
}

// Run runs the notebook at path, in its own folder. It returns [ErrFailed] if a
// cell's failure ended the run. Any other error is about a parameter or a file.
func (r Runner) Run(ctx context.Context, path string) error {
	nb, err := ipynb.Read(path)
	if err != nil {
		return err
	}
	inFile := slices.Clone(nb.Cells)
	if err := execute.Inject(nb, r.Parameters); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := checkWritable(r.Output); err != nil {
		return err
	}
	results := execute.Notebook(ctx, nb, execute.Options{
		Dir: filepath.Dir(path), Timeout: r.Timeout, AllowErrors: r.AllowErrors, Stdout: r.Stdout, Stderr: r.Stderr,
	})
	var failed error
	for _, result := range results {
		if result.Error == nil {
			continue
		}
		cell := "the injected parameters"
		if i := slices.Index(inFile, result.Cell); i >= 0 {
			cell = suite.Failure{Cell: i + 1, Line: result.Cell.Line}.Place()
		}
		fmt.Fprintf(cmp.Or(r.Stderr, io.Discard), "%s: %s failed:\n%s\n", path, cell, strings.Join(result.Error.Lines(), "\n"))
		if result.Stopped {
			failed = ErrFailed
		}
	}
	if r.Output == "" {
		return failed
	}
	return cmp.Or(nb.Write(r.Output), failed)
}

// checkWritable finds out before a long run, and not after it, that its result
// could not be written to path. An empty path passes.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case path == "" || err == nil && !info.Mode().IsRegular():
		return nil
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".tfrepl-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
