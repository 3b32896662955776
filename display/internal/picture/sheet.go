package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/internal/typeface"
	"github.com/tfrepl/tfrepl/display/record"
)

// A Sheet is a drawn grid that has yet to be lettered, by PNG or by SVG.
type Sheet struct {
	Look record.Look

	pixels *image.NRGBA
	// density is the pixels to a CSS pixel. It is 2 where text or the edges of
	// enlarged pixels would otherwise blur on a dense screen.
	density  int
	captions []caption
}

// Size is in CSS pixels.
func (s Sheet) Size() image.Point { return s.pixels.Rect.Size().Div(s.density) }

// Legible reports whether PNG can write every character.
func (s Sheet) Legible() bool {
	return !slices.ContainsFunc(s.captions, func(c caption) bool { return !typeface.Covers(c.text) })
}

// PNG writes the text into the pixels, and encodes them.
func (s Sheet) PNG() []byte {
	for _, c := range s.captions {
		d := xfont.Drawer{Dst: s.pixels, Src: image.NewUniform(shade.Ink()), Face: c.face, Dot: fixed.P(c.at.X, c.at.Y)}
		d.DrawString(c.text)
	}
	return Encode(s.pixels)
}

// SVG leaves the text to the viewer's fonts.
func (s Sheet) SVG() []byte {
	ink := shade.Ink()
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" font-family="%s" fill="rgb(%d,%d,%d)">
<image width="%[3]d" height="%[4]d" href="data:image/png;base64,%[9]s"/>
`, s.Size().X, s.Size().Y, s.pixels.Rect.Dx(), s.pixels.Rect.Dy(), typeface.Family, ink.R, ink.G, ink.B, base64.StdEncoding.EncodeToString(Encode(s.pixels)))
	for _, c := range s.captions {
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" font-size="%d">%s</text>`+"\n", c.at.X, c.at.Y, c.size, plain.Markup(c.text))
	}
	return append(svg, "</svg>\n"...)
}

// Encode gives an image as a PNG file.
func Encode(img image.Image) []byte {
	var b bytes.Buffer
	if err := png.Encode(&b, img); err != nil {
		panic(err) // Only an empty image fails.
	}
	return b.Bytes()
}

// A pen writes in the charts' typeface, at a size in pixels.
type pen struct {
	face xfont.Face
	size int
}

// A caption is text, with the start of its baseline.
type caption struct {
	pen
	text string
	at   image.Point
}

func newPen(size, density int) pen {
	face := typeface.Face(font.Length(size))
	return pen{face.FontFace(float64(72 * density)), size * density}
}

func (p pen) width(s string) int { return xfont.MeasureString(p.face, typeface.Padded(s)).Ceil() }

func (p pen) wrap(s string, width int) []string {
	const mostLines = 12
	return plain.Wrap(s, mostLines, func(line string) bool { return p.width(line) <= width })
}

// centre places s on the bottom of box, cut to its width.
func (p pen) centre(s string, box image.Rectangle) caption {
	for columns := min(plain.Width(s), 200); columns > 0 && p.width(s) > box.Dx(); columns-- {
		s = plain.Cut(s, columns)
	}
	return caption{p, s, image.Pt(box.Min.X+(box.Dx()-p.width(s))/2, box.Max.Y)}
}
