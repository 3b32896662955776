package interp

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
)

// declarations are what the sessions of these tests know before anything is typed.
const declarations = `import str "strings"
x := tf.Ones(2, 3) // the input
weights := map[string]*tf.Tensor{"w": x}
// A Point is a place.
type Point struct {
	Across, down int // in pixels
}
// Norm is its distance.
func (p *Point) Norm() float64 { return 0 }
type Pixel struct{ Point; Shade uint8 }
type Stack[T any] struct{ items []T }
func (s *Stack[T]) Top() T { return s.items[0] }
// twice doubles.
func twice(n int) int { return 2 * n }
const größe = 3
var pixel Pixel
var stack Stack[*tf.Tensor]
os.MkdirAll("data/images", 0o777)
os.WriteFile("data/iris.csv", nil, 0o666)
os.WriteFile("data/.hidden", nil, 0o666)`

func startDeclared(t testing.TB) *testSession {
	s := startSession(t)
	if out := s.run(declarations); out != "" {
		t.Fatal(out)
	}
	return s
}

// atCursor splits text in which ‸ marks the cursor, which is otherwise at the end.
func atCursor(text string) (code string, cursor int) {
	before, after, _ := strings.Cut(text, "‸")
	return before + after, len(before)
}

func TestComplete(t *testing.T) {
	t.Parallel()
	s := startDeclared(t)
	for text, want := range map[string]string{
		"wei":                                   "weights",
		"grö":                                   "größe",
		"fallth":                                "fallthrough",
		"strco":                                 "strconv",
		"appe":                                  "append",
		"str.HasP":                              "HasPrefix",
		"tf.RandomNormalL":                      "RandomNormalLike",
		"tf.randomnormall":                      "RandomNormalLike",
		"op.Conv2DBackpropF":                    "Conv2DBackpropFilter Conv2DBackpropFilterV2",
		"slices.SortS":                          "SortStableFunc",
		"x.MatM":                                "MatMul",
		"x.MatM‸ul(x)":                          "MatMul",
		`weights["w"].Add(1).Relu().MatM`:       "MatMul",
		"x.Add(1).\n\tMatM":                     "MatMul",
		"fmt.Println(1, x.MatM":                 "MatMul",
		"go x.MatM":                             "MatMul",
		"stack.Top().MatM":                      "MatMul",
		"y := x.Relu()\ny.MatM":                 "MatMul",
		"for _, w := range weights {\n\tw.MatM": "MatMul",
		"func f(param *tf.Tensor) {\n\tparam.MatM": "MatMul",
		"if inner := 1; inner > 0 {\n\tinn":        "inner",
		"{ inner := 1 }\ninn":                      "",
		"late‸\nfunc later() {}":                   "later",
		"x := \"shadow\"\nx.MatM":                  "",
		"))) broken\nx.MatM":                       "MatMul",
		"pixel.":                                   "Point Shade Across down Norm",
		"time.Now().wal":                           "",
		"Point{Across: 1, d":                       "down",
		"nn.Trainer{Epo":                           "Epochs",
		"unknown.":                                 "",
		"// x.MatM":                                "",
		"s := `\nx.MatM":                           "",
		"1.":                                       "",
		`import "encoding/cs`:                      "encoding/csv",
		`tf.Op("BatchMatMulV`:                      "BatchMatMulV2 BatchMatMulV3",
		`tf.NewGraph().Op("Softpl‸")`:              "Softplus SoftplusGrad",
		`op.MatMul(x, x, tf.Attrs{"tr`:             "transpose_a transpose_b",
		`op.MatMul(x, x, tf.Attrs{"transpose_a": true, "tr`: "transpose_b",
		`tf.Op("Conv2D", nil, tf.Attrs{"str`:                "strides",
		`tf.Op("Conv2D", nil, tf.Attrs{"padding": "`:        "SAME VALID EXPLICIT",
		`op.Conv2D(x, x, nil, "V`:                           "VALID",
		`tfio.Load("data/`:                                  "data/images/ data/iris.csv",
		"%ti":                                               "%time %timeit",
		"%%":                                                "%%checknan %%profile %%time %%timeit",
		"%timeit -n 3 x.MatM":                               "MatMul",
		"%%time\nx.MatM":                                    "MatMul",
		"%help %wh":                                         "%who",
		"%ops Softpl":                                       "Softplus SoftplusGrad",
		"%load da":                                          "data/",
		"%reset pixel wei":                                  "weights",
		"!ls data/ir":                                       "data/iris.csv",
		"?tf.RandomNormalL":                                 "RandomNormalLike",
	} {
		code, cursor := atCursor(text)
		completion := s.Complete(t.Context(), code, cursor)
		var got []string
		for _, match := range completion.Matches {
			got = append(got, match.Text)
			if typed := code[completion.Start:completion.End]; !strings.HasPrefix(strings.ToLower(match.Text), strings.ToLower(typed)) {
				t.Errorf("%q: %s would replace %q", text, match.Text, typed)
			}
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestMatchesCarryKindAndType(t *testing.T) {
	t.Parallel()
	const code = "count := 1\nfunc counter(step int) {}\ncoun"
	want := []engine.Match{{Text: "count", Kind: "variable", Detail: "int"}, {Text: "counter", Kind: "function", Detail: "func(step int)"}}
	if got := startSession(t).Complete(t.Context(), code, len(code)).Matches; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInspect(t *testing.T) {
	t.Parallel()
	s := startDeclared(t)
	for text, wants := range map[string][]string{
		"x":                            {"var x *tf.Tensor\n    float32[2,3]", "the input"},
		"tw‸ice(2)":                    {"func twice(n int) int\n\ntwice doubles."},
		"twice(1 + ":                   {"func twice(n int) int"},
		"x.Relu().MatMul(":             {"func (t *tf.Tensor) MatMul(y any) *tf.Tensor", "matrix product"},
		"pixel.Norm":                   {"func (p *Point) Norm() float64\n\nNorm is its distance."},
		"pixel.down":                   {"field down int\n\nin pixels"},
		"Point":                        {"type Point struct {\n    Across  int", "A Point is a place.", "Methods:\n    Norm() float64"},
		"größe":                        {"const größe untyped int = 3"},
		"// Half.\nfunc h() {}\nh":     {"func h()\n\nHalf."},
		"nn.Trainer{":                  {"type nn.Trainer struct {", "Epochs"},
		"tfio":                         {"package tfio // import", "Names:", "SaveNamed"},
		"strings.Cut(":                 {"func strings.Cut(s string, sep string)", "Cut slices s"},
		"len(":                         {"built-in function"},
		`op.MatMul(x, x, tf.Attrs{"`:   {"(a T, b T) -> (product T)", "transpose_a bool = false"},
		`tf.Op("Conv2D", `:             {"op Conv2D", `data_format string = "NHWC": one of "NHWC" "NCHW"`},
		"%timeit":                      {"%timeit [-n N] [-r R] CODE"},
		"%load x":                      {"%load FILE"},
		"nothing":                      nil,
		"1 + 2":                        nil,
		"twice(func() int {\n\treturn": nil,
	} {
		code, cursor := atCursor(text)
		got := s.Inspect(t.Context(), code, cursor)
		if wants == nil && got != "" {
			t.Errorf("%q: got %q, want nothing", text, got)
		}
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%q: got\n%s\nwhich lacks\n%s", text, got, want)
			}
		}
	}
}

// Each keystroke of a cell that would change everything is asked about.
func TestAskingChangesNothing(t *testing.T) {
	t.Parallel()
	s := startDeclared(t)
	const probe = "%who\n?Point\n?twice\nfmt.Println(pixel.Norm(), twice(größe))"
	before := s.run(probe)
	const typed = "import tf \"os\"\nfunc (p *Point) Norm() string { return `é` }\nfunc (p Point) More() {}\n" +
		"// Other.\nfunc twice[T any]() {}\n%time x := os.Remove(\"data/iris.csv\")\n!rm -r data\nswitch größe := any(x).(type) { case Stack[int]: }"
	for cursor := range typed {
		for _, code := range []string{typed[:cursor], typed} {
			if c := s.Complete(t.Context(), code, cursor); c.Start < 0 || c.Start > c.End || c.End > len(code) {
				t.Fatalf("%q at %d: the range is %d to %d", code, cursor, c.Start, c.End)
			}
			s.Inspect(t.Context(), code, cursor)
		}
	}
	if after := s.run(probe); after != before || !strings.HasSuffix(after, "0 6\n") {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if got := s.run("!ls data"); got != "images\niris.csv\n" {
		t.Errorf("the folder holds %q", got)
	}
}

// BenchmarkComplete includes the trip to the engine and back. Its metric first-ms
// is the first request of a new session, which reads what the others reuse.
func BenchmarkComplete(b *testing.B) {
	for _, c := range []struct{ name, code string }{
		{"name", "t"},
		{"method", "tf.Ones(2).Add(1).Relu()."},
		{"package op", "op."},
		{"package http", "http."},
		{"op name", `tf.Op("`},
		{"attribute", `op.MatMul(1, 2, tf.Attrs{"`},
		{"200 lines", strings.Repeat("for i := range 3 { fmt.Println(tf.Ones(i).Add(1).Sum()) }\n", 200) + "tf.Ones(2)."},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := startSession(b)
			s.run("_ = tf.Ones(1)")
			complete := func() {
				if len(s.Complete(b.Context(), c.code, len(c.code)).Matches) == 0 {
					b.Fatal("no matches")
				}
			}
			start := time.Now()
			complete()
			first := time.Since(start)
			for b.Loop() {
				complete()
			}
			b.ReportMetric(first.Seconds()*1000, "first-ms")
		})
	}
}

func TestCompleteAModelsNames(t *testing.T) {
	t.Parallel()
	s := startSession(t)
	if out := s.run(`add := tf.Function(func(a, b *tf.Tensor) *tf.Tensor { return a.Add(b) })
tf.SaveModel("sum", add, tf.Input("left", tf.Float32), tf.Input("right", tf.Float32))
model, err := tf.LoadModel("sum")
if err != nil { panic(err) }`); out != "" {
		t.Fatal(out)
	}
	for text, want := range map[string]string{
		`model.Call("`:                                        "serving_default",
		`model.Signature("ser‸")`:                             "serving_default",
		`model.CallContext(context.Background(), "`:           "serving_default",
		`model.Call("serving_default", tf.Feeds{"`:            "left right",
		`model.Call("serving_default", tf.Feeds{"left": 1, "`: "right",
		`model.Call("other", tf.Feeds{"`:                      "",
	} {
		code, cursor := atCursor(text)
		var got []string
		for _, match := range s.Complete(t.Context(), code, cursor).Matches {
			got = append(got, match.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
