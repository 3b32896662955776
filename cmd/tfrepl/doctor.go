package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/selfcheck"
	"github.com/tfrepl/tfrepl/kernel"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

func init() {
	commands["doctor"] = command{
		usage:   []string{"doctor"},
		summary: "check the installation, and say how to mend it",
		help: `
Reports the Go release, the library with its origin and version, the devices and
the Jupyter kernel, and runs an op. It builds a small plugin, to tell whether
modules can be imported and hot code compiled. It fetches and installs nothing.

The exit status is 1 if something is broken. A kernel that was never installed
does not count, nor does a missing Go toolchain.`,
		flags: withoutArguments(func() error { return doctor(os.Stdout) }),
	}
}

// A checkup prints findings, and remembers whether one was a problem.
type checkup struct {
	out    io.Writer
	failed bool
}

func (c *checkup) report(topic, finding string, problem error) {
	if problem != nil {
		c.failed, finding = true, "PROBLEM: "+problem.Error()
	}
	const indent = "            "
	fmt.Fprintf(c.out, "%-*s%s\n", len(indent), topic, strings.ReplaceAll(strings.TrimSpace(finding), "\n", "\n"+indent))
}

func doctor(out io.Writer) error {
	c := checkup{out: out}
	executable, err := os.Executable()
	c.report("program", versionLine()+"\n"+executable, err)
	goFault := verifyGo()
	c.report("Go", selfcheck.Describe(), goFault)
	library, err := install.Find()
	c.report("library", fmt.Sprintf("%s\nfrom %s", library.Path, library.Origin), err)
	if err == nil && goFault == nil {
		c.probeLibrary()
	}
	if goFault == nil {
		c.tryCompiling()
	}
	finding, err := checkKernel(executable)
	c.report("kernel", finding, err)
	if log, err := engine.LogFile(); err == nil {
		c.report("log", log, nil)
	}
	if c.failed {
		return exitFailed
	}
	return nil
}

func (c *checkup) probeLibrary() {
	ctx, stop := untilSignal()
	defer stop()
	topics := []string{"TensorFlow", "devices"}
	findings, err := probe(ctx, probeOp, probeDevices)
	for i, finding := range findings {
		c.report(topics[i], finding, nil)
	}
	if err != nil {
		c.report(topics[len(findings)], "", err)
	}
}

func (c *checkup) tryCompiling() {
	ctx, stop := untilSignal()
	defer stop()
	modules, hotCode, err := selfcheck.Compiling(ctx)
	c.report("modules", modules, nil)
	c.report("hot code", hotCode, err)
}

// checkKernel looks where Jupyter does: in an active environment, the user's folder and the system's.
func checkKernel(executable string) (string, error) {
	const cure = "run `tfrepl kernel install`"
	prefixes := []string{"", "/usr/local", "/usr"}
	for _, variable := range []string{"CONDA_PREFIX", "VIRTUAL_ENV"} {
		if prefix := os.Getenv(variable); prefix != "" {
			prefixes = append([]string{prefix}, prefixes...)
		}
	}
	for _, prefix := range prefixes {
		dir, err := kernel.SpecDir(prefix)
		if err != nil {
			continue
		}
		path := filepath.Join(dir, "kernel.json")
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		mend := cure
		if prefix != "" {
			mend = fmt.Sprintf("run `tfrepl kernel install --prefix %s`", prefix)
		}
		var program string
		if err == nil {
			program, err = kernelProgram(content)
		}
		switch {
		case err != nil:
			return "", fmt.Errorf("%s: %w; %s", path, err, mend)
		case program != executable:
			return fmt.Sprintf("%s\nstarts another binary, %s; to use this one, %s", dir, program, mend), nil
		}
		return dir, nil
	}
	return "not installed; for Jupyter, " + cure, nil
}

// kernelProgram returns the binary that a kernelspec starts, if all that it names is there.
func kernelProgram(kernelspec []byte) (string, error) {
	var spec struct {
		Argv []string
		Env  map[string]string
	}
	if err := json.Unmarshal(kernelspec, &spec); err != nil {
		return "", err
	}
	if len(spec.Argv) == 0 {
		return "", errors.New("it names no program")
	}
	if library := spec.Env[string(install.FromVariable)]; library != "" {
		if _, err := os.Stat(strings.ReplaceAll(library, "$$", "$")); err != nil {
			return "", fmt.Errorf("its library is gone: %w", err)
		}
	}
	return exec.LookPath(spec.Argv[0])
}
