package kernel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/display/widget"
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/kernel/wire"
)

// This file speaks version 2.1 of ipywidgets' protocol, with the models of ipywidgets 8.
const widgetTarget = "jupyter.widget"

// A model is one widget, whose state a comm keeps the same here and in the client.
type model struct {
	id      string
	state   object
	panel   *panel
	control *widget.Control // nil unless it is one
}

type panel struct {
	widget.Panel
	models []*model
	// result is an Output widget. A display's id would not outlast a reload of the page.
	result  *model
	changed bool // since its function was last called
}

// widgets holds the panels that are alive, oldest first.
type widgets struct {
	mu     sync.Mutex
	panels []*panel
}

// A publisher sends a message on IOPub.
type publisher func(msgType string, content object)

// open makes the widgets of a panel, which content holds as JSON, and puts their
// view in its place.
func (w *widgets) open(content engine.Content, publish publisher) {
	p := new(panel)
	described, _ := json.Marshal(content.Data[widget.MIME]) // it was decoded from JSON
	delete(content.Data, widget.MIME)
	if json.Unmarshal(described, &p.Panel) != nil {
		return
	}
	add := func(name, view string, state object, control *widget.Control) (reference string) {
		m := &model{id: rand.Text(), panel: p, control: control, state: object{
			"_model_module": "@jupyter-widgets/controls", "_model_module_version": "2.0.0", "_model_name": name + "Model",
			"_view_module": "@jupyter-widgets/controls", "_view_module_version": "2.0.0", "_view_name": view + "View",
		}}
		maps.Copy(m.state, state)
		p.models = append(p.models, m)
		publish("comm_open", object{"comm_id": m.id, "target_name": widgetTarget, "data": object{"state": m.state, "buffer_paths": []any{}}})
		return "IPY_MODEL_" + m.id
	}
	// By default a label is cut to a few letters, and takes its room from the control.
	const base = "@jupyter-widgets/base"
	widest := 0
	for _, c := range p.Controls {
		widest = max(widest, grid.Width(c.Label))
	}
	style := add("DescriptionStyle", "Style", object{"_view_module": base, "description_width": "initial"}, nil)
	layout := add("Layout", "Layout", object{"_model_module": base, "_view_module": base, "width": fmt.Sprintf("calc(%dch + 300px)", widest)}, nil)
	children := []string{}
	for i, c := range p.Controls {
		children = append(children, add(string(c.Kind), string(c.Kind), stateOf(c, style, layout), &p.Controls[i]))
	}
	children = append(children, add("Output", "Output", object{
		"_model_module": "@jupyter-widgets/output", "_model_module_version": "1.0.0",
		"_view_module": "@jupyter-widgets/output", "_view_module_version": "1.0.0", "outputs": outputsOf(content),
	}, nil))
	p.result = p.models[len(p.models)-1]
	add("VBox", "VBox", object{"children": children}, nil)
	content.Data[widget.ViewMIME] = object{"model_id": p.models[len(p.models)-1].id, "version_major": 2, "version_minor": 0}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.panels = append(w.panels, p)
	if len(w.panels) > widget.MaxPanels {
		for _, m := range slices.Backward(w.panels[0].models) {
			publish("comm_close", object{"comm_id": m.id, "data": object{}})
		}
		w.panels = slices.Delete(w.panels, 0, 1)
	}
}

func outputsOf(content engine.Content) []object {
	content.Data = maps.Clone(content.Data)
	output := bundle(content)
	output["output_type"] = "display_data"
	return []object{output}
}

// update shows a later result of a panel's function, and reports whether content is one.
func (w *widgets) update(content engine.Content, publish publisher) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.panels, func(p *panel) bool { return p.ID == content.ID })
	if i >= 0 {
		result := w.panels[i].result
		result.state["outputs"] = outputsOf(content)
		result.send(publish, "update", object{"outputs": result.state["outputs"]})
	}
	return i >= 0
}

func (m *model) send(publish publisher, method string, state object) {
	publish("comm_msg", object{"comm_id": m.id, "data": object{"method": method, "state": state, "buffer_paths": []any{}}})
}

