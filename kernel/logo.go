package kernel

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
)

// logoCells is the logo: a prompt and its cursor, made of a matrix's cells.
const logoCells = `
b....
.b...
..b..
.b...
b..oo`

// logos returns the kernelspec's pictures, by their file names.
func logos() map[string][]byte {
	const side, margin, pitch, cell = 32, 1, 6, 5 // in the smallest's pixels
	colours := map[rune]color.NRGBA{'b': {0x3b, 0x82, 0xd6, 0xff}, 'o': {0xee, 0x84, 0x28, 0xff}, '.': {0x80, 0x85, 0x8d, 0x30}}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %[1]d">`, side)
	pictures := map[int]*image.NRGBA{}
	for zoom := 1; zoom <= 2; zoom++ {
		pictures[zoom] = image.NewNRGBA(image.Rect(0, 0, side*zoom, side*zoom))
	}
	for y, row := range strings.Fields(logoCells) {
		for x, letter := range row {
			at, c := image.Pt(margin+x*pitch, margin+y*pitch), colours[letter]
			svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%d" height="%[3]d" rx="0.8" fill="#%02x%02x%02x%02x"/>`, at.X, at.Y, cell, c.R, c.G, c.B, c.A)
			for zoom, picture := range pictures {
				draw.Draw(picture, image.Rect(0, 0, cell*zoom, cell*zoom).Add(at.Mul(zoom)), image.NewUniform(c), image.Point{}, draw.Src)
			}
		}
	}
	files := map[string][]byte{"logo-svg.svg": append(svg, "</svg>\n"...)}
	for zoom, picture := range pictures {
		var file bytes.Buffer
		_ = png.Encode(&file, picture) // only an empty picture fails
		files[fmt.Sprintf("logo-%dx%[1]d.png", side*zoom)] = file.Bytes()
	}
	return files
}
