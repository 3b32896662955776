package kernel

import (
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// Text is gathered for textInterval at least, or until something must follow it, because
// clients pay by the message. A cell that fills textBatch sooner waits out the
// interval, which holds an endless printer to a rate that clients can drain.
const (
	textInterval = 25 * time.Millisecond
	textBatch    = 256 << 10
)

// An output publishes on IOPub, in order. What goroutines print between cells
// goes to the last cell that was not silent.
type output struct {
	server  *wire.Server
	widgets widgets

	mu     sync.Mutex
	cell   *wire.Message // the request that output belongs to
	count  int
	silent bool
	result engine.Content
	flood  flood
	// watched is set if the client takes input. One that takes none, such as nbclient,
	// has nobody to draw for, and must store all that a replay will compare.
	watched bool

	stream string // of text
	text   strings.Builder
	due    time.Time // when text is to be published
	timer  *time.Timer
}

func newOutput(server *wire.Server) *output {
	o := &output{server: server}
	o.timer = time.AfterFunc(time.Hour, o.flush)
	o.timer.Stop()
	return o
}

// begin starts a cell's output. Of a silent cell, only the result is kept.
func (o *output) begin(request *wire.Message, count int, cell executeRequest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushLocked()
	o.silent, o.result = cell.Silent, engine.Content{}
	if !cell.Silent {
		o.endFlood()
		o.cell, o.count, o.watched = request, count, cell.AllowStdin
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endFlood()
	o.flushLocked()
}

// end publishes what is left of a cell's output, and returns its result.
func (o *output) end() engine.Content {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushLocked()
	o.showFlood()
	o.silent = false
	return o.result
}

// event takes output from the engine, and holds the engine back when clients lag.
func (o *output) event(event engine.Event) {
	time.Sleep(o.take(event))
	o.server.Pace()
}

// Write shows text on the cell's stderr.
func (o *output) Write(text []byte) (int, error) {
	o.event(engine.Event{Kind: engine.Stderr, Text: string(text)})
	return len(text), nil
}

// take returns how long the engine is to wait before its next event.
func (o *output) take(event engine.Event) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if event.Kind == engine.Result {
		o.result = event.Content
	}
	switch {
	case event.Kind == engine.Debug:
		o.publishLocked(o.cell, "debug_event", decodeObject(event.Text))
	case o.silent:
	case event.Kind == engine.Stdout:
		return o.print("stdout", event.Text)
	case event.Kind == engine.Stderr:
		return o.print("stderr", event.Text)
	case event.Kind == engine.Clear:
		o.endFlood()
		o.publishLocked(o.cell, "clear_output", object{"wait": event.Wait})
	default:
		o.show(event.Kind, event.Content)
		if event.Kind == engine.Display && o.watched {
			return o.flood.pace()
		}
	}
	return 0
}

func (o *output) print(stream, text string) time.Duration {
	if o.watched && o.divert(text, stream != o.stream) {
		return 0
	}
	if stream != o.stream {
		o.flushLocked()
	}
	if o.text.Len() == 0 {
		o.stream, o.due = stream, time.Now().Add(o.flood.interval())
		o.timer.Reset(o.flood.interval())
	}
	o.text.WriteString(text)
	if o.text.Len() < textBatch {
		return 0
	}
	o.flushLocked()
	return time.Until(o.due)
}

func (o *output) show(kind engine.Kind, content engine.Content) {
	publish := func(msgType string, fields object) { o.publishLocked(o.cell, msgType, fields) }
	if content.Data[widget.MIME] != nil {
		o.widgets.open(content, publish)
	}
	msgType, fields := "display_data", bundle(content)
	switch kind {
	case engine.Update:
		if o.widgets.update(content, publish) {
			return
		}
		msgType = "update_display_data"
	case engine.Result:
		msgType, fields["execution_count"] = "execute_result", o.count
	}
	if content.ID != "" {
		fields["transient"] = object{"display_id": content.ID}
	}
	publish(msgType, fields)
}

// bundle never has null for data or metadata, which clients refuse.
func bundle(content engine.Content) object {
	fields := object{"data": content.Data, "metadata": content.Metadata}
	for name, value := range fields {
		if len(value.(object)) == 0 {
			fields[name] = object{}
		}
	}
	return fields
}

// publish sends a message after the text that was printed before it.
func (o *output) publish(parent *wire.Message, msgType string, content object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishLocked(parent, msgType, content)
}

func (o *output) publishLocked(parent *wire.Message, msgType string, content object) {
	o.flushLocked()
	_ = o.server.Publish(parent, msgType, content) // content is plain, or was decoded from JSON
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushLocked()
}

func (o *output) flushLocked() {
	if text := o.text.String(); text != "" {
		o.timer.Stop()
		o.text.Reset()
		o.publishLocked(o.cell, "stream", object{"name": o.stream, "text": text})
	}
}
