package tfio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"math"
	"os"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// gradient returns an image whose neighbouring samples differ, some of them transparent.
func gradient(dtype tf.DType, channels int) *tf.Tensor {
	data := make([]byte, 5*7*channels*dtype.Size())
	for i := range data {
		data[i] = byte(i * 3 % 255)
	}
	return must(tf.FromBytes(dtype, []int{5, 7, channels}, data))
}

func TestPNGRoundTripIsExact(t *testing.T) {
	t.Chdir(t.TempDir())
	images := []*tf.Tensor{tf.Const([][][]uint8{{{1, 2, 3, 255}}}), tf.Const([][][]uint8{{{1, 2, 3, 0}}})}
	for _, channels := range []int{1, 3, 4} {
		images = append(images, gradient(tf.Uint8, channels), gradient(tf.Uint16, channels))
	}
	for _, want := range images {
		check(SaveImage("t.png", want))
		wantSame(t, "PNG", must(LoadImage("t.png")), want)
		wantSame(t, "image.Image", FromImage(must(ToImage(want))), want)
	}
}

func TestJPEGKeepsAFlatColour(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, pixel := range [][]uint8{{200, 100, 50}, {90}} {
		check(SaveImage("t.JPG", tf.Const([][][]uint8{{pixel, pixel}})))
		got := must(LoadImage("t.JPG")).Value().([][][]uint8)[0][1]
		for i, want := range pixel {
			if d := int(got[i]) - int(want); len(got) != len(pixel) || d < -2 || d > 2 {
				t.Errorf("got %v, want about %v", got, pixel)
			}
		}
	}
}

func TestImageConversions(t *testing.T) {
	wantSame(t, "floats", FromImage(must(ToImage(tf.Const([][]float32{{0, 0.5, 1}})))), tf.Const([][][]uint8{{{0}, {128}, {255}}}))
	wantSame(t, "ints", FromImage(must(ToImage(tf.Const([][]int{{3, 255}})))), tf.Const([][][]uint8{{{3}, {255}}}))
	palette := image.NewPaletted(image.Rect(0, 0, 3, 3), color.Palette{color.Black, color.RGBA{1, 2, 3, 255}})
	palette.SetColorIndex(2, 1, 1)
	wantSame(t, "part of a palette image", FromImage(palette.SubImage(image.Rect(1, 1, 3, 2))), tf.Const([][][]uint8{{{0, 0, 0}, {1, 2, 3}}}))
}

func TestImageErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	wantError(t, SaveImage("t.png", tf.Const([][]float32{{200}})), "t.png", "from 0 to 1", "200")
	wantError(t, SaveImage("t.png", tf.Const([]float32{1})), "float32[1]", "[height, width]")
	wantError(t, SaveImage("t.png", nil), "nil")
	wantError(t, SaveImage("t.jpg", gradient(tf.Uint8, 4)), "alpha")
	wantError(t, SaveImage("t.bmp", gradient(tf.Uint8, 3)), ".png")

	check(SaveImage("t.png", gradient(tf.Uint8, 3)))
	whole := must(os.ReadFile("t.png"))
	lying := append([]byte{}, whole...)
	binary.BigEndian.PutUint64(lying[16:], 9000<<32|9000)
	binary.BigEndian.PutUint32(lying[29:], crc32.ChecksumIEEE(lying[12:29]))
	for i, c := range []struct {
		data  []byte
		cause string
	}{{whole[:len(whole)-20], "png"}, {lying, "claims 9000x9000"}, {[]byte("text"), "not a PNG or JPEG"}} {
		path := fmt.Sprint(i, ".png")
		check(os.WriteFile(path, c.data, 0o666))
		_, err := LoadImage(path)
		wantError(t, err, path, c.cause)
	}
}

func TestDecodeImage(t *testing.T) {
	t.Chdir(t.TempDir())
	check(SaveImage("t.png", gradient(tf.Uint8, 4)))
	check(SaveImage("t.jpg", gradient(tf.Uint8, 3)))
	wantSame(t, "own channels", must(DecodeImage(must(os.ReadFile("t.png")))), gradient(tf.Uint8, 4))
	wantSame(t, "RGB", must(DecodeImage(must(os.ReadFile("t.png")), 3)), gradient(tf.Uint8, 4).Slice("..., :3"))
	var film bytes.Buffer
	frame := image.NewPaletted(image.Rect(0, 0, 3, 2), color.Palette{color.White, color.Black, color.Gray{9}})
	check(gif.EncodeAll(&film, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{1, 1}}))
	check(os.WriteFile("t.gif", film.Bytes(), 0o666))
	for _, path := range []string{"t.png", "t.jpg", "t.gif"} {
		whole := must(os.ReadFile(path))
		want := must(DecodeImage(whole))
		for n := range whole {
			if got, err := DecodeImage(whole[:n]); err == nil {
				wantSame(t, fmt.Sprint(path, " cut to ", n), got, want) // only its end mark is missing
			}
		}
	}
	_, err := DecodeImage([]byte("some text"))
	wantError(t, err, "JPEG, PNG")
}

func TestOneBadPixelAnywhereIsRefused(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -0.01, 1.01} {
		for _, at := range []string{"0, 0", "150, 7", "-1, -1"} {
			_, err := ToImage(tf.Full(float32(0.5), 301, 301).WithSlice(at, bad))
			wantError(t, err, "from 0 to 1")
		}
	}
}
