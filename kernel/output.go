package kernel

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// Text is gathered for textInterval, or until something must follow it, because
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
	cause  *wire.Message // the change of a control that is being run, if any
	count  int
	silent bool
	result engine.Content
	flood  flood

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
func (o *output) begin(request *wire.Message, count int, silent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushLocked()
	o.silent, o.result = silent, engine.Content{}
	if !silent {
		o.endFlood()
		o.cell, o.count = request, count
	}
}

func (o *output) setCause(request *wire.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cause = request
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
		if event.Kind == engine.Display {
			return o.flood.pace()
		}
	}
	return 0
}

func (o *output) print(stream, text string) time.Duration {
	if o.divert(text, stream != o.stream) {
		return 0
	}
	if stream != o.stream {
		o.flushLocked()
	}
	if o.text.Len() == 0 {
		o.stream, o.due = stream, time.Now().Add(textInterval)
		o.timer.Reset(textInterval)
	}
	if o.text.WriteString(text); o.text.Len() < textBatch {
		return 0
	}
	o.flushLocked()
	return time.Until(o.due)
}

func (o *output) show(kind engine.Kind, content engine.Content) {
	if content.Data[widget.MIME] != nil {
		o.widgets.open(content, func(msgType string, fields object) { o.publishLocked(o.cell, msgType, fields) })
	}
	parent, msgType, fields := o.cell, "display_data", bundle(content)
	switch kind {
	case engine.Update:
		parent, msgType = cmp.Or(o.cause, o.cell), "update_display_data"
	case engine.Result:
		msgType, fields["execution_count"] = "execute_result", o.count
	}
	if content.ID != "" {
		fields["transient"] = object{"display_id": content.ID}
	}
	o.publishLocked(parent, msgType, fields)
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
