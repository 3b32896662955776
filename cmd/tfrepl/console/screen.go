package console

import (
	"io"
	"math"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/tfrepl/tfrepl/interp/engine"
)

const eraseBelow = "\x1b[J"

// A screen is the one writer to the terminal, or to whatever stands in its place.
// Output may come from any goroutine, and goes above the text being edited.
type screen struct {
	engine.Frontend
	out, err   *os.File
	errIsShown bool // on the terminal too
	trueColour bool

	mu      sync.Mutex
	column  int   // where the output ended
	editing *view // drawn from there on
	lead    string
	// recent is what the running cell has shown that is still within reach. Without
	// a terminal, it is the live displays whose state has not been printed yet.
	recent       []block
	clearPending bool
	pictures     int
	lost         error // of a write to out, as on a full disk
}

func newScreen(out, err *os.File) *screen {
	s := &screen{out: out, err: err}
	if !term.IsTerminal(int(out.Fd())) || os.Getenv("TERM") == "dumb" {
		return s
	}
	s.Terminal, s.errIsShown = true, term.IsTerminal(int(err.Fd()))
	s.Color = os.Getenv("NO_COLOR") == ""
	if s.Color {
		s.Pictures = pictureProtocol()
		s.trueColour = os.Getenv("COLORTERM") == "truecolor" || os.Getenv("COLORTERM") == "24bit"
	}
	return s
}

// size returns the terminal's, or a usual one if the terminal does not say.
func (s *screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return max(width, 2), height
}

func (s *screen) frontend() engine.Frontend {
	frontend := s.Frontend
	if s.Terminal {
		frontend.Width, _ = s.size()
	}
	return frontend
}

func (s *screen) paint(look style, text string) string {
	if !s.Color {
		return text
	}
	return look.apply(text)
}

// write only notes its error: a broken pipe ends the process, and a lost terminal the session.
func (s *screen) write(to *os.File, text string) {
	if text == "" {
		return
	}
	if _, err := io.WriteString(to, text); err != nil && to == s.out {
		s.lost = err
	}
}

// control sends the terminal a sequence that does not move the cursor.
func (s *screen) control(sequence string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.out, sequence)
}

// erased returns what takes the edited text off the screen. The rows are counted
// anew, because a terminal that was made narrower has wrapped them.
func (s *screen) erased() string {
	if s.editing == nil || !s.Terminal {
		return ""
	}
	width, _ := s.size()
	return move(position{column: s.column}.after(s.lead, width).row, s.column) + eraseBelow
}

// drawn returns what puts the edited text on the screen.
func (s *screen) drawn() string {
	if s.editing == nil || !s.Terminal {
		return ""
	}
	width, height := s.size()
	start := ""
	if s.column >= width { // the cursor can't be sent back there
		start, s.column, s.recent = "\n", 0, nil
	}
	rows, cursor := s.editing.fit(s.column, width, height, s.Color)
	s.lead = strings.Join(append(rows[:cursor.row:cursor.row], ""), "\n")
	if cursor.row > 0 {
		s.lead += strings.Repeat(" ", cursor.column)
	} else {
		s.lead = strings.Repeat(" ", max(0, cursor.column-s.column))
	}
	return start + strings.Join(rows, "\n") + move(len(rows)-1-cursor.row, cursor.column)
}

// edit shows v in place of what was being edited.
func (s *screen) edit(v view) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Terminal {
		s.promptPlainly(v)
	}
	erased := s.erased()
	s.editing = &v
	s.write(s.out, erased+s.drawn())
}

// promptPlainly serves a terminal that echoes for itself: it prompts for each new line.
func (s *screen) promptPlainly(v view) {
	lines := func(v view) int { return strings.Count(string(v.text), "\n") }
	if s.editing == nil {
		s.write(s.err, v.prompt)
	} else if lines(v) > lines(*s.editing) {
		s.write(s.err, v.continuation())
	}
}

// commit ends the editing, and leaves all of v on the screen with a mark after it.
func (s *screen) commit(v view, mark string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Terminal {
		// The terminal wraps these rows itself, so that they can be copied whole.
		v.cursor = 0
		rows, _ := v.layout(s.column, math.MaxInt32, s.Color)
		s.write(s.out, s.erased()+strings.Join(rows, "\n")+mark+"\n")
		s.column, s.recent = 0, nil
	} else if mark != "" {
		s.write(s.err, "\n")
	}
	s.editing = nil
}

// stepAside takes the edited text away while f uses the terminal for good.
func (s *screen) stepAside(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.out, s.erased())
	f()
	s.column, s.recent = 0, nil
	s.write(s.out, "\r"+s.drawn())
}

func (s *screen) wipe() { s.stepAside(func() { s.write(s.out, "\x1b[H\x1b[2J") }) }

// redraw follows a change of size.
func (s *screen) redraw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Terminal {
		s.recent = nil
		s.write(s.out, s.erased()+s.drawn())
	}
}
