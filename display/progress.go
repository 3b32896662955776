package display

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
)

const (
	redrawPause = 250 * time.Millisecond
	// pausePerDrawing keeps drawing under a twentieth of the work's time.
	pausePerDrawing = 20
)

// Progress is a bar that tells how far some work has come and how long is left.
// It redraws four times a second at most, and [Progress.Finish] replaces it with
// one stable output. A replay never compares the bar, and a pipe never gets it.
// Its methods may be called from any goroutine.
type Progress struct {
	id, label string
	start     time.Time

	mu                sync.Mutex
	done, total       int
	detail            func() (string, any)
	due               time.Duration // when to redraw next, since start
	visible, finished bool
	drawing           bool
}

// NewProgress shows a bar for total steps; zero stands for an unknown number.
func NewProgress(label string, total int) *Progress {
	p := &Progress{id: rand.Text(), label: plain.Line(label), start: time.Now(), total: total, due: redrawPause}
	out := sink.Current()
	if to := out.Frontend(); to.Notebook || to.Terminal {
		p.visible = true
		out.Display(bar{label: p.label, total: total}.render(to).content(p.id))
	}
	return p
}

// Detail has each redraw call f, on the goroutine that reported the progress,
// for a note to put beside the bar and a value, or nil, to show under it.
func (p *Progress) Detail(f func() (note string, below any)) *Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.detail = f
	return p
}

// SetTotal changes the number of steps, for work whose size is learnt late.
func (p *Progress) SetTotal(total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total = total
}

// Add reports that n more steps are done. It is cheap unless a redraw is due.
func (p *Progress) Add(n int) {
	p.mu.Lock()
	p.done += n
	now := bar{label: p.label, done: p.done, total: p.total, elapsed: time.Since(p.start)}
	redraw := p.visible && !p.finished && !p.drawing && now.elapsed >= p.due
	p.drawing = p.drawing || redraw
	detail := p.detail
	p.mu.Unlock()
	if redraw {
		p.redraw(now, detail)
	}
}

func (p *Progress) redraw(now bar, detail func() (string, any)) {
	out := sink.Current()
	var drawn Bundle
	defer func() { // Deferred, since detail may panic or be interrupted.
		p.mu.Lock()
		defer p.mu.Unlock()
		if drawn.Data != nil && !p.finished {
			out.Update(drawn.content(p.id))
		}
		end := time.Since(p.start)
		p.drawing, p.due = false, end+max(redrawPause, min(pausePerDrawing*(end-now.elapsed), 2*time.Second))
	}()
	if detail != nil {
		now.note, now.below = detail()
	}
	drawn = now.render(out.Frontend())
}

// Finish replaces the bar with final or, if that is nil, with the label and the
// count of steps done. Only the first call counts, so it can also be deferred.
func (p *Progress) Finish(final any) {
	p.mu.Lock()
	again, last := p.finished, bar{done: p.done, total: p.total}
	p.finished = true
	p.mu.Unlock()
	if again {
		return
	}
	if final == nil {
		final = textBundle(strings.TrimSpace(p.label + " " + last.count()))
	}
	out := sink.Current()
	if b := render(final, out.Frontend()); p.visible {
		out.Update(b.content(p.id))
	} else {
		out.Display(b.content(""))
	}
}

func (p *Progress) render(sink.Frontend) Bundle { return textBundle("a progress bar; Add advances it") }

// bar is a Progress at one moment.
type bar struct {
	label, note string
	done, total int
	elapsed     time.Duration
	below       any
}

func (b bar) count() string {
	if b.total <= 0 {
		return plain.Count(b.done, "step")
	}
	return fmt.Sprintf("%d/%d", b.done, b.total)
}

func (b bar) status() string {
	parts := []string{b.count()}
	if b.done > 0 && b.done < b.total {
		left := time.Duration(min(float64(b.elapsed)*float64(b.total-b.done)/float64(b.done), 1<<62))
		parts = append(parts, max(left.Round(time.Second), time.Second).String()+" left")
	} else if b.elapsed > 0 {
		parts = append(parts, b.elapsed.Round(time.Second).String())
	}
	if b.note != "" {
		parts = append(parts, plain.Line(b.note))
	}
	return strings.Join(parts, " · ")
}

func (b bar) render(to sink.Frontend) Bundle {
	fraction := 0.0
	if b.total > 0 {
		fraction = max(0, min(float64(b.done)/float64(b.total), 1))
	}
	drawn := textBundle(b.line(fraction, textWidth(to)-1, to.Color))
	drawn.Metadata = record.NotCompared()
	var below Bundle
	if b.below != nil {
		to.Pictures = "" // A terminal would show the picture in place of the bar.
		below = render(b.below, to)
	}
	switch {
	case to.Notebook:
		markup := fmt.Sprintf(`<div`+record.NoMath+` style="font-variant-numeric:tabular-nums">%s <span style="display:inline-block;width:200px;margin:0 6px;border-radius:4px;background:rgba(128,128,128,.25)">`+
			`<span style="display:block;width:%.1f%%;height:8px;border-radius:4px;background:#3b82d6"></span></span> %s</div>`,
			plain.Markup(b.label), 100*fraction, plain.Markup(b.status()))
		if b.below != nil {
			markup += below.markup()
		}
		drawn.Data[mimeHTML] = markup
	case b.below != nil:
		drawn.Data[mimeText] = drawn.text() + "\n" + below.text()
	}
	return drawn
}

// line fits the bar in width columns, since a line that wraps cannot be redrawn.
func (b bar) line(fraction float64, width int, color bool) string {
	label, status := plain.Cut(b.label, width/3), b.status()
	if label != "" {
		label += " "
	}
	if b.total > 0 {
		length := min(24, width/4)
		full := int(fraction * float64(length))
		width -= length + 1
		return label + plain.Style("34").If(color, strings.Repeat("━", full)) +
			plain.Faint.If(color, strings.Repeat("─", length-full)) + " " + plain.Cut(status, width-plain.Width(label))
	}
	return label + plain.Cut(status, width-plain.Width(label))
}
