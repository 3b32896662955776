package display

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/govalue"
	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/table"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// renderTensorFlow renders the values of package tf, and collections of tensors.
func renderTensorFlow(v any, to sink.Frontend) (b Bundle, ok bool) {
	switch v := v.(type) {
	case *tf.Tensor:
		b = renderTensor(v, to, to.Notebook)
		if b.Data[mimePNG] != nil {
			b.Data[mimeText] = b.text() + "\n" + plain.Faint.If(to.Color && !to.Notebook, numbersHint)
		}
		return b, true
	case *tf.Graph:
		return renderGraph(v.String(), v, to), true
	case *tf.Func:
		return renderFunc(v, to), true
	}
	return renderCollection(v, to)
}

const numbersHint = "display.Table(x) shows the numbers"

// renderTensor draws a picture's caption into it, unless that is to be markup.
func renderTensor(t *tf.Tensor, to sink.Frontend, captionAsMarkup bool) Bundle {
	if !t.HasValue() {
		text := plain.Line(t.String())
		if t.DType() == tf.Resource || t.DType() == tf.Variant {
			text += " (a handle that only ops can read)"
		}
		return textBundle(text)
	}
	view := Table(t)
	if !looksLikeImage(t) || !to.Notebook && to.Pictures == "" {
		return view.render(to)
	}
	var b Bundle
	view.array.read(func(e record.Elements) {
		measured := table.New(view.header, view.array.shape, e, table.Options{})
		picture, about := Image(view.array.tensor), append([]string{view.header}, measured.Range()...)
		if _, stretched := picture.sources[0].naturalScale(e); stretched {
			about = append(about, "contrast stretched") // Otherwise nothing would tell that these are not colours.
		}
		caption := strings.Join(append(about, measured.Warnings()...), " · ")
		if !captionAsMarkup {
			picture.grid.Caption = []string{caption, numbersHint}
		}
		b = picture.render(to)
		b.Data[mimeText] = measured.Caption(textWidth(to), to.Color && !to.Notebook)
		if to.Notebook {
			b.Data[record.MIME] = record.Of(view.array.shape, e)
		}
		if captionAsMarkup { // A notebook shows one form, so that must hold the picture too.
			b.Data[mimeHTML] = fmt.Sprintf(`<div>%s<div%s style="%s">%s<br><span style="%s">%s</span></div></div>`,
				b.markup(), record.NoMath, table.Monospace, plain.Markup(caption), table.Faint, numbersHint)
			b = b.withLook(record.Annotated)
		}
	})
	return b
}

// looksLikeImage accepts height × width × 3 or 4, but not the likes of
// float32[2,3,4], which is more often a small example than a tiny picture.
func looksLikeImage(t *tf.Tensor) bool {
	shape, least := t.Shape(), 8
	if t.DType() == tf.Uint8 {
		least = 2
	}
	return (t.DType().IsFloat() || t.DType().IsInteger()) &&
		len(shape) == 3 && min(shape[0], shape[1]) >= least && (shape[2] == 3 || shape[2] == 4)
}

// An item is one member of a collection.
type item struct {
	name  string
	value any
}

const (
	maxItemsShown    = 8   // in full
	maxItemsListed   = 100 // in one line each
	maxItemsRecorded = 1000
)

// renderCollection renders a slice, array or map of tensors, or a short one that
// holds nothing but views and tensors.
func renderCollection(v any, to sink.Frontend) (Bundle, bool) {
	r := reflect.ValueOf(v)
	_, speaks := v.(fmt.Stringer)
	if kind := r.Kind(); speaks || kind != reflect.Slice && kind != reflect.Array && kind != reflect.Map {
		return Bundle{}, false
	}
	noun := "tensor"
	if r.Type().Elem() != reflect.TypeFor[*tf.Tensor]() {
		noun = "value"
		if r.Len() == 0 || r.Len() > maxItemsListed || !holdsOnlyViews(r) {
			return Bundle{}, false
		}
	}
	var items []item
	if r.Kind() == reflect.Map {
		for _, entry := range govalue.FirstEntries(r, maxItemsRecorded) {
			items = append(items, item{oneLine(govalue.Format(entry.Key.Interface(), 1000)), entry.Value.Interface()})
		}
	} else {
		for i := range min(r.Len(), maxItemsRecorded) {
			items = append(items, item{"[" + strconv.Itoa(i) + "]", r.Index(i).Interface()})
		}
	}
	return renderItems(plain.Count(r.Len(), noun), items, r.Len(), to), true
}

