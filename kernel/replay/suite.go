package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/suite"
)

// A Suite replays notebooks outside go test. The zero value reports nothing.
type Suite struct {
	// Report gets a report like that of go test, with annotations when the
	// program runs under GitHub Actions.
	Report   io.Writer
	JUnit    string         // the file for a JUnit XML report, if any
	HTML     string         // the file for a report with the pictures that changed, if any
	Run      *regexp.Regexp // if set, only the notebooks whose paths it matches are replayed
	Parallel int            // how many notebooks run at once; the number of CPUs if zero
}

// Test replays the notebooks among paths, and those in and below the folders
// among them. It returns [ErrFailed] if one fails or a folder has none. Any
// other error is about the options or a file.
func (s Suite) Test(ctx context.Context, paths []string, options ...Option) error {
	settings, err := settingsOf(options)
	if err := errors.Join(err, checkWritable(s.JUnit), checkWritable(s.HTML)); err != nil {
		return err
	}
	stayOutOfTestCache()
	report := cmp.Or(s.Report, io.Discard)
	notebooks, err := s.find(paths)
	if errors.Is(err, ipynb.ErrNoNotebook) {
		fmt.Fprintf(report, "%v\nFAIL\n", err)
		return ErrFailed
	} else if err != nil {
		return err
	}
	if s.Parallel < 1 {
		s.Parallel = runtime.GOMAXPROCS(0)
	}

	var results []suite.Result
	var unusable []error
	suite.ReplayAll(ctx, notebooks, settings, s.Parallel, func(result suite.Result) {
		results = append(results, result)
		if result.Err != nil && ctx.Err() == nil {
			unusable = append(unusable, result.Err)
		}
		if os.Getenv("GITHUB_ACTIONS") != "true" || !result.Failed() {
			fmt.Fprint(report, result)
			return
		}
		// The report quotes cells and their output, which the runner must not take for commands.
		fmt.Fprintf(report, "::stop-commands::%s\n%v::%[1]s::\n", rand.Text(), result)
		fmt.Fprint(report, result.Annotations(os.Getenv("GITHUB_WORKSPACE")))
	})
	if err := s.writeReports(results); err != nil {
		return err
	}
	if !slices.ContainsFunc(results, suite.Result.Failed) {
		return nil
	}
	fmt.Fprintln(report, "FAIL")
	return cmp.Or(errors.Join(unusable...), ErrFailed)
}

func (s Suite) find(paths []string) ([]string, error) {
	notebooks, err := ipynb.Find(paths)
	if err != nil || s.Run == nil {
		return notebooks, err
	}
	notebooks = slices.DeleteFunc(notebooks, func(path string) bool { return !s.Run.MatchString(filepath.ToSlash(path)) })
	if len(notebooks) == 0 {
		return nil, fmt.Errorf("%w has a path that matches %s", ipynb.ErrNoNotebook, s.Run)
	}
	return notebooks, nil
}

func (s Suite) writeReports(results []suite.Result) error {
	if s.JUnit != "" {
		if err := os.WriteFile(s.JUnit, suite.JUnit(results), 0o666); err != nil {
			return err
		}
	}
	if s.HTML == "" {
		return nil
	}
	page, err := suite.HTML(results)
	if err != nil {
		return err
	}
	return os.WriteFile(s.HTML, page, 0o666)
}
