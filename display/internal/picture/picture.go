// Package picture arranges images as a labelled grid, enlarged without blur. It
// knows no TensorFlow; of ours it imports record and the other internal
// packages of display.
package picture

import (
	"image"
	"image/color"
	"math"

	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/record"
)

// Pixels is one image of a tensor, read where it lies. It has one channel for
// grey, three for colour, or either and one more for alpha.
type Pixels struct {
	Elements                record.Elements
	Offset                  int // of the first element
	Height, Width, Channels int
	Scale                   shade.Scale // from black to white
	Opaque                  float64     // the alpha that hides what is behind
}

// ColorModel implements image.Image.
func (p *Pixels) ColorModel() color.Model { return color.NRGBAModel }

// Bounds implements image.Image.
func (p *Pixels) Bounds() image.Rectangle { return image.Rect(0, 0, p.Width, p.Height) }

// At implements image.Image.
func (p *Pixels) At(x, y int) color.Color { return p.NRGBAAt(x, y) }

// NRGBAAt is like At, without allocating.
func (p *Pixels) NRGBAAt(x, y int) color.NRGBA {
	var buffer [4]float64
	values := buffer[:p.Channels]
	p.Elements.Reals(values, p.Offset+(y*p.Width+x)*p.Channels)
	var levels [4]uint8
	for i, v := range values {
		scale := p.Scale
		if i == p.Channels-1 && p.Channels%2 == 0 {
			scale = shade.Scale{Max: p.Opaque}
		}
		if math.IsNaN(v) {
			return shade.Missing()
		}
		levels[i] = uint8(math.Round(255 * scale.Fraction(v)))
	}
	switch p.Channels {
	case 1:
		return color.NRGBA{levels[0], levels[0], levels[0], 255}
	case 2:
		return color.NRGBA{levels[0], levels[0], levels[0], levels[1]}
	case 3:
		levels[3] = 255
	}
	return color.NRGBA{levels[0], levels[1], levels[2], levels[3]}
}

// paste draws src over the whole of the rectangle to. Each pixel there is the
// mean of those it covers, so enlarging repeats pixels and shrinking is smooth.
func paste(dst *image.NRGBA, to image.Rectangle, src image.Image) {
	at := func(x, y int) color.NRGBA { return color.NRGBAModel.Convert(src.At(x, y)).(color.NRGBA) }
	if direct, ok := src.(interface{ NRGBAAt(x, y int) color.NRGBA }); ok {
		at = direct.NRGBAAt
	}
	from := src.Bounds()
	cover := func(i, size, fromSize int) (first, end int) {
		first = i * fromSize / size
		return first, max(first+1, (i+1)*fromSize/size)
	}
	var last image.Rectangle
	var c color.NRGBA
	for y := range to.Dy() {
		y0, y1 := cover(y, to.Dy(), from.Dy())
		for x := range to.Dx() {
			x0, x1 := cover(x, to.Dx(), from.Dx())
			if covered := image.Rect(x0, y0, x1, y1).Add(from.Min); covered != last {
				last, c = covered, mean(at, covered)
			}
			dst.SetNRGBA(to.Min.X+x, to.Min.Y+y, c)
		}
	}
}

func mean(at func(x, y int) color.NRGBA, covered image.Rectangle) color.NRGBA {
	const mostSamples = 8 // across, which bounds the work for an image of any size
	var r, g, b, alpha, n int
	for y := covered.Min.Y; y < covered.Max.Y; y += (covered.Dy()-1)/mostSamples + 1 {
		for x := covered.Min.X; x < covered.Max.X; x += (covered.Dx()-1)/mostSamples + 1 {
			c := at(x, y)
			a := int(c.A)
			r, g, b, alpha, n = r+a*int(c.R), g+a*int(c.G), b+a*int(c.B), alpha+a, n+1
		}
	}
	if alpha == 0 {
		return color.NRGBA{}
	}
	return color.NRGBA{uint8(r / alpha), uint8(g / alpha), uint8(b / alpha), uint8(alpha / n)}
}

// underlay puts a chequer behind r, and reports whether any of it shows.
func underlay(dst *image.NRGBA, r image.Rectangle, side int) (shows bool) {
	for y := range r.Dy() {
		for x := range r.Dx() {
			c := dst.NRGBAAt(r.Min.X+x, r.Min.Y+y)
			if c.A == 255 {
				continue
			}
			ground, alpha := int(record.Chequer[(x/side+y/side)%2].Y), int(c.A)
			over := func(level uint8) uint8 { return uint8((int(level)*alpha + ground*(255-alpha) + 127) / 255) }
			dst.SetNRGBA(r.Min.X+x, r.Min.Y+y, color.NRGBA{over(c.R), over(c.G), over(c.B), 255})
			shows = true
		}
	}
	return shows
}
