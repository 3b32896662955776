package replay_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
	"github.com/tfrepl/tfrepl/kernel/replay/internal/compare"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

// The test is here for the comparison, which must be a replay's.
func TestExportedTutorialsPrintWhatWasRecorded(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a program for each")
	}
	const folder = "../../notebooks"
	paths, _ := filepath.Glob(folder + "/*.ipynb")
	if _, err := install.Ensure(t.Context(), os.Stderr); err != nil || len(paths) == 0 {
		t.Fatalf("%d notebooks: %v", len(paths), err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if strings.Contains(path, "modules") {
				t.Skip("it needs the network")
			}
			t.Parallel()
			dir := t.TempDir()
			if _, err := interp.Export(path, dir); err != nil {
				t.Fatal(err)
			}
			build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/program", dir+"/main.go")
			if out, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			program := exec.Command(dir + "/program")
			program.Dir, program.Stderr = folder, os.Stderr
			printed, err := program.Output()
			if err != nil {
				t.Fatal(err)
			}
			findRecorded(t, path, strings.Split(string(printed), "\n"))
		})
	}
}

// findRecorded looks among lines for the text of each output that a replay compares, in order.
func findRecorded(t *testing.T, path string, lines []string) {
	notebook, err := ipynb.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	stream := func(lines []string) []ipynb.Output {
		return []ipynb.Output{{Type: ipynb.Stream, Name: "stdout", Text: strings.Join(lines, "\n")}}
	}
	for i, cell := range notebook.Cells {
		// Text has fewer digits than the tensors that it shows.
		rules, _ := compare.Rules{Tolerance: record.Tolerance{Rel: 1e-3, Abs: 1e-3}}.With(notebook.Metadata)
		rules, _ = rules.With(cell.Metadata)
		for _, output := range cell.Outputs {
			text, _ := output.Data["text/plain"].(string)
			if output.Name == "stdout" {
				text = output.Text
			}
			isPicture := output.Data["image/png"] != nil || output.Data["image/svg+xml"] != nil // a program draws it in characters
			if text == "" || isPicture || cell.HasTag("nbval-ignore-output") || !record.IsCompared(output.Metadata) || strings.HasPrefix(cell.Source, "?") {
				continue
			}
			want, rest := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), lines
			for len(rest) >= len(want) && len(rules.Outputs(stream(want), stream(rest[:len(want)]))) > 0 {
				rest = rest[1:]
			}
			if len(rest) < len(want) {
				t.Fatalf("cell %d recorded\n%s\nbut the program goes on\n%s", i+1, text, strings.Join(lines[:min(len(lines), len(want)+20)], "\n"))
			}
			lines = rest[len(want):]
		}
	}
}
