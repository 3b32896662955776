package interp

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

func exportAndRun(t *testing.T, path string) (program, printed string) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	dir := t.TempDir()
	if _, err := Export(path, dir); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(dir + "/main.go")
	if formatted, err := format.Source(text); err != nil || !bytes.Equal(formatted, text) {
		t.Errorf("gofmt would change the program: %v", err)
	}
	out, err := exec.Command("go", "run", dir+"/main.go").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, out, text)
	}
	return string(text), string(out)
}

func saveNotebook(t *testing.T, notebook *ipynb.Notebook) string {
	path := filepath.Join(t.TempDir(), "a.ipynb")
	if err := notebook.Write(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// exportAndCompare holds the program of a script to what a session prints.
func exportAndCompare(t *testing.T, script string) (program string) {
	t.Helper()
	folder, _ := filepath.Abs("testdata/export")
	program, got := exportAndRun(t, filepath.Join(folder, script))
	printed := startSession(t).run(fmt.Sprintf("os.Chdir(%q)\n%%load %s", folder, script))
	if want := regexp.MustCompile(`(?m)^notice: .*\n`).ReplaceAllString(printed, ""); got != want {
		t.Errorf("the program printed\n%s\nand the cells\n%s\n%s", got, want, program)
	}
	return program
}

func TestAnExportedProgramDropsTracesAsItsCellsDo(t *testing.T) {
	t.Parallel()
	if program := exportAndCompare(t, "traces.txt"); !strings.Contains(program, "\trate = 3.0 // which the trace holds\n\ttf.DropTraces()\n") {
		t.Errorf("the program is\n%s", program)
	}
}

func TestAnExportedProgramPrintsWhatItsCellsDo(t *testing.T) {
	t.Parallel()
	program := exportAndCompare(t, "cells.txt")
	for _, readable := range []string{"\tx := 1 // stays in main\n", "\tx = x + 1\n", "\tx2 := ", "\t// grow gets a second body below.\n\tgrow = func("} {
		if !strings.Contains(program, readable) {
			t.Errorf("no %q in\n%s", readable, program)
		}
	}
}

func TestExportFollowsTagsAndKeepsProseAsText(t *testing.T) {
	t.Parallel()
	notebook := ipynb.New("*/ title\r\npanic(1)\n+build ignore\x00", "panic(2)", "n := 1\npanic(3)", "n + missing", "%timeit n++\n%time (n)+1\n%time len(\"\")\n_ = n",
		"%env WORD=\"a b\"\n%cd /\n%%\nhere, _ := os.Getwd()\nfmt.Println(n, here, os.Getenv(\"WORD\"))")
	notebook.Cells[0].Type = ipynb.Markdown
	notebook.Cells[1].AddTag("skip-execution")
	notebook.Cells[2].AddTag("raises-exception")
	notebook.Cells[3].AddTag("raises-exception")
	if program, got := exportAndRun(t, saveNotebook(t, notebook)); got != "3\n1 / a b\n" || strings.Contains(program, "go:build") {
		t.Errorf("it printed %q:\n%s", got, program)
	}
}

func TestExportTellsWhatAProgramCannotDo(t *testing.T) {
	for want, cells := range map[string][]string{
		"cell 2:1:1: undefined: y":           {"x := 1", "y"},
		"declares the method T.M again":      {"type T int\nfunc (T) M() {}", "func (T) M() { println() }"},
		"cell 2 declares rate again":         {"const rate = 1\nfunc f() int { return rate }", "const rate = 2"},
		"cell 2 declares f again":            {"func f[T any]() {}\nfunc g() { f[int]() }", "func f[T any]() { println() }"},
		"littleEndian not exported":          {"order := binary.LittleEndian\nfunc f() { _ = order }"},
		"T has the method String from the":   {"type T int\nT(1)", `func (T) String() string { return "" }`},
		"generic function G keeps its":       {"func G[T any]() {}\ng := G[int]", "func G[T any]() { println() }"},
		"the type T is named T2":             {"type T int", "type T string"},
		"cell 1: %who is left as a comment":  {"%who"},
		"cell 1: %load: it needs the name o": {"%load"},
	} {
		notes, err := Export(saveNotebook(t, ipynb.New(cells...)), t.TempDir())
		if told := fmt.Sprint(notes, err); !strings.Contains(told, want) {
			t.Errorf("%q: got %s, want %q", cells, told, want)
		}
	}
	if _, err := Export("missing.ipynb", t.TempDir()); !errors.Is(err, ErrUnreadable) {
		t.Errorf("a missing notebook gave %v", err)
	}
}

func TestExportNotesWhereAProgramMayDiffer(t *testing.T) {
	const fails = "// This cell raises an exception.\n"
	for _, test := range []struct {
		want  string // empty if there is to be no note
		cells []string
	}{
		{"cell 3: n is that of", []string{"n := 1", fails + "n := []string{}[n]", "println(n)"}},
		{"cell 3: n is that of", []string{"n := 1", "if true { return }\nvar n string", "println(n)"}},
		{"cell 3: n is that of", []string{"n := 1", "defer func() { recover() }()\nn := []string{}[n]", "println(n)"}},
		{"cell 3: n is that of", []string{"n := 1\nfunc f() int { return n }", fails + "n := []string{}[n]", "n := 2"}},
		{"cell 3: ans is that of", []string{"1", fails + "[]int{}[ans]", "ans"}},
		{"", []string{"n := 1", fails + "n := []int{}[n]\nm := n\nm", "println(n, m)"}},
		{"", []string{"n := 1", fails + "n := []string{}[n]\nn", "n := 2\nn"}},
		{"", []string{"n := 1", "f := func() int { return 1 }\nn := 0.5\nreturn", "n"}},

		{"U has the method a", []string{"type T int\nfunc (T) a() {}\ntype U struct{ T }\nU{}.a()", "func (U) a() {}"}},
		{"T has the method a", []string{"type T int\nvar v any = T(1)\n_, ok := v.(interface{ a() })", "func (T) a() {}"}},
		{"T has the method String", []string{"type T int\nfunc f() any { return T(1) }", "f()", `func (T) String() string { return "" }`}},
		{"", []string{"type T int\ntype U int\nfunc (T) a() {}\nT(U(1)).a()", "func (U) a() {}"}},
		{"", []string{"type T int\nfunc f() any { return T(1) }", `func (T) String() string { return "" }`}},

		{"cell 2: the flag n is defined again", []string{`n := flag.Int("n", 1, "")`, `flag.IntVar(n, "n", 2, "")`}},
		{"", []string{`flag.Int("n", 1, "")`, `flag.Set("n", "2")`, `flag.Int("m", 1, "")`}},
		{"cell 2: log.Fatalf would end", []string{`func f() { log.Fatalf("no") }`, fails + "f()"}},
		{"cell 1: os.Exit would end", []string{fails + "os.Exit(1)"}},
		{"", []string{"if false { os.Exit(1) }", fails + "panic(1)"}},
	} {
		notebook := ipynb.New(test.cells...)
		for i, code := range test.cells {
			if strings.HasPrefix(code, fails) {
				notebook.Cells[i].AddTag("raises-exception")
			}
		}
		notes, err := Export(saveNotebook(t, notebook), t.TempDir())
		told := strings.Join(slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, "go mod tidy") }), "\n")
		if err != nil || !strings.Contains(told, test.want) || test.want == "" && told != "" {
			t.Errorf("%q: got %q and %v, want %q", test.cells, told, err, test.want)
		}
	}
}

