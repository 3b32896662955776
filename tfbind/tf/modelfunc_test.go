package tf_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const tunable = "../../testdata/tunable"

// wave gives the numbers that make_tunable.py's does.
func wave(k float64, shape ...int) *tf.Tensor {
	return tf.Arange(tf.Zeros(shape...).Size(), tf.Float64).Mul(k).Add(k).Sin().Div(2).Cast(tf.Float32).Reshape(shape...)
}

// slopes returns f's result, and the gradients of its weighted sum for x and the weights.
func slopes(f *tf.Func, weights []*tf.Tensor) func(x *tf.Tensor) []*tf.Tensor {
	return func(x *tf.Tensor) []*tf.Tensor {
		var y *tf.Tensor
		_, g := tf.Gradients(func() *tf.Tensor {
			y = f.Call(x)
			return y.Mul(weightsLike(y))
		}, append([]*tf.Tensor{x}, weights...)...)
		return append([]*tf.Tensor{y}, g...)
	}
}

func weightsLike(y *tf.Tensor) *tf.Tensor {
	angles := raw("Range", 0.0, raw("Size", y).Cast(tf.Float64), 1.0).Mul(0.9).Add(0.9)
	return raw("Reshape", angles.Sin().Div(2).Cast(tf.Float32), raw("Shape", y))
}

