package console

import (
	"bytes"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chzyer/readline"
)

// A key is a character, one of readline's control or Meta codes, or one of ours.
type key struct {
	code rune
	text string // of keyPaste
}

const (
	keyEnter     = readline.CharEnter
	keyTab       = readline.CharTab
	keyEscape    = readline.CharEsc
	keyEnd       = readline.CharDelete // Ctrl-D
	keyInterrupt = readline.CharInterrupt
	keyNewline   = 'O' - '@' // Ctrl-O
	keyUndo      = '_' - '@' // Ctrl-_, which terminals also send for Ctrl-/
	keyPrefix    = 'X' - '@' // Ctrl-X
)

const (
	keyUnknown rune = -100 - iota
	keyPaste
	keyDelete
	keyBackTab
	keyRun    // Alt-Enter
	keyEditor // F2
)

func (k key) isText() bool { return k.code >= ' ' && !unicode.IsControl(k.code) }

const (
	pasteStart = "[200~"
	pasteEnd   = "\x1b[201~"
	// escapeDelay is how long the rest of a sequence may take to follow its Esc.
	escapeDelay = 100 * time.Millisecond
)

// sequences holds what terminals send after Esc.
var sequences = map[string]rune{
	"[A": readline.CharPrev, "[B": readline.CharNext, "[C": readline.CharForward, "[D": readline.CharBackward,
	"OA": readline.CharPrev, "OB": readline.CharNext, "OC": readline.CharForward, "OD": readline.CharBackward,
	"[H": readline.CharLineStart, "OH": readline.CharLineStart, "[1~": readline.CharLineStart, "[7~": readline.CharLineStart,
	"[F": readline.CharLineEnd, "OF": readline.CharLineEnd, "[4~": readline.CharLineEnd, "[8~": readline.CharLineEnd,
	"f": readline.MetaForward, "[1;5C": readline.MetaForward, "[1;3C": readline.MetaForward,
	"b": readline.MetaBackward, "[1;5D": readline.MetaBackward, "[1;3D": readline.MetaBackward,
	"d": readline.MetaDelete, "\x7f": readline.MetaBackspace,
	"[3~": keyDelete, "[Z": keyBackTab, "\r": keyRun, "OM": keyEnter, "OQ": keyEditor, "[12~": keyEditor,
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A decoder turns a raw terminal's bytes into keys.
type decoder struct {
	chunks  <-chan []byte
	pending []byte
	last    rune
}

// fill waits until n bytes are pending, and reports whether they came in time.
func (d *decoder) fill(n int, timeout <-chan time.Time) bool {
	for len(d.pending) < n {
		select {
		case chunk, ok := <-d.chunks:
			if !ok {
				return false
			}
			d.pending = append(d.pending, chunk...)
		case <-timeout:
			return false
		}
	}
	return true
}

// next returns false at the end of the input.
func (d *decoder) next() (key, bool) {
	for !utf8.FullRune(d.pending) {
		if !d.fill(len(d.pending)+1, nil) {
			return key{}, false
		}
	}
	code, size := utf8.DecodeRune(d.pending)
	previous := d.last
	d.pending, d.last = d.pending[size:], code
	switch {
	case code == '\n' && previous == '\r':
		return d.next()
	case code == '\n':
		return key{code: keyEnter}, true
	case previous == keyPrefix && code == readline.CharLineEnd:
		return key{code: keyEditor}, true
	case previous == keyPrefix && code == readline.CharCtrlU:
		return key{code: keyUndo}, true
	case code == keyEscape:
		return d.sequence()
	}
	return key{code: code}, true
}

func (d *decoder) sequence() (key, bool) {
	if !d.fill(1, time.After(escapeDelay)) || d.pending[0] == keyEscape || d.pending[0] == keyInterrupt {
		return key{code: keyEscape}, true
	}
	_, size := utf8.DecodeRune(d.pending)
	if d.pending[0] == '[' || d.pending[0] == 'O' {
		// Parameters run up to a final letter or tilde. A control key ends the wait.
		for d.fill(size+1, nil) && d.pending[size] >= ' ' {
			size++
			if d.pending[size-1] >= '@' {
				break
			}
		}
	}
	name := string(d.pending[:size])
	d.pending = d.pending[size:]
	if name == pasteStart {
		return d.paste()
	}
	if code, ok := sequences[name]; ok {
		return key{code: code}, true
	}
	return key{code: keyUnknown}, true
}

func (d *decoder) paste() (key, bool) {
	for searched := 0; !bytes.Contains(d.pending[searched:], []byte(pasteEnd)); {
		searched = max(0, len(d.pending)-len(pasteEnd))
		if !d.fill(len(d.pending)+1, nil) {
			return key{}, false
		}
	}
	text, rest, _ := bytes.Cut(d.pending, []byte(pasteEnd))
	d.pending = rest
	return key{code: keyPaste, text: newlines.Replace(string(text))}, true
}
