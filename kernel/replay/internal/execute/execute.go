// Package execute runs a notebook's cells in a fresh engine and stores their
// outputs in it, as a Jupyter client would.
//
// It may import interp/engine and kernel/ipynb.
package execute

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// Timeout names the error of a cell that ran out of time.
const Timeout = "Timeout"

// Options say how a notebook is run.
type Options struct {
	Dir         string        // the cells' working directory
	Timeout     time.Duration // for each cell; zero for none
	AllowErrors bool          // go on after a cell that fails
	SkipTags    []string      // mark cells to leave as they are, besides skip-execution
	// If both are set, Stdout and Stderr get the text of outputs as they appear.
	Stdout, Stderr io.Writer
}

// A Result is what came of running one cell.
type Result struct {
	Cell  *ipynb.Cell
	Error *engine.Error // nil if the cell succeeded or its tags expect the error
	// Truncated is set if the cell's output went past the limit, and a part was left out.
	Truncated bool
	Stopped   bool // its error ended the run
}

// Notebook runs the code cells in order, replaces their outputs, and returns a
// result for each that it ran. Those that it did not reach are left empty.
// Cancelling ctx interrupts the running cell and ends the run.
func Notebook(ctx context.Context, nb *ipynb.Notebook, options Options) []Result {
	cells := slices.DeleteFunc(slices.Clone(nb.Cells), func(cell *ipynb.Cell) bool {
		return !cell.Runs() || cell.HasTag(options.SkipTags...)
	})
	// Jupyter runs no blank cell. One that still has outputs gets a result, since they are now gone.
	cells = slices.DeleteFunc(cells, func(cell *ipynb.Cell) bool { return isBlank(cell) && len(cell.Outputs) == 0 })
	for _, cell := range cells {
		cell.Outputs, cell.ExecutionCount = nil, 0
		delete(cell.Metadata, "execution") // the timestamps of an earlier run
	}
	if len(cells) == 0 {
		return nil
	}

	outputs := newRecorder(options.Stdout, options.Stderr)
	outputs.begin(cells[0]) // an engine that fails to start may print before any cell
	client := engine.Start(engine.Options{Dir: options.Dir, Frontend: engine.Frontend{Notebook: true}, Output: outputs.record})
	var results []Result
	count := 0
	for _, cell := range cells {
		if isBlank(cell) {
			results = append(results, Result{Cell: cell})
			continue
		}
		count++
		cell.ExecutionCount = count
		outputs.begin(cell)
		err := runCell(ctx, client, cell, options.Timeout)
		result := Result{Cell: cell, Error: err, Truncated: outputs.end(err)}
		if err != nil && isOwnError(err) && cell.ExpectsError() {
			result.Error = nil
		}
		result.Stopped = result.Error != nil && (!options.AllowErrors || ctx.Err() != nil || err.Name == engine.Unavailable)
		results = append(results, result)
		if result.Stopped {
			break
		}
	}
	client.Close()
	outputs.flush()
	return results
}

func isBlank(cell *ipynb.Cell) bool { return strings.TrimSpace(cell.Source) == "" }

// isOwnError tells an error that a cell raised from a timeout, an interrupt or
// a crash, none of which a tag excuses.
func isOwnError(err *engine.Error) bool {
	return !slices.Contains([]string{Timeout, engine.Interrupted, engine.Restarted, engine.Unavailable}, err.Name)
}

func runCell(ctx context.Context, client *engine.Client, cell *ipynb.Cell, timeout time.Duration) *engine.Error {
	limited := ctx
	if timeout > 0 {
		_ = client.Ready(ctx) // starting is not the cell's time; Execute meets any error again
		var cancel func()
		limited, cancel = engine.WithTimeout(ctx, timeout)
		defer cancel()
	}
	code := strings.ReplaceAll(cell.Source, "\r\n", "\n")
	err := client.Execute(limited, engine.Cell{Code: code, Count: cell.ExecutionCount}, nil)
	if limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	// A cell that ran over has failed even if it ignored the interrupt and ended well.
	timedOut := &engine.Error{Name: Timeout, Message: fmt.Sprintf("the cell timed out after %v and was interrupted", timeout)}
	if err != nil {
		timedOut.Traceback = append(timedOut.Lines(), err.Lines()...)
		if err.Name == engine.Restarted {
			timedOut.Message += "; " + err.Message
		}
	}
	return timedOut
}
