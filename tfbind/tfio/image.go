package tfio

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const (
	maxPixels = 1 << 28
	// A blank PNG of one bit a pixel, the densest image file, holds this many.
	maxPixelsPerByte = 8 * maxDeflateRatio
	jpegQuality      = 95 // as tf.io.encode_jpeg
)

var imageEncoders = map[string]func(io.Writer, image.Image) error{
	".png": encodePNG, ".jpg": encodeJPEG, ".jpeg": encodeJPEG,
}

// LoadImage reads a PNG or JPEG file as [FromImage] converts it.
func LoadImage(path string) (t *tf.Tensor, err error) {
	err = about("load", path, func() error {
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		c, _, err := image.DecodeConfig(bytes.NewReader(file))
		if errors.Is(err, image.ErrFormat) {
			return errors.New("not a PNG or JPEG image")
		} else if err != nil {
			return err
		}
		if pixels := int64(c.Width) * int64(c.Height); pixels > maxPixelsPerByte*int64(len(file)) {
			return fmt.Errorf("cut short or corrupt: its header claims %dx%d pixels in %d bytes", c.Width, c.Height, len(file))
		} else if pixels > maxPixels {
			return fmt.Errorf("%dx%d pixels is past the limit of %d", c.Width, c.Height, maxPixels)
		}
		img, _, err := image.Decode(bytes.NewReader(file))
		if err == nil {
			t = FromImage(img)
		}
		return err
	})
	return t, err
}

// SaveImage writes a tensor, as [ToImage] converts it, to a .png, .jpg or .jpeg file.
func SaveImage(path string, t *tf.Tensor) error {
	return about("save", path, func() error {
		encode := imageEncoders[strings.ToLower(filepath.Ext(path))]
		if encode == nil {
			return fmt.Errorf("unknown extension %q; want .png, .jpg or .jpeg", filepath.Ext(path))
		}
		img, err := ToImage(t)
		if err != nil {
			return err
		}
		return replace.File(path, func(w io.Writer) error { return encode(w, img) })
	})
}

// withAlpha stops the PNG encoder from dropping a channel that happens to be full.
type withAlpha struct{ image.Image }

func (withAlpha) Opaque() bool { return false }

func encodePNG(w io.Writer, img image.Image) error {
	if channels, _ := layoutOf(img); channels == 4 && isOpaque(img) {
		img = withAlpha{img}
	}
	return png.Encode(w, img)
}

func encodeJPEG(w io.Writer, img image.Image) error {
	switch channels, dtype := layoutOf(img); {
	case channels == 4:
		return errors.New("JPEG has no alpha channel; save 3 channels, or use .png")
	case dtype != tf.Uint8:
		return fmt.Errorf("JPEG cannot hold %v; use .png", dtype)
	}
	return jpeg.Encode(w, img, &jpeg.Options{Quality: jpegQuality})
}

func isOpaque(img image.Image) bool {
	o, ok := img.(interface{ Opaque() bool })
	return ok && o.Opaque()
}

func layoutOf(img image.Image) (channels int, dtype tf.DType) {
	channels = 4
	if isOpaque(img) {
		channels = 3
	}
	switch img.ColorModel() {
	case color.GrayModel:
		return 1, tf.Uint8
	case color.Gray16Model:
		return 1, tf.Uint16
	case color.NRGBAModel:
		return 4, tf.Uint8
	case color.NRGBA64Model:
		return 4, tf.Uint16
	case color.RGBA64Model:
		return channels, tf.Uint16
	}
	return channels, tf.Uint8
}

// FromImage returns a picture as a [height, width, channels] tensor: uint8, or
// uint16 for a 16-bit image. The channels are grey (1), RGB (3), or RGB and an
// alpha that they are not multiplied by (4).
func FromImage(img image.Image) *tf.Tensor {
	channels, dtype := layoutOf(img)
	box := img.Bounds()
	if channels == 3 && dtype == tf.Uint8 { // draw has fast paths to RGBA
		rgba := image.NewRGBA(box)
		draw.Draw(rgba, box, img, box.Min, draw.Src)
		img = rgba
	}
	at := pixelReader(img)
	data := make([]byte, 0, box.Dx()*box.Dy()*channels*dtype.Size())
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			pixel := at(x, y)
			for _, v := range pixel[:channels] {
				if dtype == tf.Uint16 {
					data = append(data, byte(v))
				}
				data = append(data, byte(v>>8))
			}
		}
	}
	t, err := tf.FromBytes(dtype, []int{box.Dy(), box.Dx(), channels}, data)
	if err != nil {
		panic(err) // the length is right by construction
	}
	return t
}

