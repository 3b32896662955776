// Package display shows values: tensors as tables and pictures, data as charts,
// graphs as diagrams, and any other Go value as text.
//
// [Show] shows a value now; a cell's trailing expression is shown the same way.
// A view, such as [Plot] or [Image], chooses how. Its methods change it and
// return it, so they chain. A type draws itself by implementing [Displayer].
// [Live] and [Progress] change in place, and [Save] writes any of it to a file.
//
// In a notebook or the REPL, output goes to the front end. In a compiled program
// it is text on standard output. A view that is misused panics, as an op does.
//
// Of tfrepl's packages, display imports only its own sub-packages and those
// under tfbind that lie below nn.
package display

import (
	"fmt"
	"image"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/display/internal/govalue"
	"github.com/tfrepl/tfrepl/display/sink"
)

// A Displayer is a type that draws itself.
type Displayer interface {
	// Display returns what to show in the value's place: a view, [HTML], a
	// tensor, or anything else that [Show] takes.
	Display() any
}

// view is what this package's own views implement.
type view interface {
	render(to sink.Frontend) Bundle
}

// Show shows each value now.
func Show(values ...any) {
	out := sink.Current()
	for _, v := range values {
		out.Display(render(v, out.Frontend()).content(""))
	}
}

// Clear removes what the running cell has shown and printed so far. It waits
// for the next output, so that a loop that clears and shows does not flicker.
func Clear() { sink.Current().Clear(true) }

// Render returns the forms in which [Show] would show a value just now. Several
// values, such as the results of one call, make one bundle.
func Render(values ...any) Bundle {
	to := sink.Current().Frontend()
	if len(values) == 1 {
		return render(values[0], to)
	}
	items := make([]item, len(values))
	for i, v := range values {
		items[i] = item{value: v}
	}
	return renderItems("", items, len(items), to)
}

func render(v any, to sink.Frontend) Bundle {
	v = resolve(v)
	if isNil(v) {
		return textBundle(describeNil(v))
	}
	if b, ok := renderTensorFlow(v, to); ok {
		return b
	}
	if own, ok := v.(view); ok {
		return own.render(to)
	}
	if areImages(v) {
		return Image(v).render(to)
	}
	if _, isImage := v.(image.Image); isImage {
		return textBundle(fmt.Sprintf("an empty %T", v))
	}
	return textBundle(govalue.Format(v, textWidth(to)))
}

// areImages reports whether v is one Go image or several, and none is empty.
func areImages(v any) bool {
	images, _ := v.([]image.Image)
	if one, ok := v.(image.Image); ok {
		images = []image.Image{one}
	}
	return len(images) > 0 && !slices.ContainsFunc(images, func(img image.Image) bool { return isNil(img) || img.Bounds().Empty() })
}

// resolve follows Display methods to the value that is to be shown.
func resolve(v any) any {
	const maxSteps = 16 // A Display method may return its own receiver.
	for range maxSteps {
		d, ok := v.(Displayer)
		if !ok || isNil(v) {
			break
		}
		v = d.Display()
	}
	return v
}

func isNil(v any) bool {
	r := reflect.ValueOf(v)
	return v == nil || r.Kind() == reflect.Pointer && r.IsNil()
}

func describeNil(v any) string {
	if v == nil {
		return "nil"
	}
	return fmt.Sprintf("(%T)(nil)", v)
}

// textWidth is the columns that text may take. It is fixed in a notebook, which
// records the text.
func textWidth(to sink.Frontend) int {
	if to.Width > 0 && !to.Notebook {
		return to.Width
	}
	return 100
}
