package console

import (
	"os"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine"
)

// maxBlocks bounds what is kept for redrawing, when output takes no rows.
const maxBlocks = 1000

// A block is one piece of output.
type block struct {
	id       string // of a live display
	text     string
	rows     int  // that it moves the cursor down
	picture  int  // the terminal's number for its picture, if any
	progress bool // a state that will pass
}

// show prints one event of the engine.
func (s *screen) show(event engine.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.out, s.erased())
	defer func() { s.write(s.out, s.drawn()) }()
	if event.Kind == engine.Clear {
		s.clearPending = true
	}
	if s.clearPending && !event.Wait {
		s.write(s.out, s.takeBack(0))
		s.clearPending = false
	}
	switch event.Kind {
	case engine.Stdout:
		s.print(s.out, event.Text)
	case engine.Stderr:
		s.print(s.err, event.Text)
	case engine.Display, engine.Result, engine.Update:
		s.display(event.Content, event.Kind == engine.Update)
	}
}

// Write prints p as a cell's standard error.
func (s *screen) Write(p []byte) (int, error) {
	s.show(engine.Event{Kind: engine.Stderr, Text: string(p)})
	return len(p), nil
}

// say prints a message of our own to standard error, on lines of its own.
func (s *screen) say(look style, message string) {
	s.mu.Lock()
	if s.errIsShown {
		message = s.paint(look, message)
	}
	if s.errIsShown && s.column > 0 {
		message = "\n" + message
	}
	s.mu.Unlock()
	s.show(engine.Event{Kind: engine.Stderr, Text: message + "\n"})
}

// endCell prints what was held back, and the cell's error if it has one.
func (s *screen) endCell(err *engine.Error) {
	s.mu.Lock()
	s.clearPending = false
	s.printHeld(true)
	s.mu.Unlock()
	if err == nil {
		return
	}
	headline, _, _ := strings.Cut(err.Message, "\n")
	for _, line := range err.Lines() {
		if strings.Contains(line, headline) {
			s.say(red, line)
		} else {
			s.say(plain, line)
		}
	}
}

func (s *screen) print(to *os.File, text string) {
	s.printHeld(false)
	s.write(to, text)
	if s.Terminal && (to == s.out || s.errIsShown) {
		s.keep(s.measured(text, s.column))
	}
}

// measured makes a block of text that starts at a column, and notes where it ends.
func (s *screen) measured(text string, column int) block {
	width, height := s.size()
	start, rest := position{column: column}, text
	if strings.Count(text, "\n") >= height { // out of reach, so its rows need no counting
		start, rest = position{row: height}, text[strings.LastIndex(text, "\n")+1:]
	}
	end := start.after(rest, width)
	s.column = end.column
	return block{text: text, rows: end.row}
}

// keep notes blocks that were written, and forgets those that have scrolled away.
func (s *screen) keep(blocks ...block) {
	_, height := s.size()
	s.recent = append(s.recent, blocks...)
	first, rows := len(s.recent), 0
	for first > max(0, len(s.recent)-maxBlocks) {
		rows += s.recent[first-1].rows
		if rows >= height {
			break
		}
		first--
	}
	s.recent = s.recent[first:]
}

// takeBack forgets recent[from:], and returns what erases it.
func (s *screen) takeBack(from int) string {
	rows, erase := 0, eraseBelow
	for _, b := range s.recent[from:] {
		rows += b.rows
		erase += s.pictureErased(b)
	}
	s.recent = s.recent[:from]
	if !s.Terminal {
		return ""
	}
	s.column = 0
	return move(rows, 0) + erase
}

// display shows content. A live display is redrawn where it stands, with what
// came after it, or shown again below if it has scrolled away.
func (s *screen) display(content engine.Content, update bool) {
	at := -1
	if update {
		at = slices.IndexFunc(s.recent, func(b block) bool { return b.id == content.ID })
	}
	text, _ := content.Data["text/plain"].(string)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if !s.Terminal {
		s.displayPlainly(block{id: content.ID, text: text, progress: !record.IsCompared(content.Metadata)}, at)
		return
	}

	var sequence string
	var after []block
	column := 0
	if at >= 0 {
		after, column = slices.Clone(s.recent[at+1:]), s.column
		sequence = s.takeBack(at)
	} else if s.column > 0 {
		s.print(s.out, "\n")
	}
	shown, ok := s.picture(content, text)
	if !ok {
		shown = s.measured(text, 0)
	}
	shown.id, s.column = content.ID, column
	blocks := append([]block{shown}, after...)
	for _, b := range blocks {
		sequence += b.text
	}
	s.write(s.out, sequence)
	s.keep(blocks...)
}

// displayPlainly holds back a live display, so that a log does not get its every state.
func (s *screen) displayPlainly(b block, replaces int) {
	switch {
	case replaces >= 0:
		s.recent[replaces] = b
	case b.id != "":
		s.recent = append(s.recent, b)
	default:
		s.print(s.out, b.text)
	}
}

func (s *screen) printHeld(evenProgress bool) {
	if s.Terminal {
		return
	}
	s.recent = slices.DeleteFunc(s.recent, func(b block) bool {
		due := evenProgress || !b.progress
		if due {
			s.write(s.out, b.text)
		}
		return due
	})
}
