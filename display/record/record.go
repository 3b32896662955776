// Package record defines what a notebook stores about a shown tensor, and
// compares two such records within a tolerance. Of ours it imports only
// tfbind/shapes, so that a replay needs no TensorFlow to compare outputs.
//
// The Go names serve tfrepl's own packages and are not part of the stable API.
// The stored form is stable: notebooks keep it under the MIME type [MIME].
//
// # The stored form
//
// A record is a JSON object. Every element is written as text, because Jupyter
// clients pass JSON numbers through float64 and have no NaN.
//
//	{"dtype": "float32", "shape": [2, 2], "values": "1 2.5 NaN -Inf"}
//
// "values" holds the elements in row-major order, separated by spaces: true or
// false, decimal integers, the shortest decimal that gives the float back
// (float16 and bfloat16 as float32), complex numbers as (1+2i), and strings as
// ASCII Go literals. It is absent when the tensor is empty.
//
// A tensor of more than 1,024 elements, or 64 KiB of strings, is cut into at
// most 32 runs of "block_size" elements, each summarised by one of "blocks":
//
//	"DIGEST MIN MAX NORM SUM1 SUM2 SUM3"
//
// Bools and strings have the digest alone. It is a CRC-64 (ECMA), in hex, of
// what must match exactly: the little-endian bytes of integers and bools; each
// string after its length as a uint64; or, for floats, the position in the
// block (uint64) and kind (one byte: 0 NaN, 1 +Inf, 2 -Inf) of each value that
// is not finite. A complex element counts as two floats.
//
// The other fields cover the finite values x. NORM is the Euclidean norm of
// min(|x|, 1). Each SUM adds up w·c(x). The compression c is x on [-1, 1] and a
// piecewise linear ±(1 + log2|x|) outside, so that a huge value does not hide
// its neighbours. The weight w is pseudo-random in ±[0.5, 1), fixed by the
// position (see weights), so that rounding noise cancels while a changed
// element, a swap or a sign flip moves the sums.
//
// A slice or map of tensors is {"items": [...]}: records that also have a
// "name". An item without values, such as nil, has only a "name" and a "text".
// A chart is such a collection too, of the numbers that it draws and its labels.
//
// # Output that is not compared
//
// An output whose metadata holds {"tfrepl": {"compare": false}} is a timing or
// a progress report, and differs from run to run by nature.
//
// # Pictures that are drawn differently now
//
// A picture's metadata holds {"tfrepl": {"look": N}}. N is "2" if the picture has
// something that those recorded without that entry lack: a caption, a note, a
// chequered ground, a title over several lines, or a heatmap's small figures.
// Otherwise it is "1". A "2" also marks a view that was recorded as its first
// line alone.
package record

import (
	"fmt"
	"math"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// MIME is the key of a [Tensor] in a MIME bundle.
const MIME = "application/vnd.tfrepl.tensor.v1+json"

const (
	maxValues      = 1024
	maxStringBytes = 64 << 10
)

// Tensor is the stored form of one tensor, or of a collection of them.
type Tensor struct {
	Name      string   `json:"name,omitempty"`
	DType     string   `json:"dtype,omitempty"`
	Shape     []int    `json:"shape,omitzero"`
	Values    string   `json:"values,omitempty"`
	BlockSize int      `json:"block_size,omitempty"`
	Blocks    []string `json:"blocks,omitempty"`
	Items     []Tensor `json:"items,omitempty"`
	Text      string   `json:"text,omitempty"`
}

// Of records a tensor. It reads the elements where they lie and keeps none.
func Of(shape []int, e Elements) Tensor {
	t := Tensor{DType: e.dtype, Shape: append([]int{}, shape...)}
	if e.Len() > maxValues || e.stringBytes() > maxStringBytes {
		t.BlockSize, t.Blocks = summarise(e)
		return t
	}
	texts := make([]string, e.Len())
	for i := range texts {
		texts[i] = e.Text(i)
	}
	t.Values = strings.Join(texts, " ")
	return t
}

// Named returns t as an item of a collection.
func (t Tensor) Named(name string) Tensor {
	t.Name = name
	return t
}

// Unravel gives the index of the element at a row-major offset.
func Unravel(offset int, shape []int) []int {
	index := make([]int, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if shape[axis] > 0 {
			index[axis], offset = offset%shape[axis], offset/shape[axis]
		}
	}
	return index
}

func (t Tensor) size() (int, error) {
	size := 1
	for _, n := range t.Shape {
		if n < 0 || n > 0 && size > math.MaxInt/4/n {
			return 0, fmt.Errorf("impossible shape %s", shapes.Text(t.Shape))
		}
		size *= n
	}
	return size, nil
}

// NoMath is the attribute that keeps Jupyter from typesetting $...$ inside an
// element. A replay overlooks it, since older recordings lack it.
const NoMath = ` class="tex2jax_ignore mathjax_ignore"`

// NotCompared returns the output metadata that marks a timing or progress.
func NotCompared() map[string]any {
	return map[string]any{"tfrepl": map[string]any{"compare": false}}
}

// IsCompared reports whether a replay compares an output with this metadata.
func IsCompared(metadata map[string]any) bool {
	ours, _ := metadata["tfrepl"].(map[string]any)
	return ours["compare"] != false
}