func TestExportLoadsFromTheFolderThatCellsHaveGoneTo(t *testing.T) {
	notebook := ipynb.New("%cd sub\n%load h.go", "%load h.go", "%cd sub\n%cd -", "%cd missing", "%cd link", "%cd ..\n%load h.go", "%cd made\n%cd ../../..\n%load h.go")
	notebook.Cells[3].AddTag("raises-exception")
	path := saveNotebook(t, notebook)
	dir := filepath.Dir(path)
	err := errors.Join(os.MkdirAll(dir+"/sub/inner", 0o777), os.Symlink("sub/inner", dir+"/link"))
	for name, code := range map[string]string{"h.go": "println(1)", "sub/h.go": "println(2)\n%cd inner", "sub/inner/h.go": "println(3)\n%cd ../.."} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(code), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Export(path, dir); err != nil {
		t.Fatal(err)
	}
	program, _ := os.ReadFile(dir + "/main.go")
	if got := fmt.Sprintf("%s", regexp.MustCompile(`println\(\d`).FindAll(program, -1)); got != "[println(2 println(3 println(2 println(1]" {
		t.Errorf("it loaded %s:\n%s", got, program)
	}
}

func TestExportLosesNoFile(t *testing.T) {
	dir := t.TempDir()
	export := func(code string) error {
		_, err := Export(saveNotebook(t, ipynb.New(code)), dir)
		return err
	}
	if err := errors.Join(export("println(1)"), export("println(2)"), export("println(2)")); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(dir + "/main.go*")
	earlier, _ := os.ReadFile(dir + "/main.go.1")
	if len(files) != 2 || !bytes.Contains(earlier, []byte("println(1)")) {
		t.Errorf("got %v, and the earlier program is\n%s", files, earlier)
	}

	mine := []byte("package mine\n")
	if err := os.WriteFile(dir+"/main.go", mine, 0o666); err != nil {
		t.Fatal(err)
	}
	err := export("println(3)")
	if after, _ := os.ReadFile(dir + "/main.go"); err == nil || !slices.Equal(after, mine) {
		t.Errorf("got %v, and main.go holds\n%s", err, after)
	}
}

func TestAnExportIsAModuleUnlessItLiesInOne(t *testing.T) {
	dir, notebook := t.TempDir(), saveNotebook(t, ipynb.New("println(1)"))
	for _, into := range []string{dir + "/a b", dir + "/a b/inner"} {
		if _, err := Export(notebook, into); err != nil {
			t.Fatal(err)
		}
	}
	list := exec.Command("go", "list", "./...")
	list.Dir = dir + "/a b"
	if out, err := list.CombinedOutput(); err != nil || string(out) != "exported/a_b\nexported/a_b/inner\n" {
		t.Errorf("go list: %v\n%s", err, out)
	}
}
