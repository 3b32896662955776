//go:build interop

package interp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

func TestModulesOfEveryKind(t *testing.T) {
	t.Parallel()
	replayModuleArchives(t, "testdata/modules/slow/*.txtar")
}

// With tfrepl's own requirements, a workspace reads the go.mod of more modules than a
// build of tfrepl has fetched. So these have the machine's proxy and module cache.
func TestModulesThatImportOurs(t *testing.T) {
	t.Parallel()
	settings, err := exec.Command("go", "env", "GOPROXY", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(settings), "\n")
	replayModuleArchives(t, "testdata/modules/online/*.txtar", "GOPROXY="+values[0], "GOMODCACHE="+values[1])
}

const importOld = "%require example.com/old@v1.0.0\nimport \"example.com/old\"\nold.Version"

// shop returns a module with one package, which has the given declarations.
func shop(t *testing.T, declarations string) string {
	dir := t.TempDir()
	files := plugins.Files{"go.mod": "module example.com/shop\n\ngo 1.26\n", "price/price.go": "package price\n" + declarations}
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEnginesShareACacheThatNeedsNoCompiler(t *testing.T) {
	t.Parallel()
	env := moduleEnv(t)
	var engines sync.WaitGroup
	for range 2 {
		engines.Go(func() {
			startModuleSession(t, t.TempDir(), env).replay(t, "> "+strings.ReplaceAll(importOld, "\n", "\n| ")+"\n1")
		})
	}
	engines.Wait()

	buildCache := t.TempDir()
	s := startModuleSession(t, t.TempDir(), append(env, "GOCACHE="+buildCache, "GOPROXY=off"))
	if got := s.run(importOld); got != "1\n" {
		t.Errorf("from the cache: got %q", got)
	}
	compiled, _ := filepath.Glob(buildCache + "/*/*-d")
	if slices.ContainsFunc(compiled, func(name string) bool {
		content, _ := os.ReadFile(name)
		return strings.HasPrefix(string(content), "!<arch>")
	}) {
		t.Error("a package was compiled again")
	}
	if matches := s.Complete(t.Context(), "old.Cap", 7).Matches; len(matches) != 1 || matches[0].Text != "Captured" {
		t.Errorf("completion offers %v", matches)
	}
	if matches := s.Complete(t.Context(), `import "example.`, 16).Matches; len(matches) != 1 || matches[0].Text != "example.com/old" {
		t.Errorf("completion offers %v", matches)
	}
	const line = "%require example.com/old"
	if got := s.Inspect(t.Context(), line, len(line)); got != line+"@v1.0.0" {
		t.Errorf("%%save would write %q", got)
	}
}

func TestABuildIsUntimedAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	dir := shop(t, `import ("os"; "time")
func init() {
	os.WriteFile("started", nil, 0o644)
	for { time.Sleep(time.Hour) }
}`)
	s := startModuleSession(t, dir, moduleEnv(t))
	s.run("x := 1")
	ctx, interrupt := context.WithCancel(t.Context())
	const limit = 3 * time.Second
	timed, cancel := engine.WithTimeout(ctx, limit)
	defer cancel()
	result := make(chan *engine.Error, 1)
	go func() { result <- s.Execute(timed, engine.Cell{Code: `import _ "example.com/shop/price"`}, nil) }()
	for started := false; !started; time.Sleep(limit) {
		_, err := os.Stat(dir + "/started")
		started = err == nil
		if len(result) > 0 {
			t.Fatalf("the import ended by itself: %v", <-result)
		}
	}
	if timed.Err() != nil {
		t.Error("the build counted toward the timeout")
	}
	interrupt()
	if failure := <-result; failure == nil || failure.Name != engine.Interrupted {
		t.Errorf("got %v", failure)
	}
	if got := s.run("x"); got != "1\n" {
		t.Errorf("x is %q", got)
	}
}

func TestAKilledBuildChangesNothing(t *testing.T) {
	t.Parallel()
	dir := shop(t, "const N = 1")
	killer := filepath.Join(dir, "killer")
	if err := os.WriteFile(killer, []byte("#!/bin/sh\nkill -9 $PPID\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	startModuleSession(t, dir, moduleEnv(t)).replay(t, fmt.Sprintf(`
> os.Setenv("GOFLAGS", "-toolexec=%s")
> import "example.com/shop/price"
cell 2:1:8: the go command was stopped half-way (signal: killed)…try again…
> os.Setenv("GOFLAGS", "")
> import "example.com/shop/price"
| price.N
1`, killer))
}

// The engine is then a test binary, which holds its package in a form that no plugin can have.
func TestAReplayImportsThePackageUnderTest(t *testing.T) {
	t.Parallel()
	checkout, _ := filepath.Abs("..")
	ours, _ := os.ReadFile(checkout + "/go.mod")
	sums, _ := os.ReadFile(checkout + "/go.sum")
	_, requirements, _ := strings.Cut(string(ours), "\n")
	dir := shop(t, "func Of(n int) int { return 2 * n }")
	files := plugins.Files{
		"go.mod":         fmt.Sprintf("module example.com/shop\n%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, "github.com/tfrepl/tfrepl", checkout),
		"go.sum":         string(sums),
		"price/price.md": "```go\nimport \"example.com/shop/price\"\nprice.Of(4)\n```\n\n```output\n8\n```\n",
		"price/price_test.go": `package price
import ("testing"; "github.com/tfrepl/tfrepl/interp"; "github.com/tfrepl/tfrepl/kernel/replay")
func TestMain(m *testing.M) { interp.Main(); m.Run() }
func TestNotebook(t *testing.T) { replay.Test(t, "price.md") }`,
	}
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	test := exec.Command("go", "test", "-vet=off", "./price")
	test.Dir = dir
	if output, err := test.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestExportCarriesTheRequirements(t *testing.T) {
	for _, setting := range moduleEnv(t) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	dir, out := shop(t, `import "os"
func init() { os.WriteFile(os.Getenv("WITNESS"), nil, 0o644) }
func Of(n int) int { return 2 * n }`), t.TempDir()
	t.Setenv("WITNESS", out+"/ran")
	script := "%require example.com/old@v1.0.0\nimport (\n\"example.com/old\"\n\"example.com/shop/price\"\n_ \"example.com/shop/driver\"\n)\nfmt.Println(price.Of(old.Version))\n"
	driver := []byte("package driver\nimport \"fmt\"\nfunc init() { fmt.Print(\"registered \") }")
	if err := errors.Join(os.WriteFile(dir+"/cells.txt", []byte(script), 0o644), os.Mkdir(dir+"/driver", 0o755), os.WriteFile(dir+"/driver/driver.go", driver, 0o644)); err != nil {
		t.Fatal(err)
	}
	if notes, err := Export(dir+"/cells.txt", dir+"/cmd/a"); err != nil || len(notes) != 1 || !strings.HasSuffix(notes[0], "go get example.com/old@v1.0.0") {
		t.Errorf("into the module: got %q, %v", notes, err)
	}
	if _, err := Export(dir+"/cells.txt", out); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(out + "/ran"); err == nil {
		t.Error("exporting ran an init function")
	}
	run := exec.Command("go", "run", "-mod=mod", "-trimpath", ".")
	run.Dir = out
	if printed, err := run.Output(); err != nil || string(printed) != "registered 2\n" {
		t.Errorf("the program printed %q: %v", printed, err)
	}
}
