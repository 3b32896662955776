// Package suite replays notebooks as tests: it runs and compares
// them, updates their recordings, and writes the reports.
//
// It may import kernel/ipynb and the packages beside it.
package suite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/compare"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/execute"
)

// Options say how notebooks are replayed.
type Options struct {
	Rules      compare.Rules
	Timeout    time.Duration // for each cell; zero for none
	Parameters map[string]string
	// Update records outputs that differ, where they would otherwise fail.
	Update bool
	// Lax compares only the outputs of cells that are tagged for it.
	Lax bool
}

// A Result is what came of replaying one notebook.
type Result struct {
	Path    string
	Elapsed time.Duration
	Cells   int // that were run
	// Err is a problem with the file, as opposed to one of its cells.
	Err      error
	Failures []Failure
	Updated  bool // the file was written
}

// A Failure is a cell that failed, or whose outputs differ from the recorded ones.
type Failure struct {
	Cell     int // counting every cell of the file, from 1
	Line     int // of its fence, in a Markdown notebook
	Source   string
	Problems []string
	Pictures []compare.Pictures // that differ
	// Differs is set if the cell ran, and updating would accept its outputs.
	Differs bool
}

// Failed reports whether the notebook did not pass.
func (r Result) Failed() bool { return r.Err != nil || len(r.Failures) > 0 }

// ReplayAll replays notebooks, several at a time, and passes the results to
// report in the order of paths.
func ReplayAll(ctx context.Context, paths []string, options Options, parallel int, report func(Result)) {
	queue := make(chan int, len(paths))
	results := make([]chan Result, len(paths))
	for i := range paths {
		results[i] = make(chan Result, 1)
		queue <- i
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(parallel, len(paths)) {
		workers.Go(func() {
			for i := range queue {
				results[i] <- Replay(ctx, paths[i], options)
			}
		})
	}
	for _, result := range results {
		report(<-result)
	}
	workers.Wait()
}

// Replay runs one notebook in a fresh engine, in the notebook's own folder.
func Replay(ctx context.Context, path string, options Options) Result {
	start := time.Now()
	result := Result{Path: path}
	result.Err = result.replay(ctx, options)
	result.Elapsed = time.Since(start)
	return result
}

// A recording is a cell as the file has it.
type recording struct {
	number  int
	outputs []ipynb.Output
	ran     bool
	rules   compare.Rules
}

func (r *Result) replay(ctx context.Context, options Options) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: not run: %w", r.Path, context.Cause(ctx))
	}
	before, err := os.Stat(r.Path)
	if err != nil {
		return err
	}
	nb, err := ipynb.Read(r.Path)
	if err != nil {
		return err
	}
	recordings, err := recordingsOf(nb, options.Rules)
	if err == nil {
		err = execute.Inject(nb, options.Parameters)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}

	stale := false
	runs := execute.Notebook(ctx, nb, execute.Options{Dir: filepath.Dir(r.Path), Timeout: options.Timeout, SkipTags: []string{"nbval-skip"}})
	for _, run := range runs {
		cell := run.Cell
		recorded, inFile := recordings[cell]
		if !inFile { // the injected parameters
			recorded = recordings[nb.Cells[slices.Index(nb.Cells, cell)-1]]
			recorded.outputs = nil
		}
		if ipynb.IsMarkdown(r.Path) {
			recorded.outputs, recorded.ran = ipynb.AsTranscript(ipynb.Transcript(recorded.outputs)), true
		}
		failure := judge(run, recorded, options.Lax)
		switch {
		case failure.Differs && options.Update:
			stale = true
		case len(failure.Problems) > 0:
			r.Failures = append(r.Failures, failure)
		case len(recorded.outputs) == 0 && (!recorded.ran || len(cell.Outputs) > 0):
			stale = true // nothing differs, but a reader of the notebook has yet to see this cell run
		default:
			// Rounding noise and timings would otherwise change the file at every update.
			cell.Outputs = recorded.outputs
			for i := range cell.Outputs {
				cell.Outputs[i].ExecutionCount = cell.ExecutionCount
			}
		}
	}
	r.Cells = len(runs)
	if !options.Update || !stale || r.Failed() {
		return nil
	}
	if now, err := os.Stat(r.Path); err == nil && (!now.ModTime().Equal(before.ModTime()) || now.Size() != before.Size()) {
		return fmt.Errorf("%s was saved while it ran, so it was not updated", r.Path)
	}
	err = nb.Write(r.Path)
	r.Updated = err == nil
	return err
}

func recordingsOf(nb *ipynb.Notebook, rules compare.Rules) (map[*ipynb.Cell]recording, error) {
	rules, err := rules.With(nb.Metadata)
	if err != nil {
		return nil, err
	}
	recordings := map[*ipynb.Cell]recording{}
	for i, cell := range nb.Cells {
		cellRules, err := rules.With(cell.Metadata)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		recordings[cell] = recording{number: i + 1, outputs: cell.Outputs, ran: cell.ExecutionCount > 0, rules: cellRules}
	}
	return recordings, nil
}

// judge returns a failure, which has no problems if the cell passed.
func judge(run execute.Result, recorded recording, lax bool) Failure {
	failure := Failure{Cell: recorded.number, Line: run.Cell.Line, Source: run.Cell.Source}
	switch {
	case run.Error != nil:
		failure.Problems = []string{"the cell failed:\n" + strings.Join(run.Error.Lines(), "\n")}
		wasRecorded := slices.ContainsFunc(recorded.outputs, func(o ipynb.Output) bool { return o.ErrorName == run.Error.Name })
		if wasRecorded && !run.Cell.ExpectsError() {
			failure.Problems = append(failure.Problems, "if it is meant to fail, tag it raises-exception")
		}
	case run.Cell.HasTag("nbval-ignore-output"), lax && !run.Cell.HasTag("nbval-check-output"):
	case run.Truncated:
		failure.Problems = []string{"the cell has too much output to compare; print less, or tag it nbval-ignore-output"}
	default:
		for _, difference := range recorded.rules.Outputs(recorded.outputs, run.Cell.Outputs) {
			failure.Problems, failure.Pictures = append(failure.Problems, difference.Text), append(failure.Pictures, difference.Pictures...)
		}
		failure.Differs = len(failure.Problems) > 0
	}
	return failure
}
