package tf

import (
	"runtime"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/closure"
)

func init() { closure.TF = closure.Tracer[*Graph, *Tensor, Spec](closureTracer{}) }

type closureTracer struct{}

func (closureTracer) Trace(op string, params []Spec, body func([]*Tensor) []*Tensor) *closure.Closure[*Graph, *Tensor] {
	params = slices.Clone(params)
	for i := range params {
		params[i].Name = "element"
	}
	g := traceClosure(op, params, body)
	c := &closure.Closure[*Graph, *Tensor]{Random: slices.Contains(g.trace.captures, RandomState())}
	first := g
	c.CheckSizes = func() {
		if first.trace.outer == nil {
			Function(body).checkUnknownSizes(first, params)
		}
	}
	if c.Random {
		// Calls run in parallel, so draws from one state would come in no fixed order.
		shared := first.trace
		g = traceClosure(op, append(slices.Clip(params), Input("seed", Int64, 3)), func(args []*Tensor) []*Tensor {
			values := map[*Tensor]*Tensor{RandomState(): variableOfCall(args[len(params)])}
			for i, param := range shared.params {
				values[param] = args[i]
			}
			return shared.replay(values)
		})
	}
	tr := g.trace
	tr.exported = true
	c.Body, c.Results = g, g.compile(tr.captures, false).outputs
	for _, t := range tr.captures {
		c.Captures = append(c.Captures, t.handleOrSelf())
		c.Assigns = c.Assigns || t.resource != nil && tr.assigns(t)
	}
	return c
}

func traceClosure(op string, params []Spec, body func([]*Tensor) []*Tensor) *Graph {
	g := newTrace(currentScope().trace)
	for _, p := range params {
		g.param(p.Name, p.DType, slices.Clone(p.Shape))
	}
	g.follow(op, "", func() []*Tensor { return body(slices.Clone(g.trace.params)) })
	return g
}

// variableOfCall adds to initial's trace a variable that each call makes anew.
func variableOfCall(initial *Tensor) *Tensor {
	v := &Tensor{dtype: initial.dtype, shape: initial.shape, graph: initial.graph}
	v.resource = apply("VarHandleOp", Attrs{"dtype": v.dtype, "shape": v.shape, "shared_name": anonymous})
	v.output = v.resource.output
	assignVariableOp.call(v, initial)
	return v
}

// assigns reports whether any op but a read takes the variable v.
func (tr *trace) assigns(v *Tensor) bool {
	return slices.ContainsFunc(tr.steps, func(s step) bool { return slices.Contains(s.inputs, v) && s.assigns() })
}

func (closureTracer) Op(name string, attrs map[string]any, inputs ...[]*Tensor) *Tensor {
	defer runtime.KeepAlive(attrs)
	def, flat := definition(name), slices.Concat(inputs...)
	counts := make([]int, len(inputs))
	for i, list := range inputs {
		counts[i] = len(list)
	}
	p := &prepared{def: def, attrs: appendAttrs(nil, def, attrs)}
	return dispatch(p.kernelFor(flat, counts), flat, nil)[0]
}
