package kernel

import (
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type spec struct {
	Argv []string
	Env  map[string]string
}

func readSpec(t *testing.T, dir string) (s spec) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "kernel.json"))), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestInstallPointsAtALastingBinary(t *testing.T) {
	data := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", data)
	t.Setenv(libraryVariable, "/lib/$tf.so")
	must(Install("/usr/bin/tfrepl", ""))
	got := readSpec(t, filepath.Join(data, "kernels", "tfrepl"))
	if strings.Join(got.Argv, " ") != "/usr/bin/tfrepl kernel -f {connection_file}" || got.Env[libraryVariable] != "/lib/$$tf.so" {
		t.Errorf("got %+v", got)
	}
	if logo := must(png.Decode(must(os.Open(filepath.Join(data, "kernels", "tfrepl", "logo-64x64.png"))))); logo.Bounds().Dx() != 64 {
		t.Errorf("the logo takes %v", logo.Bounds())
	}
}

func TestInstallCopiesWhatGoRunBuilt(t *testing.T) {
	for _, folder := range []string{"go-build123/b001/exe", "cache/ab/" + strings.Repeat("ab", 32) + "-d"} {
		prefix, build := t.TempDir(), filepath.Join(t.TempDir(), folder)
		if err := os.CopyFS(build, os.DirFS("wire")); err != nil {
			t.Fatal(err)
		}
		must(Install(filepath.Join(build, "client.go"), prefix))
		if err := os.RemoveAll(build); err != nil {
			t.Fatal(err)
		}
		installed := readSpec(t, filepath.Join(prefix, "share", "jupyter", "kernels", "tfrepl")).Argv[0]
		if string(must(os.ReadFile(installed))) != string(must(os.ReadFile("wire/client.go"))) || must(os.Stat(installed)).Mode()&0o100 == 0 {
			t.Errorf("%s is not an executable copy", installed)
		}
	}
}
