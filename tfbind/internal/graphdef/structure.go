package graphdef

import (
	"maps"
	"slices"
	"strings"
)

// TensorFlow 1 has no nodes for branches and loops. A Switch sends a value into one
// of two branches, and a Merge takes it from the one that ran. Values enter a loop's
// frame by Enter, go round by Merge, Switch and NextIteration, and leave by Exit.
// structure rewrites both into If and While nodes, from the innermost outwards.

// region is where a node runs: in a branch, in a loop, or if nil outside them all.
type region struct {
	outer *region
	depth int
	frame string // of a loop
	pred  Value  // of a branch
	side  int    // the output of the Switch that leads there: 1 if pred is true
}

func (r *region) level() int {
	if r == nil {
		return 0
	}
	return r.depth
}

func (r *region) contains(inner *region) bool {
	for inner.level() > r.level() {
		inner = inner.outer
	}
	return inner == r
}

type structurer struct {
	regions map[region]*region
	home    map[*Node]*region
	sides   map[*Node][2]*region // where each Switch of a branch leads
	choices map[*region][]*Node  // the Merges that end branches, by their side 1
	loops   map[*region][]*Node  // the nodes of each loop, and its Exits
}

// plainOp also covers the ops' twins for old-style variables.
func plainOp(n *Node) string {
	if op := strings.TrimPrefix(n.Op, "Ref"); slices.Contains([]string{"Switch", "Merge", "Enter", "Exit", "NextIteration"}, op) {
		return op
	}
	return n.Op
}

func isLoopMerge(n *Node) bool {
	return plainOp(n) == "Merge" && len(n.Inputs) == 2 && plainOp(n.Inputs[1].Node) == "NextIteration"
}

func structure(params, results []Value, effects ...*Node) {
	nodes := newBlock(params, results, effects, nil).Nodes
	if !slices.ContainsFunc(nodes, func(n *Node) bool { return plainOp(n) == "Switch" }) {
		return
	}
	s := structurer{map[region]*region{}, map[*Node]*region{}, map[*Node][2]*region{}, map[*region][]*Node{}, map[*region][]*Node{}}
	for _, n := range nodes {
		s.place(n)
	}
	// What leads into a region only passes a value on, and stands outside.
	for _, n := range nodes {
		switch plainOp(n) {
		case "Switch":
			n.Op, n.Inputs = "Alias", []Value{n.Inputs[0], n.Inputs[0]}
		case "Enter":
			n.Op, s.home[n] = "Alias", s.home[n].outer
		}
	}
	for _, r := range slices.SortedFunc(maps.Values(s.regions), func(a, b *region) int { return b.depth - a.depth }) {
		if r.frame != "" {
			s.makeWhile(r)
		} else if r.side == 1 {
			for _, merges := range s.groups(s.choices[r]) {
				s.makeIf(r, merges)
			}
		}
	}
}

func (s *structurer) inner(r region) *region {
	r.depth = r.outer.level() + 1
	if s.regions[r] == nil {
		s.regions[r] = &r
	}
	return s.regions[r]
}

func (s *structurer) regionOf(v Value) *region {
	r := s.place(v.Node)
	if sides, ok := s.sides[v.Node]; ok {
		return sides[min(v.Index, 1)]
	}
	return r
}

// place finds the region of n: the innermost of its inputs', unless n enters or leaves one.
func (s *structurer) place(n *Node) (r *region) {
	if r, ok := s.home[n]; ok {
		return r
	}
	inputs := n.Inputs
	if isLoopMerge(n) {
		inputs = inputs[:1]
	}
	deepen := func(other *region) {
		if other.level() > r.level() {
			r = other
		}
	}
	for _, v := range inputs {
		deepen(s.regionOf(v))
	}
	for _, before := range n.After {
		deepen(s.place(before))
	}
	if r != nil && r.frame != "" {
		s.loops[r] = append(s.loops[r], n)
	}
	switch op := plainOp(n); {
	case op == "Enter":
		r = s.inner(region{outer: r, frame: n.Text("frame_name")})
	case op == "Exit" && r != nil:
		r = r.outer
	case op == "Switch" && n.Inputs[1].Node.Op != "LoopCond":
		pred := n.Inputs[1].source()
		s.sides[n] = [2]*region{s.inner(region{outer: r, pred: pred}), s.inner(region{outer: r, pred: pred, side: 1})}
	case op == "Merge" && !isLoopMerge(n):
		r = s.placeChoice(n)
	}
	s.home[n] = r
	return r
}

