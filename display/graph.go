package display

import (
	"fmt"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/diagram"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// renderFunc draws the latest trace.
func renderFunc(f *tf.Func, to sink.Frontend) Bundle {
	traces := f.Graphs()
	signature, _, _ := strings.Cut(f.String(), "\n")
	switch len(traces) {
	case 0:
		return textBundle(signature + "; call it once to see its graph")
	case 1:
		return renderGraph(signature, traces[0], to)
	}
	return renderGraph(fmt.Sprintf("%s: the last of %d traces", signature, len(traces)), traces[len(traces)-1], to)
}

func renderGraph(title string, g *tf.Graph, to sink.Frontend) Bundle {
	var nodes []diagram.Node
	for _, n := range g.Nodes() {
		node := diagram.Node{Name: n.Name, Op: n.Op, Inputs: n.Inputs}
		for _, t := range n.Outputs {
			node.Results = append(node.Results, shapes.Describe(t.DType().String(), t.Shape()))
		}
		nodes = append(nodes, node)
	}
	text := diagram.Text(title, nodes, textWidth(to))
	if !to.Notebook || len(nodes) == 0 {
		return textBundle(text)
	}
	svg, size, err := diagram.SVG(title, nodes)
	if err != nil {
		panic(err)
	}
	return drawingBundle(text, svg, size.X, size.Y)
}
