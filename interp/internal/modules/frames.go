package modules

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A Frame is a call in the compiled code of an imported package.
type Frame struct {
	Function, File string
	Line           int
	Text           string // of that line, if the file can be read
}

// Frames returns the calls of imported packages among callers, as runtime.Callers
// has them, up to the interpreted function that made the outermost.
func Frames(callers []uintptr) (all []Frame) {
	const interpreter = "github.com/traefik/yaegi/"
	frames := runtime.CallersFrames(callers)
	for more := len(callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, _, _ := strings.Cut(frame.Function, "[") // type arguments have paths too
		last := strings.LastIndexByte(name, '/') + 1
		element, function, _ := strings.Cut(frame.Function[last:], ".")
		info, isImported := symbols.Lookup(name[:last] + strings.ReplaceAll(element, "%2e", "."))
		if strings.HasPrefix(name, interpreter) && len(all) > 0 {
			break
		}
		if !isImported {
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
