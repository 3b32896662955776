package display

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An encoder gives the contents of a file.
type encoder func() ([]byte, error)

// filer is a view that has better forms for files than those it shows.
type filer interface {
	// addFormats adds them, under their extensions.
	addFormats(formats map[string]encoder)
}

// Save writes a view, or anything else that [Show] takes, to a file. The
// extension chooses the format: .html and .txt for everything, .png and .jpg
// for pictures and charts, .svg for charts and diagrams, .pdf for charts, and .md
// for Markdown. If the value has no such form, the error lists those it has.
func Save(path string, v any) error {
	formats := formatsOf(resolve(v))
	extension := strings.ToLower(filepath.Ext(path))
	encode, ok := formats[strings.Replace(extension, ".jpeg", ".jpg", 1)]
	if !ok {
		return fmt.Errorf("display.Save %s: this value can be saved as %s, not as %q",
			path, strings.Join(slices.Sorted(maps.Keys(formats)), ", "), extension)
	}
	data, err := encode()
	if err != nil {
		return fmt.Errorf("display.Save %s: %w", path, err)
	}
	err = replace.File(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return fmt.Errorf("display.Save %s: %w", path, err)
	}
	return nil
}

func formatsOf(v any) map[string]encoder {
	b := render(forFile(v), sink.Frontend{Notebook: true})
	formats := map[string]encoder{
		".txt":  func() ([]byte, error) { return []byte(render(v, sink.Frontend{}).text() + "\n"), nil },
		".html": func() ([]byte, error) { return []byte(page(b.markup())), nil },
	}
	for extension, mime := range map[string]string{".svg": mimeSVG, ".md": mimeMarkdown} {
		if source, ok := b.Data[mime].(string); ok {
			formats[extension] = func() ([]byte, error) { return []byte(source), nil }
		}
	}
	if data, ok := b.Data[mimePNG].([]byte); ok {
		formats[".png"] = func() ([]byte, error) { return data, nil }
		formats[".jpg"] = func() ([]byte, error) {
			img, err := png.Decode(bytes.NewReader(data))
			if err != nil {
				return nil, err
			}
			return encodeJPEG(img)
		}
	}
	if f, ok := v.(filer); ok && !isNil(v) {
		f.addFormats(formats)
	}
	return formats
}

// forFile returns a picture without the caption and the chequered ground that it
// has on a screen, and any other value as it is.
func forFile(v any) any {
	picture, ok := v.(*ImageView)
	if t, isTensor := v.(*tf.Tensor); isTensor && t.HasValue() && looksLikeImage(t) || areImages(v) {
		picture, ok = Image(v), true
	}
	if !ok || picture == nil {
		return v
	}
	transparent := *picture
	transparent.grid.Clear = true
	return &transparent
}

func page(markup string) string {
	return `<!DOCTYPE html>
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<body style="font:14px system-ui,sans-serif">
` + markup + "\n"
}

// encodeJPEG puts white behind img, since JPEG has no transparency.
func encodeJPEG(img image.Image) ([]byte, error) {
	opaque := image.NewRGBA(img.Bounds())
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, img, img.Bounds().Min, draw.Over)
	var b bytes.Buffer
	err := jpeg.Encode(&b, opaque, &jpeg.Options{Quality: 92})
	return b.Bytes(), err
}
