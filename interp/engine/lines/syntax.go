package lines

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// IsValid reports whether a complete cell is free of syntax errors.
func IsValid(code string) bool {
	_, err := source.Parse("", code, func(int) bool { return true })
	return err == nil
}

// Format lays a cell out as gofmt does, and leaves its commands as they are.
func Format(code string) (string, error) {
	formatted, err := source.Format(code)
	if faults, ok := errors.AsType[source.Errors](err); ok && faults[0].Offset >= 0 {
		return "", fmt.Errorf("line %d: %w", 1+strings.Count(code[:faults[0].Offset], "\n"), err)
	}
	return formatted, err
}
