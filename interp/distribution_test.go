package interp

import (
	"context"
	"flag"
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
)

var every = flag.Int("every", 8, "run every `n`th of the Go distribution's test programs")

// TestGoDistribution runs the self-checking programs in the test folder of the Go
// distribution. Those that are listed in testdata must fail, and the others pass.
func TestGoDistribution(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	root := filepath.Join(strings.TrimSpace(string(goroot)), "test")
	if _, missing := os.Stat(root); err != nil || missing != nil || testing.Short() {
		t.Skip("it is long, and needs a Go distribution with its test folder")
	}
	failing, unsteady := knownFailures(t)
	for i, name := range selfChecking(t, root) {
		path := filepath.Join(root, name)
		code, _ := os.ReadFile(path)
		// A sample leaves out what depends on the clock or the collector, and so on the machine's load.
		isSampled := *every == 1 || i%*every == 0 && !regexp.MustCompile(`"(time|runtime)"`).Match(code)
		if unsteady[name] || !isSampled && !failing[name] {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, _ := os.ReadFile(strings.TrimSuffix(path, ".go") + ".out")
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			got := startSession(t).execute(ctx, engine.Cell{Code: string(code), File: path})
			switch passes := got == string(want); {
			case passes && failing[name]:
				t.Error("it passes now: take it out of testdata/known_failures.txt, and count it in docs/differences.md")
			case !passes && !failing[name]:
				t.Errorf("got\n%.600s\nwant\n%.600s", got, want)
			}
		})
	}
}

// knownFailures returns the programs that fail, and those that it is no use to run.
func knownFailures(t *testing.T) (failing, unsteady map[string]bool) {
	list, err := os.ReadFile("testdata/known_failures.txt")
	if err != nil {
		t.Fatal(err)
	}
	failing, unsteady = map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(string(list)) {
		line, _, _ = strings.Cut(line, "#")
		names, isUnsteady := strings.CutPrefix(line, "?")
		for name := range strings.FieldsSeq(names) {
			// The list is the interpreter's: compiled code allocates less, and frees sooner.
			failing[name], unsteady[name] = true, isUnsteady || os.Getenv("TFREPL_COMPILE") == "always"
		}
	}
	return failing, unsteady
}

// selfChecking lists the programs that only need running, on this platform.
func selfChecking(t *testing.T, root string) (names []string) {
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.Contains(name, ".dir/") {
			return err
		}
		code, _ := os.ReadFile(filepath.Join(root, name))
		applies, _ := build.Default.MatchFile(filepath.Split(filepath.Join(root, name)))
		if text := string(code); applies && strings.HasPrefix(text, "// run\n") && !strings.Contains(text, `"os/exec"`) && !strings.Contains(text, `import "C"`) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("%d programs: %v", len(names), err)
	}
	return names
}
