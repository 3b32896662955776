package display

import (
	"encoding/base64"
	"fmt"
	"html"
	"maps"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/table"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
)

const (
	mimeText     = "text/plain"
	mimeHTML     = "text/html"
	mimeMarkdown = "text/markdown"
	mimeSVG      = "image/svg+xml"
	mimePNG      = "image/png"
)

// A Bundle is one value in several forms, of which a front end shows the richest
// that it can. Show one to send a notebook a MIME type that has no view.
type Bundle struct {
	// Data maps MIME types to a string for text, a []byte for binary types, or
	// whatever encoding/json takes for JSON types. A terminal prints text/plain.
	Data map[string]any
	// Metadata is the output's metadata in a notebook. It may be nil.
	Metadata map[string]any
}

// HTML returns markup for a notebook to show as it is; escape any text in it
// with html.EscapeString. A terminal prints the source.
func HTML(source string) Bundle { return sourceBundle(mimeHTML, source) }

// Markdown returns text for a notebook to format. A terminal prints the source.
func Markdown(source string) Bundle { return sourceBundle(mimeMarkdown, source) }

// SVG returns a drawing for a notebook to show. A terminal prints the source.
func SVG(source string) Bundle { return sourceBundle(mimeSVG, source) }

// Save writes one of the bundle's forms to a file, as [Save] does.
func (b Bundle) Save(path string) error { return Save(path, b) }

func sourceBundle(mime, source string) Bundle {
	b := textBundle(plain.Lines(source))
	b.Data[mime] = source
	return b
}

func textBundle(text string) Bundle { return Bundle{Data: map[string]any{mimeText: text}} }

// pictureBundle holds a PNG that a notebook is to show at the given size.
func pictureBundle(text string, png []byte, width, height int) Bundle {
	return Bundle{
		Data:     map[string]any{mimeText: text, mimePNG: png},
		Metadata: map[string]any{mimePNG: map[string]any{"width": width, "height": height}},
	}
}

// drawingBundle is like pictureBundle, for SVG.
func drawingBundle(text string, svg []byte, width, height int) Bundle {
	b := Bundle{
		Data:     map[string]any{mimeText: text, mimeSVG: string(svg)},
		Metadata: map[string]any{mimeSVG: map[string]any{"width": width, "height": height}},
	}
	b.Data[mimeHTML] = b.markup() // Until a notebook is trusted, Jupyter shows SVG only in an img.
	return b
}

// withLook tells a replay whether older recordings of the picture look the same.
func (b Bundle) withLook(look record.Look) Bundle {
	if b.Metadata == nil {
		b.Metadata = map[string]any{}
	}
	b.Metadata["tfrepl"] = look.Entry()
	return b
}

func (b Bundle) render(sink.Frontend) Bundle {
	if _, ok := b.Data[mimeText]; ok {
		return b
	}
	data := map[string]any{mimeText: "a bundle of " + plain.Count(len(b.Data), "form")}
	maps.Copy(data, b.Data)
	return Bundle{data, b.Metadata}
}

func (b Bundle) content(id string) sink.Content {
	return sink.Content{Data: b.Data, Metadata: b.Metadata, ID: id}
}

func (b Bundle) text() string {
	text, _ := b.Data[mimeText].(string)
	return text
}

// markup returns the richest form as HTML, to be part of something larger.
func (b Bundle) markup() string {
	if source, ok := b.Data[mimeHTML].(string); ok {
		return source
	}
	image := func(mime string, data []byte) string {
		size := ""
		if of, ok := b.Metadata[mime].(map[string]any); ok {
			if width, ok := of["width"].(int); ok {
				size = fmt.Sprintf(` width="%d"`, width)
			}
		}
		return fmt.Sprintf(`<img src="data:%s;base64,%s"%s alt="%s">`,
			mime, base64.StdEncoding.EncodeToString(data), size, html.EscapeString(plain.Cut(b.text(), 200)))
	}
	if source, ok := b.Data[mimeSVG].(string); ok {
		return image(mimeSVG, []byte(source))
	}
	if png, ok := b.Data[mimePNG].([]byte); ok {
		return image(mimePNG, png)
	}
	return `<div` + record.NoMath + ` style="` + table.Monospace + `;white-space:pre-wrap">` + html.EscapeString(b.text()) + "</div>"
}
