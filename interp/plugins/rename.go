package plugins

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// A Rename has a package compiled as if its files lay in another folder. The runtime
// takes two builds of a package for the same only if even those names agree.
type Rename struct {
	Package, Dir, Name string
	UsesCgo            bool
}

// toolFlag is this program's first argument when the go command runs its tools
// through it; the tool's own command line follows.
const toolFlag = "--tfrepl-tool"

// RenameFlags returns the build flags that do the renames.
func RenameFlags(renames []Rename) (flags []string) {
	for _, r := range renames {
		flags = append(flags, fmt.Sprintf(`-gcflags=%s="-trimpath=%s=>%s"`, r.Package, r.Dir, r.Name))
	}
	// That flag overrides the go command's own, without which the files that cgo writes
	// would keep the name of their temporary folder.
	if slices.ContainsFunc(renames, func(r Rename) bool { return r.UsesCgo }) {
		flags = append(flags, fmt.Sprintf(`-toolexec="%s" %s`, self(), toolFlag))
	}
	return flags
}

// runTool becomes the tool, with a rename added to the go command's own rules.
func runTool(args []string) {
	own := slices.Index(args, "-trimpath")
	rename := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-trimpath=") })
	if 0 <= own && own < rename {
		args[rename] += ";" + args[own+1]
	}
	program, err := exec.LookPath(args[0])
	if err == nil {
		err = syscall.Exec(program, args, os.Environ())
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// self names this program. Where the system can, it still does after an upgrade.
func self() string {
	running := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	if _, err := os.Stat(running); err == nil {
		return running
	}
	path, _ := os.Executable() // starting "" fails, and says so
	return path
}
