package tfio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg" // for LoadImage
	_ "image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const (
	maxPixels = 1 << 28
	// A blank PNG of one bit a pixel, the densest image file, holds this many.
	maxPixelsPerByte = 8 * maxDeflateRatio
	maxJPEGSide      = 65500
)

var imageEncoders = map[string]func(pixels *tf.Tensor) (*tf.Tensor, error){
	".png": encodePNG, ".jpg": encodeJPEG, ".jpeg": encodeJPEG,
}

// LoadImage reads a PNG or JPEG file with Go's decoders, as [FromImage] converts it.
// A JPEG's pixels differ slightly from TensorFlow's; for a model, use [DecodeImage].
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
		var file *tf.Tensor
		pixels, err := pixelsOf(t)
		if err == nil {
			tf.Eagerly(func() { file, err = encode(pixels) })
		}
		if err != nil {
			return err
		}
		return replace.File(path, func(w io.Writer) error {
			_, err := io.WriteString(w, file.Value().(string))
			return err
		})
	})
}

func encodePNG(pixels *tf.Tensor) (*tf.Tensor, error) {
	return tf.Op("EncodePng", []any{pixels}, nil)[0], nil
}

func encodeJPEG(pixels *tf.Tensor) (*tf.Tensor, error) {
	switch shape := pixels.Shape(); {
	case shape[2] == 4:
		return nil, errors.New("JPEG has no alpha channel; save 3 channels, or use .png")
	case pixels.DType() != tf.Uint8:
		return nil, fmt.Errorf("JPEG cannot hold %v; use .png", pixels.DType())
	case max(shape[0], shape[1]) > maxJPEGSide:
		return nil, fmt.Errorf("JPEG holds at most %d pixels a side; use .png", maxJPEGSide)
	}
	return tf.Op("EncodeJpeg", []any{pixels}, nil)[0], nil
}

// DecodeImage decodes the bytes of a JPEG, PNG, BMP or GIF file exactly as Python's
// tf.io.decode_image does: to uint8 [height, width, channels], or for a GIF to
// [frames, height, width, 3]. The file's own number of channels is kept, unless 1,
// 3 or 4 is given.
func DecodeImage(data []byte, channels ...int) (pixels *tf.Tensor, err error) {
	attrs := tf.Attrs{}
	switch {
	case len(channels) > 1:
		return nil, fmt.Errorf("DecodeImage: got %d numbers of channels, want at most one", len(channels))
	case isCutGIF(data):
		return nil, errors.New("DecodeImage: the GIF is cut short")
	case len(channels) == 1:
		attrs["channels"] = channels[0]
	}
	err = tf.Try(func() { pixels = tf.Op("DecodeImage", []any{data}, attrs)[0] })
	if e, ok := errors.AsType[*tf.Error](err); ok {
		e.Operands = nil // the caller gave no tensor
	}
	return pixels, err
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
func ToImage(t *tf.Tensor) (image.Image, error) {
	pixels, err := pixelsOf(t)
	if err != nil {
		return nil, err
	}
	shape, pix := pixels.Shape(), pixels.Bytes()
	box, channels, deep := image.Rect(0, 0, shape[1], shape[0]), shape[2], pixels.DType() == tf.Uint16
	if deep {
		for sample := range slices.Chunk(pix, 2) {
			slices.Reverse(sample) // package image is big-endian
		}
	}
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

// pixelsOf checks an image, and returns it as uint8 or uint16 [height, width, channels].
func pixelsOf(t *tf.Tensor) (pixels *tf.Tensor, err error) {
	if t == nil {
		return nil, errors.New("a nil tensor is not an image")
	}
	shape := t.Shape()
	if len(shape) == 2 {
		shape = append(shape, 1)
	}
	if len(shape) != 3 || !slices.Contains([]int{1, 3, 4}, shape[2]) || shape[0] < 1 || shape[1] < 1 {
		return nil, fmt.Errorf("got %s; an image is [height, width], or [height, width, channels] with 1, 3 or 4 channels", shapes.Describe(t.DType().String(), t.Shape()))
	}
	misuse := tf.Try(func() {
		if !t.HasValue() {
			t.Flat() // which says why
		}
		tf.Eagerly(func() { pixels, err = toLevels(t.Reshape(shape...)) })
	})
	return pixels, cmp.Or(misuse, err)
}

func toLevels(t *tf.Tensor) (*tf.Tensor, error) {
	top := float32(255)
	switch t.DType() {
	case tf.Uint8, tf.Uint16:
		return t, nil
	case tf.Bool, tf.Float16, tf.BFloat16, tf.Float32, tf.Float64:
		top = 1
	case tf.String, tf.Complex64, tf.Complex128:
		return nil, fmt.Errorf("a %v tensor is not an image", t.DType())
	}
	values, scale := t.Cast(tf.Float32), 255/top
	for _, extreme := range []*tf.Tensor{values.Min(), values.Max()} { // each is NaN if any value is
		if v := float32(extreme.Item()); !(v*scale > -0.5 && v*scale+0.5 < 256) {
			return nil, fmt.Errorf("the pixels of a %v image lie from 0 to %v, but one is %v; scale or clip the tensor", t.DType(), top, v)
		}
	}
	scaled := values.Mul(scale)
	defer scaled.Close()
	raised := scaled.Add(0.5) // since Cast rounds down
	defer raised.Close()
	return raised.Cast(tf.Uint8), nil
}
