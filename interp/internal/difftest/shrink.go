package difftest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// Shrink deletes statements and declarations for as long as the outputs differ.
func Shrink(m *Mismatch) (*Mismatch, error) {
	// Deleting many at once saves most runs, while the program is large.
	for _, count := range []int{16, 4, 1, 1} {
		lines := strings.SplitAfter(m.Program, "\n")
		for start := len(lines) - 1; start > 0; {
			var candidates []string
			var starts []int
			// Try a few per build. Going backwards removes uses before declarations.
			for len(candidates) < 4 && start > 0 {
				var rest []string
				rest, start = deleteBefore(lines, start, count)
				if len(rest) < len(lines) {
					candidates, starts = append(candidates, strings.Join(rest, "")), append(starts, start)
				}
			}
			if len(candidates) == 0 {
				break
			}
			results, err := Compare(candidates, m.Form)
			if err != nil {
				return nil, err
			}
			if i := slices.IndexFunc(results, func(m *Mismatch) bool { return m != nil }); i >= 0 {
				m, start = results[i], starts[i]
				lines = strings.SplitAfter(m.Program, "\n")
			}
		}
	}
	return m, nil
}

// deleteBefore deletes up to count statements that start before the given line,
// keeping the program well typed. It also returns the last line it looked at.
func deleteBefore(lines []string, start, count int) ([]string, int) {
	for count > 0 && start > 0 {
		start--
		if continuesStatement(lines[start]) {
			continue
		}
		end := start + 1
		for depth := indent(lines[start]); end < len(lines); end++ {
			if d := indent(lines[end]); d < depth || d == depth && !continuesStatement(lines[end]) {
				break
			}
		}
		if rest := slices.Concat(lines[:start], lines[end:]); wellTyped(strings.Join(rest, "")) {
			lines = rest
			count--
		}
	}
	return lines, start
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, "\t")) }

func continuesStatement(line string) bool {
	line = strings.TrimLeft(line, "\t")
	return strings.HasPrefix(line, "}") || strings.HasPrefix(line, "case ") || strings.HasPrefix(line, "default:")
}

func wellTyped(source string) bool {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.SkipObjectResolution)
	if err == nil {
		config := types.Config{Importer: symbols.Importer(symbols.Import)}
		_, err = config.Check("main", fset, []*ast.File{file}, nil)
	}
	return err == nil && strings.Contains(source, "func main()")
}