// placeChoice also orders the Merge's inputs by side.
func (s *structurer) placeChoice(merge *Node) *region {
	if len(merge.Inputs) == 2 {
		a, b := s.regionOf(merge.Inputs[0]), s.regionOf(merge.Inputs[1])
		if a != nil && b != nil && a.outer == b.outer && a.pred == b.pred && a.side != b.side {
			if a.side == 1 {
				slices.Reverse(merge.Inputs)
				b = a
			}
			s.choices[b] = append(s.choices[b], merge)
			return b.outer
		}
	}
	fail("the node %s merges what are not the two branches of one condition", merge.Name)
	return nil
}

// enclose returns the block of r's nodes that computes results. What it takes from
// outside r is added to the inputs of owner, and what it waits for there to After.
func (s *structurer) enclose(owner *Node, r *region, params, results []Value) *Block {
	outside := func(n *Node) bool { return !r.contains(s.home[n]) }
	b := newBlock(params, results, nil, outside)
	needed := slices.Clone(results)
	for _, n := range b.Nodes {
		needed = append(needed, n.values()...)
		for _, before := range n.After {
			if outside(before) {
				owner.After = append(owner.After, before)
			}
		}
	}
	for _, v := range needed {
		if outside(v.Node) && !slices.Contains(owner.Inputs, v) {
			owner.Inputs = append(owner.Inputs, v)
		}
	}
	return b
}

// groups sorts Merges on one condition into those that share work in their branches,
// which must be done once. The others may depend on one another.
func (s *structurer) groups(merges []*Node) (groups [][]*Node) {
	var work []map[*Node]bool
	for _, merge := range merges {
		group, own := []*Node{merge}, map[*Node]bool{}
		for _, v := range merge.Inputs {
			for _, n := range s.enclose(new(Node), s.regionOf(v), nil, []Value{v}).Nodes {
				own[n] = true
			}
		}
		for i, other := range slices.Backward(work) {
			if slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(n *Node) bool { return other[n] }) {
				maps.Copy(own, other)
				group = append(groups[i], group...)
				groups, work = slices.Delete(groups, i, i+1), slices.Delete(work, i, i+1)
			}
		}
		groups, work = append(groups, group), append(work, own)
	}
	return groups
}

func (s *structurer) makeIf(then *region, merges []*Node) {
	choice := &Node{Name: merges[0].Name, Op: "If"}
	for _, side := range []int{1, 0} {
		var results []Value
		for _, merge := range merges {
			results = append(results, merge.Inputs[side])
		}
		choice.Blocks = append(choice.Blocks, s.enclose(choice, s.inner(region{outer: then.outer, pred: then.pred, side: side}), nil, results))
	}
	choice.Blocks[0].Params, choice.Blocks[1].Params = choice.Inputs, choice.Inputs
	choice.Inputs, s.home[choice] = append([]Value{then.pred}, choice.Inputs...), then.outer
	for i, merge := range merges {
		merge.Op, merge.Inputs = "Identity", []Value{{choice, i}}
	}
}

func (s *structurer) makeWhile(r *region) {
	var state, initial, next, pred []Value
	for _, n := range s.loops[r] {
		switch {
		case isLoopMerge(n):
			state, initial, next = append(state, Value{n, 0}), append(initial, n.Inputs[0]), append(next, n.Inputs[1])
		case n.Op == "LoopCond":
			pred = n.Inputs
		}
	}
	if pred == nil {
		fail("the loop %s has no condition, or no result", r.frame)
	}
	for _, v := range next {
		v.Node.Op = "Alias"
	}
	loop := &Node{Name: r.frame, Op: "While"}
	cond, body := s.enclose(loop, r, state, pred), s.enclose(loop, r, state, next)
	// What comes from outside is state that never changes.
	cond.Params, body.Results = slices.Concat(state, loop.Inputs), slices.Concat(next, loop.Inputs)
	body.Params, loop.Inputs = cond.Params, slices.Concat(initial, loop.Inputs)
	loop.Blocks, s.home[loop] = []*Block{cond, body}, r.outer
	for _, n := range s.loops[r] {
		if plainOp(n) == "Exit" {
			at := slices.Index(state, n.Inputs[0].source())
			if at < 0 {
				fail("the node %s leaves its loop with no part of the state", n.Name)
			}
			n.Op, n.Inputs, n.After = "Identity", []Value{{loop, at}}, nil
		}
	}
}
