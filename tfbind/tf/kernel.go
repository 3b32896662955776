package tf

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// prepared is an op with the attributes that its caller chose, encoded once.
type prepared struct {
	def     *opdef.Op
	attrs   pb.Message // as appendAttrs writes them
	kernels atomic.Pointer[[]*kernel]

	byHandle bool // variables in its lists go to a function, which reads them itself
}

var preparedOps cache[prepared]

// lookup finds or prepares an op. It keeps nothing of attrs.
func lookup(name string, attrs Attrs) *prepared {
	var room [192]byte
	key := append(append(room[:0], name...), 0)
	if len(attrs) > 0 {
		key = appendAttrs(key, definition(name), attrs)
	}
	return lookupKey(name, key)
}

// lookupKey is lookup by the op's name, a NUL, and its attributes as appendAttrs writes them.
func lookupKey(name string, key []byte) *prepared {
	p := preparedOps.get(key)
	if p == nil {
		p = &prepared{def: definition(name), attrs: slices.Clone(key[len(name)+1:])}
		if len(key) < 1024 { // a tensor attribute may be huge
			preparedOps.put(key, p)
		}
	}
	return p
}

func definition(name string) *opdef.Op {
	def, err := opdef.Lookup(name)
	if err != nil {
		panic(wrapError("", err))
	}
	return def
}

// kernel is a prepared op for inputs of certain dtypes, with every attribute
// settled and checked. Only its idle ops ever change.
type kernel struct {
	def     *opdef.Op
	dtypes  []DType // of the inputs, with lists flattened
	counts  []int   // of the tensors in each of def.Inputs
	handles []bool  // whether each input takes a variable's handle, not its value
	outputs int
	attrs   []tfbind.Attr
	values  map[string]any
	blocks  bool // it may wait for ever, so an interrupt must cancel it
	keeps   bool // see keepsState
	meaning meaning
	idle    *idleOps

	runs      string      // the name that TensorFlow knows it by: def's, or a function's
	functions []*function // those that its attributes name, in def's order
}

// idleOp keeps a native op between runs. Goroutines that find none make their own.
type idleOp struct{ atomic.Pointer[tfbind.Op] }

type idleOps struct {
	ran      atomic.Bool
	unplaced idleOp
	placed   sync.Map // device name to *idleOp
}

func (k *kernel) idleOn(device string) *idleOp {
	if device == "" {
		return &k.idle.unplaced
	}
	idle, _ := k.idle.placed.LoadOrStore(device, new(idleOp))
	return idle.(*idleOp)
}

func (ops *idleOps) delete() {
	ops.unplaced.put(nil)
	for _, idle := range ops.placed.Range {
		idle.(*idleOp).put(nil)
	}
}

func (idle *idleOp) put(op *tfbind.Op) {
	if old := idle.Swap(op); old != nil {
		old.Delete()
	}
}

// attr returns an attribute's value, given, inferred or default: a string, int,
// float32, bool, DType or []int (a shape), or a slice of these, which is shared.
func (k *kernel) attr(name string) any { return k.values[name] }

// kernelFor checks the inputs and returns their kernel. counts may be nil unless
// the op has list inputs of different lengths.
func (p *prepared) kernelFor(inputs []*Tensor, counts []int) *kernel {
	mustBeUsable(p.def.Name, inputs...)
	var known []*kernel
	if list := p.kernels.Load(); list != nil {
		known = *list
	}
	for _, k := range known {
		if k.takes(inputs) && (counts == nil || slices.Equal(k.counts, counts)) {
			return k
		}
	}
	k := p.newKernel(inputs, counts)
	// Losing a race here only costs making the kernel again.
	const most = 32
	known = append([]*kernel{k}, known[:min(len(known), most)]...)
	p.kernels.Store(new(known))
	return k
}

func (k *kernel) takes(inputs []*Tensor) bool {
	if len(inputs) != len(k.dtypes) {
		return false
	}
	for i, t := range inputs {
		if t.dtype != k.dtypes[i] && (!k.handles[i] || t.resource == nil) {
			return false
		}
	}
	return true
}

