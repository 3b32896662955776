package console

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chzyer/readline"
)

func TestEditing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, keys, want string }{
		{"indents and outdents", "if a {\rswitch {\rcase b:\rc(\r1,\r)\r}\r} else {\r", `
In [1]: if a {
   ...:     switch {
   ...:     case b:
   ...:         c(
   ...:             1,
   ...:         )
   ...:     }
   ...: } else {
   ...:     ‸`},
		{"leaves a raw string alone", "f(`\r }", "\nIn [1]: f(`\n   ...:  }‸"},
		{"goes back to an earlier line", "f(\r1,\r" + up + up + end + "0,", "\nIn [1]: f(0,‸\n   ...:     1,\n   ...:"},
		{"Enter in the middle adds a line", "{\r}" + up + end + "\rx", "\nIn [1]: {\n   ...:     x‸\n   ...: }"},
		{"Enter runs one line from anywhere", "ab" + left + "\r", "\nIn [1]: ab\n\"ab\"\nIn [2]: ‸"},
		{"Alt-Enter runs what is unfinished", "f(\x1b\r", "\n\"f(\"\nIn [2]: ‸"},
		{"Ctrl-O adds a line to what is finished", "a" + ctrlO + "b\r", "\n\"a\\nb\"\nIn [2]: ‸"},
		{"CRLF is one Enter", "a\r\nb\n", "\nIn [2]: b\n\"b\"\nIn [3]: ‸"},
		{"kills within a line", "a" + ctrlO + "bcd" + ctrlO + "e" + up + ctrlK + home + ctrlY, "\nIn [1]: a\n   ...: cd‸b\n   ...: e"},
		{"Ctrl-U spares other lines", "a" + ctrlO + "bc" + ctrlU, "\nIn [1]: a\n   ...: ‸"},
		{"Ctrl-W spares what follows", "one two" + left + left + left + left + ctrlW, "\nIn [1]: ‸ two"},
		{"Ctrl-arrows move by words", "one two\x1b[1;5DX", "\nIn [1]: one X‸two"},
		{"Delete and NUL end nothing", del + "\x00a\x00" + ctrlT + ctrlD + "b\x1b[15~", "\nIn [1]: ab‸"},
		{"Ctrl-C drops a cell and Up finds it", "f(\r" + ctrlC + up, "\nIn [1]: f(^C\nIn [1]: f(‸"},
		{"undo takes back a word, a cut and a paste", "one two three" + ctrlW + "\x1b[200~a\rb\x1b[201~" + "\x1f\x1f\x18\x15", "\nIn [1]: one two ‸"},
		{"undo takes back a completion", "Rel\t\x1f", "\nIn [1]: Rel‸"},
		{"Up goes by what was typed", "ab\rxy\rac\rac\rz\ra" + up + up + up, "\nIn [6]: ab‸"},
		{"Down goes back to what was typed", "ab\rxy\ra" + up + down + "!", "\nIn [3]: a!‸"},
		{"wide characters", "世界🙂x" + left + left + left, "\nIn [1]: 世‸界🙂x"},
		{"wraps at the edge", strings.Repeat("x", 22), "\nIn [1]: " + strings.Repeat("x", 22) + "\n‸"},
		{"unwraps", strings.Repeat("x", 21) + "世界" + home + del, "\nIn [1]: ‸" + strings.Repeat("x", 20) + "世\n界"},
		{"an empty cell has no number", "\r \r", "\nIn [1]:\nIn [1]:\nIn [1]: ‸"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			term := open(t, 30, 20)
			term.Type(c.keys)
			term.Await(c.want[1:])
		})
	}
}

func TestEveryKeystrokeLeavesACleanScreen(t *testing.T) {
	t.Parallel()
	term := open(t, 20, 10)
	term.Type("f(世界世界世界世界\r")
	term.Await("hello", "In [1]: f(世界世界世", "界世界", "   ...:     ‸")
	term.Type(ctrlU + ctrlU + ctrlW)
	term.Await("hello", "In [1]: ‸")
	term.Type("x" + ctrlL)
	term.Until("a wiped screen", func() bool { return term.Screen() == "In [1]: x‸" })
}

func TestPaste(t *testing.T) {
	t.Parallel()
	term := open(t, 0, 0)
	rawHolds(t, term, bracketPastes)
	term.Paste("a\tMa\t\n\tb \x1bc\nc\n")
	term.Await("In [1]: a    Ma", "   ...:     b ␛c", "   ...: c", "   ...: ‸")
	term.Type("\r")
	term.Await(`"a\tMa\t\n\tb \x1bc\nc"`, "In [2]: ‸")
}

func TestACellTallerThanTheScreen(t *testing.T) {
	t.Parallel()
	term := open(t, 30, 4)
	term.Paste(strings.Repeat("add 1\n", 3000) + "state")
	term.Await("   ...: add 1", "   ...: state‸")
	if drawn := strings.Count(term.Raw(), "add"); drawn > 10 {
		t.Errorf("the paste drew %d lines on a screen of 4", drawn)
	}
	term.Type("\r")
	term.Await("3000", "In [2]: ‸")
}

