package display_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestWhatShowsAsAPicture(t *testing.T) {
	rgb := tensorOf(counting, 8, 8, 3)
	for i, c := range []struct {
		to    sink.Frontend
		value any
		want  bool
	}{
		{notebook, rgb, true},
		{notebook, tensorOf(counting, 8, 8, 4), true},
		{notebook, tf.Const([2][2][3]uint8{}), true},
		{notebook, image.NewGray(image.Rect(3, 3, 9, 9)), true},
		{sink.Frontend{Terminal: true, Pictures: "kitty"}, rgb, true},
		{sink.Frontend{Terminal: true, Pictures: "blocks"}, rgb, true},
		{sink.Frontend{Terminal: true, Pictures: "iterm2"}, display.Plot([]float64{1, 2}), true},
		{sink.Frontend{Terminal: true, Pictures: "blocks"}, display.Heatmap([][]float64{{1, 2}}), true},
		{notebook, []image.Image{image.NewGray(image.Rect(0, 0, 2, 2))}, true},
		{notebook, []image.Image{nil}, false},
		{notebook, display.Table(rgb), false},
		{notebook, tensorOf(counting, 2, 3, 4), false},
		{notebook, image.NewGray(image.Rectangle{}), false},
		{pipe, rgb, false},
	} {
		b := renderFor(c.to, c.value)
		if _, got := b.Data["image/png"]; got != c.want || form(b, "text/plain") == "" {
			t.Errorf("case %d: picture %v, text %q", i, got, form(b, "text/plain"))
		}
	}
}

func TestTensorPictureHasACaptionAndAGround(t *testing.T) {
	blank := tf.Zeros(32, 10, 4)
	wantAll(t, textFor(notebook, blank), "float32[32,10,4]", "min 0", "display.Table")
	counts := colorCounts(pictureOf(t, blank))
	for _, grey := range record.Chequer {
		if counts[color.NRGBA{grey.Y, grey.Y, grey.Y, 255}] < 1000 {
			t.Errorf("the ground has no squares of %v", grey)
		}
	}
	listen(t, notebook)
	wantAll(t, display.Render(blank).Data["text/html"].(string), `<img src="data:image/png`, "float32[32,10,4] · min 0 · max 0<br>", "display.Table")
}

func TestSavedPictureStaysTransparent(t *testing.T) {
	for i, v := range []any{tf.Zeros(8, 8, 4), image.NewNRGBA(image.Rect(0, 0, 8, 8)), display.Image(tf.Zeros(8, 8, 2))} {
		path := filepath.Join(t.TempDir(), "a.png")
		if err := display.Save(path, v); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		saved, err := png.Decode(bytes.NewReader(data))
		if err != nil || len(colorCounts(saved)) != 1 || colorCounts(saved)[color.NRGBA{}] == 0 {
			t.Errorf("case %d: the file has more than clear pixels; error %v", i, err)
		}
	}
}

func TestLongTitleGoesOnOverSeveralLines(t *testing.T) {
	long := strings.Repeat("a title with many words ", 10) + "END"
	for name, view := range map[string]func(title string) any{
		"plot":    func(title string) any { return display.Plot([]int{1, 2}).Title(title) },
		"heatmap": func(title string) any { return display.Heatmap([]int{1, 2}).Title(title) },
		"image":   func(title string) any { return display.Image([][]int{{1}}).Title(title) },
	} {
		if one, many := pictureOf(t, view("a")).Bounds(), pictureOf(t, view(long)).Bounds(); many.Dy() <= one.Dy() {
			t.Errorf("%s: a long title takes %v, and a short one %v", name, many, one)
		}
		wantAll(t, form(renderFor(notebook, view("名"+long)), "image/svg+xml"), "END")
	}
	wantAll(t, display.Plot([]int{1, 2}).Title(long).String(), "END")
}

func TestPictureAmongTensorsIsComparedByItsPixels(t *testing.T) {
	b := renderFor(notebook, tf.Const(1), display.Image([][]int{{1}}))
	if _, ok := b.Data[record.MIME]; ok {
		t.Error("a record that leaves out the picture would hide it from a replay")
	}
	wantAll(t, form(b, "text/html"), "int64[]", "data:image/png")
}

