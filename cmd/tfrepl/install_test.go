//go:build interop

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	testVersion = "v0.0.1-test"
	nobody      = 65534
)

var goTool = flag.Bool("go-tool", false, "also run tfrepl through go tool, which takes minutes since it compiles everything again without -trimpath")

const separateProgram = `package main

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/nn"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func main() { fmt.Println(nn.Predict(nn.Sequential(nn.Dense(3)), tf.Ones(2, 5)).Shape()) }
`

const sharingPackage = `package features

import "github.com/tfrepl/tfrepl/tfbind/tf"

func Square(x *tf.Tensor) *tf.Tensor { return x.Mul(x) }
`

// A place is where commands run, and as whom.
type place struct {
	t    *testing.T
	dir  string
	env  []string
	user *syscall.Credential
}

func (p place) try(command ...string) (string, error) {
	cmd := exec.CommandContext(p.t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.user}
	cmd.Env = slices.Concat(cmd.Environ(), p.env)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// expect runs a command that must succeed and print want among its output.
func (p place) expect(want string, command ...string) string {
	p.t.Helper()
	output, err := p.try(command...)
	if err != nil || !strings.Contains(output, want) {
		p.t.Fatalf("%s: %v; want %q in\n%s", command, err, want, output)
	}
	return strings.TrimSpace(output)
}

func (p place) run(command ...string) string { p.t.Helper(); return p.expect("", command...) }

// TestInstalling publishes the working tree, and uses it as someone else would.
func TestInstalling(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	here := place{t: t, dir: dir}
	here.run("chmod", "755", filepath.Dir(dir), dir)
	here.run("mkdir", "repository", "program", "home", "path")

	checkout := place{t: t, dir: root}
	checkout.run("sh", "-c", `git ls-files -z --cached --others --exclude-standard | tar --null -cf - -T - | tar -xf - -C "$0"`, dir+"/repository")
	place{t: t, dir: dir + "/repository"}.run("sh", "-c",
		"git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test && git tag "+testVersion)
	// The module cache is a new one, since this version's content changes from run to run.
	builder := place{t: t, dir: dir + "/program", env: []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + dir + "/repository.insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPRIVATE=" + module, "GOSUMDB=off", "GOPROXY=file://" + checkout.run("go", "env", "GOMODCACHE") + "/cache/download," + checkout.run("go", "env", "GOPROXY"),
		"GOMODCACHE=" + dir + "/modules", "GOFLAGS=-trimpath -modcacherw", "GOBIN=" + dir + "/bin",
	}}
	builder.run("go", "install", "-ldflags=-w", module+"/cmd/tfrepl@"+testVersion)
	if err := os.WriteFile(dir+"/program/main.go", []byte(separateProgram), 0o644); err != nil {
		t.Fatal(err)
	}
	builder.run("go", "mod", "init", "example.com/program")
	builder.run("go", "get", module+"/tfbind/nn@"+testVersion)
	builder.run("go", "build", "-ldflags=-w", "-o", dir+"/bin/program")
	archive := strings.Split(checkout.run(".ci/release", testVersion, dir), "\n")
	here.run("tar", "-xzf", archive[len(archive)-1])
	unpacked := strings.TrimSuffix(archive[len(archive)-1], ".tar.gz")

	// However it was installed, it shares tf with a package of the user's.
	builder.run("mkdir", "features")
	if err := os.WriteFile(dir+"/program/features/features.go", []byte(sharingPackage), 0o644); err != nil {
		t.Fatal(err)
	}
	builder.run("go", "get", "-tool", module+"/cmd/tfrepl@"+testVersion)
	builder.env = append(builder.env, "GOCACHE="+checkout.run("go", "env", "GOCACHE"), "XDG_CACHE_HOME="+dir+"/cache")
	ways := [][]string{{dir + "/bin/tfrepl"}, {unpacked + "/tfrepl"}}
	if *goTool {
		ways = append(ways, []string{"go", "tool", "tfrepl"})
	}
	for _, command := range ways {
		builder.expect("square 9", append(command, "-e", `import "example.com/program/features"; fmt.Println("square", features.Square(tf.Const(3)).Item())`)...)
	}
	here.run("rm", "-rf", "repository", "modules")

	user := newUser(here)
	if output, err := user.try(dir + "/bin/program"); err == nil || !strings.Contains(output, "tfrepl setup") {
		t.Errorf("without a library, a compiled program gave %v:\n%s", err, output)
	}
	if first := user.expect("sum 6", dir+"/bin/tfrepl", "-e", `fmt.Println("sum", tf.Ones(2, 3).Sum().Item())`); !strings.HasPrefix(first, "Fetching") {
		t.Errorf("the first run did not say that it fetches:\n%s", first)
	}
	user.expect("[2 3]", dir+"/bin/program")
	for _, binary := range []string{dir + "/bin/tfrepl", unpacked + "/tfrepl"} {
		user.expect("tfrepl "+testVersion, binary, "version")
		user.run(binary, "kernel", "install")
		user.expect(user.dir+"/.cache/tfrepl/libtensorflow", binary, "doctor")
		user.expect("ok", binary, "test", unpacked+"/notebooks/01-tour.ipynb")
	}

	if err := os.Truncate(user.dir+"/.cache/tfrepl/libtensorflow/lib/libtensorflow.so.2", 1<<20); err != nil {
		t.Fatal(err)
	}
	if output, err := user.try(dir+"/bin/tfrepl", "doctor"); err == nil || !strings.Contains(output, "tfrepl setup") {
		t.Errorf("with a damaged library, doctor gave %v:\n%s", err, output)
	}
	user.expect("does not work", dir+"/bin/tfrepl", "setup")
	user.expect("[2 3]", dir+"/bin/program")
}

// newUser is not root, has an empty home folder, and has only micromamba on PATH.
func newUser(here place) place {
	home := here.dir + "/home"
	here.run("sh", "-c", `cp "$(command -v micromamba)" path`)
	user := place{t: here.t, dir: home, env: []string{"HOME=" + home, "PATH=" + here.dir + "/path"}}
	for _, name := range []string{"TFREPL_LIBTENSORFLOW", "TFREPL_OFFLINE", "CONDA_PREFIX", "JUPYTER_DATA_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "GOROOT"} {
		user.env = append(user.env, name+"=")
	}
	if os.Getuid() == 0 {
		user.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(home, nobody, nobody); err != nil {
			here.t.Fatal(err)
		}
	}
	return user
}
