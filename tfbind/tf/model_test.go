package tf_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// answer is a call of a model with its results, as Python's scripts read and write it.
type answer struct {
	Model   string         `json:"model"`
	Tags    []string       `json:"tags"`
	Key     string         `json:"key"`
	Inputs  tf.Feeds       `json:"inputs"`
	Outputs map[string]any `json:"outputs"`
}

func checkAnswers(t *testing.T, dir string) {
	t.Helper()
	var answers []answer
	if err := json.Unmarshal(orPanic(os.ReadFile(filepath.Join(dir, "answers.json"))), &answers); err != nil || len(answers) == 0 {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	for _, a := range answers {
		m := orPanic(tf.LoadModel(filepath.Join(dir, a.Model), a.Tags...))
		got := orPanic(m.Call(a.Key, a.Inputs))
		wantPrinted(t, len(got), fmt.Sprint(len(a.Outputs)))
		for name, values := range a.Outputs {
			want := tf.Const(values)
			if fmt.Sprint(got[name].Shape()) != fmt.Sprint(want.Shape()) || got[name].Cast(tf.Float64).Sub(want).Abs().Max().Item() > 1e-5 {
				t.Errorf("%s %s: got %v, want %v", a.Model, a.Key, got[name], want)
			}
		}
		wantPrinted(t, m.Close(), "<nil>")
	}
}

func TestModelsGivePythonsAnswers(t *testing.T) { checkAnswers(t, models) }

func TestAModelKeepsStateAndChecksCalls(t *testing.T) {
	m := orPanic(tf.LoadModel(models + "/tf2_words"))
	wantPrinted(t, m, "SavedModel "+models+`/tf2_words (tags: serve)
  add(amount int64[]) -> (total int64[])
  halve(n int64[]) -> (odd int64[])
  serving_default(words string[?]) -> (ids int64[?])`)
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() { orPanic(m.Call("add", tf.Feeds{"amount": 2})) })
	}
	group.Wait()
	resume := interruptSoon(t)
	wantCancelled(t, errorOf(m.Call("halve", tf.Feeds{"n": 0})))
	resume()
	wantPrinted(t, orPanic(m.Call("add", tf.Feeds{"amount": 0})), "map[total:int64[] 20]")

	for want, err := range map[string]error{
		`the signatures are add, halve, serving_default; did you mean "halve"?`: errorOf(m.Call("halv", nil)),
		`"amount" is missing; the inputs are amount int64[]`:                    errorOf(m.Call("add", nil)),
		`no input "word"; the inputs are words`:                                 errorOf(m.Call("serving_default", tf.Feeds{"word": "a"})),
		"got string[], want string[?]":                                          errorOf(m.Call("serving_default", tf.Feeds{"words": "a"})),
		"the model is nil":                                                      errorOf((*tf.Model)(nil).Call("add", nil)),
	} {
		wantErrorWith(t, err, want)
	}
	g := m.Session().Graph()
	wantPrinted(t, []error{m.Close(), m.Close()}, "[<nil> <nil>]")
	wantErrorWith(t, errorOf(m.Call("add", tf.Feeds{"amount": 0})), "closed")
	wantPrinted(t, orPanic(g.Tensor("add_amount")), `int64[] node "add_amount"`)
}

func TestAGradientThroughAModelIsRefused(t *testing.T) {
	m, x := orPanic(tf.LoadModel(models+"/keras_quarters")), tf.Ones(1, 2)
	wantPanicWith(t, func() {
		tf.Gradients(func() *tf.Tensor { return orPanic(m.Call("serving_default", tf.Feeds{"points": x}))["output_0"] }, x)
	}, "serving_default", "no gradient")
}

func TestWhatIsNoModelIsRefused(t *testing.T) {
	source := orPanic(filepath.Abs(models))
	t.Chdir(t.TempDir())
	whole := orPanic(os.ReadFile(source + "/keras_quarters/saved_model.pb"))
	for path, data := range map[string][]byte{
		"net.keras": nil, "net.h5": nil, "net.tflite": nil, "net.weights.h5": nil, "cut/saved_model.pb": whole[:len(whole)/2], "bare/saved_model.pb": whole, "versions/1/saved_model.pb": whole,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"net.keras": `load_model("net.keras").export(`, "net.h5": "only Keras reads a .h5 file", "net.weights.h5": `load_weights("net.weights.h5")`, "net.tflite": "only TensorFlow Lite runs", "absent": "no such file",
		"cut": "cut short", "bare": "variables.index is missing", "bare/saved_model.pb": "want the model's folder, bare",
		"versions": "did you mean versions/1?", "cut/..": "holds no saved_model.pb",
		source + "/tf1_two_graphs": `sets of tags: [["serve"] ["train" "negated"]]`, source + "/line_fit.pb": "tf.LoadGraph",
	} {
		wantErrorWith(t, errorOf(tf.LoadModel(path)), path, want)
	}
}