func holdsOnlyViews(collection reflect.Value) bool {
	for _, element := range collection.Seq2() {
		switch element.Interface().(type) {
		case view, *tf.Tensor:
		default:
			return false
		}
	}
	return true
}

// renderItems puts items, the first of total, one under another in one bundle.
func renderItems(title string, items []item, total int, to sink.Frontend) Bundle {
	to.Pictures = "" // A terminal would show one picture in place of everything.
	nameWidth, headerWidth := 0, 0
	for _, it := range items[:min(len(items), maxItemsListed)] {
		nameWidth = max(nameWidth, min(plain.Width(it.name), 32))
		if t, ok := it.value.(*tf.Tensor); ok && t.HasValue() {
			headerWidth = max(headerWidth, min(len(header(t)), 32))
		}
	}
	var texts, markups []string
	add := func(name string, b Bundle) {
		text, markup := b.text(), b.markup()
		if name != "" {
			name = plain.Left(name, nameWidth)
			text = name + " " + text
			markup = fmt.Sprintf(`<div style="display:flex;gap:8px;%s"><div%s style="%s;white-space:pre">%s</div><div style="min-width:0">%s</div></div>`,
				table.Monospace, record.NoMath, table.Faint, plain.Markup(name), markup)
		}
		texts, markups = append(texts, text), append(markups, markup)
	}
	if title != "" {
		add("", textBundle(title))
	}
	var records []record.Tensor
	// A replay compares a record in place of the markup, so it must cover every picture.
	anyRecorded, allCovered, onlyText, anyPicture := false, true, true, false
	look := record.Plain
	for i, it := range items {
		var b Bundle
		t, isTensor := it.value.(*tf.Tensor)
		switch {
		case isTensor && total > maxItemsShown:
			b = briefTensor(t, headerWidth, textWidth(to)-max(nameWidth, plain.Width(it.name))-1, to)
		case isTensor && t != nil:
			b = renderTensor(t, to, false) // its markup stays as notebooks have recorded it
		default:
			b = render(it.value, to)
		}
		look = max(look, record.LookOf(b.Metadata))
		if i < maxItemsListed {
			add(it.name, b)
		}
		stored, ok := b.Data[record.MIME].(record.Tensor)
		if !ok {
			stored.Text = b.text()
		}
		records = append(records, stored.Named(cmp.Or(it.name, strconv.Itoa(i))))
		isPicture := b.Data[mimePNG] != nil || b.Data[mimeSVG] != nil
		anyRecorded, allCovered = anyRecorded || ok, allCovered && (ok || !isPicture)
		onlyText, anyPicture = onlyText && len(b.Data) == 1, anyPicture || isPicture
	}
	if total > maxItemsListed {
		add("", textBundle("… "+plain.Count(total-maxItemsListed, "")+" more"))
	}
	separator := "\n"
	if strings.Contains(strings.Join(texts, ""), "\n") {
		separator = "\n\n"
	} else if title == "" && !anyPicture {
		separator = ", "
	}
	all := textBundle(strings.Join(texts, separator))
	if !onlyText {
		all.Data[mimeHTML] = strings.Join(markups, "\n")
	}
	if anyRecorded && allCovered {
		all.Data[record.MIME] = record.Tensor{Items: records}
	}
	if anyPicture {
		all = all.withLook(look)
	}
	return all
}

// briefTensor gives a tensor one line.
func briefTensor(t *tf.Tensor, headerWidth, width int, to sink.Frontend) (b Bundle) {
	if !t.HasValue() {
		return render(t, to)
	}
	view := Table(t)
	view.array.read(func(e record.Elements) {
		b = textBundle(table.New(plain.Left(view.header, headerWidth+1), view.array.shape, e, table.Options{}).Line(width))
		if to.Notebook {
			b.Data[record.MIME] = record.Of(view.array.shape, e)
		}
	})
	return b
}
