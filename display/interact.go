package display

import (
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/display/widget"
)

// Interact shows controls, one for each parameter of the function f, and under
// them what f prints, shows and returns. In Jupyter, each change calls f again and
// replaces that; anywhere else f is called once, with the initial values.
//
//	display.Interact(func(gain float32) *tf.Tensor { return x.Mul(gain) },
//		display.Slider("gain", 0, 2).Value(1))
//
// If f's last result is an error, it is shown in place of the others unless it is
// nil. A panic in the first call fails the cell, and one in a later call is shown
// in place of the result. Either way the controls go on working.
func Interact(f any, controls ...*Control) {
	p := newPanel(f, controls)
	announced := widget.Panel{ID: p.id}
	var values []any
	var texts []string
	for _, c := range p.controls {
		announced.Controls, values = append(announced.Controls, c.spec), append(values, c.spec.Value)
		if c.spec.Kind != widget.Button {
			texts = append(texts, c.spec.Label+" = "+oneLine(fmt.Sprint(c.choice(c.spec.Value))))
		}
	}
	out := sink.Current()
	heading := textBundle(strings.Join(texts, ", "))
	if !out.Frontend().Notebook {
		heading.Metadata = record.NotCompared()
		out.Display(heading.content(""))
		Show(p.call(values)...)
		return
	}
	widget.Bind(p.id, func(values []any) { sink.Current().Update(p.gather(values).content(p.id)) })
	// One output has the controls, and the first result for whoever cannot draw them.
	first := heading
	defer func() { // also after a panic
		first.Data = maps.Clone(first.Data)
		first.Data[widget.MIME] = announced
		out.Display(first.content(""))
	}()
	first = p.gather(values)
}

// A panel is a function with its controls.
type panel struct {
	id       string
	function reflect.Value
	controls []Control
}

func newPanel(f any, controls []*Control) *panel {
	p := &panel{id: rand.Text(), function: reflect.ValueOf(f)}
	if p.function.Kind() != reflect.Func || p.function.IsNil() || p.function.Type().IsVariadic() {
		misuse("Interact", "got %T; want a function with a parameter for each control", f)
	}
	if t := p.function.Type(); t.NumIn() != len(controls) {
		misuse("Interact", "got %s for a %v; want one for each parameter", plain.Count(len(controls), "control"), t)
	}
	for i, c := range controls {
		if c == nil || c.spec.Kind == "" {
			misuse("Interact", "control %d is nil or zero; make it with Slider, Dropdown, Checkbox, TextBox or Button", i+1)
		}
		p.controls = append(p.controls, c.fittedTo(p.function.Type().In(i)))
	}
	return p
}

// call returns what is to be shown of the function's results.
func (p *panel) call(values []any) (results []any) {
	t := p.function.Type()
	arguments := make([]reflect.Value, len(p.controls))
	for i, c := range p.controls {
		arguments[i], _ = argument(c.choice(values[i]), t.In(i)) // the kernel passes only what the control can have
	}
	for _, result := range p.function.Call(arguments) {
		results = append(results, result.Interface())
	}
	last := len(results) - 1
	switch {
	case last < 0 || t.Out(last) != reflect.TypeFor[error]():
		return results
	case results[last] != nil:
		return []any{textBundle(plain.Lines(fmt.Sprint("error: ", results[last])))}
	}
	return results[:last]
}

// gather returns all that a call prints, shows and returns.
func (p *panel) gather(values []any) Bundle {
	gathered := &gatherer{Sink: sink.Current()}
	results := gathered.during(func() []any { return p.call(values) })
	var all []any
	printed := strings.TrimRight(gathered.printed.String(), "\n")
	if printed != "" {
		all = append(all, textBundle(printed+"\n")) // the newline keeps results off its line
	}
	for _, c := range gathered.shown {
		if record.IsCompared(c.Metadata) {
			all = append(all, Bundle{c.Data, c.Metadata})
		}
	}
	b := Render(append(all, results...)...)
	if printed != "" {
		b.Data[mimeText] = printed + strings.TrimPrefix(b.text(), printed+"\n")
	}
	return b
}

// A gatherer keeps what is printed and shown, in place of a notebook.
type gatherer struct {
	sink.Sink
	mu      sync.Mutex
	printed strings.Builder
	shown   []sink.Content
}

func (g *gatherer) during(f func() []any) []any {
	sink.Set(g)
	defer sink.Set(g.Sink)
	defer sink.DivertStdout(g)()
	return f()
}

// Write takes what is printed.
func (g *gatherer) Write(text []byte) (int, error) {
	const most = 64 << 10
	g.mu.Lock()
	defer g.mu.Unlock()
	if room := most - g.printed.Len(); room >= len(text) {
		g.printed.Write(text)
	} else if room >= 0 {
		g.printed.WriteString(string(text[:room]) + "\n… more was printed than the 64 KB that are shown")
	}
	return len(text), nil
}

func (g *gatherer) Display(c sink.Content) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shown = append(g.shown, c)
}

func (g *gatherer) Update(c sink.Content) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.IndexFunc(g.shown, func(shown sink.Content) bool { return shown.ID == c.ID }); i >= 0 {
		g.shown[i] = c
	} else {
		g.Sink.Update(c)
	}
}

func (g *gatherer) Clear(bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shown = nil
}
