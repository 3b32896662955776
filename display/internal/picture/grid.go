package picture

import (
	"cmp"
	"image"
	"math"

	"github.com/tfrepl/tfrepl/display/record"
)

// Sizes in CSS pixels.
const (
	gridWidth   = 760
	soleSide    = 256 // that a lone small image is enlarged towards
	longestSide = 1024
	spacing     = 8
	labelHeight = 18
	titleHeight = 26 // of one line
	titlePitch  = 18
	chequerSide = 8
)

// A Grid is one or more images, none empty.
type Grid struct {
	Images  []image.Image
	Labels  []string // none, or one plain line for each image
	Title   string
	Caption []string // plain lines, under the images
	Clear   bool     // transparent pixels stay so, and get no chequered ground
	Columns int      // chosen if zero
	Zoom    int      // chosen if zero
}

// size is the least that holds any of the images.
func (g Grid) size() image.Point {
	var all image.Rectangle
	for _, img := range g.Images {
		all = all.Union(image.Rectangle{Max: img.Bounds().Size()})
	}
	return all.Max
}

// place centres an image in a tile, at the scale that all the images share.
func (g Grid) place(img image.Image, corner, tile image.Point) image.Rectangle {
	own, full := img.Bounds().Size(), g.size()
	size := image.Pt(max(1, own.X*tile.X/full.X), max(1, own.Y*tile.Y/full.Y))
	return image.Rectangle{Max: size}.Add(corner).Add(tile.Sub(size).Div(2))
}

func (g Grid) columns() int {
	n := len(g.Images)
	switch {
	case g.Columns > 0:
		return min(g.Columns, n)
	case n <= 8 && (n <= 4 || g.size().X <= 64):
		return n
	case g.size().X > 64:
		return min((n+1)/2, max(4, int(math.Sqrt(float64(n)))))
	case n%10 == 0 && n%8 != 0:
		return 10
	}
	return 8
}

// tile returns an image's size in the grid: a whole multiple of its own, unless
// it must shrink.
func (g Grid) tile(columns int) image.Point {
	size := g.size()
	if g.Zoom > 0 {
		return size.Mul(g.Zoom)
	}
	room := image.Pt(longestSide, longestSide)
	if len(g.Images) > 1 {
		rows := (len(g.Images)-1)/columns + 1
		room = image.Pt(max(gridWidth/columns-spacing, 16), max(2*longestSide/rows, 16))
	}
	if shrink := min(float64(room.X)/float64(size.X), float64(room.Y)/float64(size.Y)); shrink < 1 {
		return image.Pt(max(1, int(float64(size.X)*shrink)), max(1, int(float64(size.Y)*shrink)))
	}
	return size.Mul(max(1, min(room.X/size.X, room.Y/size.Y, soleSide/max(size.X, size.Y))))
}

// Draw places the images, and says where the title and the labels go.
func (g Grid) Draw() Sheet {
	columns := g.columns()
	tile := g.tile(columns)
	density := 1
	if g.Title != "" || g.Labels != nil || g.Caption != nil || g.Zoom == 0 && tile.X > g.size().X {
		density = 2
	}
	cell, top := tile, 0
	labels, title := newPen(12, density), newPen(15, density)
	if g.Labels != nil {
		cell.Y += labelHeight
		for _, label := range g.Labels {
			cell.X = max(cell.X, min(labels.width(label)/density+1, gridWidth/columns-spacing))
		}
	}
	size := gridSize(cell, spacing, len(g.Images), columns)
	width := max(size.X, min(title.width(g.Title)/density+1, gridWidth))
	for _, line := range g.Caption {
		width = max(width, min(labels.width(line)/density+1, gridWidth))
	}
	sheet := Sheet{density: density, Look: record.Plain}
	if g.Caption != nil {
		sheet.Look = record.Annotated
	}
	write := func(p pen, line string, baseline int) {
		sheet.captions = append(sheet.captions, p.centre(line, image.Rect(0, 0, width*density, baseline*density)))
	}
	for i, line := range title.wrap(g.Title, width*density) {
		write(title, line, 16+i*titlePitch)
		if line != "" {
			top = titleHeight + i*titlePitch
		}
		if i > 0 {
			sheet.Look = record.Annotated
		}
	}
	height := top + size.Y
	for _, text := range g.Caption {
		for _, line := range labels.wrap(text, width*density) {
			height += labelHeight
			write(labels, line, height-4)
		}
	}
	sheet.pixels = image.NewNRGBA(image.Rect(0, 0, width*density, height*density))
	for i, img := range g.Images {
		at := image.Pt((width-size.X)/2+i%columns*(cell.X+spacing), top+i/columns*(cell.Y+spacing))
		r := g.place(img, at.Add(image.Pt((cell.X-tile.X)/2, 0)), tile)
		g.paste(&sheet, image.Rectangle{r.Min.Mul(density), r.Max.Mul(density)}, img, chequerSide*density)
		if g.Labels != nil {
			box := image.Rectangle{at.Mul(density), at.Add(image.Pt(cell.X, tile.Y+14)).Mul(density)}
			sheet.captions = append(sheet.captions, labels.centre(g.Labels[i], box))
		}
	}
	return sheet
}

// paste draws img on the sheet, over a chequer with squares of the given side.
func (g Grid) paste(s *Sheet, to image.Rectangle, img image.Image, side int) {
	paste(s.pixels, to, img)
	if !g.Clear && underlay(s.pixels, to, side) {
		s.Look = record.Annotated
	}
}

// Bare places the images alone, for a terminal's coarse blocks: no wider than
// width if they can be, and about as tall as a screen at most.
func (g Grid) Bare(width int) Sheet {
	const visible, tallest = 16, 96 // half blocks
	own := g.size()
	side := max(own.X, own.Y)
	var tile image.Point
	var columns int
	for side = min(side*cmp.Or(g.Zoom, max(1, visible/side)), max(width, tallest)); side > 0; side-- {
		tile = own.Mul(side).Div(max(own.X, own.Y))
		tile = image.Pt(max(tile.X, 1), max(tile.Y, 1))
		columns = min(len(g.Images), cmp.Or(g.Columns, max(1, (width+2)/(tile.X+2))))
		if size := gridSize(tile, 2, len(g.Images), columns); size.X <= width && size.Y <= tallest {
			break
		}
	}
	sheet := Sheet{pixels: image.NewNRGBA(image.Rectangle{Max: gridSize(tile, 2, len(g.Images), columns)}), density: 1}
	for i, img := range g.Images {
		at := image.Pt(i%columns*(tile.X+2), i/columns*(tile.Y+2))
		g.paste(&sheet, g.place(img, at, tile), img, 2)
	}
	return sheet
}

func gridSize(cell image.Point, between, n, columns int) image.Point {
	rows := (n-1)/columns + 1
	return image.Pt(columns*(cell.X+between)-between, rows*(cell.Y+between)-between)
}
