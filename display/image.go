package display

import (
	"cmp"
	"fmt"
	"image"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/picture"
	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
)

const (
	maxImages       = 256
	maxZoomedPixels = 64 << 20
)

// An ImageView is the view that [Image] returns.
type ImageView struct {
	sources []imageSource
	count   int
	grid    picture.Grid
	scale   *shade.Scale
}

// An imageSource is a Go image, or a tensor of one or more.
type imageSource struct {
	goImage                        image.Image
	array                          array
	count, height, width, channels int
}

// Image shows tensors and Go images as pictures, several as a labelled grid of
// at most 256. Small ones are enlarged without blur.
//
// A tensor is [height, width] or [height, width, channels], or a batch of either.
// Its 1 to 4 channels are grey, grey and alpha, RGB or RGBA; so a batch of grey
// images narrower than 5 needs its axis of one channel.
//
// Floats within 0 to 1, uint8, and integer colours within 0 to 255 show as they
// are. Any other tensor is stretched from its least value to its greatest,
// unless [ImageView.Range] is set. A NaN is magenta, and a chequered ground shows
// through transparent pixels.
func Image(images ...any) *ImageView {
	v := &ImageView{}
	for _, source := range images {
		if list := reflect.ValueOf(source); list.Kind() == reflect.Slice && holdsReferences(list.Type()) {
			for i := range list.Len() {
				v.add(list.Index(i).Interface())
			}
		} else {
			v.add(source)
		}
	}
	if v.count == 0 {
		misuse("Image", "got no image")
	}
	return v
}

func holdsReferences(list reflect.Type) bool {
	return list.Elem().Kind() == reflect.Pointer || list.Elem().Kind() == reflect.Interface
}

func (v *ImageView) add(source any) {
	s := imageSource{count: 1, channels: 1}
	if img, ok := source.(image.Image); ok && !isNil(img) {
		s.goImage, s.width, s.height = img, img.Bounds().Dx(), img.Bounds().Dy()
	} else {
		s.array = realArray("Image", source)
		switch shape := s.array.shape; {
		case len(shape) == 2:
			s.height, s.width = shape[0], shape[1]
		case len(shape) == 3 && shape[2] <= 4:
			s.height, s.width, s.channels = shape[0], shape[1], shape[2]
		case len(shape) == 3:
			s.count, s.height, s.width = shape[0], shape[1], shape[2]
		case len(shape) == 4 && shape[3] <= 4:
			s.count, s.height, s.width, s.channels = shape[0], shape[1], shape[2], shape[3]
		default:
			misuse("Image", "got %s; want [height,width] or [height,width,channels] with up to 4 channels, or a batch of either", s)
		}
	}
	if min(s.count, s.height, s.width, s.channels) <= 0 {
		misuse("Image", "got %s, which is empty", s)
	}
	v.sources, v.count = append(v.sources, s), v.count+s.count
}

func (s imageSource) String() string {
	if s.goImage != nil {
		return fmt.Sprintf("%T %d×%d", s.goImage, s.width, s.height)
	}
	return s.array.String()
}

// Title sets the text above the picture.
func (v *ImageView) Title(text string) *ImageView {
	v.grid.Title = title(text)
	return v
}

// Labels sets the text under each image, in place of its index.
func (v *ImageView) Labels(labels ...string) *ImageView {
	v.grid.Labels = checkNames("Labels", labels, v.count)
	return v
}

// Columns sets how many images stand side by side.
func (v *ImageView) Columns(n int) *ImageView {
	checkBetween("Columns", n, 1, maxImages)
	v.grid.Columns = n
	return v
}

// Zoom draws each pixel n pixels wide. Zoom(1) also keeps a large image from
// being shrunk.
func (v *ImageView) Zoom(n int) *ImageView {
	checkBetween("Zoom", n, 1, 256)
	var height, width int
	for _, s := range v.sources {
		height, width = max(height, s.height), max(width, s.width)
	}
	if pixels := float64(height) * float64(width) * float64(min(v.count, maxImages)*n*n); pixels > maxZoomedPixels {
		misuse("Zoom", "%d would make %.0f pixels; want at most %d", n, pixels, maxZoomedPixels)
	}
	v.grid.Zoom = n
	return v
}

// Range sets the values of a tensor that are drawn as black and as white.
func (v *ImageView) Range(black, white float64) *ImageView {
	checkRange("Range", black, white)
	v.scale = &shade.Scale{Min: black, Max: white}
	return v
}

