package compare

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

// Pictures are the two versions of one picture, as data URLs. Either may be empty.
type Pictures struct{ Recorded, Got string }

// pictures pairs the pictures of two outputs, and leaves out those that are the same.
func pictures(recorded, got ipynb.Output) (pairs []Pictures) {
	want, have := picturesIn(recorded), picturesIn(got)
	for i := range max(len(want), len(have)) {
		var pair Pictures
		if i < len(want) {
			pair.Recorded = want[i]
		}
		if i < len(have) {
			pair.Got = have[i]
		}
		if pair.Recorded != pair.Got {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func picturesIn(output ipynb.Output) []string {
	for _, mime := range []string{"image/png", "image/jpeg", "image/gif"} {
		if data, err := base64.StdEncoding.DecodeString(fmt.Sprint(output.Data[mime])); err == nil {
			return []string{dataURL(mime, data)}
		}
	}
	if svg, ok := output.Data["image/svg+xml"].(string); ok {
		return []string{dataURL("image/svg+xml", []byte(svg))}
	}
	markup, _ := output.Data["text/html"].(string)
	return embeddedImage.FindAllString(markup, -1)
}

func dataURL(mime string, data []byte) string {
	return "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// Difference draws the new picture faintly, and red where it is not the recorded
// one: the deeper, the further from it. It returns "" unless both have pixels.
func (p Pictures) Difference() string {
	var both [2]*image.RGBA
	for i, url := range []string{p.Recorded, p.Got} {
		found := embeddedImage.FindStringSubmatch(url)
		if found == nil {
			return ""
		}
		var err error
		if both[i], err = decodeImage(found[1]); err != nil {
			return ""
		}
	}
	want, have := both[0], both[1]
	whole := want.Rect.Union(have.Rect)
	if whole.Dx()*whole.Dy() > maxPixels {
		return ""
	}
	drawn := image.NewNRGBA(whole)
	for y := range whole.Dy() {
		for x := range whole.Dx() {
			pixel := have.RGBAAt(x, y)
			grey := color.GrayModel.Convert(color.NRGBAModel.Convert(pixel)).(color.Gray).Y
			drawn.SetNRGBA(x, y, color.NRGBA{grey, grey, grey, pixel.A / 4})
			if distance := (Rules{}).distance(want.RGBAAt(x, y), pixel); distance > 0 {
				drawn.SetNRGBA(x, y, color.NRGBA{R: 255, A: uint8(min(255, 64+4*distance))})
			}
		}
	}
	var file bytes.Buffer
	if png.Encode(&file, drawn) != nil {
		return ""
	}
	return dataURL("image/png", file.Bytes())
}
