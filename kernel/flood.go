package kernel

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/interp/engine"
)

// A browser lays all of a cell's text out again for each message, so past these
// limits it would no longer take a click on the stop button.
const (
	textAllowance = 1 << 19 // bytes at once
	textRefill    = 2 << 10 // bytes a second, so that a long and steady log is never cut
	lineCost      = 32      // on top of its bytes, since layout goes by the line
	switchCost    = 4 << 10 // of each change between stdout and stderr, which begins an output

	freeDisplays = 1000 // after which a cell waits displayPause for each
	displayPause = 20 * time.Millisecond

	maxFloodFile = 1 << 30
	floodRedraw  = 500 * time.Millisecond
	tailLines    = 10
	tailSize     = 4 << 10
)

// A flood is what a cell has sent, and where its text goes once that is too much:
// to a file, of which a live note shows the end.
type flood struct {
	used     float64 // of textAllowance, at lastUse
	lastUse  time.Time
	shown    int // bytes, by the same measure
	displays int

	id     string // of the note; empty until the text is diverted
	file   *os.File
	fault  error // why the file does not get the rest
	size   int
	lines  int
	saved  int // lines
	tail   string
	redraw *time.Timer // nil while the note is up to date
}

func (f *flood) pace() time.Duration {
	f.displays++
	if f.displays > freeDisplays {
		return displayPause
	}
	return 0
}

// interval is how long text is gathered. It grows with what each message costs the
// browser, to a second.
func (f *flood) interval() time.Duration {
	return max(textInterval, time.Second*time.Duration(min(f.shown, textAllowance))/textAllowance)
}

// divert reports whether it has taken text, which is then not to be published.
func (o *output) divert(text string, switched bool) bool {
	f := &o.flood
	if f.id == "" {
		cost := len(text) + lineCost*strings.Count(text, "\n")
		if switched {
			cost += switchCost
		}
		f.used = max(0, f.used-textRefill*time.Since(f.lastUse).Seconds()) + float64(cost)
		f.lastUse = time.Now()
		if f.used <= textAllowance {
			f.shown += cost
			return false
		}
		f.id = rand.Text()
		f.file, f.fault = os.CreateTemp("", "tfrepl-output-*.txt")
		o.show(engine.Display, f.note())
	}
	f.add(text)
	if f.redraw == nil {
		f.redraw = time.AfterFunc(floodRedraw, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.showFlood()
		})
	}
	return true
}

func (f *flood) add(text string) {
	f.size += len(text)
	f.lines += strings.Count(text, "\n")
	f.tail += text[max(0, len(text)-tailSize):]
	f.tail = f.tail[max(0, len(f.tail)-tailSize):]
	if f.fault == nil && f.size > maxFloodFile {
		f.fault = fmt.Errorf("the limit is %d MB", maxFloodFile>>20)
	}
	if f.fault == nil {
		_, f.fault = f.file.WriteString(text)
	}
	if f.fault == nil {
		f.saved = f.lines
	}
}

func (f *flood) note() engine.Content {
	text := "[This is more text than a browser can show."
	if f.file != nil {
		text += fmt.Sprintf(" The rest is in %s: %s.", f.file.Name(), grid.Count(f.saved, "line"))
	}
	if f.fault != nil {
		text += fmt.Sprintf(" %s could not be saved: %v.", grid.Count(f.lines-f.saved, "further line"), f.fault)
	}
	tail := strings.Split(strings.TrimSuffix(strings.ToValidUTF8(f.tail, ""), "\n"), "\n")
	text += " It ends:]\n" + strings.Join(tail[max(0, len(tail)-tailLines):], "\n")
	return engine.Content{ID: f.id, Data: object{"text/plain": text}, Metadata: record.NotCompared()}
}

// showFlood brings the note up to date.
func (o *output) showFlood() {
	if f := &o.flood; f.redraw != nil {
		f.redraw.Stop()
		f.redraw = nil
		o.show(engine.Update, f.note())
	}
}

// endFlood gives a new allowance.
func (o *output) endFlood() {
	o.showFlood()
	if o.flood.file != nil {
		_ = o.flood.file.Close()
	}
	o.flood = flood{}
}
