package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxLogSize    = 4 << 20
	lastWordsSize = 8 << 10
	lastLines     = 4
)

// chatter matches the informational lines and warnings of TensorFlow's logger and
// of Abseil's.
var chatter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+: [IW]|[IW]\d{4} \d\d:\d\d:\d+\.\d+ +\d+) \S+:\d+\] .*\n` +
		`|WARNING: All log messages before absl::InitializeLog\(\).*\n`)
})

// dumpStart matches where the Go runtime, having said why it dies, goes on to
// list the interpreter's own stacks.
var dumpStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:goroutine \d+ gp=0x|runtime stack:$|PC=0x[0-9a-f]+ m=)`)
})

// fatalLine matches the line in which Go, C++ or TensorFlow says why it ends the
// process, and captures the reason.
var fatalLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:(?:\d{4}-\S+ \S+ F|F\d{4} \S+ +\d+) \S+:\d+\] (.+)|(fatal error: .+|terminate called .+(?:\n +what.+)?))`)
})

// nativeText sorts the child's standard error into what the user should see and
// what belongs in the log.
type nativeText struct {
	dumping bool
	tail    string
}

func (n *nativeText) filter(text string) string {
	var logged strings.Builder
	if n.dumping {
		Log(text)
		return ""
	}
	if strings.Contains(text, "] ") || strings.Contains(text, "absl::") {
		text = chatter().ReplaceAllStringFunc(text, func(line string) string {
			logged.WriteString(line)
			return ""
		})
	}
	if strings.Contains(text, "=0x") || strings.Contains(text, "runtime stack:") {
		if at := dumpStart().FindStringIndex(text); at != nil {
			logged.WriteString(text[at[0]:])
			text, n.dumping = text[:at[0]], true
		}
	}
	Log(logged.String())
	n.tail += text[max(0, len(text)-lastWordsSize):]
	n.tail = n.tail[max(0, len(n.tail)-lastWordsSize):]
	return text
}

// lastWords returns the reason for a crash, or else the last few lines of text.
func lastWords(text string) string {
	text = strings.ToValidUTF8(text, "")
	if reasons := fatalLine().FindAllStringSubmatch(text, -1); reasons != nil {
		last := reasons[len(reasons)-1]
		return strings.TrimRight(last[1]+last[2], "; ")
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(lines[max(0, len(lines)-lastLines):], "\n")
}

// LogFile returns the file that takes the library's informational lines and the
// stacks of a crashed engine.
func LogFile() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "tfrepl", "engine.log"), err
}

// Log appends to [LogFile]. It does its best: no cell should fail for want of a log.
func Log(text string) {
	if text == "" {
		return
	}
	path, err := LogFile()
	if err != nil {
		return
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".old")
	}
	if log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = log.WriteString(text)
		_ = log.Close()
	}
}