// String describes the picture in one line.
func (v *ImageView) String() string { return v.render(sink.Frontend{}).text() }

// Save writes the picture to a file, as [Save] does. It is the picture as shown,
// but transparent pixels stay so; with Zoom(1), one image keeps its own size.
func (v *ImageView) Save(path string) error { return Save(path, v) }

func (v *ImageView) render(to sink.Frontend) Bundle {
	if v.count == 0 {
		misuse("Image", "got no image")
	}
	text := v.describe()
	if !to.Notebook && to.Pictures == "" {
		return textBundle(text)
	}
	sheet := v.draw(to)
	size := sheet.Size()
	if to.Notebook && !sheet.Legible() {
		return drawingBundle(text, sheet.SVG(), size.X, size.Y).withLook(sheet.Look)
	}
	return pictureBundle(text, sheet.PNG(), size.X, size.Y).withLook(sheet.Look)
}

func (v *ImageView) draw(to sink.Frontend) (sheet picture.Sheet) {
	grid := v.grid
	if v.count > maxImages {
		grid.Title = strings.TrimSpace(fmt.Sprintf("%s (the first %d of %s)", grid.Title, maxImages, plain.Count(v.count, "")))
	}
	if grid.Labels == nil && v.count > 1 {
		for i := range min(v.count, maxImages) {
			grid.Labels = append(grid.Labels, strconv.Itoa(i))
		}
	}
	grid.Labels = grid.Labels[:min(len(grid.Labels), maxImages)]
	v.borrow(v.sources, nil, func(images []image.Image) {
		grid.Images = images
		if to.Pictures == "blocks" {
			sheet = grid.Bare(textWidth(to))
		} else {
			sheet = grid.Draw()
		}
	})
	return sheet
}

func (v *ImageView) describe() string {
	var kinds []string
	for _, s := range v.sources[:min(len(v.sources), maxImages)] {
		if kind := s.String(); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	text := "Image of " + strings.Join(kinds, ", ")
	if v.count > 1 {
		text = plain.Count(v.count, "image") + " of " + strings.Join(kinds, ", ")
	}
	if v.grid.Title != "" {
		text += ": " + brief(v.grid.Title)
	}
	if v.grid.Labels != nil {
		text += " (" + plain.Cut(strings.Join(v.grid.Labels, ", "), 200) + ")"
	}
	return text
}

// borrow calls use with images and those of the sources. It nests, because a
// tensor's pixels stay where they lie only while they are being read.
func (v *ImageView) borrow(sources []imageSource, images []image.Image, use func([]image.Image)) {
	if len(sources) == 0 || len(images) == maxImages {
		use(images)
		return
	}
	s := sources[0]
	if s.goImage != nil {
		v.borrow(sources[1:], append(images, s.goImage), use)
		return
	}
	s.array.read(func(e record.Elements) {
		natural, stretched := s.naturalScale(e)
		opaque := natural.Max
		if stretched {
			opaque = s.greatestAlpha(e)
		}
		for i := range min(s.count, maxImages-len(images)) {
			images = append(images, &picture.Pixels{
				Elements: e, Offset: i * s.height * s.width * s.channels,
				Height: s.height, Width: s.width, Channels: s.channels,
				Scale: *cmp.Or(v.scale, &natural), Opaque: opaque,
			})
		}
		v.borrow(sources[1:], images, use)
	})
}

// naturalScale returns the values of black and white, and whether they are the
// tensor's own extremes because it fits no usual range.
func (s imageSource) naturalScale(e record.Elements) (scale shade.Scale, stretched bool) {
	if s.array.dtype == "uint8" {
		return shade.Scale{Max: 255}, false
	}
	const overshoot = 1e-3 // Filters and resizing round a little past the ends.
	m := stats.Of(e)
	switch {
	case m.Min >= -overshoot && m.Max <= 1+overshoot:
		return shade.Scale{Max: 1}, false
	case e.Kind() != record.Float && s.channels >= 3 && m.Min >= 0 && m.Max <= 255:
		return shade.Scale{Max: 255}, false
	}
	return shade.Scale{Min: m.Min, Max: m.Max}, true
}

func (s imageSource) greatestAlpha(e record.Elements) float64 {
	greatest := 1.0
	for i := s.channels - 1; s.channels%2 == 0 && i < e.Len(); i += s.channels {
		if alpha := e.Real(i); alpha > greatest && alpha*0 == 0 {
			greatest = alpha
		}
	}
	return greatest
}