func (p *prepared) newKernel(inputs []*Tensor, counts []int) *kernel {
	def := p.def
	k := &kernel{def: def, counts: slices.Clone(counts), values: map[string]any{}, blocks: mayBlock(def), runs: def.Name}
	if counts == nil {
		k.counts = evenCounts(def, inputs)
	}
	for f := range p.attrs.Fields() {
		k.set(&def.Attrs[f.Number-1], f.Payload)
	}
	if err := k.infer(inputs, p.byHandle); err != nil {
		panic(errorf(def.Name, inputs, "%v", err))
	}
	for i := range def.Attrs {
		a := &def.Attrs[i]
		if _, ok := k.values[a.Name]; !ok {
			if !a.HasDefault {
				panic(errorf(def.Name, inputs, "the attribute %s (%s) is required", a.Name, a.Type))
			}
			k.values[a.Name] = ownDTypes(a.Default)
		}
		if d, ok := k.values[a.Name].(DType); ok && len(a.AllowedTypes) > 0 && !slices.Contains(a.AllowedTypes, opdef.DType(d)) {
			panic(errorf(def.Name, inputs, "%s is %v, want one of %s; convert with Cast", a.Name, d, strings.Trim(fmt.Sprint(a.AllowedTypes), "[]")))
		}
	}
	for _, arg := range def.Outputs {
		n := 1
		if arg.NumberAttr != "" {
			n = k.values[arg.NumberAttr].(int)
		} else if arg.TypeListAttr != "" {
			n = len(k.values[arg.TypeListAttr].([]DType))
		}
		const most = 1 << 20
		if n < 0 || n > most {
			panic(errorf(def.Name, inputs, "%s is %d, want from 0 to %d outputs", arg.NumberAttr, n, most))
		}
		k.outputs += n
	}
	k.findFunctions()
	k.meaning = meaningOf(def.Name)
	k.keeps = k.keeps || k.keepsState()
	return k.runnable()
}

// runnable gives k a place for its native ops, and returns k.
func (k *kernel) runnable() *kernel {
	k.idle = new(idleOps)
	runtime.AddCleanup(k, (*idleOps).delete, k.idle)
	return k
}

// evenCounts shares the inputs out, so that all lists have one length.
func evenCounts(def *opdef.Op, inputs []*Tensor) []int {
	counts, lists, total := make([]int, len(def.Inputs)), 0, 0
	for _, arg := range def.Inputs {
		if arg.IsList() {
			lists++
		}
	}
	for i, arg := range def.Inputs {
		counts[i] = 1
		if arg.IsList() {
			counts[i] = max(0, len(inputs)-len(counts)+lists) / lists
		}
		total += counts[i]
	}
	if total != len(inputs) {
		panic(errorf(def.Name, inputs, "want %d inputs", total))
	}
	return counts
}

// infer sets the attributes that follow from the inputs.
func (k *kernel) infer(inputs []*Tensor, byHandle bool) error {
	for i, arg := range k.def.Inputs {
		var dtypes []DType
		for _, t := range inputs[len(k.dtypes):][:k.counts[i]] {
			dtype, handle := t.dtype, DType(arg.Type) == Resource || byHandle && arg.IsList() && t.resource != nil
			if handle && t.resource != nil {
				dtype = Resource
			}
			if arg.Type != 0 && dtype != DType(arg.Type) {
				if handle {
					return fmt.Errorf("input %s is %v, want a variable or another resource", arg.Name, dtype)
				}
				return fmt.Errorf("input %s is %v, want %v; convert it with Cast", arg.Name, dtype, arg.Type)
			}
			if !k.agree(arg.TypeAttr, dtype) {
				return fmt.Errorf("the dtypes %v and %v don't mix; convert one with Cast", k.values[arg.TypeAttr], dtype)
			}
			dtypes, k.handles = append(dtypes, dtype), append(k.handles, handle)
		}
		if !k.agree(arg.NumberAttr, len(dtypes)) {
			return fmt.Errorf("input %s has %d tensors, want %v", arg.Name, len(dtypes), k.values[arg.NumberAttr])
		}
		if !k.agree(arg.TypeListAttr, append([]DType{}, dtypes...)) {
			return fmt.Errorf("input %s has the dtypes %v, want %v", arg.Name, dtypes, k.values[arg.TypeListAttr])
		}
		k.dtypes = append(k.dtypes, dtypes...)
	}
	return nil
}

// agree sets the attribute name, if there is one, or compares v with its value.
func (k *kernel) agree(name string, v any) bool {
	if name == "" {
		return true
	}
	if old, ok := k.values[name]; ok {
		return reflect.DeepEqual(old, v)
	}
	a := k.def.Attr(name)
	encoded, _ := appendAttrValue(nil, a.Type, v) // v is of the attribute's type
	k.set(a, encoded)
	return true
}

func (k *kernel) set(a *opdef.Attr, encoded []byte) {
	k.attrs = append(k.attrs, tfbind.Attr{Name: a.Name, Value: encoded})
	k.values[a.Name] = ownDTypes(opdef.Decode(a.Type, encoded))
}

// ownDTypes turns opdef's dtypes in an attribute's value into this package's.
func ownDTypes(v any) any {
	switch v := v.(type) {
	case opdef.DType:
		return DType(v)
	case []opdef.DType:
		dtypes := make([]DType, len(v))
		for i, d := range v {
			dtypes[i] = DType(d)
		}
		return dtypes
	}
	return v
}
