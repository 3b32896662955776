// Package widget joins the two halves of display.Interact: the function, which is
// in the engine, and the controls, which the Jupyter kernel keeps. It imports
// nothing of ours, and is not part of the stable API.
package widget

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
)

// MIME is the key of a [Panel] in an output, whose other forms hold the function's
// first result. A kernel replaces it with a ViewMIME.
const MIME = "application/vnd.tfrepl.panel+json"

// ViewMIME is the key by which an output names a widget of ipywidgets.
const ViewMIME = "application/vnd.jupyter.widget-view+json"

// Command starts the cell by which a kernel passes on a [Change], as JSON.
const Command = "%widget_change"

// MaxPanels is how many panels answer to changes. Nothing tells when a notebook
// has dropped one, and each keeps its function's values alive.
const MaxPanels = 100

// Kind tells controls apart.
type Kind string

// The kinds of control.
const (
	IntSlider   Kind = "IntSlider"
	FloatSlider Kind = "FloatSlider"
	Dropdown    Kind = "Dropdown"
	Checkbox    Kind = "Checkbox"
	Text        Kind = "Text"
	Button      Kind = "Button"
)

// A Control is one input.
type Control struct {
	Kind  Kind
	Label string
	// Value is a slider's float64, a dropdown's index as one, a text box's string, a
	// checkbox's bool, or whether a button has just been pressed.
	Value          any
	Min, Max, Step float64
	Options        []string
}

// A Panel is the controls of one function.
type Panel struct {
	ID       string // of the updates that carry the function's later results
	Controls []Control
}

// A Change has a value for each control of a panel.
type Change struct {
	ID     string
	Values []any
}

type binding struct {
	id  string
	run func(values []any)
}

var bound struct {
	sync.Mutex
	latest []binding
}

// Bind has the changes of a panel call run.
func Bind(id string, run func(values []any)) {
	bound.Lock()
	defer bound.Unlock()
	bound.latest = append(bound.latest, binding{id, run})
	bound.latest = slices.Delete(bound.latest, 0, max(0, len(bound.latest)-MaxPanels))
}

// Apply calls the function that a change, given as JSON, is for.
func Apply(text string) error {
	var change Change
	if err := json.Unmarshal([]byte(text), &change); err != nil {
		return err
	}
	bound.Lock()
	latest := slices.Clone(bound.latest)
	bound.Unlock()
	i := slices.IndexFunc(latest, func(b binding) bool { return b.id == change.ID })
	if i < 0 {
		return errors.New("the function behind these controls is gone; run their cell again")
	}
	latest[i].run(change.Values)
	return nil
}
