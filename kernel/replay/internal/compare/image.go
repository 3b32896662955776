package compare

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif"  // for image.Decode
	_ "image/jpeg" // for image.Decode
	_ "image/png"  // for image.Decode
	"regexp"
	"strings"

	"github.com/tfrepl/tfrepl/display/record"
)

// maxPixels bounds what a small file can make the decoder allocate.
const maxPixels = 1 << 27

// strayChartPixels is the share of a picture that may differ when the record of
// its numbers matches: a drift within the tolerance still moves a line's edge.
const strayChartPixels = 0.01

// image compares two pictures in base64 by their pixels.
func (r Rules) image(recorded, got string) string {
	want, err := decodeImage(recorded)
	if err != nil {
		return "the recorded image is damaged: " + err.Error()
	}
	have, err := decodeImage(got)
	if err != nil {
		return "the new image is damaged: " + err.Error()
	}
	if r.redrawn && want.Rect.Dx() == have.Rect.Dx() && record.TitleRows < want.Rect.Dy() && want.Rect.Dy() < have.Rect.Dy() {
		rows := want.Rect.Dy() - record.TitleRows // The title now has more lines.
		want, have = lastRows(want, rows), lastRows(have, rows)
	}
	if want.Rect != have.Rect {
		return fmt.Sprintf("got %dx%d pixels, recorded %dx%d", have.Rect.Dx(), have.Rect.Dy(), want.Rect.Dx(), want.Rect.Dy())
	}
	var region image.Rectangle
	differing, worst := 0, 0
	for y := range want.Rect.Dy() {
		for x := range want.Rect.Dx() {
			if distance := r.distance(want.RGBAAt(x, y), have.RGBAAt(x, y)); distance > r.PixelTolerance {
				region = region.Union(image.Rect(x, y, x+1, y+1))
				differing, worst = differing+1, max(worst, distance)
			}
		}
	}
	if float64(differing) <= r.strayPixels*float64(len(want.Pix)/4) {
		return ""
	}
	return fmt.Sprintf("%d of %d pixels differ, by up to %d levels of 255, within %v", differing, len(want.Pix)/4, worst, region)
}

func lastRows(img *image.RGBA, rows int) *image.RGBA {
	return &image.RGBA{Pix: img.Pix[len(img.Pix)-rows*img.Stride:], Stride: img.Stride, Rect: image.Rect(0, 0, img.Rect.Dx(), rows)}
}

// distance is the most by which a channel of two pixels differs.
func (r Rules) distance(recorded, got color.RGBA) int {
	between := func(a, b color.RGBA) int {
		apart := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
		return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B), apart(a.A, b.A))
	}
	least := between(recorded, got)
	if r.redrawn && recorded.A < 255 {
		for _, ground := range record.Chequer {
			const rounding = 1
			through := uint8(int(ground.Y) * int(255-recorded.A) / 255)
			least = min(least, max(0, between(color.RGBA{recorded.R + through, recorded.G + through, recorded.B + through, 255}, got)-rounding))
		}
	}
	return least
}

func decodeImage(encoded string) (*image.RGBA, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	if config, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && config.Width*config.Height > maxPixels {
		return nil, fmt.Errorf("it has %dx%d pixels, and the limit is %d", config.Width, config.Height, maxPixels)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	pixels := image.NewRGBA(image.Rectangle{Max: decoded.Bounds().Size()})
	draw.Draw(pixels, pixels.Rect, decoded, decoded.Bounds().Min, draw.Src)
	return pixels, nil
}

var (
	embeddedImage = regexp.MustCompile(`data:image/(?:png|jpeg|gif);base64,([A-Za-z0-9+/=]+)`)
	// sizedImage matches a picture as package display embeds it.
	sizedImage = regexp.MustCompile(`<img src="[^"]*" width="\d+"`)
)

// markup compares HTML or SVG as text, and the pictures embedded in it by their pixels.
func (r Rules) markup(recorded, got string) string {
	if r.redrawn {
		got = withoutResized(recorded, got)
	}
	tagALine := func(text string) string {
		text = strings.ReplaceAll(embeddedImage.ReplaceAllString(text, "data:image"), record.NoMath, "")
		return strings.ReplaceAll(setGeometryApart(text), "><", ">\n<")
	}
	if difference := r.text(tagALine(recorded), tagALine(got)); difference != "" {
		return difference
	}
	want, have := embeddedImage.FindAllStringSubmatch(recorded, -1), embeddedImage.FindAllStringSubmatch(got, -1)
	for i := range min(len(want), len(have)) {
		if difference := r.image(want[i][1], have[i][1]); difference != "" {
			return fmt.Sprintf("embedded image %d: %s", i+1, difference)
		}
	}
	return ""
}

// withoutResized puts the recorded picture in place of each that a caption has
// enlarged. Its description, which follows it, is still compared.
func withoutResized(recorded, got string) string {
	old := sizedImage.FindAllString(recorded, -1)
	size := func(tag string) (bounds image.Rectangle) {
		if found := embeddedImage.FindStringSubmatch(tag); found != nil {
			if pixels, err := decodeImage(found[1]); err == nil {
				bounds = pixels.Rect
			}
		}
		return bounds
	}
	return sizedImage.ReplaceAllStringFunc(got, func(tag string) string {
		if len(old) > 0 {
			if size(old[0]) != size(tag) {
				tag = old[0]
			}
			old = old[1:]
		}
		return tag
	})
}
