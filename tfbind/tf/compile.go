package tf

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// function is a finished trace as TensorFlow knows it. It is registered with the
// eager runtime for as long as it is reachable.
type function struct {
	name    string
	native  tfbind.Function
	body    *Graph
	outside []*Tensor // what a call passes after the arguments
	outputs []*Tensor // nodes of body
}

var (
	functionCount atomic.Uint64
	functionNamed sync.Map   // name to weak.Pointer[function]
	removing      sync.Mutex // each removal that waited inside C would hold a thread
)

// compile turns the ended trace g into a function of its parameters and then of
// outside, which holds at least its captures. The body of a loop returns those too.
func (g *Graph) compile(outside []*Tensor, returnOutside bool) *function {
	defer g.lock("Function")()
	tr := g.trace
	f := &function{body: g, outside: outside}
	var in, out []tfbind.Output
	for _, t := range tr.params {
		in = append(in, t.output)
	}
	for _, t := range tr.results {
		if t != nil {
			f.outputs = append(f.outputs, g.add(g.unique("output"), "Identity", nil, g.capture("Function", t)))
		}
	}
	for _, t := range outside {
		standIn := g.captured[t]
		if !slices.Contains(tr.captures, t) {
			standIn = g.standIn(t)
		}
		in = append(in, standIn.output)
		if returnOutside {
			f.outputs = append(f.outputs, standIn)
		}
	}
	for _, t := range f.outputs {
		out = append(out, t.output)
	}
	effects := slices.SortedFunc(maps.Values(tr.effects), func(a, b tfbind.Node) int { return strings.Compare(a.Name(), b.Name()) })

	var err error
	if f.native, err = g.native.ToFunction(fmt.Sprint("traced_", functionCount.Add(1)), in, out, slices.Compact(effects)); err != nil {
		panic(wrapError("Function", err))
	}
	f.name = f.native.Name()
	runtime.AddCleanup(f, forgetFunction, f.native)
	if tr.xla && tr.outer == nil {
		err = errors.Join(f.native.SetAttr(flagAttr("_XlaMustCompile")), f.native.SetAttr(flagAttr("_noinline")))
	}
	if err = errors.Join(err, eagerContext().AddFunction(f.native)); err != nil {
		panic(wrapError("Function", err))
	}
	functionNamed.Store(f.name, weak.Make(f))
	tr.function = f
	return f
}

func forgetFunction(native tfbind.Function) {
	name := native.Name()
	functionNamed.Delete(name)
	native.Delete()
	// This may wait on workers, which must not hold up other cleanups. If it fails,
	// the function was never added or its worker is gone.
	go func() {
		removing.Lock()
		defer removing.Unlock()
		deviceChange.RLock()
		defer deviceChange.RUnlock()
		_ = eagerContext().RemoveFunction(name)
	}()
}

// flagAttr sets one of the attributes that no op's definition lists.
func flagAttr(name string) tfbind.Attr {
	return tfbind.Attr{Name: name, Value: pb.New().PutBool(field.AttrValueB, true)}
}

func textAttr(name, text string) tfbind.Attr {
	return tfbind.Attr{Name: name, Value: pb.New().PutString(field.AttrValueS, text)}
}

func (f *function) stateful() bool { return len(f.body.trace.effects) > 0 }

// callKernel returns a kernel that runs f eagerly. It is no op: only execute takes it.
func (f *function) callKernel() *kernel {
	k := &kernel{
		def:  &opdef.Op{Name: "Function", Stateful: f.stateful()},
		runs: f.name, outputs: len(f.outputs), blocks: f.body.blocks, keeps: f.body.keeps, functions: []*function{f},
	}
	if f.body.trace.xla {
		return k.runnable()
	}
	// A function is optimized only if it has a configuration.
	k.attrs = append(k.attrs, textAttr("config_proto", string(Config{NoRewrites: f.body.trace.noRewrites.Load()}.encode())))
	// Handing each op to a thread pool costs more than a small op does. This executor
	// cannot wait, call or change device.
	if f.body.trace.hasSmallOps() && !f.body.blocks && len(f.body.functions) == 0 && len(deviceNames()) == 1 {
		k.attrs = append(k.attrs, textAttr("executor_type", "SINGLE_THREADED_EXECUTOR"))
	}
	return k.runnable()
}

// hasSmallOps reports whether running several of the trace's ops at once would save
// less than it costs. It goes by the mean size of their results.
func (tr *trace) hasSmallOps() bool {
	const smallResult = 10_000 // elements
	total := 0.0
	for _, s := range tr.steps {
		for _, t := range s.outputs {
			if fullyKnown(t.shape) {
				total += float64(elements(t.shape))
			}
		}
	}
	return total <= smallResult*float64(len(tr.steps))
}

// functionName is what an attribute calls g by.
func (g *Graph) functionName() (string, error) {
	if g == nil || g.trace == nil || g.trace.function == nil {
		return "", errors.New("got a graph that is no function's body, want one from a tf.Func's Trace")
	}
	if captures := g.trace.captures; len(captures) > 0 && g.trace.outer == nil && !g.trace.exported {
		return "", fmt.Errorf("the function uses %s from outside, which a raw op cannot pass; make that an argument", describeAll(captures))
	}
	return g.trace.function.name, nil
}

// findFunctions keeps alive the functions that k's attributes name.
func (k *kernel) findFunctions() {
	for _, a := range k.def.Attrs {
		var names []string
		switch a.Type {
		case "func":
			names = []string{k.values[a.Name].(string)}
		case "list(func)":
			names = k.values[a.Name].([]string)
		}
		for _, name := range names {
			if p, ok := functionNamed.Load(name); ok {
				if f := p.(weak.Pointer[function]).Value(); f != nil {
					k.functions, k.blocks = append(k.functions, f), k.blocks || f.body.blocks
					k.keeps = k.keeps || f.body.keeps
				}
			}
		}
	}
}

// addFunctions copies functions, and those that they call, into g's library.
func (g *Graph) addFunctions(functions []*function) {
	for _, f := range functions {
		if slices.Contains(g.functions, f) {
			continue
		}
		g.addFunctions(f.body.functions)
		if err := g.native.AddFunction(f.native); err != nil {
			panic(wrapError("Function", err))
		}
		g.functions = append(g.functions, f)
	}
}

// callerKernel is the kernel of an op that hands its list of inputs to functions.
// It stays out of the cache, where it would keep them alive.
func callerKernel(op string, attrs Attrs, inputs []*Tensor) *kernel {
	def := definition(op)
	p := &prepared{def: def, attrs: appendAttrs(nil, def, attrs), byHandle: true}
	defer runtime.KeepAlive(attrs)
	return p.kernelFor(inputs, nil)
}

// signatureOf returns the dtypes and shapes of tensors, as attributes take them.
func signatureOf(tensors []*Tensor) (dtypes []DType, shapes [][]int) {
	for _, t := range tensors {
		dtypes, shapes = append(dtypes, t.dtype), append(shapes, t.shape)
	}
	return dtypes, shapes
}