// exportModels saves models that use every feature, and returns calls of them
// with the results of running the Go functions directly.
func exportModels(t *testing.T, dir string) (answers []answer) {
	tf.Seed(1)
	w, table, calls := tf.Variable(tf.RandomNormal(2, 3)), tf.RandomNormal(100, 3), tf.Variable(0)
	predict := func(x, row *tf.Tensor) (*tf.Tensor, *tf.Tensor) {
		y := x.MatMul(w).Add(table.Gather(row, 0))
		y = tf.Cond(y.Sum().Greater(0), y.Tanh, y.Neg)
		return tf.While(func(y *tf.Tensor) *tf.Tensor { return y.Abs().Max().Less(10) }, func(y *tf.Tensor) *tf.Tensor { return y.Mul(2) }, y)[0], y.ArgMax(1)
	}
	count := tf.Signature("count", tf.Function(func() *tf.Tensor { return calls.AssignAdd(2) }))
	tally := tf.Signature("tally", tf.Function(func() *tf.Tensor { defer calls.AssignAdd(1); return tf.Const(calls) }))
	inputs := []tf.SaveOption{tally, tf.Input("x", tf.Float32, -1, 2), tf.Input("row", tf.Int64), tf.Outputs("scores", "best"), count}
	double := tf.Function(func(x *tf.Tensor) *tf.Tensor { return x.Mul(2) })
	if err := errors.Join(
		tf.SaveModel(dir+"/plain", tf.Function(predict), inputs...),
		tf.SaveModel(dir+"/compiled", tf.Function(predict, tf.XLA), inputs...),
		tf.SaveModel(dir+"/nested/stateless", double, tf.Spec{Name: "x", DType: tf.Float64}),
	); err != nil {
		t.Fatal(err)
	}
	for _, model := range []string{"plain", "compiled"} {
		for _, x := range [][][]float32{{{1, 2}}, {{-1, -2}, {3, -4}, {0, -9}}} {
			scores, best := predict(tf.Const(x), tf.Const(7))
			answers = append(answers, answer{model, nil, "serving_default", tf.Feeds{"x": x, "row": 7}, map[string]any{"scores": scores.Value(), "best": best.Value()}})
		}
	}
	answers = append(answers, exportLoadedModels(t, dir)...)
	return append(answers,
		answer{"plain", nil, "count", tf.Feeds{}, map[string]any{"output_0": 2}},
		answer{"nested/stateless", nil, "serving_default", tf.Feeds{"x": []int{1, 2}}, map[string]any{"output_0": []int{2, 4}}})
}

func writeExportedModels(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "answers.json"), orPanic(json.Marshal(exportModels(t, dir))), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestSavedModelsLoadAgain(t *testing.T) { checkAnswers(t, writeExportedModels(t)) }

func TestBracketsInAModelsPath(t *testing.T) {
	dir, w := filepath.Join(t.TempDir(), "work [old]", "m"), tf.Variable(1.0)
	wantPrinted(t, tf.SaveModel(dir, tf.Function(w.Neg)), "<nil>")
	wantErrorWith(t, errorOf(tf.LoadModel(dir)), "a path with [")
	t.Chdir(filepath.Dir(dir))
	wantPrinted(t, orPanic(orPanic(tf.LoadModel("m")).Call("serving_default", nil)), "map[output_0:float64[] -1]")
}

func TestAnUnknownSizeIsNoDivisor(t *testing.T) {
	save := func(f func(x *tf.Tensor) *tf.Tensor) error {
		return tf.SaveModel(t.TempDir(), tf.Function(f), tf.Input("x", tf.Float32, -1, 2))
	}
	wantErrorWith(t, save(func(x *tf.Tensor) *tf.Tensor { return x.Sum().Div(x.Shape()[0]) }), "unknown size")
	wantErrorWith(t, save(func(x *tf.Tensor) *tf.Tensor { return x.Sum().Div(float32(x.Size())) }), "unknown size")
	wantPrinted(t, save(func(x *tf.Tensor) *tf.Tensor { return x.Div(-1).Div(x.Shape()[1]) }), "<nil>")
}

