// Package replay runs notebooks without Jupyter, each in a fresh engine. [Test]
// compares their outputs with the recorded ones as part of go test, a [Suite]
// does so as "tfrepl test" does, and a [Runner] is "tfrepl run".
//
// The engine is the same binary started again, so main or TestMain must call
// interp.Main before anything else:
//
//	func TestMain(m *testing.M) {
//		interp.Main()
//		m.Run()
//	}
//
//	func TestNotebooks(t *testing.T) { replay.Test(t, "notebooks") }
//
// Like every front end it imports interp/engine, and never interp.
package replay

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/suite"
)

// ErrFailed says that a cell or a comparison failed, and has been reported.
var ErrFailed = errors.New("a notebook failed")

// Test replays the notebook at path, or those in and below that folder, as
// parallel subtests of t. Finding no notebook is a failure. A folder's Markdown
// files count only if their front matter names tfrepl's kernel.
//
// The go command does not cache the result of a package that calls Test.
func Test(t *testing.T, path string, options ...Option) {
	t.Helper()
	stayOutOfTestCache()
	settings, err := settingsOf(options)
	if err != nil {
		t.Fatal(err)
	}
	notebooks, err := ipynb.Find([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	for _, notebook := range notebooks {
		name, err := filepath.Rel(path, notebook)
		if err != nil || name == "." {
			name = filepath.Base(notebook)
		}
		t.Run(filepath.ToSlash(name), func(t *testing.T) {
			t.Parallel()
			result := suite.Replay(t.Context(), notebook, settings)
			for _, failure := range result.Failures {
				t.Errorf("%s: %v", notebook, failure)
			}
			if result.Err != nil {
				t.Error(result.Err)
			}
			if result.Updated {
				t.Logf("updated %s", notebook)
			}
		})
	}
}

// stayOutOfTestCache removes the log of the files that a test has read, without
// which the go command caches no result. The log would lack what the engine and
// TensorFlow read, so a stale pass would outlive a change to a notebook's data.
func stayOutOfTestCache() {
	if log := flag.Lookup("test.testlogfile"); log != nil && log.Value.String() != "" {
		_ = os.Remove(log.Value.String()) // an earlier call may have removed it
	}
}
