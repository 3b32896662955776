// Package difftest compares tfrepl with the Go compiler on whole programs, and
// shrinks those on which they differ. Its tests take random programs, and ones
// that put the standard library to work on a user's types. For a long run:
//
//	go test ./interp/internal/difftest -run Random -timeout 0 -programs 5000 -seed 1000 -keep DIR
//
// It needs the go command, and reaches the interpreter only through an engine.
package difftest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/difftest/randprog"
)

// A Mismatch is a program, the form in which it went wrong, and its two outputs.
type Mismatch struct {
	Program   string
	Form      Form
	Got, Want string
}

// Compare runs the programs in each form, and returns an entry for each program:
// nil if all forms print what the compiled one does. Two programs may share a
// top-level name only if it is main or ends in randprog.Suffix.
func Compare(programs []string, forms ...Form) ([]*Mismatch, error) {
	wants, err := compiled(programs)
	if err != nil {
		return nil, err
	}
	mismatches := make([]*Mismatch, len(programs))
	for i, program := range programs {
		for _, form := range forms {
			if got := interpreted(form(program)); got != wants[i] {
				mismatches[i] = &Mismatch{program, form, got, wants[i]}
				break
			}
		}
	}
	return mismatches, nil
}

var suffix = regexp.MustCompile(randprog.Suffix + `\b`)

// compiled returns each program's output. They are built as one binary, because
// linking takes longer than all else.
func compiled(programs []string) ([]string, error) {
	dir, err := os.MkdirTemp("", "difftest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	files := map[string]string{"go.mod": "module batch\ngo 1.26\n"}
	var mains []string
	for i, program := range programs {
		main := "main" + batchSuffix(i) + "()"
		files[fmt.Sprintf("p%d.go", i)] = strings.Replace(suffix.ReplaceAllString(program, batchSuffix(i)), "func main()", "func "+main, 1)
		mains = append(mains, main+`; os.Stdout.WriteString("`+separator+`")`)
	}
	files["main.go"] = "package main\nimport \"os\"\nfunc main() {\n" + strings.Join(mains, "\n") + "\n}\n"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return nil, err
		}
	}
	var stderr strings.Builder
	cmd := exec.Command("go", "run", "-gcflags=-N -l", ".") // twice as quick to build
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go run: %w\n%s", err, &stderr)
	}
	outputs := strings.Split(string(out), separator)
	for i := range programs {
		outputs[i] = strings.ReplaceAll(outputs[i], batchSuffix(i), randprog.Suffix)
	}
	return outputs, nil
}

const separator = "<end of program>"

func batchSuffix(i int) string { return fmt.Sprintf("_%dx", i) }

// unreadError is the one notice that is due, where a program looks at an error in the next cell.
var unreadError = regexp.MustCompile(`notice: .* is not nil, .*\n`)

// interpreted returns what the cells print in a fresh engine, up to the first failure.
func interpreted(cells []string) string {
	var out strings.Builder
	client := engine.Start(engine.Options{Output: func(event engine.Event) { out.WriteString(event.Text) }})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var failure []string
	for i, code := range cells {
		if err := client.Execute(ctx, engine.Cell{Code: code, Count: i + 1, Silent: true}, nil); err != nil {
			failure = err.Lines()
			break
		}
	}
	client.Close()
	return unreadError.ReplaceAllString(out.String(), "") + strings.Join(failure, "\n")
}

// FirstDifference shows the first line on which the outputs differ.
func (m *Mismatch) FirstDifference() string {
	got, want := strings.Split(m.Got+"\n<end>", "\n"), strings.Split(m.Want+"\n<end>", "\n")
	i := 0
	for got[i] == want[i] {
		i++
	}
	return fmt.Sprintf("line %d of the output\n got: %s\nwant: %s", i+1, got[i], want[i])
}