// pixelReader gives 16-bit samples. It keeps clear of premultiplied colours
// where it can, since they lose the colour of transparent pixels.
func pixelReader(img image.Image) func(x, y int) [4]uint16 {
	widen := func(c color.NRGBA) [4]uint16 {
		return [4]uint16{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
	}
	if m, ok := img.(*image.NRGBA); ok {
		return func(x, y int) [4]uint16 { return widen(m.NRGBAAt(x, y)) }
	}
	if m, ok := img.(*image.RGBA); ok && m.Opaque() {
		return func(x, y int) [4]uint16 { return widen(color.NRGBA(m.RGBAAt(x, y))) }
	}
	return func(x, y int) [4]uint16 {
		pixel := img.At(x, y)
		if c, ok := pixel.(color.NRGBA); ok {
			return widen(c)
		}
		c := color.NRGBA64Model.Convert(pixel).(color.NRGBA64)
		return [4]uint16{c.R, c.G, c.B, c.A}
	}
}

// ToImage is the reverse of [FromImage], and also takes [height, width] as grey.
// Floats must lie from 0 to 1. A uint16 tensor gives a 16-bit image, and other
// integers must lie from 0 to 255.
func ToImage(t *tf.Tensor) (img image.Image, err error) {
	if t == nil {
		return nil, errors.New("a nil tensor is not an image")
	}
	if misuse := tf.Try(func() { img, err = toImage(t) }); misuse != nil {
		return nil, misuse
	}
	return img, err
}

func toImage(t *tf.Tensor) (image.Image, error) {
	shape := slices.Clone(t.Shape())
	if len(shape) == 2 {
		shape = append(shape, 1)
	}
	if len(shape) != 3 || !slices.Contains([]int{1, 3, 4}, shape[2]) || shape[0] < 1 || shape[1] < 1 {
		return nil, fmt.Errorf("got %v%v; an image is [height, width], or [height, width, channels] with 1, 3 or 4 channels", t.DType(), t.Shape())
	}
	pix, err := samplesOf(t)
	if err != nil {
		return nil, err
	}
	box, channels, deep := image.Rect(0, 0, shape[1], shape[0]), shape[2], t.DType() == tf.Uint16
	if channels == 3 {
		size := len(pix) / (3 * shape[0] * shape[1])
		padded := make([]byte, 0, len(pix)/3*4)
		for rgb := range slices.Chunk(pix, 3*size) {
			padded = append(append(padded, rgb...), "\xff\xff"[:size]...)
		}
		pix = padded
	}
	stride := len(pix) / shape[0]
	switch {
	case channels == 1 && deep:
		return &image.Gray16{Pix: pix, Stride: stride, Rect: box}, nil
	case channels == 1:
		return &image.Gray{Pix: pix, Stride: stride, Rect: box}, nil
	case channels == 3 && deep:
		return &image.RGBA64{Pix: pix, Stride: stride, Rect: box}, nil
	case channels == 3:
		return &image.RGBA{Pix: pix, Stride: stride, Rect: box}, nil
	case deep:
		return &image.NRGBA64{Pix: pix, Stride: stride, Rect: box}, nil
	}
	return &image.NRGBA{Pix: pix, Stride: stride, Rect: box}, nil
}

// samplesOf returns the elements as package image stores them.
func samplesOf(t *tf.Tensor) ([]byte, error) {
	top := float32(255)
	switch t.DType() {
	case tf.Uint8:
		return t.Bytes(), nil
	case tf.Uint16:
		data := t.Bytes()
		for sample := range slices.Chunk(data, 2) {
			slices.Reverse(sample)
		}
		return data, nil
	case tf.Bool, tf.Float16, tf.BFloat16, tf.Float32, tf.Float64:
		top = 1
	case tf.String, tf.Complex64, tf.Complex128:
		return nil, fmt.Errorf("a %v tensor is not an image", t.DType())
	}
	floats := tf.Op("Cast", []any{t}, tf.Attrs{"DstT": tf.Float32})[0].Bytes()
	samples := make([]byte, len(floats)/4)
	for i := range samples {
		v := math.Float32frombits(le.Uint32(floats[4*i:]))
		level := math.Round(float64(v * 255 / top))
		if !(level >= 0 && level <= 255) {
			return nil, fmt.Errorf("the pixels of a %v image lie from 0 to %v, but one is %v; scale or clip the tensor", t.DType(), top, v)
		}
		samples[i] = byte(level)
	}
	return samples, nil
}
