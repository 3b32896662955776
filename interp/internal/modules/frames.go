package modules

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A Frame is a call in the compiled code of an imported package.
type Frame struct {
	Function, File string
	Line           int
	Text           string // of that line, if the file can be read
}

// cellCode has what the names of the functions that run a cell's code start with.
var cellCode = []string{"github.com/traefik/yaegi/", ourModule + "/interp/", generatedPrefix}

// Frames returns the calls of imported packages between a panic and the innermost
// function of a cell's. callers is from runtime.Callers, in a deferred function.
func Frames(callers []uintptr) (all []Frame) {
	followsPanic := false
	frames := runtime.CallersFrames(callers)
	for more := len(callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, _, _ := strings.Cut(frame.Function, "[") // type arguments have paths too
		last := strings.LastIndexByte(name, '/') + 1
		element, function, _ := strings.Cut(frame.Function[last:], ".")
		info, isImported := symbols.Lookup(name[:last] + strings.ReplaceAll(element, "%2e", "."))
		switch {
		case name == "runtime.gopanic" && len(all) == 0: // the interpreter catches a panic and raises it again
			followsPanic = true
		case slices.ContainsFunc(cellCode, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
			followsPanic = false
		}
		if !isImported || !followsPanic {
			continue
		}
		found := Frame{Function: info.Name + "." + function, File: filepath.Join(info.Dir, path.Base(frame.File)), Line: frame.Line}
		text, _ := os.ReadFile(found.File)
		if lines := strings.Split(string(text), "\n"); 0 < frame.Line && frame.Line <= len(lines) {
			found.Text = lines[frame.Line-1]
		}
		all = append(all, found)
	}
	return all
}
