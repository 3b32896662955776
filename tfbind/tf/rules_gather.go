package tf

func gatherRules(rs ruleSet) {
	rs.add("Gather", anyDType, func(c *call) *Tensor { return c.ungather(c.in[1], 0, 0) })
	rs.add("GatherV2", anyDType, func(c *call) *Tensor { return c.ungather(c.in[1], c.axis(2, c.x), c.number("batch_dims")) })
	rs.add("ResourceGather", anyDType, func(c *call) *Tensor {
		batch := c.number("batch_dims")
		if batch < 0 {
			batch += rankOf("ResourceGather", c.in[1])
		}
		return c.ungather(c.in[1], batch, batch)
	})
	rs.add("TopKV2", realOnly, func(c *call) *Tensor {
		last := axisOf("TopKV2", c.x, -1)
		return c.ungather(c.out[1], last, last)
	})
	rs.add("NthElement", realOnly, func(c *call) *Tensor {
		chosen := c.x.Equal(c.y.ExpandDims(-1)).as(c.x.dtype)
		return chosen.Mul(c.g.Div(chosen.Sum(-1)).ExpandDims(-1))
	})
	rs.add("Unique", realOnly, func(c *call) *Tensor {
		return c.g.Div(sumRows(OnesLike(c.x), c.out[1], c.y)).Gather(c.out[1])
	})
	scatterRules(rs)
}

// ungather adds each slice of the gradient to the place in c.x that it came from.
func (c *call) ungather(at *Tensor, axis, batchDims int) *Tensor {
	if axis == 0 {
		return sumRows(c.g, at, c.x)
	}
	// Gathering the slices' own numbers tells where each came from.
	numbers, count := numbered(shapeOf(c.x).Slice(":?", axis+1))
	origins := apply("GatherV2", Attrs{"batch_dims": batchDims}, numbers, at, index("Gather", axis))
	return sumSegments(c.g, origins, count).shapedLike(c.x)
}

// numbered returns 0, 1, ... in a shape, and how many they are.
func numbered(shape *Tensor) (numbers, count *Tensor) {
	count = shape.reduce("Prod", nil, false)
	return apply("Reshape", nil, countTo(count), shape), count
}

// scatterSum adds updates to zeros shaped as like.
func scatterSum(at, updates, like *Tensor) *Tensor {
	shape := shapeOf(like).as(at.dtype)
	return updates.accumulated("ScatterNd", func(t *Tensor) *Tensor { return apply("ScatterNd", nil, at, t, shape) })
}

// scatteredTo returns the parts of t that a scatter by these indices writes to. To the
// scatter ops a vector is so many indices, and to GatherNd it is one.
func scatteredTo(t, at *Tensor) *Tensor {
	if len(at.shape) == 1 {
		at = at.ExpandDims(-1)
	}
	return apply("GatherNd", nil, t, at)
}

func scatterRules(rs ruleSet) {
	picked := func(c *call) *Tensor { return scatteredTo(c.g, c.in[1]) }
	rs.add("GatherNd ResourceGatherNd", anyDType, func(c *call) *Tensor { return scatterSum(c.in[1].ExpandDims(0), c.g.ExpandDims(0), c.x) })
	rs.add("ScatterNd", anyDType, nil, func(c *call) *Tensor { return scatteredTo(c.g, c.in[0]) })
	rs.add("TensorScatterAdd ScatterNdNonAliasingAdd", anyDType, passOn, nil, picked)
	rs.add("TensorScatterSub", anyDType, passOn, nil, func(c *call) *Tensor { return picked(c).Neg() })
	rs.add("TensorScatterUpdate", anyDType,
		func(c *call) *Tensor { return apply("TensorScatterUpdate", nil, c.g, c.in[1], ZerosLike(c.in[2])) },
		nil,
		func(c *call) *Tensor {
			// Of several updates to one place, only one is in the result.
			numbers, _ := numbered(shapeOf(c.x))
			winners := apply("TensorScatterUpdate", nil, ZerosLike(c.y).as(Int32), c.in[1], numbers)
			return Where(scatteredTo(winners, c.in[1]).Equal(numbers), picked(c), 0)
		})
	extreme := func(c *call) *Tensor {
		parts := c.once(func() []*Tensor {
			kept := c.in[0].Equal(c.y).as(c.y.dtype)
			taken := c.in[2].Equal(scatteredTo(c.y, c.in[1])).as(c.y.dtype)
			share := c.g.Div(kept.Add(scatterSum(c.in[1], taken, c.in[0])))
			return []*Tensor{kept.Mul(share), nil, taken.Mul(partial(picked).on(c, share))}
		})
		return parts[c.i]
	}
	rs.add("TensorScatterMax TensorScatterMin", realOnly, extreme, nil, extreme)

	rs.add("DynamicPartition", anyDType|everyOutput, func(c *call) *Tensor {
		numbers, _ := numbered(shapeOf(c.in[1]))
		origins := applyAll("DynamicPartition", c.attrs("num_partitions"), numbers, c.in[1])
		return apply("DynamicStitch", nil, append(origins, c.allUpstream()...)...).shapedLike(c.x)
	})
	rs.add("DynamicStitch ParallelDynamicStitch", anyDType, nil, unstitch)
}

// unstitch gives a gradient only to the rows that no later one overwrote.
func unstitch(c *call) *Tensor {
	n := len(c.in) / 2
	numbers := c.once(func() []*Tensor {
		all := append([]*Tensor{}, c.in...)
		next := index("DynamicStitch", 0)
		for i, t := range c.in[n:] {
			numbers, count := numbered(shapeOf(t))
			all[n+i], next = numbers.Add(next), next.Add(count)
		}
		return append(all, apply("DynamicStitch", nil, all...))
	})
	at, winners := c.in[c.i-n], numbers[2*n]
	return Where(winners.Gather(at).Equal(numbers[c.i]), c.g.Gather(at), 0)
}
