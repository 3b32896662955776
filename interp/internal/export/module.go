package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/tfrepl/tfrepl/interp/internal/modules"
	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

const module = "github.com/tfrepl/tfrepl"

// Heading starts the package comment of every exported program.
const Heading = "This program was exported by tfrepl from "

// Write saves a program as main.go in dir, and makes dir a module unless it lies
// in one. An earlier export that differs is kept, since it may have been edited. used
// has the other modules that the cells import.
func Write(dir string, program []byte, used []modules.Module) (notes []string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "main.go")
	switch old, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist), bytes.Equal(old, program):
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(old, []byte("// "+Heading)):
		return nil, fmt.Errorf("%s exists and is no exported program; choose another folder", path)
	default:
		kept := path + ".1"
		for i := 2; exists(kept); i++ {
			kept = fmt.Sprint(path, ".", i)
		}
		if err := os.WriteFile(kept, old, 0o666); err != nil {
			return nil, err
		}
		notes = append(notes, "the earlier program is kept as "+filepath.Base(kept))
	}
	if err := replace.Bytes(path, program); err != nil {
		return notes, err
	}
	if root := moduleAround(dir); root != "" {
		return append(notes, missingRequirements(root, used)...), nil
	}
	more, err := writeModule(dir)
	if err == nil && len(used) > 0 {
		more, err = addRequirements(dir, program, used)
	}
	return append(notes, more...), err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// moduleAround returns the folder of the go.mod that dir lies under, or "".
func moduleAround(dir string) string {
	switch {
	case exists(filepath.Join(dir, "go.mod")):
		return dir
	case dir == filepath.Dir(dir):
		return ""
	}
	return moduleAround(filepath.Dir(dir))
}

const tidyNote = `run "go mod tidy" in the new module before building it`

var notInPath = regexp.MustCompile(`[^\w-]`)

// writeModule requires the tfrepl that is running: its checkout if that is still
// there, and else its version.
func writeModule(dir string) (notes []string, err error) {
	header := "module exported/" + notInPath.ReplaceAllString(filepath.Base(dir), "_") + "\n"
	_, file, _, _ := runtime.Caller(0)
	checkout := filepath.Join(file, "../../../..")
	ours, readErr := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if readErr != nil || !filepath.IsAbs(checkout) || strings.Contains(filepath.Base(checkout), "@") {
		text := header + "\ngo " + strings.TrimPrefix(symbols.GoVersion, "go") + "\n"
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == module && semver.IsValid(info.Main.Version) && semver.Build(info.Main.Version) == "" {
			text += fmt.Sprintf("\nrequire %s %s\n", module, info.Main.Version)
		}
		return []string{tidyNote}, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o666)
	}
	// With the checkout's own requirements and sums, it builds as it is.
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err != nil {
		return nil, err
	}
	_, requirements, _ := strings.Cut(string(ours), "\n")
	text := fmt.Sprintf("%s%s\nrequire %s v0.0.0\n\nreplace %[3]s => %s\n", header, requirements, module, modfile.AutoQuote(checkout))
	return nil, errors.Join(os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o666), os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o666))
}
