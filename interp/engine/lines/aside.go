package lines

import (
	"slices"
	"strings"
)

var asides = []string{"%help", "%who", "%ops", "%restore", "%history", "%pwd", "%ls", "%list"}

// IsAside reports whether a cell only looks around, and so is no part of the work
// that is saved or restored.
func IsAside(code string) bool {
	code = strings.TrimSpace(code)
	name, _, _ := strings.Cut(code, " ")
	isQuestion := strings.HasPrefix(code, "?") || name == code && strings.HasSuffix(code, "?") && !strings.ContainsAny(code, "!%/")
	readsEnvironment := name == "%env" && len(strings.Fields(code)) <= 2 && !strings.Contains(code, "=")
	return !strings.Contains(code, "\n") && (isQuestion || readsEnvironment || slices.Contains(asides, name) || code == "%debug")
}
