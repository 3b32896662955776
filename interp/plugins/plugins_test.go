package plugins

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	Main()
	m.Run()
}

// emptyCache gives the test a cache of its own, and leaves it the go command's.
func emptyCache(t *testing.T) string {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir, err := cacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func names(dir string) (all []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return all
}

func program(body string) Files { return Files{"main.go": "package main\n" + body} }

func TestEnginesBuildAtOnceAndShareTheResult(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the runtime again")
	}
	cache, files := emptyCache(t), program("func Double(n int) int { return 2 * n }")
	if _, ok := Cached(files); ok {
		t.Fatal("it is cached before it is built")
	}
	var engines sync.WaitGroup
	for range 2 {
		engines.Go(func() {
			if _, err := Build(t.Context(), files); err != nil {
				t.Error(err)
			}
		})
	}
	engines.Wait()
	built, ok := Cached(files)
	if !ok || len(names(cache)) != 1 {
		t.Fatalf("the cache holds %v", names(cache))
	}
	opened, err := built.Open()
	if err != nil {
		t.Fatal(err)
	}
	if double, err := opened.Lookup("Double"); err != nil || double.(func(int) int)(21) != 42 {
		t.Errorf("got %v, %v", double, err)
	}
}

func TestAFailedBuildLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the runtime again")
	}
	cache := emptyCache(t)
	for body, want := range map[string]string{
		"var X = oops":                    "main.go:2:9: undefined: oops",
		`func init() { panic("broken") }`: "panics: broken\n  at ",
	} {
		if _, err := Build(t.Context(), program(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := Build(ctx, program("func init() { for {} }")); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: got %v", err)
	}
	if left := names(cache); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestProbeRefusesWhatIsNoPlugin(t *testing.T) {
	emptyCache(t)
	damaged := Plugin{t.TempDir()}
	if err := (Files{pluginFile: "damaged"}).Write(damaged.Dir); err != nil {
		t.Fatal(err)
	}
	if refusal, ok := errors.AsType[*Refusal](Probe(t.Context(), damaged)); !ok || refusal.InInit {
		t.Errorf("got %#v", refusal)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	cache := emptyCache(t)
	expect := func(want string) {
		t.Helper()
		found.Store(nil)
		if reason, ok := errors.AsType[*Impossible](Check(t.Context())); !ok || !strings.Contains(reason.Error(), want) {
			t.Errorf("got %v, want %q", reason, want)
		}
	}
	if err := os.Chmod(cache, 0o777); err != nil {
		t.Fatal(err)
	}
	expect("not private")
	t.Setenv("CC", "no-such-cc")
	expect("no no-such-cc on PATH")
	t.Setenv("PATH", t.TempDir())
	expect("no go command")
}

func TestTrimRemovesTheLongestUnused(t *testing.T) {
	cache := emptyCache(t)
	const size = 1 << 20
	for name, age := range map[string]time.Duration{
		"a-in-use": 0, "b-recent": time.Hour, "c-old": 2 * time.Hour, "d-used-again": 3 * time.Hour,
		stagePrefix + "abandoned": time.Hour, stagePrefix + "at-work": time.Hour,
	} {
		dir := filepath.Join(cache, name)
		if err := errors.Join(Files{"data": strings.Repeat("x", size)}.Write(dir), os.Chtimes(dir, time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
	}
	unlock, err := lock(filepath.Join(cache, stagePrefix+"at-work"))
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	Lookup("d-used-again")
	trim(cache, 3*size+size/2)
	if want := []string{"a-in-use", "b-recent", "d-used-again", stagePrefix + "at-work"}; !slices.Equal(names(cache), want) {
		t.Errorf("got %v, want %v", names(cache), want)
	}
	trim(cache, 0)
	if want := []string{"a-in-use", "d-used-again", stagePrefix + "at-work"}; !slices.Equal(names(cache), want) {
		t.Errorf("got %v, want %v", names(cache), want)
	}
}
