package interp

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

func readArchive(t *testing.T, name string) (comment string, files plugins.Files) {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files = plugins.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return string(archive.Comment), files
}

// moduleEnv has the go command fetch the modules of proxy.txtar, and tfrepl's own
// dependencies from this machine's cache, into caches of the test's. It keeps the build cache.
func moduleEnv(t *testing.T) []string {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	_, files := readArchive(t, "testdata/modules/proxy.txtar")
	proxy := plugins.Files{}
	for name, text := range files {
		if path.Base(name) != "go.mod" {
			continue
		}
		var zipped bytes.Buffer
		writer := zip.NewWriter(&zipped)
		for member, content := range files {
			if strings.HasPrefix(member, path.Dir(name)+"/") {
				file, _ := writer.Create(member) // it is in memory
				_, _ = file.Write([]byte(content))
			}
		}
		_ = writer.Close()
		module, version, _ := strings.Cut(path.Dir(name), "@")
		proxy[module+"/@v/list"] += version + "\n"
		proxy[module+"/@v/"+version+".info"] = `{"Version":"` + version + `"}`
		proxy[module+"/@v/"+version+".mod"] = text
		proxy[module+"/@v/"+version+".zip"] = zipped.String()
	}
	dir := t.TempDir()
	if err := proxy.Write(dir + "/proxy"); err != nil {
		t.Fatal(err)
	}
	settings, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	library, err := install.Ensure(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	folders := strings.Split(string(settings), "\n")
	return []string{
		"GOCACHE=" + folders[0], "GOPROXY=file://" + dir + "/proxy,file://" + folders[1] + "/cache/download", "GOSUMDB=off", "GOWORK=",
		"PATH=" + folders[2] + "/bin:" + os.Getenv("PATH"), "GOTOOLCHAIN=local", "GOPRIVATE=", "GONOPROXY=",
		"GOMODCACHE=" + dir + "/modules", "GOFLAGS=-modcacherw", "XDG_CACHE_HOME=" + dir + "/cache", string(install.FromVariable) + "=" + library.Path,
	}
}

// statusText is what a build prints if the machine is slow.
var statusText = regexp.MustCompile(`(?m)^(building|finding) .* · \d+ s.*\n`)

func startModuleSession(t *testing.T, dir string, env []string) *testSession {
	s := new(testSession)
	s.Client = engine.Start(engine.Options{Dir: dir, Env: env, Output: func(event engine.Event) {
		event.Text = statusText.ReplaceAllString(event.Text, "")
		s.take(event)
	}})
	t.Cleanup(s.Close)
	return s
}

// replayModuleArchives replays the transcript at the head of each archive, among its files.
func replayModuleArchives(t *testing.T, pattern string, env ...string) {
	names, _ := filepath.Glob(pattern)
	names = slices.DeleteFunc(names, func(name string) bool { return filepath.Base(name) == "proxy.txtar" })
	if len(names) == 0 {
		t.Fatal("no archives")
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			if strings.HasSuffix(name, "_amd64.txtar") && runtime.GOARCH != "amd64" {
				t.Skip("it is for amd64")
			}
			t.Parallel()
			transcript, files := readArchive(t, name)
			dir := t.TempDir()
			if err := files.Write(dir); err != nil {
				t.Fatal(err)
			}
			startModuleSession(t, dir, append(moduleEnv(t), env...)).replay(t, transcript)
			for _, name := range []string{"go.mod", "go.sum", "go.work", "go.work.sum"} {
				if text, _ := os.ReadFile(filepath.Join(dir, name)); string(text) != files[name] {
					t.Errorf("the user's %s is now\n%s", name, text)
				}
			}
		})
	}
}

func TestModules(t *testing.T) {
	t.Parallel()
	replayModuleArchives(t, "testdata/modules/*.txtar")
}

func TestWithoutGoAnImportSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	startModuleSession(t, t.TempDir(), []string{"PATH=" + t.TempDir()}).replay(t, `
> x := strings.ToUpper("a")
> import "example.com/kit"
cell 2:1:8: package example.com/kit is not built into tfrepl
	It cannot be built here: there is no go command on PATH; install Go…
> x
"A"`)
}
