package display_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

type link struct {
	Name string
	next *link
}

type badge string

func (b badge) Display() any { return display.HTML("<i>" + string(b) + "</i>") }

type narcissist struct{ N int }

func (n narcissist) Display() any { return n }

func TestGoValues(t *testing.T) {
	ring := &link{Name: "a"}
	ring.next = &link{"b", ring}
	loop := map[string]any{}
	loop["self"] = loop
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "nil"},
		{"a\n", `"a\n"`},
		{1.5, "1.5"},
		{[][]int{{1, 2}, {3}}, "[[1 2] [3]]"},
		{map[int]string{10: "x", 9: "y"}, `map[9:"y" 10:"x"]`},
		{ring, `&{Name:"a" next:&{Name:"b" next:<cycle>}}`},
		{loop, `map["self":<cycle>]`},
		{[]any{time.Second, errors.New("oh"), nil, tf.Const(1)}, "[1s oh nil int64[] 1]"},
		{map[int]any{1: struct {
			w    []*tf.Tensor
			wait time.Duration
		}{[]*tf.Tensor{tf.Const(1)}, time.Second}}, "map[1:{w:[int64[] 1] wait:1s}]"},
		{struct{ *display.ImageView }{display.Image(tf.Ones(2, 2))}, "Image of float32[2,2]"},
		{strings.ToUpper, "func(string) string"},
		{narcissist{3}, "{N:3}"},
		{(*badge)(nil), "(*display_test.badge)(nil)"},
	} {
		if got := textFor(pipe, c.value); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if got := textFor(pipe, 1, "a"); got != `1, "a"` {
		t.Errorf("two values show as %s", got)
	}
	wantAll(t, form(renderFor(notebook, badge("new")), "text/html"), "<i>new</i>")
}

func TestHugeGoValuesAreBounded(t *testing.T) {
	var deep *link
	wide, shared := map[int]int{}, any(1)
	for i := range 100_000 {
		deep, wide[i] = &link{next: deep}, i
	}
	for range 50 {
		shared = []any{shared, shared, shared, shared}
	}
	for want, v := range map[string]any{
		"… 9,999,900 more": make([]byte, 1e7), "(10,000,000 bytes)": strings.Repeat("x", 1e7),
		"next:…": deep, "99:99\n  … 99,900 more": wide, "more": shared,
	} {
		text := textFor(pipe, v)
		wantAll(t, text, want)
		if len(text) > 100_000 {
			t.Errorf("%T takes %d bytes", v, len(text))
		}
	}
}

func wantWellFormed(t *testing.T, svg string) {
	t.Helper()
	for d := xml.NewDecoder(strings.NewReader(svg)); ; {
		if _, err := d.Token(); err == io.EOF {
			return
		} else if err != nil {
			t.Fatalf("%v in:\n%.2000s", err, svg)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const text = "<b>\"&\x1b[2J\u202e\xff"
	one := [][]float64{{1}}
	chart := display.Plot(one).Title(text).XLabel(text).YLabel(text).Legend(text)
	heatmap := display.Heatmap(one).RowNames(text).ColumnNames(text)
	dir := t.TempDir()
	saved := func(v any, name string) string {
		if err := display.Save(filepath.Join(dir, name), v); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for i, v := range []any{
		text, errors.New(text), tf.Const(text), tf.Const([]string{text}), map[string]*tf.Tensor{text: tf.Const(1)},
		display.Table(one).RowNames(text).ColumnNames(text), display.Image(one).Title(text).Labels(text), chart,
	} {
		markup, printed := saved(v, "v.html"), textFor(pipe, v)
		if strings.Contains(markup, `<b>"`) || strings.Contains(markup, `<b>\`) || !strings.Contains(markup, "&lt;b&gt;") ||
			strings.ContainsAny(markup+printed, "\x1b\u202e") || !utf8.ValidString(markup+printed) {
			t.Errorf("value %d: %q and %.2000q", i, printed, markup)
		}
	}
	for _, v := range []any{chart, heatmap} {
		svg := saved(v, "v.svg")
		wantWellFormed(t, svg)
		wantAll(t, svg, "&lt;b&gt;")
	}
}

func TestOtherScriptsAreLeftToTheBrowser(t *testing.T) {
	one := [][]float64{{1}}
	for _, view := range []func(label string) any{
		func(label string) any { return display.Plot(one).Legend(label) },
		func(label string) any { return display.Heatmap(one).RowNames(label) },
		func(label string) any { return display.Image(one).Labels(label) },
	} {
		if renderFor(notebook, view("Ωμέγα, кот, é")).Data["image/png"] == nil {
			t.Errorf("%T with letters that the typeface has is no picture", view(""))
		}
		b := renderFor(notebook, view("猫<"))
		wantWellFormed(t, form(b, "image/svg+xml"))
		wantAll(t, form(b, "image/svg+xml"), ">猫&lt;", "sans-serif")
		if b.Data["image/png"] != nil {
			t.Errorf("%T has a picture with a missing letter", view(""))
		}
		wantAll(t, fmt.Sprint(display.Save(filepath.Join(t.TempDir(), "a.png"), view("猫"))), ".svg")
	}
}

func TestSave(t *testing.T) {
	dir := t.TempDir()
	chart, picture := display.Plot([]float64{1, 2}), display.Image([][]float64{{0, 1}})
	for i, c := range []struct {
		value            any
		extension, start string
	}{
		{chart, ".PNG", "\x89PNG"}, {chart, ".jpeg", "\xff\xd8"}, {chart, ".svg", "<?xml"}, {chart, ".pdf", "%PDF"},
		{display.Heatmap([]int{1, 2}), ".pdf", "%PDF"}, {picture, ".png", "\x89PNG"}, {picture, ".jpg", "\xff\xd8"},
		{tf.Const(1), ".html", "<!DOCTYPE"}, {tf.Const(1), ".txt", "int64[] 1\n"}, {display.Markdown("# A"), ".md", "# A"},
		{chain(2), ".svg", "<svg"},
	} {
		path := filepath.Join(dir, fmt.Sprint(i, c.extension))
		if err := display.Save(path, c.value); err != nil {
			t.Fatal(err)
		}
		if data, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(data), c.start) {
			t.Errorf("%s starts with %.20q (%v)", path, data, err)
		}
	}
	path := filepath.Join(dir, "a.svg")
	wantAll(t, fmt.Sprint(picture.Save(path)), `can be saved as .html, .jpg, .png, .txt, not as ".svg"`)
	if _, err := os.Stat(path); err == nil {
		t.Error("a refused format left a file")
	}
}