// A label is typeset whatever classes surround it, but a formula cannot span elements.
// The entity hides a dollar from the sanitizer, which looks for formulas in the markup.
var withoutMaths = strings.NewReplacer("$", "<span>&#36;</span>", `\`, `<span>\</span>`)

func stateOf(c widget.Control, style, layout string) object {
	if c.Kind == widget.Button { // whose label is plain text
		return object{"description": c.Label, "tooltip": c.Label}
	}
	state := object{
		"description": withoutMaths.Replace(html.EscapeString(c.Label)), "description_allow_html": true,
		"style": style, "layout": layout, valueKey(c.Kind): c.Value,
	}
	switch c.Kind {
	case widget.IntSlider, widget.FloatSlider:
		state["min"], state["max"], state["step"], state["continuous_update"] = c.Min, c.Max, c.Step, true
		if c.Kind == widget.FloatSlider {
			state["readout_format"] = ".6~g"
		}
	case widget.Dropdown:
		state["_options_labels"] = c.Options
	case widget.Checkbox:
		state["indent"] = false
	}
	return state
}

func valueKey(kind widget.Kind) string {
	if kind == widget.Dropdown {
		return "index"
	}
	return "value"
}

// canHave reports whether a value that a client sent suits the control.
func canHave(c *widget.Control, value any) bool {
	switch value := value.(type) {
	case float64:
		isWhole, inRange := value == math.Trunc(value), c.Min <= value && value <= c.Max
		return c.Kind == widget.FloatSlider && inRange || c.Kind == widget.IntSlider && inRange && isWhole ||
			c.Kind == widget.Dropdown && isWhole && 0 <= value && value < float64(len(c.Options))
	case bool:
		return c.Kind == widget.Checkbox
	case string:
		return c.Kind == widget.Text
	}
	return false
}

// receive takes a message on a comm, and reports whether that is a widget's.
func (w *widgets) receive(content json.RawMessage, publish publisher) bool {
	var message struct {
		ID   string `json:"comm_id"`
		Data struct {
			Method  string
			State   object
			Content struct{ Event string }
		}
	}
	_ = json.Unmarshal(content, &message) // what does not fit is left zero, and does nothing
	w.mu.Lock()
	defer w.mu.Unlock()
	models := w.models()
	i := slices.IndexFunc(models, func(m *model) bool { return m.id == message.ID })
	if i < 0 {
		return false
	}
	m := models[i]
	switch data := message.Data; {
	case data.Method == "request_state":
		m.send(publish, "update", maps.Clone(m.state))
	case m.control == nil:
	case data.Method == "custom" && data.Content.Event == "click" && m.control.Kind == widget.Button:
		m.control.Value, m.panel.changed = true, true
	case data.Method == "update":
		key := valueKey(m.control.Kind)
		if value, isSet := data.State[key]; canHave(m.control, value) {
			m.control.Value, m.state[key], m.panel.changed = value, value, true
			m.send(publish, "echo_update", object{key: value}) // for the other clients
		} else if isSet {
			m.send(publish, "update", object{key: m.state[key]})
		}
	}
	return true
}

func (w *widgets) models() (all []*model) {
	for _, p := range w.panels {
		all = append(all, p.models...)
	}
	return all
}

// takeChanges returns the latest values of each panel that has changed.
func (w *widgets) takeChanges() (changes []widget.Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.panels {
		if !p.changed {
			continue
		}
		change := widget.Change{ID: p.ID}
		for i, c := range p.Controls {
			change.Values = append(change.Values, c.Value)
			if c.Kind == widget.Button {
				p.Controls[i].Value = false
			}
		}
		changes, p.changed = append(changes, change), false
	}
	return changes
}

func (w *widgets) commInfo(request *wire.Message) (object, error) {
	var query struct {
		Target string `json:"target_name"`
	}
	err := json.Unmarshal(request.Content, &query)
	w.mu.Lock()
	defer w.mu.Unlock()
	comms := object{}
	for _, m := range w.models() {
		if query.Target == "" || query.Target == widgetTarget {
			comms[m.id] = object{"target_name": widgetTarget}
		}
	}
	return object{"comms": comms}, err
}

// commMessage takes a change of a control. While more such messages wait, it
// calls no function, so that a slider that is dragged runs only its latest value.
func (k *kernel) commMessage(ctx context.Context, request *wire.Message) (object, error) {
	var replies []object
	isOurs := k.output.widgets.receive(request.Content, func(_ string, content object) { replies = append(replies, content) })
	for _, content := range replies { // not under the widgets' lock, which output takes within its own
		k.output.publish(request, "comm_msg", content)
	}
	if !isOurs {
		_, _ = k.closeComm(request)
	}
	if next := k.peekOnShell(); next != nil && next.Header.Type == "comm_msg" {
		return nil, nil
	}
	for _, change := range k.output.widgets.takeChanges() {
		encoded, _ := json.Marshal(change) // its values were decoded from JSON
		failure := k.engine.Execute(ctx, engine.Cell{Code: widget.Command + " " + string(encoded), Aside: true}, nil)
		if failure != nil {
			lines := failure.Lines()
			if last := len(lines) - 1; last > 1 && strings.Contains(lines[last], widget.Command) {
				lines = lines[:last-1] // the outermost call, and its text, are not the user's
			}
			report := strings.Join(lines, "\n")
			k.output.event(engine.Event{Kind: engine.Update, Content: engine.Content{ID: change.ID, Data: object{"text/plain": report}}})
		}
	}
	return nil, nil
}
