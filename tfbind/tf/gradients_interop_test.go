//go:build interop

package tf_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// wireTensor is a tensor as testdata/gradients.py reads and writes it.
type wireTensor struct {
	DType string
	Shape []int
	Bytes []byte
}

func toWire(t *tf.Tensor) *wireTensor { return &wireTensor{t.DType().String(), t.Shape(), t.Bytes()} }

func (w *wireTensor) matches(got *tf.Tensor) error {
	want, err := tf.FromBytes(got.DType(), w.Shape, w.Bytes)
	if err != nil {
		return err
	}
	tolerance := tf.Tolerance{Rel: 1e-6, Abs: 1e-9}
	if got.DType() == tf.Float32 {
		tolerance = tf.Tolerance{Rel: 1e-4, Abs: 1e-5}
	}
	return tf.Try(func() { tf.AssertClose(got, want, tolerance) })
}

// question returns the case for Python, and the gradients that it should give. A
// sparse case has zeros in its incoming gradient.
func (c opCase) question(sparse bool) (map[string]any, []*tf.Tensor) {
	_, start := c.function(c.dtype)
	var sources []*tf.Tensor
	inputs := substitute(c.inputs, func(v varied) any {
		x := start[len(sources)]
		if v.prepare != nil {
			x = v.prepare(x)
		}
		sources = append(sources, x)
		return x
	})
	var weights []*wireTensor
	_, gradients := tf.Gradients(func() *tf.Tensor {
		loss, outputs := tf.Const(0.0), tf.Op(c.op, inputs, c.attrs)
		if c.keep != nil {
			outputs = outputs[:len(c.keep(slices.Clone(outputs)))]
		}
		for i, y := range outputs {
			weights = append(weights, nil)
			if isInexact(y) {
				w := weightsFor(y, i)
				if sparse {
					w = tf.Where(w.Real().Greater(0), w, 0)
				}
				loss, weights[i] = loss.Add(y.Mul(w).Real().Sum().Cast(tf.Float64)), toWire(w)
			}
		}
		return loss
	}, sources...)

	attrs := tf.Attrs{}
	for name, v := range c.attrs {
		switch name { // as Python spells them
		case "shape":
			v = []any{nil, 3}
		case "squeeze_dims":
			name = "axis"
		}
		attrs[name] = v
	}
	return map[string]any{"Op": c.op, "Inputs": wireInput(inputs), "Attrs": attrs, "Weights": weights}, gradients
}

func wireInput(input any) any {
	switch v := input.(type) {
	case *tf.Tensor:
		return toWire(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = wireInput(v[i])
		}
		return list
	}
	return input
}

func TestInteropGradients(t *testing.T) {
	var asked struct{ Methods, Ops []map[string]any }
	var results []*tf.Tensor
	var gradients [][]*tf.Tensor
	methods, ops := methodCases(), slices.Repeat(opCases(), 2)
	for _, c := range methods {
		f, x := c.function()
		asked.Methods = append(asked.Methods, map[string]any{"NumPy": c.numpy, "A": toWire(x[0]), "B": toWire(x[1])})
		results = append(results, f(x)[0])
	}
	for i, c := range ops {
		question, g := c.question(i >= len(ops)/2)
		asked.Ops, gradients = append(asked.Ops, question), append(gradients, g)
	}
	var answers struct {
		Methods []*wireTensor
		Ops     [][]*wireTensor
	}
	askPython(t, asked, &answers)

	for i, c := range methods {
		if err := answers.Methods[i].matches(results[i]); err != nil {
			t.Errorf("%s: %v", c.numpy, err)
		}
	}
	compared := map[string]bool{}
	for i, c := range ops {
		for j, want := range answers.Ops[i] {
			// Python leaves out some gradients, and the part for the labels that comes
			// through this op's second output. Finite differences check those.
			if want == nil || c.op == "SoftmaxCrossEntropyWithLogits" && c.keep == nil && j == 1 {
				continue
			}
			compared[c.op] = true
			if err := want.matches(gradients[i][j]); err != nil {
				t.Errorf("%s %v, gradient %d: %v", c.op, c.attrs, j, err)
			}
		}
	}
	t.Logf("compared %d ops", len(compared))
	if len(compared) < 200 {
		t.Error("Python gave too few gradients")
	}
}

func askPython(t *testing.T, question, answer any) {
	input, err := json.Marshal(question)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "answers.json")
	python := exec.Command(os.Getenv("TFREPL_TEST_PYTHON"), "testdata/gradients.py", path)
	python.Env = append(python.Environ(), "TF_ENABLE_ONEDNN_OPTS=1") // or it has no gradient for dilations
	python.Stdin = bytes.NewReader(input)
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("$TFREPL_TEST_PYTHON: %v\n%s", err, out)
	}
	output, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(output, answer)
	}
	if err != nil {
		t.Fatal(err)
	}
}
