package kernel

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

const libraryVariable = "TFREPL_LIBTENSORFLOW"

// builtByGoRun matches the path of a binary in Go's temporary folder or in its
// build cache, both of which Go empties.
var builtByGoRun = regexp.MustCompile(`/go-build\d+/|/[0-9a-f]{64}-d/[^/]+$`)

// Install registers executable as the Jupyter kernel named tfrepl, and returns
// the kernelspec's folder: under prefix, or the user's own if prefix is empty.
// A binary that go run built is copied there.
func Install(executable, prefix string) (string, error) {
	dir, err := SpecDir(prefix)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", err
	}
	if builtByGoRun.MatchString(executable) {
		binary, err := os.ReadFile(executable)
		if err != nil {
			return "", err
		}
		executable = filepath.Join(dir, "tfrepl")
		// Renaming spares a kernel that is running from the old file.
		if err := errors.Join(replace.Bytes(executable, binary), os.Chmod(executable, 0o755)); err != nil {
			return "", err
		}
	}

	for name, logo := range logos() {
		if err := replace.Bytes(filepath.Join(dir, name), logo); err != nil {
			return "", err
		}
	}

	// It has no kernel_protocol_version: with 5.5, a client may expect the kernel to
	// choose its ports and register them.
	spec := object{
		"argv":           []string{executable, "kernel", "-f", "{connection_file}"},
		"display_name":   ipynb.KernelDisplayName,
		"language":       "go",
		"interrupt_mode": "message",
		"metadata":       object{"debugger": true},
	}
	// Jupyter is often started from another shell, or from none.
	if library := os.Getenv(libraryVariable); library != "" {
		if library, err = filepath.Abs(library); err != nil {
			return "", err
		}
		spec["env"] = object{libraryVariable: strings.ReplaceAll(library, "$", "$$")} // Jupyter expands $NAME
	}
	data, err := json.MarshalIndent(spec, "", " ")
	if err != nil {
		return "", err
	}
	return dir, replace.Bytes(filepath.Join(dir, "kernel.json"), append(data, '\n'))
}

// SpecDir returns the folder of the kernelspec under prefix, or of the user's own
// if prefix is empty.
func SpecDir(prefix string) (string, error) {
	dir, err := jupyterDataDir(prefix)
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, "kernels", ipynb.KernelName))
}

// jupyterDataDir follows jupyter_core.paths.
func jupyterDataDir(prefix string) (string, error) {
	home, err := os.UserHomeDir()
	switch {
	case prefix != "":
		return filepath.Join(prefix, "share", "jupyter"), nil
	case os.Getenv("JUPYTER_DATA_DIR") != "":
		return os.Getenv("JUPYTER_DATA_DIR"), nil
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case os.Getenv("XDG_DATA_HOME") != "":
		return filepath.Join(os.Getenv("XDG_DATA_HOME"), "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}
