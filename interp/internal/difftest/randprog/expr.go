package randprog

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// value returns an expression of exactly type t. It is never a constant, so no
// operation on it can overflow at compile time.
func (g *generator) value(t *typ, depth int) string {
	if depth > 0 && !g.oneIn(3) {
		if g.oneIn(12) {
			return fmt.Sprintf("note%s(%d, %s)", Suffix, g.IntN(100), g.value(t, depth-1))
		}
		if x := g.operation(t, depth-1); x != "" {
			return x
		}
	}
	if x := g.access(t, depth, false); x != "" && !g.oneIn(6) {
		return x
	}
	return g.literal(t, depth)
}

func (g *generator) values(types []*typ, depth int) string {
	var list []string
	for _, t := range types {
		list = append(list, g.operand(t, depth))
	}
	return strings.Join(list, ", ")
}

// operand is a value, or an untyped constant that fits t.
func (g *generator) operand(t *typ, depth int) string {
	if t.kind <= stringKind && g.oneIn(3) {
		return g.constant(t)
	}
	return g.value(t, depth)
}

func (g *generator) constant(t *typ) string {
	switch t.kind {
	case boolKind:
		return strconv.FormatBool(g.oneIn(2))
	case signedKind:
		limit := int64(math.MaxInt64) >> (64 - t.bits)
		return fmt.Sprint(pick(g, []int64{0, 1, -1, limit, -limit - 1, g.Int64N(limit), g.Int64N(20), g.Int64N(20), -g.Int64N(100)}))
	case unsignedKind:
		limit := uint64(math.MaxUint64) >> (64 - t.bits)
		return fmt.Sprint(pick(g, []uint64{0, 1, limit, limit/2 + 1, g.Uint64N(limit), g.Uint64N(20), g.Uint64N(20)}))
	case floatKind:
		return pick(g, []string{"0", "1", "0.1", "-2.5", "1e30", "1e-30", "(1.0 / 3)", "(7 / 2)", "16777217", "'a'", "math.Pi"})
	case complexKind:
		return pick(g, []string{"0", "1i", "2.5", "(1 - 2i)", "(0.5 + 3i)"})
	}
	return strconv.Quote(pick(g, []string{"", "a", "go", "héllo", "世界", "a\xffb", "x y\t", "Zebra"}))
}

// namedConstant is [generator.constant], or for a number sometimes one of the program's.
func (g *generator) namedConstant(t *typ) string {
	if t.real() && g.oneIn(3) {
		return fmt.Sprint("K", g.IntN(constantCount), Suffix)
	}
	return g.constant(t)
}

func (g *generator) literal(t *typ, depth int) string {
	depth = max(depth-1, 0)
	var items []string
	switch t.kind {
	case arrayKind, sliceKind:
		n := t.length
		if t.kind == sliceKind {
			n = 1 + g.IntN(4)
		}
		for range n {
			items = append(items, g.operand(t.elem, depth))
		}
		if t.elem.validZero() && g.oneIn(4) {
			items = []string{fmt.Sprintf("%d: %s", n-1, items[0])}
		}
	case mapKind:
		if !g.oneIn(4) { // with two keys, which of two equal ones wins is unspecified
			items = append(items, g.operand(t.key, depth)+": "+g.operand(t.elem, depth))
		}
	case structKind:
		keyed := g.oneIn(2)
		for _, field := range t.fields {
			switch {
			case !keyed:
				items = append(items, g.operand(field.typ, depth))
			case !field.typ.validZero() || !g.oneIn(3):
				items = append(items, field.name+": "+g.operand(field.typ, depth))
			}
		}
	case pointerKind:
		if x := g.access(t.elem, depth, true); x != "" && g.oneIn(2) {
			return "(&" + x + ")"
		}
		if t.elem.kind >= arrayKind && t.elem.kind <= mapKind && g.oneIn(2) {
			return "(&" + g.literal(t.elem, depth) + ")"
		}
		return "new(" + g.value(t.elem, depth) + ")"
	case funcKind:
		outer, noCalls, param := g.variables, g.noCalls, g.name("a")
		g.variables, g.noCalls = append(outer, variable{param, t.key}), true
		defer func() { g.variables, g.noCalls = outer, noCalls }()
		return fmt.Sprintf("(%s)(func(%s %s) %s { return %s })", t, param, t.key, t.elem, g.operand(t.elem, depth))
	case interfaceKind:
		return fmt.Sprintf("%s(%s)", t, g.value(pick(g, t.holds), depth))
	default:
		return fmt.Sprintf("id%s[%s](%s)", Suffix, t, g.namedConstant(t))
	}
	return fmt.Sprintf("(%s{%s})", t, strings.Join(items, ", "))
}

// access returns a variable or a part of one that has type t, or "".
func (g *generator) access(t *typ, depth int, addressable bool) string {
	var roots []variable
	for _, v := range g.variables {
		if g.leadsTo(v.typ, t, addressable) {
			roots = append(roots, v)
		}
	}
	if len(roots) == 0 {
		return ""
	}
	root := roots[max(g.IntN(len(roots)), g.IntN(len(roots)))] // prefers recent ones
	x, at := root.name, root.typ
	for at.name != t.name {
		switch at.kind {
		case structKind:
			field := pick(g, at.fields)
			if g.leadsTo(field.typ, t, addressable) {
				x, at = x+"."+field.name, field.typ
			}
			continue
		case pointerKind:
			if at.elem.kind != structKind || at.elem.name == t.name {
				x = "(*" + x + ")"
			}
		case arrayKind, sliceKind:
			x += "[" + g.index(x, depth) + "]"
		case mapKind:
			x += "[" + g.argument(at.key, depth) + "]"
		case funcKind:
			x += "(" + g.argument(at.key, depth) + ")"
		}
		at = at.elem
	}
	return x
}

func (g *generator) leadsTo(from, to *typ, addressable bool) bool {
	if from.name == to.name {
		return true
	}
	for _, field := range from.fields {
		if g.leadsTo(field.typ, to, addressable) {
			return true
		}
	}
	if from.elem == nil || from.kind == mapKind && addressable || from.kind == funcKind && (addressable || g.noCalls) {
		return false
	}
	return g.leadsTo(from.elem, to, addressable)
}

// argument is an operand that stops the recursion when depth has run out.
func (g *generator) argument(t *typ, depth int) string {
	if depth <= 0 {
		return fmt.Sprintf("*new(%s)", t)
	}
	return g.operand(t, depth-1)
}

func (g *generator) index(x string, depth int) string {
	if depth <= 0 || g.oneIn(3) {
		return "0"
	}
	return fmt.Sprintf("wrap%s(%s, len(%s))", Suffix, g.value(g.typeWhere((*typ).integer), depth-1), x)
}

// place returns something addressable, if need be a fresh variable.
func (g *generator) place(t *typ) string {
	if x := g.access(t, 1, true); x != "" {
		return x
	}
	return "(*new(" + g.value(t, 0) + "))"
}
