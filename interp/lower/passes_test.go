package lower

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
)

var update = flag.Bool("update", false, "write what the passes do to the files in testdata")

// TestPasses compares the function f of each file in testdata, before and after the
// pass that the file is named for, with what the file says.
func TestPasses(t *testing.T) {
	names := []string{"build"}
	for _, pass := range passes {
		names = append(names, pass.name)
	}
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			path := "testdata/" + name + ".txtar"
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			archive := txtar.Parse(want)
			archive.Files = archive.Files[:1]
			titles := map[string]string{names[max(i-1, 0)]: "before"}
			titles[name] = "after"
			err = compileWatching(t, string(archive.Files[0].Data), func(pass string, f *function) {
				if titles[pass] != "" {
					archive.Files = append(archive.Files, txtar.File{Name: titles[pass], Data: []byte(listing(f, name == "annotate"))})
				}
			})
			got := txtar.Format(archive)
			switch {
			case err != nil:
				t.Fatal(err)
			case i > 0 && slices.Equal(archive.Files[1].Data, archive.Files[2].Data):
				t.Errorf("the pass does nothing to\n%s", got)
			case *update:
				if err := os.WriteFile(path, got, 0o666); err != nil {
					t.Fatal(err)
				}
			case !slices.Equal(got, want):
				t.Errorf("if this is right, run the test with -update:\n%s", got)
			}
		})
	}
}

// listing prints what is to run of f, and what the passes have decided about it.
func listing(f *function, withNotes bool) string {
	if f.lowered != nil {
		for _, block := range f.lowered.Blocks {
			defer func(all []ir.Statement) { block.Statements = all }(block.Statements)
			block.Statements = slices.DeleteFunc(slices.Clone(block.Statements), isAnnotation)
		}
		return f.lowered.String()
	}
	var text strings.Builder
	for _, block := range f.blocks {
		fmt.Fprintf(&text, "%d:\n", block.Index)
		for _, instruction := range f.instructions[block] {
			_, isNote := instruction.(*note)
			if withNotes || !isNote && instruction.Pos() >= 0 {
				fmt.Fprintf(&text, "\t%s\n", spell(f, instruction))
			}
		}
	}
	return text.String()
}

func isAnnotation(s ir.Statement) bool {
	switch s.(type) {
	case *ir.Step, *ir.Bind:
		return true
	}
	return false
}

func spell(f *function, instruction ssa.Instruction) string {
	if n, ok := instruction.(*note); ok && n.step != nil {
		return fmt.Sprint("note: line ", n.step.Line)
	} else if ok {
		return fmt.Sprint("note: ", n.local.Name, " is ", n.X.Name())
	}
	text := instruction.String()
	for _, operand := range operands(instruction) {
		if f.spreadOf[operand] != nil {
			var names []string
			for _, element := range f.spreadOf[operand] {
				names = append(names, element.Name())
			}
			text = strings.Replace(text, operand.Name()+"...", strings.Join(names, ", "), 1)
		}
	}
	value, ok := instruction.(ssa.Value)
	if !ok {
		return text
	}
	text = value.Name() + " = " + text
	if f.known[value].IsValid() {
		text += fmt.Sprint("  // starts as ", f.known[value])
	}
	if f.fused[value] {
		text += "  // fused"
	}
	return text
}

// TestABrokenPassIsCaught spoils what a pass has made, as a fault in it would.
func TestABrokenPassIsCaught(t *testing.T) {
	const source = "func f(a, b int) int { return (a + b) * a }"
	reschedule := func(change func(list []ssa.Instruction, sum int) []ssa.Instruction) func(*function) {
		return func(f *function) {
			list := slices.Clone(f.instructions[f.blocks[0]])
			sum := slices.IndexFunc(list, func(i ssa.Instruction) bool { return i.String() == "a + b" })
			f.instructions[f.blocks[0]] = change(list, sum)
		}
	}
	for _, c := range []struct {
		pass, want string
		spoil      func(*function)
	}{
		{"order", "runs twice", reschedule(func(list []ssa.Instruction, sum int) []ssa.Instruction { return slices.Insert(list, sum, list[sum]) })},
		{"order", "before an operand", reschedule(func(list []ssa.Instruction, sum int) []ssa.Instruction {
			list[sum], list[sum+1] = list[sum+1], list[sum]
			return list
		})},
		{"skip", "is lost", reschedule(func(list []ssa.Instruction, _ int) []ssa.Instruction { return list[:len(list)-1] })},
		{"spread", "it ends in", reschedule(func(list []ssa.Instruction, _ int) []ssa.Instruction { return append(list[1:], list[0]) })},
		{"tables", "though it is absorbed", func(f *function) { f.absorbed[f.instructions[f.blocks[0]][0]] = true }},
		{"translate", "runs off its end", func(f *function) { f.lowered.Blocks[0].Statements = nil }},
	} {
		err := compileWatching(t, source, func(pass string, f *function) {
			if pass == c.pass {
				c.spoil(f)
			}
		})
		if err == nil || !strings.Contains(err.Error(), "after the pass "+c.pass) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q after %s", err, c.want, c.pass)
		}
	}
}

func TestPastedDataIsAFewStatements(t *testing.T) {
	for typ, row := range map[string]string{
		"[]struct{ id int; tags []string }": `{%d, []string{"a", "b"}}`,
		"[]*struct{ at [2]int; v any }":     `{[2]int{%d, 1}, "a"}`,
		"[][]float64":                       `{%d, 0.5}`,
		"map[int]map[string]any":            `%d: {"list": []any{1, nil}, "none": map[int]int{}}`,
	} {
		var rows strings.Builder
		for i := range 300 {
			fmt.Fprintf(&rows, row+",\n", i)
		}
		statements := -1
		err := compileWatching(t, fmt.Sprintf("func f() %s { return %[1]s{\n%s} }", typ, &rows), func(pass string, f *function) {
			if pass == "registers" {
				statements = len(slices.Collect(f.lowered.Statements()))
			}
		})
		if err != nil || statements < 0 || statements > 10 {
			t.Errorf("%s takes %d statements: %v", typ, statements, err)
		}
	}
}