// checkGradients holds the models that make_tunable.py wrote to Python's answers.
// The tolerances are relative to each tensor's norm.
func checkGradients(t *testing.T, dir string, ofResults, ofGradients float64) {
	var answers []struct {
		Model    string
		Shape    []int
		Scale    float64
		Y, Slope any
		Norms    []float64
	}
	if err := json.Unmarshal(orPanic(os.ReadFile(dir+"/gradients.json")), &answers); err != nil || len(answers) == 0 {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	for _, a := range answers {
		t.Run(a.Model, func(t *testing.T) {
			near := func(what string, got *tf.Tensor, value any, tolerance float64) {
				t.Helper()
				want := tf.Const(value, tf.Float32)
				if off := got.Sub(want).Norm().Item(); !slices.Equal(got.Shape(), want.Shape()) || !(off <= tolerance*want.Norm().Item()) {
					t.Errorf("%s: got %v, want %v, off by %v", what, got, want, off/want.Norm().Item())
				}
			}
			m, x := orPanic(tf.LoadModel(filepath.Join(dir, a.Model))), wave(0.7, a.Shape...).Mul(a.Scale)
			defer m.Close()
			f := orPanic(m.Func("serving_default"))
			near("a call", f.Call(x), a.Y, ofResults)
			eager := slopes(f, m.TrainableVariables())
			for mode, got := range map[string][]*tf.Tensor{"eager": eager(x), "traced": tf.Function(eager).CallAll(x)} {
				near(mode+" result", got[0], a.Y, ofResults)
				near(mode+" slope", got[1], a.Slope, ofGradients)
				var norms []*tf.Tensor
				for _, g := range got[2:] {
					norms = append(norms, g.Norm())
				}
				near(mode+" norms", tf.Stack(0, norms...).Sort(), a.Norms, ofGradients)
			}

			saved := t.TempDir()
			wantPrinted(t, tf.SaveModel(saved, f, tf.Input("x", tf.Float32, append([]int{-1}, a.Shape[1:]...)...)), "<nil>")
			again := orPanic(tf.LoadModel(saved))
			defer again.Close()
			near("saved again", orPanic(again.Call("serving_default", tf.Feeds{"x": x}))["output_0"], a.Y, ofResults)
			wantPrinted(t, variableNames(again.TrainableVariables()), fmt.Sprint(variableNames(m.TrainableVariables())))

			if g, err := tf.LoadGraph(filepath.Join(dir, a.Model+".pb")); err == nil {
				near("frozen", slopes(orPanic(g.Func([]string{"x"}, []string{"y:0"})), nil)(x)[1], a.Slope, ofGradients)
			}
		})
	}
}

func variableNames(variables []*tf.Tensor) (names []string) {
	for _, v := range variables {
		names = append(names, v.Name())
	}
	slices.Sort(names)
	return names
}

func TestLoadedFunctionsAgreeWithPython(t *testing.T) { checkGradients(t, tunable, 1e-4, 1e-4) }

func TestVariablesAreTheModelsOwn(t *testing.T) {
	for _, name := range []string{"tf1_plain", "tf2_control"} {
		m, x := orPanic(tf.LoadModel(tunable+"/"+name)), tf.Ones(1, 2)
		call := func(m *tf.Model, key string) *tf.Tensor {
			return slices.Collect(maps.Values(orPanic(m.Call(key, tf.Feeds{"x": x}))))[0]
		}
		call(m, "train")
		w, f := m.TrainableVariables()[0], orPanic(m.Func("serving_default"))
		tf.AssertClose(w, []float32{1.5, 0.2})
		w.AssignSub(1)
		tf.AssertClose(call(m, "serving_default"), f.Call(x))
		var group sync.WaitGroup
		group.Go(func() { call(m, "train") })
		group.Go(func() { call(m, "serving_default") })
		group.Wait()
		orPanic(m.Func("train")).Call([][]int{{1, 1}})
		tf.AssertClose(w, []float32{2.5, 1.2})

		dir := t.TempDir()
		wantPrinted(t, m.Save(dir), "<nil>")
		again := orPanic(tf.LoadModel(dir))
		call(again, "train")
		wantPrinted(t, again.Save(dir), "<nil>")
		tf.AssertClose(orPanic(tf.LoadModel(dir)).TrainableVariables()[0], []float32{3.5, 2.2})

		want := f.Call(x)
		wantPrinted(t, m.Close(), "<nil>")
		tf.AssertClose(f.Call(x), want)
	}
}

func TestLoadedTablesAndAssets(t *testing.T) {
	m, words := orPanic(tf.LoadModel(models+"/tf2_words")), []string{"two", "six"}
	f := orPanic(m.Func("serving_default"))
	wantPrinted(t, f.Call(words), "int64[2] [2 -1]")
	wantPrinted(t, orPanic(m.Func("halve")).Call(40), "int64[] 5")
	whole, part := t.TempDir(), t.TempDir()
	wantPrinted(t, errors.Join(m.Save(whole), tf.SaveModel(part, f, tf.Input("words", tf.String, -1), tf.Outputs("ids"))), "<nil>")
	for _, dir := range []string{whole, part} {
		wantPrinted(t, orPanic(orPanic(tf.LoadModel(dir)).Call("serving_default", tf.Feeds{"words": words})), "map[ids:int64[2] [2 -1]]")
	}
}

func TestPartsOfAModel(t *testing.T) {
	const key = "serving_default"
	m, x := orPanic(tf.LoadModel(tunable+"/keras_conv")), wave(0.7, 2, 6, 6, 2)
	inner := []string{"activation_1/IdentityN"}
	if names := orPanic(m.TensorNames(key)); !slices.Contains(names, "net_1/"+inner[0]) {
		t.Fatalf("the tensors are %v", names)
	}
	features, head := orPanic(m.Part(key, nil, inner)).Call(x), orPanic(m.Part(key, inner, nil))
	tf.AssertShape(features, 2, 5, 5, 3)
	tf.AssertClose(head.Call(features), orPanic(m.Func(key)).Call(x))
	weights := m.TrainableVariables()
	wantPrinted(t, []int{len(m.Variables()), len(weights)}, "[8 6]")
	kernel := weights[4]
	wantPrinted(t, kernel.Name(), "net/dense/kernel")
	tf.AssertClose(gradientOf(func(x *tf.Tensor) *tf.Tensor { return head.Call(x) }, features).Slice("0, 0, 0"), kernel.Sum(1).Div(25))

	for i, g := range slopes(orPanic(m.Func(key, kernel)), m.Variables())(x)[2:] {
		if v := m.Variables()[i]; (g == nil) != (v == kernel || !slices.Contains(weights, v)) {
			t.Errorf("%s has the gradient %v", v.Name(), g)
		}
	}
	for want, err := range map[string]error{
		"names with that in them are net_1/activation_1/": errorOf(m.Part(key, nil, []string{"activation"})),
		"fits several tensors":                            errorOf(m.Part(key, nil, []string{"BiasAdd"})),
		"the model's TensorNames lists them":              errorOf(m.Part(key, []string{"nothing"}, nil)),
		"also need keras_tensor":                          errorOf(m.Part(key, []string{"activation_1/Sigmoid"}, nil)),
		"want one of the model's Variables":               errorOf(m.Func(key, x)),
		"has no signature":                                errorOf(m.Func("serve_default")),
		"got float32[2], want float32[?,6,6,2]":           tf.Try(func() { orPanic(m.Func(key)).Call(tf.Ones(2)) }),
	} {
		wantErrorWith(t, err, want)
	}
}

func TestWhatALoadedFunctionCannotDoIsNamed(t *testing.T) {
	next := orPanic(orPanic(tf.LoadModel(tunable + "/tf2_control")).Func("next"))
	wantPanicWith(t, func() { slopes(next, nil)(tf.Ones(1, 2)) }, "NextAfter", "no gradient")
	m := orPanic(tf.LoadModel(tunable + "/keras_unexported"))
	wantErrorWith(t, errorOf(m.Call("serving_default", tf.Feeds{"inputs": tf.Ones(1, 2)})), "got no value", "model.export")
	wantErrorWith(t, errorOf(m.Func("serving_default")), "got no value", "model.export")
	g := orPanic(tf.LoadGraph(models + "/line_fit.pb"))
	wantErrorWith(t, errorOf(g.Func([]string{"x"}, []string{"mul"})), "slope is a variable", "freeze")
	wantErrorWith(t, errorOf(g.Func(nil, []string{"x"})), "the placeholder x")
}

func TestAModelSavedHereKeepsItsGradients(t *testing.T) {
	m, x := orPanic(tf.LoadModel(tunable+"/keras_conv")), wave(0.7, 2, 6, 6, 2)
	f := orPanic(m.Func(serving)) // its silu has a custom gradient
	again := saveAndLoad(t, func(x *tf.Tensor) *tf.Tensor { return f.Call(x) }, tf.Input("x", tf.Float32, -1, 6, 6, 2))
	tf.AssertClose(slopes(orPanic(again.Func(serving)), nil)(x)[1], slopes(f, nil)(x)[1], tf.Tolerance{Abs: 1e-6})

	g := tf.NewGraph()
	p := g.Placeholder("x", tf.Float32)
	tf.CustomGradient(p.Neg(), func(g *tf.Tensor) []*tf.Tensor { return []*tf.Tensor{g} }, p).Named("y")
	g = orPanic(tf.ImportGraph(orPanic(g.Export())))
	wantPanicWith(t, func() { tf.Gradients(func() *tf.Tensor { return orPanic(g.Tensor("y")) }, orPanic(g.Tensor("x"))) }, "no gradient")
}

func TestGradientsOnLoadedNodes(t *testing.T) {
	g, input := orPanic(tf.LoadGraph(tunable+"/tf1_plain.pb")), wave(0.7, 3, 2)
	x, y := orPanic(g.Tensor("x")), orPanic(g.Tensor("y"))
	slope := gradientOf(func(*tf.Tensor) *tf.Tensor { return y }, x)
	want := gradientOf(func(x *tf.Tensor) *tf.Tensor { return x.Mul([]float32{0.5, -0.8}).Tanh() }, input)
	tf.AssertClose(runGraph(g, tf.Feeds{"x": input}, slope.Name())[0], want)
}

// exportLoadedModels saves changed models again in both ways, and returns calls of them.
func exportLoadedModels(t *testing.T, dir string) (answers []answer) {
	const key = "serving_default"
	for name, value := range map[string]any{
		tunable + "/keras_lstm": wave(0.7, 1, 3, 2).Value(), tunable + "/tf2_control": [][]float32{{1, 2}}, models + "/tf2_words": []string{"one", "six"},
	} {
		m := orPanic(tf.LoadModel(name))
		for _, v := range m.TrainableVariables() {
			v.AssignAdd(0.1)
		}
		f, name := orPanic(m.Func(key)), filepath.Base(name)
		in, out, err := m.Signature(key)
		if err := errors.Join(err, m.Save(filepath.Join(dir, name)), tf.SaveModel(filepath.Join(dir, name+"_func"), f, in[0], tf.Outputs(out[0].Name))); err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{name, name + "_func"} {
			answers = append(answers, answer{saved, nil, key, tf.Feeds{in[0].Name: value}, map[string]any{out[0].Name: f.Call(value).Value()}})
		}
	}
	return answers
}
