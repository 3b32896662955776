// Tfbench measures tfrepl against Python TensorFlow, and prints Markdown tables.
// Run it from the module's folder:
//
//	go run ./cmd/tfbench [-python PATH] [-rows add,step]   speed, side by side
//	go run ./cmd/tfbench plain [-rows maze,once]           ordinary Go, beside compiled Go and CPython
//	go run ./cmd/tfbench growth [-rows npz,plot]           time at ten times the size
//	go run ./cmd/tfbench soak [-scale 0.1]                 what a long session leaks
//	go run ./cmd/tfbench serve [-rows requests]            the example service under load
//	go run ./cmd/tfbench modules                           a first import, and a cached one
//	go run ./cmd/tfbench inside [-rows profile]            what the profile and the debugger cost
//
// It drives both kernels as a Jupyter client does, so it imports kernel/wire
// and never loads TensorFlow itself. docs/performance.md gives the method.
package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tfrepl/tfrepl/tfbind/install"
)

// sources holds what the kernels run: Go cells, their Python twins and the C floor.
//
//go:embed work/*.cell work/*.py work/*.c work/*.txtar
var sources embed.FS

func source(name string) string {
	data, _ := sources.ReadFile(name) // the names are constants
	return string(data)
}

// A bench is the settings and the scratch folder of one run.
type bench struct {
	ctx context.Context
	out io.Writer
	dir string

	tfrepl, python string
	library        string // libtensorflow's file
	fashion        string // the folder of Fashion-MNIST
	rows           []string
	samples        int
	scale          float64
}

func main() {
	b := &bench{out: os.Stdout}
	modes := map[string]func() error{"speed": b.speed, "growth": b.growth, "soak": b.soak, "serve": b.serve, "modules": b.modules, "plain": b.plain, "inside": b.inside}
	flag.StringVar(&b.tfrepl, "tfrepl", "", "measure this `binary` (default: build ./cmd/tfrepl)")
	flag.StringVar(&b.python, "python", cmp.Or(os.Getenv("TFREPL_TEST_PYTHON"), "python3"), "a Python `binary` that has tensorflow, ipykernel 7.2 or later, and nbval")
	flag.StringVar(&b.fashion, "fashion-mnist", "/usr/share/datasets/fashion-mnist", "the `folder` of Fashion-MNIST's four .gz files")
	flag.IntVar(&b.samples, "samples", 0, "take this `number` of samples of each row (default: 1 to 9, by the row's length)")
	flag.Float64Var(&b.scale, "scale", 1, "multiply loop counts and the soak's length by this `factor`")
	flag.Func("rows", "measure only these `names` from the table's first column, with commas between them", func(names string) error {
		b.rows = append(b.rows, strings.Split(names, ",")...)
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: tfbench [speed | growth | soak | serve | modules | plain | inside] [flags]")
		flag.PrintDefaults()
	}
	mode, args := "speed", os.Args[1:]
	if len(args) > 0 && modes[args[0]] != nil {
		mode, args = args[0], args[1:]
	}
	if err := flag.CommandLine.Parse(args); err != nil || flag.NArg() > 0 || b.samples < 0 || !(b.scale > 0) {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(modes[mode]); err != nil {
		fmt.Fprintln(os.Stderr, "tfbench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(mode func() error) (err error) {
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	library, err := install.Ensure(b.ctx, os.Stderr)
	if err != nil {
		return err
	}
	b.library = library.Path
	if b.dir, err = os.MkdirTemp("", "tfbench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if b.tfrepl == "" {
		b.tfrepl = filepath.Join(b.dir, "tfrepl")
		if err := finish(exec.CommandContext(b.ctx, "go", "build", "-o", b.tfrepl, "github.com/tfrepl/tfrepl/cmd/tfrepl")); err != nil {
			return err
		}
	}
	// The programs run in the scratch folder.
	for _, path := range []*string{&b.tfrepl, &b.python, &b.library, &b.fashion} {
		if path == &b.fashion || strings.Contains(*path, "/") {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	return mode()
}

// command returns a command that runs in the scratch folder.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Dir = b.dir
	cmd.Env = append(cmd.Environ(), "TFREPL_LIBTENSORFLOW="+b.library, "FASHION_MNIST="+b.fashion, "IPYTHONDIR="+filepath.Join(b.dir, "ipython"))
	return cmd
}

// finish runs a command, and puts its output in any error.
func finish(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return nil
}

// scaled applies -scale to a count.
func (b *bench) scaled(count int) int { return max(1, int(float64(count)*b.scale)) }

// chosen applies -rows to a table's rows.
func chosen[Row any](b *bench, rows []Row, name func(Row) string) ([]Row, error) {
	var known []string
	for _, row := range rows {
		known = append(known, name(row))
	}
	for _, wanted := range b.rows {
		if !slices.Contains(known, wanted) {
			return nil, fmt.Errorf("no row is named %q; there are: %s", wanted, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return len(b.rows) > 0 && !slices.Contains(b.rows, name(row)) }), nil
}

// eachRow goes on after a row that fails, unless the run was cancelled.
func eachRow[Row any](b *bench, rows []Row, name func(Row) string, do func(Row) error) error {
	var failures []error
	for _, row := range rows {
		if err := do(row); err != nil {
			failures = append(failures, fmt.Errorf("row %s: %w", name(row), err))
			if b.ctx.Err() != nil {
				break
			}
		}
	}
	return errors.Join(failures...)
}
