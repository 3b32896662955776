package tf

import (
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// TensorFlow 1's loops keep their sequences in TensorArrays: a resource, and a scalar
// "flow" that orders the ops on it. A program lets the flow be a TensorList with the
// contents, which has gradients, and has no use for the resource.
var tensorArrayOps = sync.OnceValue(func() map[string]func(*graphdef.Node, []*Tensor) []*Tensor {
	type node = *graphdef.Node
	items := func(n node) Attrs { return Attrs{"element_dtype": DType(n.Type("dtype"))} }
	itemShape := func(n node) *Tensor {
		if shape := n.Attrs["element_shape"].Get(field.AttrValueShape); shape != nil {
			return partialShape(shape.Shape())
		}
		return partialShape(nil)
	}
	return map[string]func(node, []*Tensor) []*Tensor{
		"TensorArrayV3": func(n node, in []*Tensor) []*Tensor {
			return []*Tensor{in[0], apply("TensorListReserve", items(n), itemShape(n), in[0])}
		},
		"TensorArrayWriteV3": func(_ node, in []*Tensor) []*Tensor {
			return applyAll("TensorListSetItem", Attrs{"resize_if_index_out_of_bounds": true}, in[3], in[1], in[2])
		},
		"TensorArrayScatterV3": func(_ node, in []*Tensor) []*Tensor {
			return applyAll("TensorListScatterIntoExistingList", nil, in[3], in[2], in[1])
		},
		"TensorArrayReadV3": func(n node, in []*Tensor) []*Tensor {
			return applyAll("TensorListGetItem", items(n), in[2], in[1], itemShape(n))
		},
		"TensorArrayGatherV3": func(n node, in []*Tensor) []*Tensor {
			return applyAll("TensorListGather", items(n), in[2], in[1], itemShape(n))
		},
		"TensorArraySizeV3":  func(_ node, in []*Tensor) []*Tensor { return []*Tensor{itemCount(in[1])} },
		"TensorArrayCloseV3": func(node, []*Tensor) []*Tensor { return nil },
	}
})