func TestAnUnknownSizeDecidesNothingUnseen(t *testing.T) {
	for name, f := range map[string]func(x *tf.Tensor, s []int) *tf.Tensor{
		"odd":        func(x *tf.Tensor, s []int) *tf.Tensor { return x.Pad(0, s[0]&1, 0, 0) },
		"ratio":      func(x *tf.Tensor, s []int) *tf.Tensor { return x.Mul(float64(s[0]) / float64(s[1])) },
		"longer":     func(x *tf.Tensor, s []int) *tf.Tensor { return x.Pad(0, max(0, s[1]-s[0]), 0, 0) },
		"shorter":    func(x *tf.Tensor, s []int) *tf.Tensor { return x.Pad(0, max(0, s[0]-s[1]), 0, 0) },
		"of zero":    func(x *tf.Tensor, s []int) *tf.Tensor { return x.Sub(10).Relu().Mul(1 / float64(x.Size())) },
		"very small": func(x *tf.Tensor, s []int) *tf.Tensor { return x.Mul(1e-9 * float64(s[0])) },
		"one": func(x *tf.Tensor, s []int) *tf.Tensor {
			if s[0] == 1 {
				return x
			}
			return x.Sub(x.Mean(0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := tf.Function(func(x *tf.Tensor) *tf.Tensor { return f(x, x.Shape()) })
			wantErrorWith(t, tf.SaveModel(t.TempDir(), model, tf.Input("x", tf.Float32, -1, -1)), "unknown size")
		})
	}
}

func TestAFunctionMayRefuseTheSizesThatASaveTries(t *testing.T) {
	save := func(isBad func(s []int) bool) error {
		return tf.SaveModel(t.TempDir(), tf.Function(func(x *tf.Tensor) *tf.Tensor {
			if isBad(x.Shape()) {
				panic("bad sizes")
			}
			return x.Neg()
		}), tf.Input("x", tf.Float32, -1, -1))
	}
	wantPrinted(t, save(func(s []int) bool { return s[0] != s[1] }), "<nil>")
	wantErrorWith(t, save(func(s []int) bool { return s[0] > 0 }), "panics for each size")
}

func TestAFailedSaveLeavesTheEarlierModel(t *testing.T) {
	t.Chdir(t.TempDir())
	w := tf.Variable(1.0)
	scale, x := tf.Function(func(x *tf.Tensor) *tf.Tensor { return x.Mul(w) }), tf.Input("x", tf.Float64)
	for _, value := range []int{2, 3} {
		w.Assign(value)
		wantPrinted(t, tf.SaveModel("m", scale, x), "<nil>")
	}
	w.Assign(4)
	queue := tf.Op("FIFOQueueV2", nil, tf.Attrs{"component_types": []tf.DType{tf.Int64}})[0]
	closed := tf.Variable(1.0)
	for want, err := range map[string]error{
		"want a tf.Input for each":     tf.SaveModel("m", scale),
		"don't mix":                    tf.SaveModel("m", scale, tf.Input("x", tf.Float32)),
		"got 2 names, want one":        tf.SaveModel("m", scale, x, tf.Outputs("a", "b")),
		"reserved or taken":            tf.SaveModel("m", scale, x, tf.Signature("serving_default", scale, x)),
		"at least one tensor":          tf.SaveModel("m", tf.Function(func() {})),
		"the function is nil":          tf.SaveModel("m", nil),
		"such as a queue":              tf.SaveModel("m", tf.Function(func() *tf.Tensor { return raw("QueueSizeV2", queue) })),
		"closed":                       tf.SaveModel("m", tf.Function(func() *tf.Tensor { defer closed.Close(); return closed.Neg() })),
		"holds m, which is no part of": tf.SaveModel(".", scale, x),
	} {
		wantErrorWith(t, err, want)
	}
	wantPrinted(t, orPanic(orPanic(tf.LoadModel("m")).Call("serving_default", tf.Feeds{"x": 1})), "map[output_0:float64[] 3]")
	wantPrinted(t, orPanic(os.ReadDir(".")), "[d m/]")
}

func TestTablesAreSavedWithAModel(t *testing.T) {
	for _, op := range []string{"HashTableV2", "AnonymousHashTable", "MutableHashTableV2", "MutableDenseHashTableV2", "AnonymousMutableDenseHashTable"} {
		inputs, attrs, fill := []any(nil), tf.Attrs{"key_dtype": tf.String, "value_dtype": tf.Int64}, "LookupTableImportV2"
		if strings.Contains(op, "Dense") {
			inputs, attrs["initial_num_buckets"], fill = []any{"empty", "deleted"}, 8, "LookupTableInsertV2"
		}
		dir, table := t.TempDir(), tf.Op(op, inputs, attrs)[0]
		tf.Op(fill, []any{table, tf.Const([][]byte{[]byte("a"), []byte("bc")}, tf.String), []int64{4, 5}}, nil)
		tf.Op(fill, []any{tf.Op(op, inputs, attrs)[0], []string{"b"}, []int64{6}}, nil) // which is another table
		find := tf.Function(func(words *tf.Tensor) *tf.Tensor { return raw("LookupTableFindV2", table, words, int64(-1)) })
		wantPrinted(t, tf.SaveModel(dir, find, tf.Spec{Name: "words", DType: tf.String}), "<nil>")
		m := orPanic(tf.LoadModel(dir))
		wantPrinted(t, orPanic(m.Call("serving_default", tf.Feeds{"words": []string{"bc", "b"}})), "map[output_0:int64[2] [5 -1]]")
		wantPrinted(t, orPanic(m.Call("serving_default", tf.Feeds{"words": []byte("a")})), "map[output_0:int64[] 4]")
	}
}

func TestATableThatASignatureChangesIsSavedMutable(t *testing.T) {
	dir, table := t.TempDir(), tf.Op("MutableHashTableV2", nil, tf.Attrs{"key_dtype": tf.String, "value_dtype": tf.Int64})[0]
	word := tf.Input("word", tf.String)
	find := tf.Function(func(word *tf.Tensor) *tf.Tensor { return raw("LookupTableFindV2", table, word, int64(-1)) })
	insert := tf.Function(func(word *tf.Tensor) *tf.Tensor {
		return tf.Cond(word.NotEqual(""), func() *tf.Tensor {
			tf.Op("LookupTableInsertV2", []any{table, word, int64(7)}, nil)
			return word
		}, func() *tf.Tensor { return word })
	})
	wantPrinted(t, tf.SaveModel(dir, find, word), "<nil>")
	wantPrinted(t, orPanic(orPanic(tf.LoadModel(dir)).Call("serving_default", tf.Feeds{"word": "b"})), "map[output_0:int64[] -1]")

	insert.Call("b")
	wantPrinted(t, tf.SaveModel(dir, find, word), "<nil>")
	wantPrinted(t, orPanic(orPanic(tf.LoadModel(dir)).Func("serving_default")).Call("b"), "int64[] 7")

	wantPrinted(t, tf.SaveModel(dir, find, word, tf.Signature("insert", insert, word)), "<nil>")
	m := orPanic(tf.LoadModel(dir))
	orPanic(m.Call("insert", tf.Feeds{"word": "a"}))
	wantPrinted(t, orPanic(m.Call("serving_default", tf.Feeds{"word": "a"})), "map[output_0:int64[] 7]")
}

func TestLiteAndMetaFilesAreRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, advice := range map[string]string{"m.tflite": "tf.lite.Interpreter", "m.ckpt.meta": "import_meta_graph"} {
		if err := os.WriteFile(path, []byte("\x1c\x00\x00\x00TFL3"), 0o666); err != nil {
			t.Fatal(err)
		}
		_, asModel := tf.LoadModel(path)
		_, asGraph := tf.LoadGraph(path)
		for _, err := range []error{asModel, asGraph} {
			if err == nil || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

func TestAnUnknownSizeIsRightOrRefused(t *testing.T) {
	calls := tf.Variable(0)
	save := func(f func(x *tf.Tensor) *tf.Tensor) error {
		return tf.SaveModel(t.TempDir(), tf.Function(f), tf.Input("x", tf.Float32, -1, -1, 2))
	}
	for _, wrong := range []func(x *tf.Tensor) *tf.Tensor{
		func(x *tf.Tensor) *tf.Tensor { return x.Slice(":, ?", x.Shape()[1]-1) },
		func(x *tf.Tensor) *tf.Tensor { return x.Div(math.Sqrt(float64(x.Shape()[1]))) },
		func(x *tf.Tensor) *tf.Tensor { return x.Slice(":?", x.Shape()[0]/2) },
		func(x *tf.Tensor) *tf.Tensor { return x.Reshape(x.Shape()[0]*x.Shape()[1], 2) },
		func(x *tf.Tensor) *tf.Tensor { calls.AssignAdd(x.Size()); return x },
		func(x *tf.Tensor) *tf.Tensor {
			return tf.Cond(x.Sum().Greater(0), func() *tf.Tensor { return x.Mul(x.Neg().Shape()[0]) }, x.Neg)
		},
		func(x *tf.Tensor) *tf.Tensor {
			for range x.Shape()[1] {
				x = x.Tanh()
			}
			return x
		},
		func(x *tf.Tensor) *tf.Tensor {
			if x.Shape()[1] > 100 {
				return x.Slice(":, :100")
			}
			return x
		},
	} {
		wantErrorWith(t, save(wrong), "unknown size", "op.Shape")
	}
	for _, right := range []func(x *tf.Tensor) *tf.Tensor{
		func(x *tf.Tensor) *tf.Tensor { return x.Sum(1).Reshape(x.Shape()[0], 1, 2).Div(x.Shape()[2]) },
		func(x *tf.Tensor) *tf.Tensor {
			calls.AssignAdd(1)
			x = x.Add(tf.RandomUniformLike(x))
			if n := x.Shape()[1]; n >= 0 {
				return x.Sum(1).Div(n)
			}
			return x.Mean(1)
		},
	} {
		wantPrinted(t, save(right), "<nil>")
	}
	wantPrinted(t, calls.Item(), "0")
}