func TestColour(t *testing.T) {
	t.Parallel()
	const code = "if len(\"s\") > 1 { // c"
	term := open(t, 60, 10)
	term.Type(code)
	term.Await("In [1]: " + code + "‸")
	rawHolds(t, term, magenta.apply("if")+" "+blue.apply("len")+"("+yellow.apply(`"s"`)+") > "+cyan.apply("1")+" { "+faint.apply("// c"))

	term = open(t, 60, 10, "NO_COLOR=1")
	term.Type(code + "\x1b\rfail no\rdescribe\r")
	awaitText(term, "Terminal:true Width:60 Color:false")
	if strings.Contains(term.Raw(), "\x1b[m") {
		t.Errorf("NO_COLOR is set, and the terminal got %q", term.Raw())
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	term := open(t, 60, 10)
	term.Type("世.R\t(x.M\t")
	term.Await("In [1]: 世.Relu(x.Ma‸", " MatMul  func MatMul()", " Max     func Max()", " Maximum func Maximum()")
	term.Type("\t\t\t" + backTab)
	term.Await("In [1]: 世.Relu(x.Max‸", " MatMul  func MatMul()", ">Max     func Max()", " Maximum func Maximum()")
	term.Type("\x1b")
	term.Await("In [1]: 世.Relu(x.Ma‸")
	term.Type("\t\t\r)" + backTab)
	term.Await("In [1]: 世.Relu(x.MatMul)‸", "help on 世.Relu(x.MatMul)")
	term.Type("\r\tz\t")
	term.Await("In [1]: 世.Relu(x.MatMul)", `"世.Relu(x.MatMul)"`, "In [2]:     z‸")
}

func TestHistory(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	first := open(t, 40, 20, "XDG_STATE_HOME="+state)
	first.Type("for {\rNeedle()\r}\rneedless\rlast\r" + ctrlD)
	if status := first.ExitCode(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	rawHolds(t, first, unbracketPastes)
	if info, err := os.Stat(filepath.Join(state, "tfrepl", "history")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history file is %v, %v; want one of mode 0600", info, err)
	}

	term := open(t, 40, 20, "XDG_STATE_HOME="+state)
	term.Type(up + up + up)
	term.Await("hello", "In [1]: for {", "   ...:     Needle()", "   ...: }‸")
	term.Type(down + down + down + "draft" + ctrlR + "needle")
	term.Await("hello", "In [1]: ‸needless", "search: needle")
	term.Type("X")
	term.Await("no match: needleX")
	term.Type(ctrlG)
	term.Await("hello", "In [1]: draft‸")
	term.Type(ctrlR + "needle" + ctrlR)
	term.Await("In [1]: for {", "   ...:     ‸Needle()", "   ...: }", "search: needle")
	term.Type(del + "\x1b\r")
	term.Await(`"for {\n\teedle()\n}"`, "In [2]: ‸")
	term.Type(ctrlR + "Needle(\r")
	term.Await(`"for {\n\tNeedle()\n}"`, "In [3]: ‸")
}

func TestTheHistoryFileStaysShortAndSurvivesDamage(t *testing.T) {
	file := historyFile(filepath.Join(t.TempDir(), "history"))
	var content strings.Builder
	for i := range 3 * historyLimit {
		fmt.Fprintf(&content, "%q\r\n", strconv.Itoa(i))
	}
	if err := os.WriteFile(string(file), []byte(content.String()+`"cut sh`), 0o600); err != nil {
		t.Fatal(err)
	}
	entries := file.load()
	if len(entries) != historyLimit-1 || entries[len(entries)-1] != strconv.Itoa(3*historyLimit-1) {
		t.Errorf("got %d entries", len(entries))
	}
	if shorter, _ := os.ReadFile(string(file)); len(shorter) > content.Len()/2 || !slices.Equal(file.load(), entries) {
		t.Errorf("the file has %d bytes of %d, or other entries", len(shorter), content.Len())
	}
}

func TestRandomKeysNeverUpsetTheEditor(t *testing.T) {
	codes := []rune{'a', ' ', '世', '\u0301', keyNewline, keyDelete, keyUnknown, readline.MetaBackward, readline.MetaForward, readline.MetaDelete}
	for control := range ' ' {
		codes = append(codes, control)
	}
	random := rand.New(rand.NewPCG(1, 2))
	e := newEditor()
	e.remember("an\nentry")
	for range 10000 {
		e.edit(key{code: codes[random.IntN(len(codes))]})
		rows, cursor := view{prompt: "In [1]: ", text: e.text, cursor: e.cursor}.fit(0, 12, 3, true)
		if end := (position{}).after(strings.Join(rows, "\n"), 12); end.row != len(rows)-1 || end.row >= 3 || cursor.row > end.row || cursor.column >= 12 {
			t.Fatalf("%q is drawn as %q with the cursor at %v", string(e.text), rows, cursor)
		}
	}
}

func TestEditingInTheUsersEditor(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "an editor")
	if err := os.WriteFile(script, []byte(`printf 'append: '; read -r line; [ -n "$line" ] && echo "$line" >>"$1"`), 0o666); err != nil {
		t.Fatal(err)
	}
	term := open(t, 200, 20, "VISUAL=", "EDITOR=sh '"+script+"'")
	term.Type("first\x1bOQ")
	term.Await("append: ‸")
	term.Type("second\r")
	term.Await("In [1]: first", "   ...: second‸")
	term.Type("\x18\x05")
	term.Await("append: second", "append: ‸")
	term.Type("\r")
	awaitText(term, "the cell is unchanged")
	term.Type("\r")
	term.Await(`"first\nsecond"`, "In [2]: ‸")
}

func TestWhatAFailedEditorSavedIsKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	term := open(t, 300, 20, "TMPDIR="+dir, `VISUAL=f() { echo work >"$1"; false; }; f`)
	term.Type("\x1bOQ")
	awaitText(term, "what was saved is in "+dir)
	files, _ := filepath.Glob(dir + "/tfrepl-cell-*")
	if saved, err := os.ReadFile(strings.Join(files, " ")); string(saved) != "work\n" {
		t.Errorf("%q holds %q: %v", files, saved, err)
	}
}
