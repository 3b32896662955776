package tf

import "strings"

func productRules(rs ruleSet) {
	plain := productPartial(&matMulOps, "transpose_a", "transpose_b")
	rs.add("MatMul", analytic, plain, plain)
	batched := productPartial(&batchMatMulOps, "adj_x", "adj_y")
	rs.add("BatchMatMul BatchMatMulV2 BatchMatMulV3", anyDType, batched, batched)
	rs.add("SparseMatMul", realOnly, plain, plain)
	rs.add("SparseTensorDenseMatMul", realOnly, nil,
		func(c *call) *Tensor {
			rows, columns, dense := c.in[0].Slice(":, 0"), c.in[0].Slice(":, 1"), c.in[3]
			if c.flag("adjoint_a") {
				rows, columns = columns, rows
			}
			if c.flag("adjoint_b") {
				dense = dense.Transpose(1, 0)
			}
			return c.g.Gather(rows).Mul(dense.Gather(columns)).Sum(1)
		},
		nil,
		func(c *call) *Tensor {
			g := apply("SparseTensorDenseMatMul", Attrs{"adjoint_a": !c.flag("adjoint_a")}, c.in[0], c.in[1], c.in[2], c.g)
			if c.flag("adjoint_b") {
				return g.Transpose(1, 0)
			}
			return g
		})
	rs.add("Einsum", analytic, einsumPartial)
}

func productPartial(ops *[4]*fixedOp, leftAttr, rightAttr string) partial {
	// transposing gives the transposition with the operands that are true.
	transposing := func(left, right bool) (which transposition) {
		if left {
			which |= transposeLeft
		}
		if right {
			which |= transposeRight
		}
		return which
	}
	return func(c *call) *Tensor {
		a, b, g := c.in[0].as(c.g.dtype), c.in[1].as(c.g.dtype), c.g
		left, right := c.flag(leftAttr), c.flag(rightAttr)
		if c.i == 1 && !left && len(b.shape) == 2 && len(a.shape) > 2 && fullyKnown(a.shape) && fullyKnown(g.shape) && a.Size() > 0 && g.Size() > 0 {
			// One large product is faster than one for each matrix and their sum.
			a, g = a.Reshape(-1, a.shape[len(a.shape)-1]), g.Reshape(-1, g.shape[len(g.shape)-1])
		}
		switch {
		case c.i == 0 && left:
			g = ops[transposing(right, true)].call(b, g)
		case c.i == 0:
			g = ops[transposing(false, !right)].call(g, b)
		case right:
			g = ops[transposing(true, left)].call(g, a)
		default:
			g = ops[transposing(!left, false)].call(a, g)
		}
		if len(g.shape) != 2 {
			g = c.unbroadcast(g)
		}
		return g.as(c.x.dtype)
	}
}

// einsumPartial swaps the operand's subscripts with the result's, and then makes
// up for the letters that only the operand has, or has twice, and for broadcasting.
func einsumPartial(c *call) *Tensor {
	equation := strings.ReplaceAll(c.kernel.attr("equation").(string), " ", "")
	if _, result, _ := strings.Cut(equation, "->"); !strings.Contains(result, "...") {
		equation = strings.ReplaceAll(equation, "...", "") // which then stands for no axes
	}
	left, given, _ := strings.Cut(equation, "->")
	terms := strings.Split(left, ",")
	own, operands := terms[c.i], []*Tensor{c.g}
	if len(terms) == 2 {
		given, operands = given+","+terms[1-c.i], append(operands, c.in[1-c.i])
	}
	inOwn := func(r rune) bool { return strings.ContainsRune(own, r) }
	shared := subscripts(given, inOwn)
	if len(shared) == len(own) && strings.Contains(own, "...") == strings.Contains(given, "...") {
		if g := einsum(given+"->"+own, operands...); sameShape(g, c.x) || !strings.Contains(own, "...") {
			return g
		}
	}
	g := einsum(given+"->"+shared, operands...)
	alone := strings.TrimPrefix(subscripts(own, func(r rune) bool { return !strings.ContainsRune(given, r) }), "...")
	for range alone {
		g = g.ExpandDims(-1)
	}
	if !strings.Contains(own, "...") {
		shared = strings.TrimPrefix(shared, "...")
	}
	distinct := call{x: einsum(own+"->"+shared+alone, OnesLike(c.x))}
	return einsum(shared+alone+"->"+own, distinct.unbroadcast(g.Mul(OnesLike(distinct.x))))
}
