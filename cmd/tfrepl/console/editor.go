package console

import (
	"io"
	"math"
	"slices"
	"unicode"

	"github.com/chzyer/readline"
)

// What the editor feeds readline: a byte that stands for the key being pressed,
// and one whose arrival shows that readline has finished with that key.
const (
	feedKey  = 'k'
	feedDone = '.'
)

// An editor drives readline a key at a time, so that it never reads ahead, and
// mirrors its buffer. The buffer is a whole cell, newlines included.
type editor struct {
	text   []rune
	cursor int

	entries []string // the history, oldest first
	recall  *recall  // nil unless Up has been pressed

	readline  *readline.Instance
	feed      io.Writer
	key       rune
	replacing bool // readline is to take text and cursor, not give them
	done      chan struct{}
}

func newEditor() *editor {
	fed, feed := io.Pipe()
	e := &editor{feed: feed, done: make(chan struct{})}
	// Nothing in this configuration can fail.
	e.readline, _ = readline.NewEx(&readline.Config{
		Stdin: fed, Stdout: io.Discard, Stderr: io.Discard,
		HistoryLimit: historyLimit + 1, DisableAutoSaveHistory: true, HistorySearchFold: true,
		FuncIsTerminal:      func() bool { return false },
		FuncGetWidth:        func() int { return math.MaxInt32 },
		FuncOnWidthChanged:  func(func()) {},
		FuncFilterInputRune: e.filter,
		Listener:            e,
	})
	e.readline.Terminal.KickRead()
	e.set(nil, 0)
	return e
}

func (e *editor) filter(fed rune) (rune, bool) {
	if fed == feedDone {
		e.done <- struct{}{}
		return fed, false
	}
	return e.key, true
}

// OnChange is readline's call after each key.
func (e *editor) OnChange(text []rune, cursor int, _ rune) ([]rune, int, bool) {
	if e.replacing {
		return slices.Clone(e.text), e.cursor, true
	}
	e.text, e.cursor = text, cursor
	return nil, 0, false
}

func (e *editor) press(key rune) {
	e.key = key
	_, _ = e.feed.Write([]byte{feedKey, feedDone}) // nobody closes the pipe
	<-e.done
}

// set replaces the buffer, and ends a search.
func (e *editor) set(text []rune, cursor int) {
	e.text, e.cursor, e.replacing = text, cursor, true
	e.press(readline.CharLineEnd)
	e.replacing = false
}

func (e *editor) replace(from, to int, text string) {
	inserted := []rune(text)
	e.set(slices.Concat(e.text[:from], inserted, e.text[to:]), from+len(inserted))
}

func (e *editor) insert(text string) { e.replace(e.cursor, e.cursor, text) }

// pressWithin presses a key as if the buffer held only text[from:to].
func (e *editor) pressWithin(from, to int, key rune) {
	whole := e.text
	e.set(whole[from:to], e.cursor-from)
	e.press(key)
	e.set(slices.Concat(whole[:from], e.text, whole[to:]), from+e.cursor)
}

// remember goes back to the end of the history, and adds entry unless it is empty.
func (e *editor) remember(entry string) {
	e.recall = nil
	if entry != "" {
		e.entries = append(e.entries, entry)
	}
	// With no file, neither call can fail.
	_ = e.readline.SaveHistory("")
	_ = e.readline.SaveHistory(entry)
}

// lineAt returns the bounds of the line that holds an offset.
func (e *editor) lineAt(offset int) (start, end int) {
	start, end = offset, offset
	for start > 0 && e.text[start-1] != '\n' {
		start--
	}
	for end < len(e.text) && e.text[end] != '\n' {
		end++
	}
	return start, end
}

// edit does what a key does in any text. It ignores the keys that would make
// readline end the input.
func (e *editor) edit(k key) {
	start, end := e.lineAt(e.cursor)
	switch k.code {
	case keyPaste:
		e.insert(k.text)
	case keyNewline:
		e.insert("\n")
	case keyDelete, keyEnd:
		if e.cursor < len(e.text) {
			e.press(readline.CharDelete)
		}
	case readline.CharLineStart, readline.CharLineEnd:
		e.pressWithin(start, end, k.code)
	case readline.CharCtrlU, readline.CharCtrlW, readline.MetaBackspace:
		if e.cursor == start {
			e.press(readline.CharBackspace)
		} else {
			e.pressWithin(start, e.cursor, k.code) // in the first word, readline would take the rest too
		}
	case readline.CharKill, readline.MetaDelete:
		if e.cursor == end {
			e.edit(key{code: keyDelete})
		} else {
			e.pressWithin(start, end, k.code)
		}
	case readline.CharTranspose:
		if end-start >= 2 {
			e.pressWithin(start, end, k.code)
		}
	case readline.CharPrev:
		e.moveToLine(start, start-1, -1)
	case readline.CharNext:
		e.moveToLine(start, end+1, +1)
	case readline.CharBackward, readline.CharForward, readline.MetaBackward, readline.MetaForward,
		readline.CharBackspace, readline.CharCtrlH, readline.CharCtrlY:
		e.press(k.code)
	default:
		if k.isText() {
			e.press(k.code)
		}
	}
}

// moveToLine moves from the line that begins at start to the one that holds
// target or, past either end of the cell, through the history.
func (e *editor) moveToLine(start, target, step int) {
	if target < 0 || target > len(e.text) {
		e.browse(step)
		return
	}
	from, to := e.lineAt(target)
	e.set(e.text, min(from+e.cursor-start, to))
}

func isBlank(text []rune) bool {
	return !slices.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
}
