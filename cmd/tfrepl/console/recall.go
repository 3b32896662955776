package console

import "strings"

// A recall is a walk through the entries of the history that start with a prefix.
// It lasts for as long as the entry that it shows is not changed.
type recall struct {
	draft  snapshot // what had been typed; the prefix is what stood before its cursor
	at     int      // the entry shown, or one past the last for the draft
	showed string
}

// browse goes to the next entry, back or forward, that starts with what was typed.
func (e *editor) browse(step int) {
	if e.recall == nil || e.recall.showed != string(e.text) {
		e.recall = &recall{draft: e.snapshot(), at: len(e.entries), showed: string(e.text)}
	}
	r := e.recall
	prefix := string([]rune(r.draft.text)[:r.draft.cursor])
	for at := r.at + step; at >= 0 && at <= len(e.entries); at += step {
		switch {
		case at == len(e.entries):
			e.restore(r.draft)
		case e.entries[at] != r.showed && strings.HasPrefix(e.entries[at], prefix):
			text := []rune(e.entries[at])
			e.set(text, len(text))
		default:
			continue
		}
		r.at, r.showed = at, string(e.text)
		return
	}
}
