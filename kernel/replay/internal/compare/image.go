package compare

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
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
	if want.Rect != have.Rect {
		return fmt.Sprintf("got %dx%d pixels, recorded %dx%d", have.Rect.Dx(), have.Rect.Dy(), want.Rect.Dx(), want.Rect.Dy())
	}
	var region image.Rectangle
	differing, worst := 0, 0
	for i := 0; i < len(want.Pix); i += 4 {
		distance := 0
		for channel := i; channel < i+4; channel++ {
			d := int(want.Pix[channel]) - int(have.Pix[channel])
			distance = max(distance, d, -d)
		}
		if distance > r.PixelTolerance {
			x, y := i/4%want.Rect.Dx(), i/4/want.Rect.Dx()
			region = region.Union(image.Rect(x, y, x+1, y+1))
			differing, worst = differing+1, max(worst, distance)
		}
	}
	if float64(differing) <= r.strayPixels*float64(len(want.Pix)/4) {
		return ""
	}
	return fmt.Sprintf("%d of %d pixels differ, by up to %d levels of 255, within %v", differing, len(want.Pix)/4, worst, region)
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

var embeddedImage = regexp.MustCompile(`data:image/(?:png|jpeg|gif);base64,([A-Za-z0-9+/=]+)`)

// markup compares HTML or SVG as text, and the pictures embedded in it by their pixels.
func (r Rules) markup(recorded, got string) string {
	tagALine := func(text string) string {
		text = strings.ReplaceAll(text, record.NoMath, "")
		return strings.ReplaceAll(embeddedImage.ReplaceAllString(text, "data:image"), "><", ">\n<")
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
