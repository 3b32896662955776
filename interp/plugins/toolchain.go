package plugins

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Impossible says what this machine lacks for building any plugin, and the cure.
type Impossible struct{ Reason string }

func (e *Impossible) Error() string { return e.Reason }

// Release returns the toolchain that built the engine, such as "go1.26.8".
func Release() string {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	release, _, _ = strings.Cut(release, "-X:") // experiments are among the settings
	return release
}

// Engine returns how the running program was built.
var Engine = sync.OnceValue(func() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
})

// Setting returns one of the engine's build settings, such as "-trimpath", or "".
func Setting(key string) string {
	for _, setting := range Engine().Settings {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// Go is the go command of the very release that built the engine.
type Go struct {
	GOROOT, GOVERSION, GOCACHE, CC string
}

var found atomic.Pointer[Go]

// FindGo returns the toolchain, or an [*Impossible]. If the go on PATH is of another
// release, it has that find the right one, and with fetch download it.
func FindGo(ctx context.Context, fetch bool) (*Go, error) {
	if tool := found.Load(); tool != nil {
		return tool, nil
	}
	tool, err := findGo(ctx, fetch)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, &Impossible{err.Error()}
	}
	found.Store(tool)
	return tool, nil
}

func findGo(ctx context.Context, fetch bool) (*Go, error) {
	program, err := exec.LookPath("go")
	if err != nil {
		return nil, errors.New("there is no go command on PATH; install Go from https://go.dev/dl")
	}
	ask := func(env ...string) (tool *Go, err error) {
		text, err := run(ctx, program, Command{Dir: "/", Env: env}, "env", "-json", "GOROOT", "GOVERSION", "GOCACHE", "CC")
		if err == nil {
			err = json.Unmarshal(text, &tool)
		}
		return tool, err
	}
	tool, err := ask()
	if err != nil {
		return nil, fmt.Errorf("%s does not work: %w", program, err)
	}
	if installed := tool.GOVERSION; !strings.HasPrefix(installed+" ", Release()+" ") {
		env := []string{"GOTOOLCHAIN=" + Release()}
		if !fetch {
			env = append(env, "GOPROXY=off")
		}
		if tool, err = ask(env...); err != nil {
			return nil, fmt.Errorf("tfrepl was built with %s and %s is %s; fetch the first with `GOTOOLCHAIN=%[1]s go version`, or build tfrepl again\n%[4]w", Release(), program, installed, err)
		}
	}
	compiler, _, _ := strings.Cut(tool.CC, " ")
	if _, err := exec.LookPath(compiler); err != nil {
		return nil, fmt.Errorf("Go links plugins with a C compiler, and there is no %s on PATH; install it, or set CC", compiler)
	}
	if !version.IsValid(Release()) {
		return nil, fmt.Errorf("tfrepl was built with %s, which is no release of Go; build it with one", runtime.Version())
	}
	return tool, nil
}

// A Command is the surroundings of one run of the go command.
type Command struct {
	Dir   string
	Env   []string // added to the environment
	Flags []string // added to the build flags
	// Scratch is for temporary files, so that those of a killed build get removed.
	Scratch string
	// Progress gets each line of standard error as it comes. It may be nil.
	Progress func(line string)
}

// Run runs a subcommand that compiles nothing, and returns its standard output.
// The error holds what it wrote to standard error.
func (g *Go) Run(ctx context.Context, c Command, args ...string) ([]byte, error) {
	output, err := run(ctx, filepath.Join(g.GOROOT, "bin", "go"), c, args...)
	if err != nil && ctx.Err() == nil {
		cache, _ := cacheDir()
		err = explainFullDisk(err, cache, g.GOCACHE)
	}
	return output, err
}

// List runs go list with the flags that [Go.Link] compiles with.
func (g *Go) List(ctx context.Context, c Command, args ...string) ([]byte, error) {
	return g.Run(ctx, c, slices.Concat([]string{"list"}, engineFlags(), c.Flags, args)...)
}

// Link builds a main package as the plugin of a cache entry.
func (g *Go) Link(ctx context.Context, c Command, entry, main string) error {
	_, err := g.Run(ctx, c, slices.Concat([]string{"build"}, engineFlags(), c.Flags, []string{"-ldflags=-s -w", "-o", Plugin{entry}.file(), main})...)
	return err
}

// engineFlags are those that decide whether two builds of a package are the same.
// A switch is given even when it is off, to override GOFLAGS.
func engineFlags() []string {
	flags := []string{"-buildmode=plugin", "-buildvcs=false", "-pgo=off"}
	for _, name := range []string{"-trimpath", "-race", "-msan", "-asan"} {
		flags = append(flags, name+"="+cmp.Or(Setting(name), "false"))
	}
	for _, name := range []string{"-tags", "-gcflags", "-asmflags"} {
		if value := Setting(name); value != "" {
			flags = append(flags, name+"="+value)
		}
	}
	return flags
}

func engineEnv() []string {
	env := []string{"GOTOOLCHAIN=local", "GOROOT=", "GO111MODULE=on", "CGO_ENABLED=1", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	for _, name := range []string{"GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFIPS140"} {
		env = append(env, name+"="+Setting(name))
	}
	return env
}

func run(ctx context.Context, program string, c Command, args ...string) ([]byte, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := groupCommand(ctx, program, args...)
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(cmd.Environ(), engineEnv(), c.Env)
	if c.Scratch != "" {
		cmd.Env = append(cmd.Env, "GOTMPDIR="+c.Scratch, "TMPDIR="+c.Scratch)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(io.TeeReader(pipe, &stderr)); c.Progress != nil && lines.Scan(); {
		c.Progress(lines.Text())
	}
	_, _ = stderr.ReadFrom(pipe) // Wait reports what matters
	err = cmd.Wait()
	switch text := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return stdout.Bytes(), nil
	case !cmd.ProcessState.Exited():
		return nil, fmt.Errorf("the go command was stopped half-way (%w), perhaps for lack of memory; try again", err)
	case text != "":
		return nil, errors.New(text)
	}
	return nil, fmt.Errorf("go %s: %w", args[0], err)
}

// groupCommand returns a command whose cancelling also ends all that it has started.
// The caller stays on its thread until the command has ended, for [dieWithParent].
func groupCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

var errFull = errors.New("is full; make room there and try again")

// explainFullDisk adds the cure to err if one of the folders has too little room for a build.
func explainFullDisk(err error, dirs ...string) error {
	const needed = 64 << 20
	for _, dir := range dirs {
		var disk syscall.Statfs_t
		if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < needed {
			return fmt.Errorf("%w\nThe disk that holds %s %w", err, dir, errFull)
		}
	}
	return err
}

// GOROOT returns where the source of the engine's standard library is, or failing
// that of any installed Go's, or "".
func GOROOT() string {
	if tool, err := FindGo(context.Background(), false); err == nil {
		return tool.GOROOT
	}
	text, _ := run(context.Background(), "go", Command{}, "env", "GOROOT")
	return cmp.Or(os.Getenv("GOROOT"), strings.TrimSpace(string(text)))
}
