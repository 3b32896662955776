package tf

// A list is TensorFlow's TensorList: a scalar of dtype Variant, whose items a loop
// can add and read one at a time without copying the rest.

func emptyList(dtype DType) *Tensor {
	return apply("EmptyTensorList", Attrs{"element_dtype": dtype}, partialShape(nil), index("While", -1))
}

func pushBack(list, item *Tensor) *Tensor { return apply("TensorListPushBack", nil, list, item) }

func itemCount(list *Tensor) *Tensor { return apply("TensorListLength", nil, list) }

// listItem gives zeros of the shape for an item that was never set.
func listItem(list, at *Tensor, dtype DType, shape *Tensor) *Tensor {
	return apply("TensorListGetItem", Attrs{"element_dtype": dtype}, list, at, shape)
}

// partialShape is a shape as the list ops take it, with -1 for what is unknown.
func partialShape(shape []int) *Tensor {
	if shape == nil {
		return index("While", -1)
	}
	return int32s("While", shape...)
}

// stackList joins items that have the dtype and shape of like.
func stackList(list, like *Tensor) *Tensor {
	shape := partialShape(like.shape)
	if like.shape != nil && !fullyKnown(like.shape) {
		shape = Where(itemCount(list).Greater(0), shape, shape.Maximum(0)) // no item is there to tell the sizes
	}
	stacked := apply("TensorListStack", Attrs{"element_dtype": like.dtype}, list, shape)
	stacked.native.marks = like.native.marks
	if like.shape == nil || stacked.graph == nil {
		return stacked
	}
	return apply("EnsureShape", Attrs{"shape": append([]int{-1}, like.shape...)}, stacked)
}

// The gradient of a list is a list of its length, where an item that was never
// set stands for zeros.
func listRules(rs ruleSet) {
	itemsOf := func(t *Tensor) Attrs { return Attrs{"element_dtype": t.dtype} }
	fromRows := func(t *Tensor) *Tensor { return apply("TensorListFromTensor", nil, t, partialShape(nil)) }
	popped := func(c *call) *Tensor {
		parts := c.once(func() []*Tensor { return applyAll("TensorListPopBack", itemsOf(c.in[1]), c.g, shapeOf(c.in[1])) })
		return likeInput(parts[c.i], c.x)
	}
	rs.add("TensorListPushBack", anyDType, popped, popped)
	rs.add("TensorListPopBack", anyDType|everyOutput, func(c *call) *Tensor {
		upstream := c.allUpstream()
		return pushBack(upstream[0], upstream[1])
	})
	rs.add("TensorListFromTensor", anyDType, func(c *call) *Tensor {
		return apply("TensorListStack", itemsOf(c.x), c.g, shapeOf(c.x).Slice("1:")).shapedLike(c.x)
	})
	rs.add("TensorListStack", anyDType, func(c *call) *Tensor { return fromRows(c.g) })
	rs.add("TensorListResize", anyDType, func(c *call) *Tensor { return apply("TensorListResize", nil, c.g, itemCount(c.x)) })
	rs.add("TensorListGather", anyDType, func(c *call) *Tensor {
		return fromRows(apply("UnsortedSegmentSum", nil, c.g, c.in[1], itemCount(c.x)))
	})
	rs.add("TensorListScatterIntoExistingList", anyDType,
		func(c *call) *Tensor {
			g := apply("TensorListScatterIntoExistingList", nil, c.g, ZerosLike(c.in[1]), c.in[2])
			return apply("TensorListResize", nil, g, itemCount(c.x))
		},
		func(c *call) *Tensor {
			return apply("TensorListGather", itemsOf(c.x), c.g, c.in[2], shapeOf(c.x).Slice("1:")).shapedLike(c.x)
		})
	rs.add("TensorListGetItem", anyDType, func(c *call) *Tensor {
		unset := apply("TensorListReserve", itemsOf(c.y), partialShape(nil), itemCount(c.x))
		return apply("TensorListSetItem", nil, unset, c.in[1], c.g)
	})
	rs.add("TensorListSetItem", anyDType,
		func(c *call) *Tensor {
			g := apply("TensorListSetItem", nil, c.g, c.in[1], ZerosLike(c.in[2]))
			if c.flag("resize_if_index_out_of_bounds") {
				return apply("TensorListResize", nil, g, itemCount(c.x))
			}
			return g
		},
		nil,
		func(c *call) *Tensor { return listItem(c.g, c.in[1], c.x.dtype, shapeOf(c.x)) })
}
