package nn

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// String returns the table of layers as text.
func (n *Network) String() string { return n.summary().Text() }

// Display returns the table of layers, for package display.
func (n *Network) Display() any { return display.Bundle{Data: n.summary().Forms()} }

func (n *Network) summary() grid.Table {
	t := grid.Table{Rows: [][]string{{"Layer", "Output", "Parameters"}}, TextColumns: 2}
	seen := n.seen.Load()
	if seen != nil {
		t.Rows = append(t.Rows, []string{"input", batchShapes(seen.inputs), ""})
	}
	t.Rows = n.appendRows(t.Rows, "")
	t.Footer = "No shapes yet: the first Forward, Predict or Fit makes the weights."
	if seen != nil {
		t.Footer = parameters(n.Weights()) + " parameters"
		if frozen := distinct(frozenWeights(n)); len(frozen) > 0 {
			t.Footer += ", " + parameters(frozen) + " of them frozen"
		}
	}
	return t
}

func (n *Network) appendRows(rows [][]string, indent string) [][]string {
	seen := n.seen.Load()
	for i, layer := range n.layers {
		row := []string{indent + nameOf(layer), "?", "?"}
		if seen != nil {
			row[1], row[2] = batchShapes(seen.outputs[i]), parameters(layer.Weights())
		}
		rows = append(rows, row)
		if f, ok := layer.(frozen); ok {
			layer = f.Layer
		}
		if r, ok := layer.(*residual); ok {
			layer = r.inner
		}
		if inner, ok := layer.(*Network); ok {
			rows = inner.appendRows(rows, indent+"  ")
		}
	}
	return rows
}

func frozenWeights(layer Layer) (weights []*tf.Tensor) {
	switch layer := layer.(type) {
	case frozen:
		return layer.Weights()
	case *pretrained:
		return layer.held
	case Container:
		for _, inner := range layer.Layers() {
			weights = append(weights, frozenWeights(inner)...)
		}
	}
	return weights
}

func nameOf(layer Layer) string {
	switch layer := layer.(type) {
	case *Network:
		return "Sequential"
	case fmt.Stringer:
		return strings.Join(strings.Fields(layer.String()), " ")
	}
	t := reflect.TypeOf(layer)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Name()
}

func batchShapes(specs []spec) string {
	return strings.Join(mapped(specs, func(s spec) string {
		if len(s.shape) == 0 {
			return "[]"
		}
		return shapes.Text(append([]int{-1}, s.shape[1:]...))
	}), ", ")
}

func parameters(weights []*tf.Tensor) string {
	n := 0
	for _, w := range weights {
		n += w.Size()
	}
	return grid.Count(n, "")
}
