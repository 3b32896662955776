package display

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/display/widget"
)

// A Control gives [Interact] one argument of its function.
type Control struct {
	spec    widget.Control
	options []any // of a dropdown
}

// Slider chooses a number from lo to hi, for a parameter of any integer or float
// type. It starts at lo. Its step is 1 for integers, and otherwise a power of ten
// that gives it at least a hundred steps.
func Slider(label string, lo, hi float64) *Control {
	checkRange("Slider", lo, hi)
	return &Control{spec: widget.Control{Kind: widget.FloatSlider, Label: oneLine(label), Value: lo, Min: lo, Max: hi}}
}

// Dropdown chooses among options, or among the elements of one slice, which are
// labelled as fmt prints them. It starts at the first.
func Dropdown(label string, options ...any) *Control {
	if len(options) == 1 && reflect.ValueOf(options[0]).Kind() == reflect.Slice {
		list := reflect.ValueOf(options[0])
		options = nil
		for _, option := range list.Seq2() {
			options = append(options, option.Interface())
		}
	}
	if len(options) == 0 {
		misuse("Dropdown", "got no option")
	}
	c := &Control{spec: widget.Control{Kind: widget.Dropdown, Label: oneLine(label), Value: 0.0}, options: slices.Clone(options)}
	for i, option := range options {
		name := oneLine(fmt.Sprint(option))
		if slices.Contains(c.spec.Options, name) { // a notebook tells them apart by their labels
			name += fmt.Sprintf(" (%d)", i+1)
		}
		c.spec.Options = append(c.spec.Options, name)
	}
	return c
}

// Checkbox gives a bool, which starts false.
func Checkbox(label string) *Control {
	return &Control{spec: widget.Control{Kind: widget.Checkbox, Label: oneLine(label), Value: false}}
}

// TextBox gives a string, which starts empty.
func TextBox(label string) *Control {
	return &Control{spec: widget.Control{Kind: widget.Text, Label: oneLine(label), Value: ""}}
}

// Button calls the function again. It gives a bool that is true in that call alone.
func Button(label string) *Control {
	return &Control{spec: widget.Control{Kind: widget.Button, Label: oneLine(label), Value: false}}
}

// Value sets what the control starts at: a number in a slider's range, one of a
// dropdown's options, a checkbox's bool or a text box's string.
func (c *Control) Value(v any) *Control {
	var value any
	switch given := reflect.ValueOf(v); c.spec.Kind {
	case widget.FloatSlider:
		if isReal(given) && c.spec.Min <= asFloat(given) && asFloat(given) <= c.spec.Max {
			value = asFloat(given)
		}
	case widget.Dropdown:
		i := slices.IndexFunc(c.options, func(option any) bool { return reflect.DeepEqual(option, v) })
		if i < 0 && isReal(given) { // a constant has become an int or a float64 on its way here
			i = slices.IndexFunc(c.options, func(option any) bool {
				return isReal(reflect.ValueOf(option)) && asFloat(reflect.ValueOf(option)) == asFloat(given)
			})
		}
		if i >= 0 {
			value = float64(i)
		}
	case widget.Checkbox, widget.Text:
		if reflect.TypeOf(v) == reflect.TypeOf(c.spec.Value) {
			value = v
		}
	}
	if value == nil {
		misuse("Value", "got %#v, which the control %q cannot have", v, c.spec.Label)
	}
	c.spec.Value = value
	return c
}

// Step sets the distance between two positions of a slider.
func (c *Control) Step(step float64) *Control {
	if c.spec.Kind != widget.FloatSlider {
		misuse("Step", "applies only to a slider")
	}
	if !(step > 0 && step <= c.spec.Max-c.spec.Min) {
		misuse("Step", "got %v; want more than 0, and at most the slider's range", step)
	}
	c.spec.Step = step
	return c
}

func isReal(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func asFloat(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }

// fittedTo returns a copy of c for a parameter of type t, or panics.
func (c *Control) fittedTo(t reflect.Type) Control {
	fitted, spec := *c, c.spec
	needed := append([]any{}, c.options...)
	switch {
	case spec.Kind == widget.Dropdown:
	case spec.Kind != widget.FloatSlider:
		needed = []any{spec.Value}
	case reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint():
		fitted.spec.Kind, fitted.spec.Step = widget.IntSlider, cmp.Or(spec.Step, 1)
		needed = []any{spec.Min, spec.Max, spec.Value, spec.Step}
	default:
		fitted.spec.Step = cmp.Or(spec.Step, math.Pow10(int(math.Floor(math.Log10(spec.Max/2-spec.Min/2)+math.Log10(2)+1e-9))-2))
		needed = []any{spec.Min, spec.Max}
	}
	for _, v := range needed {
		if _, ok := argument(v, t); !ok {
			misuse("Interact", "the control %q has the value %#v, which does not fit its parameter of type %v", spec.Label, v, t)
		}
	}
	return fitted
}

// argument converts v as Go converts a constant.
func argument(v any, t reflect.Type) (converted reflect.Value, ok bool) {
	given := reflect.ValueOf(v)
	switch {
	case !given.IsValid():
		return converted, false
	case given.Type().AssignableTo(t):
		return given, true
	case isReal(given) && isReal(reflect.Zero(t)):
		converted = given.Convert(t)
		return converted, converted.CanFloat() || asFloat(converted) == asFloat(given)
	case given.Kind() == t.Kind() && given.CanConvert(t):
		return given.Convert(t), true
	}
	return converted, false
}

// choice returns what one of the values of a widget.Control stands for.
func (c Control) choice(value any) any {
	if c.spec.Kind == widget.Dropdown {
		return c.options[int(value.(float64))]
	}
	return value
}