func TestImageValues(t *testing.T) {
	grey := func(level uint8) color.NRGBA { return color.NRGBA{level, level, level, 255} }
	for name, c := range map[string]struct {
		view *display.ImageView
		want []color.NRGBA
	}{
		"uint8":     {display.Image([][]uint8{{10, 20}}), []color.NRGBA{grey(10), grey(20)}},
		"unit":      {display.Image([][]float32{{0.2, 0.4}}), []color.NRGBA{grey(51), grey(102)}},
		"stretched": {display.Image([][]float64{{-3, -2, 2}}), []color.NRGBA{grey(0), grey(51), grey(255)}},
		"range":     {display.Image([][]float64{{-3, 2, 20}}).Range(0, 10), []color.NRGBA{grey(0), grey(51), grey(255)}},
		"NaN":       {display.Image([][]float64{{math.NaN(), math.Inf(1), 0}}), []color.NRGBA{magenta, grey(255), grey(0)}},
		"bool":      {display.Image([][]bool{{true, false}}), []color.NRGBA{grey(255), grey(0)}},
		"RGBA":      {display.Image([][][]int32{{{1, 2, 3, 200}}}), []color.NRGBA{{34, 35, 35, 255}}},
	} {
		img := pictureOf(t, c.view.Zoom(1))
		var got []color.NRGBA
		for x := range img.Bounds().Dx() {
			got = append(got, color.NRGBAModel.Convert(img.At(x, 0)).(color.NRGBA))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSmallImagesGrowWithoutBlurAndLargeOnesShrink(t *testing.T) {
	img := pictureOf(t, display.Image([][]uint8{{0, 255, 0}, {255, 0, 255}}))
	if counts := colorCounts(img); img.Bounds().Dx() < 200 || len(counts) != 2 || counts[color.NRGBA{A: 255}]*2 != img.Bounds().Dx()*img.Bounds().Dy() {
		t.Errorf("%v has the colours %v", img.Bounds(), counts)
	}
	if size := pictureOf(t, image.NewGray(image.Rect(0, 0, 4096, 400))).Bounds().Size(); size != image.Pt(1024, 100) {
		t.Errorf("a large image is drawn at %v", size)
	}
}

func TestHalfBlocksFitTheScreen(t *testing.T) {
	for want, shape := range map[image.Point][]int{
		{16, 16}: {4, 4, 3}, {58, 58}: {4, 28, 28, 1}, {80, 40}: {500, 1000}, {48, 96}: {1000, 500}, {75, 96}: {154, 28, 28, 1},
	} {
		b := renderFor(sink.Frontend{Terminal: true, Width: 80, Pictures: "blocks"}, display.Image(tensorOf(counting, shape...)))
		got, err := png.DecodeConfig(bytes.NewReader(b.Data["image/png"].([]byte)))
		if err != nil || image.Pt(got.Width, got.Height) != want {
			t.Errorf("%v takes %d×%d (%v), want %v", shape, got.Width, got.Height, err, want)
		}
	}
}

func TestBatchShowsEveryImage(t *testing.T) {
	batch := tensorOf(func(i int) float64 { return float64(i/36) / 255 }, 20, 6, 6, 1)
	counts := colorCounts(pictureOf(t, display.Image(batch)))
	for i := range uint8(20) {
		if n := counts[color.NRGBA{i, i, i, 255}]; n == 0 || n != counts[color.NRGBA{A: 255}] {
			t.Errorf("image %d has %d pixels", i, n)
		}
	}
	mixed := display.Image([]*tf.Tensor{tensorOf(counting, 5, 5), tensorOf(counting, 9, 7, 3)}, image.NewGray(image.Rect(0, 0, 2, 2)))
	wantAll(t, textFor(notebook, mixed.Labels("a", "b", "c")), "3 images of float32[5,5], float32[9,7,3], *image.Gray 2×2 (a, b, c)")
	if size := pictureOf(t, display.Image(tensorOf(counting, 5000, 5, 5))).Bounds().Size(); size.Y > 6000 {
		t.Errorf("a huge batch is drawn at %v", size)
	}
}

func TestViewKeepsAVariablesValue(t *testing.T) {
	w := tf.Variable([]int32{1, 2})
	view := display.Table(w)
	w.Assign([]int32{8, 9})
	wantAll(t, textFor(pipe, view), "1  2")
}
