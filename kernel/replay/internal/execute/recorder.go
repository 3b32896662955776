package execute

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// What one cell may store, so that an endless printer does not exhaust memory.
const (
	maxText     = 16 << 20
	maxDisplays = 256 << 20
	// displayOverhead stands for what a display costs beyond its strings.
	displayOverhead = 4 << 10
)

// A place is where a display that may be updated is stored.
type place struct {
	cell  *ipynb.Cell
	index int
}

// A recorder turns the engine's events into the outputs of cells. What arrives
// between two cells goes to the earlier one.
type recorder struct {
	stdout, stderr io.Writer // nil for no echo

	mu           sync.Mutex
	cell         *ipynb.Cell
	stream       string          // of text
	text         strings.Builder // not yet in cell.Outputs
	textSize     int
	displaySize  int
	truncated    bool
	clearPending bool
	places       map[string][]place // by display ID
	unechoed     []string           // IDs of displays, whose last state alone is echoed
}

func newRecorder(stdout, stderr io.Writer) *recorder {
	return &recorder{stdout: stdout, stderr: stderr, places: map[string][]place{}}
}

func (r *recorder) begin(cell *ipynb.Cell) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flushLocked()
	r.cell, r.textSize, r.displaySize, r.truncated, r.clearPending = cell, 0, 0, false, false
}

// end stores the cell's error, if any, and reports whether output was left out.
func (r *recorder) end(err *engine.Error) (truncated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.truncated {
		r.add(ipynb.Output{Type: ipynb.Stream, Name: "stderr", Text: fmt.Sprintf(
			"\n[Further output was left out: a cell keeps %d MB of text and %d MB of displays.]\n", maxText>>20, maxDisplays>>20)})
	}
	if err != nil {
		r.clearIfPending()
		r.add(ipynb.Output{Type: ipynb.Error, ErrorName: err.Name, ErrorValue: err.Message, Traceback: err.Lines()})
	}
	for _, id := range r.unechoed {
		if places := r.places[id]; len(places) > 0 {
			last := places[len(places)-1]
			r.echo(last.cell.Outputs[last.index].Data)
		}
	}
	r.unechoed = nil
	return r.truncated
}

func (r *recorder) record(event engine.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch event.Kind {
	case engine.Stdout:
		r.print("stdout", r.stdout, event.Text)
	case engine.Stderr:
		r.print("stderr", r.stderr, event.Text)
	case engine.Display:
		r.show(ipynb.DisplayData, event.Content)
	case engine.Result:
		r.show(ipynb.ExecuteResult, event.Content)
	case engine.Update:
		r.update(event.Content)
	case engine.Clear:
		r.clearPending = true
		if !event.Wait {
			r.clearIfPending()
		}
	}
}

func (r *recorder) print(stream string, echo io.Writer, text string) {
	if echo != nil {
		_, _ = io.WriteString(echo, text) // the notebook is the record; the echo is a courtesy
	}
	r.clearIfPending()
	r.textSize += len(text)
	if r.textSize > maxText {
		r.truncated = true
		return
	}
	if stream != r.stream {
		r.flushLocked()
	}
	r.stream = stream
	r.text.WriteString(text)
}

func (r *recorder) show(outputType string, content engine.Content) {
	r.clearIfPending()
	delete(content.Data, widget.MIME) // controls need a kernel
	r.displaySize += displayOverhead
	for _, value := range content.Data {
		text, _ := value.(string)
		r.displaySize += len(text)
	}
	if r.displaySize > maxDisplays {
		r.truncated = true
		return
	}
	r.add(ipynb.Output{Type: outputType, Data: content.Data, Metadata: content.Metadata, ExecutionCount: r.cell.ExecutionCount})
	if content.ID == "" {
		r.echo(content.Data)
		return
	}
	r.update(content)
	r.places[content.ID] = append(r.places[content.ID], place{r.cell, len(r.cell.Outputs) - 1})
	r.unechoed = append(r.unechoed, content.ID)
}

func (r *recorder) update(content engine.Content) {
	for _, p := range r.places[content.ID] {
		output := &p.cell.Outputs[p.index]
		output.Data, output.Metadata = content.Data, content.Metadata
	}
}

func (r *recorder) echo(data map[string]any) {
	if text, ok := data["text/plain"].(string); ok && text != "" && r.stdout != nil {
		_, _ = fmt.Fprintln(r.stdout, strings.TrimSuffix(text, "\n"))
	}
}

func (r *recorder) clearIfPending() {
	if !r.clearPending {
		return
	}
	r.text.Reset()
	r.cell.Outputs, r.textSize, r.displaySize, r.truncated, r.clearPending, r.unechoed = nil, 0, 0, false, false, nil
	for id, places := range r.places {
		for len(places) > 0 && places[len(places)-1].cell == r.cell {
			places = places[:len(places)-1]
		}
		r.places[id] = places
		if len(places) == 0 {
			delete(r.places, id)
		}
	}
}

func (r *recorder) add(output ipynb.Output) {
	r.flushLocked()
	r.cell.Outputs = append(r.cell.Outputs, output)
}

// flush stores the text that has been collecting.
func (r *recorder) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flushLocked()
}

func (r *recorder) flushLocked() {
	if r.text.Len() > 0 {
		// Converting through runes replaces invalid bytes just as writing the file does.
		r.cell.Outputs = append(r.cell.Outputs, ipynb.Output{Type: ipynb.Stream, Name: r.stream, Text: string([]rune(r.text.String()))})
		r.text.Reset()
	}
}
