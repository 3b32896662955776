package tfdata

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// saveFlat writes an image of one level.
func saveFlat(path string, level int) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(tfio.SaveImage(path, tf.Full(level, 5+level, 6)))
}

func TestImageFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for level, path := range []string{"pets/cat/a.png", "pets/cat/b.PNG", "pets/dog/a.jpg", "pets/dog/more/a.png", "pets/.trash/a.png"} {
		saveFlat(path, level)
	}
	write("pets/cat/.DS_Store", "")
	write("pets/cat/c.webp", "")
	open := func(options ...Option) *Dataset {
		d, classes, err := ImageFolder("pets", 2, 3, options...)
		if fmt.Sprint(classes, err) != "[cat dog] <nil>" {
			t.Fatalf("got %v, %v", classes, err)
		}
		return d
	}
	levels := func(image, label *tf.Tensor) (a, b *tf.Tensor) { return image.Mean(), label }
	notices := noticesOf(func() {
		wantElements(t, open(InOrder()).Map(levels), "0:0 1:0 2:1 3:1")
		wantElements(t, open(InOrder(), Subset(0, 0.5)).Map(levels), "0:0 2:1")
		wantElements(t, open(InOrder(), Subset(0.5, 1)).Map(levels), "1:0 3:1")
		if got := open(Channels(1)).String(); got != "dataset of 4 elements (float32[2,3,1], int64[])" {
			t.Errorf("got %s", got)
		}
		whole := string(must(os.ReadFile("pets/dog/a.jpg")))
		for _, broken := range []string{"", "text", whole[:len(whole)/2]} {
			write("pets/dog/a.jpg", broken)
			wantFailure(t, open().Batch(2).Prefetch(), "pets/dog/a.jpg: ")
		}
	})
	if !strings.Contains(notices, "left out 1 of the files in pets, such as cat/c.webp") {
		t.Errorf("got the notices %q", notices)
	}

	check(os.MkdirAll("empty/class", 0o777))
	check(os.Symlink("..", "pets/dog/more/up"))
	for dir, cause := range map[string]string{"gone": "no such file", "pets/cat": "no sub-folders", "empty": `class "class"`, "pets": "is a link"} {
		_, _, err := ImageFolder(dir, 2, 3)
		wantError(t, err, dir, cause)
	}
}

// outcomes counts the results of f on many copies of x, singly in a pipeline and as
// a batch of unknown size, which must come to the same set.
func outcomes(t *testing.T, x *tf.Tensor, f func(*tf.Tensor) *tf.Tensor) map[string]bool {
	t.Helper()
	tf.Seed(1)
	copies := Rows(x.ExpandDims(0)).Repeat(100)
	var sets [2]map[string]bool
	for i, d := range []*Dataset{copies.Map(f), copies.Batch(100).Map(f).Unbatch()} {
		sets[i] = map[string]bool{}
		for element, err := range d.All() {
			sets[i][fmt.Sprint(must(element, err)[0].Flat())] = true
		}
		if got, want := describe(d.Specs()), describe(specsOf([]*tf.Tensor{f(x)})); got != want {
			t.Errorf("got %s when traced, and %s eagerly", got, want)
		}
	}
	if fmt.Sprint(sets[0]) != fmt.Sprint(sets[1]) {
		t.Errorf("got %v singly, and %v in a batch", sets[0], sets[1])
	}
	return sets[0]
}

func TestAugmentations(t *testing.T) {
	x := tf.Const([][]uint8{{1, 2, 3}, {4, 5, 6}}).ExpandDims(-1)
	rounded := func(x *tf.Tensor) *tf.Tensor { return x.Slice("..., :1, :1, :").Round() }
	for want, f := range map[string]func(*tf.Tensor) *tf.Tensor{
		"[1 2 3 4 5 6] [3 2 1 6 5 4]":                             func(x *tf.Tensor) *tf.Tensor { return RandomFlip(x, "horizontal") },
		"[1 2 3 4 5 6] [3 2 1 6 5 4] [4 5 6 1 2 3] [6 5 4 3 2 1]": func(x *tf.Tensor) *tf.Tensor { return RandomFlip(x) },
		"[1 2] [2 3] [4 5] [5 6]":                                 func(x *tf.Tensor) *tf.Tensor { return RandomCrop(x, 1, 2) },
		"[2.75 4.25]":                                             func(x *tf.Tensor) *tf.Tensor { return Resize(x, 1, 2) },
		"[0] [1] [2] [3]":                                         func(x *tf.Tensor) *tf.Tensor { return rounded(RandomBrightness(x, 0.2, 10)) },
		"[0] [1] [2]":                                             func(x *tf.Tensor) *tf.Tensor { return rounded(RandomContrast(x, 0.5, 10)) },
		"[1 2 3 4 5 6]":                                           func(x *tf.Tensor) *tf.Tensor { return RandomRotation(x, 0) },
	} {
		got := strings.NewReplacer(":true", "", "map[", "").Replace(fmt.Sprint(outcomes(t, x, f)))
		if got != want+"]" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	square := tf.Arange(9.0).Reshape(1, 3, 3, 1)
	tf.AssertClose(rotate(square, tf.Const([]float32{math.Pi / 2})).Round().Flatten(), []float32{2, 5, 8, 1, 4, 7, 0, 3, 6})

	wantError(t, tf.Try(func() { RandomCrop(x, 3, 1) }), "RandomCrop", "[2,3,1]", "smaller")
	wantError(t, tf.Try(func() { RandomFlip(tf.Ones(2, 2)) }), "RandomFlip", "[height, width, channels]")
	anySize := FromSeq(Rows(x.ExpandDims(0)).All(), tf.Input("x", tf.Uint8, -1, -1, 1))
	if got := anySize.Map(func(x *tf.Tensor) *tf.Tensor { return RandomCrop(RandomRotation(x, 0.1), 2, 2) }).String(); !strings.Contains(got, "[2,2,1]") {
		t.Errorf("got %s", got)
	}
	for _, d := range []*Dataset{anySize, anySize.Batch(1)} {
		wantFailure(t, d.Map(func(x *tf.Tensor) *tf.Tensor { return RandomCrop(x, 3, 1) }), "element 1", "smaller")
	}
}
