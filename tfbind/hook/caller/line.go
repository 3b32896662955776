package caller

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

var lineOfCaller atomic.Pointer[func() string]

// Line returns the line of the user's code that the calling goroutine is in, as
// "cell 1:3" or "main.go:12", or "" if it is in none.
func Line() string {
	if f := lineOfCaller.Load(); f != nil {
		return (*f)()
	}
	var room [64]uintptr
	for skip, n := 2, len(room); n == len(room); skip += n {
		n = runtime.Callers(skip, room[:])
		for _, pc := range room[:n] {
			if line := compiledLine(pc); line != "" {
				return line
			}
		}
	}
	return ""
}

// SetLine makes f answer for [Line].
func SetLine(f func() string) { lineOfCaller.Store(&f) }

var compiledLines sync.Map // a return address to its line

// compiledLine is "" for the tensor packages, and for those that they call back through.
func compiledLine(pc uintptr) string {
	if line, known := compiledLines.Load(pc); known {
		return line.(string)
	}
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	pkg, _, _ := strings.Cut(frame.Function, ".")
	ours := strings.HasPrefix(frame.Function, "github.com/tfrepl/tfrepl/tfbind/") && !strings.HasSuffix(frame.File, "_test.go")
	line := ""
	if !ours && !slices.Contains([]string{"runtime", "reflect", "slices", "maps", "iter", "sync"}, pkg) {
		line = fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
	}
	compiledLines.Store(pc, line)
	return line
}
