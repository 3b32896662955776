package tf

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// Tensor is an array of any rank: an eager value, which never changes; a
// variable (see [Variable]); or a node of a graph or trace, which has a dtype
// and a shape but no value.
type Tensor struct {
	dtype DType
	stray uint32 // see noteStrays
	shape []int  // nil if the rank is unknown; never changed

	native native // of an eager value
	dims   [4]int // backs shape, which saves an allocation

	graph  *Graph // of a node, or of a graph's own variable
	output tfbind.Output

	resource *Tensor // of a variable: the handle to its state
	origin   *origin // of a variable that is loaded or never trained, of a table's handle, or fromJSON
}

// origin is what saving a tensor takes, beyond its value.
type origin struct {
	name      string
	trainable bool
	table     *table
}

// DType returns the type of t's elements.
func (t *Tensor) DType() DType {
	t.mustExist("DType")
	return t.dtype
}

// Shape returns t's dimensions. In a graph, an unknown one is -1, and the shape
// is nil if even the rank is unknown.
func (t *Tensor) Shape() []int {
	t.mustExist("Shape")
	shape := slices.Clone(t.shape)
	for i, size := range shape {
		if size < 0 {
			shape[i] = t.tellUnknown(i)
		}
	}
	if shape == nil {
		t.tellUnknown(0)
	}
	return shape
}

// Rank returns the number of t's dimensions, or -1 if that is unknown.
func (t *Tensor) Rank() int {
	t.mustExist("Rank")
	if t.shape == nil {
		return t.tellUnknown(0)
	}
	return len(t.shape)
}

// Size returns the number of t's elements, or -1 if that is unknown.
func (t *Tensor) Size() int {
	t.mustExist("Size")
	if t.graph != nil && !fullyKnown(t.shape) {
		return t.tellUnknown(0)
	}
	return elements(t.shape)
}

// IsVariable reports whether t is a variable.
func (t *Tensor) IsVariable() bool { return t != nil && t.resource != nil }

// HasValue reports whether [Tensor.Value] can read t: it is not nil, closed, a
// node of a graph or trace, or of an opaque dtype.
func (t *Tensor) HasValue() bool { return t.fault() == "" && t.graph == nil && t.dtype.hasValues() }

// fault says why t cannot be an operand, or is "".
func (t *Tensor) fault() string {
	switch {
	case t == nil:
		return "the tensor is nil"
	case t.dtype == 0:
		return "the tensor is a zero tf.Tensor; make one with tf.Const"
	case t.resource != nil:
		return t.resource.fault()
	case t.native.closed():
		return "the tensor is closed"
	}
	return ""
}

func (t *Tensor) mustExist(op string) {
	if t == nil {
		panic(errorf(op, nil, "%s", t.fault()))
	}
}

// mustBeUsable panics if an operand of op is nil or closed.
func mustBeUsable(op string, operands ...*Tensor) {
	for _, t := range operands {
		if fault := t.fault(); fault != "" {
			if len(operands) == 1 {
				operands = nil
			}
			panic(errorf(op, operands, "%s", fault))
		}
	}
}

// describe gives t's dtype and shape, as "float32[2,3]". t may be nil.
func (t *Tensor) describe() string {
	switch {
	case t == nil:
		return "nil"
	case t.dtype != 0 && t.fault() != "":
		return "closed " + describe(t.dtype, t.shape)
	}
	return describe(t.dtype, t.shape)
}

func describeAll(tensors []*Tensor) string {
	texts := make([]string, len(tensors))
	for i, t := range tensors {
		texts[i] = t.describe()
	}
	return strings.Join(texts, ", ")
}

func describe(dtype DType, shape []int) string { return shapes.Describe(dtype.String(), shape) }

func fullyKnown(shape []int) bool { return shape != nil && !slices.Contains(shape, -1) }

// compatible reports whether two partly known shapes can be the same.
func compatible(a, b []int) bool {
	return a == nil || b == nil || shapes.Compatible(a, b)
}

func elements(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}

const maxRank = 254 // TensorFlow's limit

// checkShape refuses a shape that would abort TensorFlow. With lowest -1,
// dimensions may be unknown.
func checkShape(shape []int, lowest int) error {
	if len(shape) > maxRank {
		return fmt.Errorf("got %d dimensions, want at most %d", len(shape), maxRank)
	}
	// The zeros are skipped because TensorFlow multiplies from the left.
	n := 1
	for _, d := range shape {
		if d < lowest {
			return fmt.Errorf("the shape %v has the negative dimension %d", slices.Clone(shape), d)
		}
		if d > math.MaxInt/32/n {
			return fmt.Errorf("the shape %s overflows: it has too many elements", shapes.Text(shape))
		}
		n *= max(d, 1)
	}
	return nil
}
