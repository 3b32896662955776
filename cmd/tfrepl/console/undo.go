package console

import "unicode"

// A snapshot is the text being edited, at one moment.
type snapshot struct {
	text   string
	cursor int // in runes
}

func (e *editor) snapshot() snapshot { return snapshot{string(e.text), e.cursor} }

func (e *editor) restore(s snapshot) { e.set([]rune(s.text), s.cursor) }

// An undoList holds the earlier states of a cell. A word that was typed is one change.
type undoList struct {
	states []snapshot
	inWord bool
}

// note keeps the state from before a key, if that key changed the text.
func (u *undoList) note(before, after snapshot, k key) {
	isLetter := k.isText() && !unicode.IsSpace(k.code)
	if before.text != after.text && (!isLetter || !u.inWord) {
		u.states = append(u.states, before)
	}
	u.inWord = isLetter
}

func (u *undoList) undo(e *editor) {
	u.inWord = false
	if last := len(u.states) - 1; last >= 0 {
		e.restore(u.states[last])
		u.states = u.states[:last]
	}
}
