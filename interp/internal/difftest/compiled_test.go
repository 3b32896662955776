package difftest

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/difftest/randprog"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

var compiledCount = flag.Uint64("compiled", 1, "how many random programs to compare with all of their code compiled")

func TestNoRandomFunctionStaysInterpreted(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	library, err := install.Ensure(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache) // for a log of its own
	t.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
	t.Setenv(string(install.FromVariable), library.Path)
	t.Setenv("TFREPL_COMPILE", "always")

	var programs []string
	for i := range *compiledCount {
		programs = append(programs, randprog.Generate(*firstSeed+i))
	}
	mismatches, err := Compare(programs, Whole)
	if err != nil {
		t.Fatal(err)
	}
	for i, m := range mismatches {
		if m != nil {
			t.Errorf("seed %d: %s", *firstSeed+uint64(i), m.FirstDifference())
		}
	}
	path, _ := engine.LogFile()
	log, _ := os.ReadFile(path)
	built, _ := filepath.Glob(cache + "/tfrepl/plugins/*")
	if left := strings.Count(string(log), "stays interpreted"); left > 0 || len(built) < len(programs) {
		t.Errorf("%d programs made %d plugins, and %d batches of functions stayed interpreted:\n%s", len(programs), len(built), left, log)
	}
}
