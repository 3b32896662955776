package tf

import (
	"slices"
	"strings"
)

var einsumTerm = lazyRegexp(`^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$`)

// Einsum multiplies and sums tensors as an equation such as "ij,jk->ik" says, in
// NumPy's notation. Without "->", the result has the letters that occur once, in
// alphabetical order. Three or more tensors are contracted from left to right.
func Einsum(equation string, tensors ...*Tensor) *Tensor {
	const op = "Einsum"
	mustJoin(op, tensors)
	if dtype := tensors[0].dtype; dtype.isHalf() || !dtype.hasProducts() {
		summedAs := Int64
		if dtype.isHalf() {
			summedAs = Float32
		}
		wide := make([]*Tensor, len(tensors))
		for i, t := range tensors {
			wide[i] = t.as(summedAs)
		}
		return Einsum(equation, wide...).as(dtype)
	}
	left, result, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(tensors) {
		panic(errorf(op, tensors, "the equation %q is for %d tensors", equation, len(terms)))
	}
	for _, term := range append(slices.Clip(terms), result) {
		if !einsumTerm().MatchString(term) {
			panic(errorf(op, tensors, `in the equation %q, %q is not letters with at most one "..."`, equation, term))
		}
	}
	if !explicit {
		result = subscripts(left, func(letter rune) bool { return strings.Count(left, string(letter)) == 1 })
	}
	for i, letter := range result {
		if letter != '.' && (!strings.ContainsRune(left, letter) || strings.ContainsRune(result[:i], letter)) {
			panic(errorf(op, tensors, "in the equation %q, the result's %q is repeated or in no operand", equation, letter))
		}
	}
	if len(tensors) == 1 {
		return einsum(left+"->"+result, tensors[0])
	}
	t, term := tensors[0], terms[0]
	for i := 1; i < len(terms); i++ {
		pair, next := term+","+terms[i], result
		if i < len(terms)-1 {
			later := strings.Join(terms[i+1:], "") + result
			next = subscripts(pair, func(letter rune) bool { return strings.ContainsRune(later, letter) })
		}
		t, term = einsum(pair+"->"+next, t, tensors[i]), next
	}
	return t
}

func einsum(equation string, tensors ...*Tensor) *Tensor {
	return apply("Einsum", Attrs{"equation": equation}, tensors...)
}

// subscripts returns the "..." of terms, if any, and then the letters to keep,
// each once and sorted.
func subscripts(terms string, keep func(rune) bool) string {
	letters := slices.DeleteFunc([]rune(terms), func(r rune) bool { return r == '.' || r == ',' || !keep(r) })
	slices.Sort(letters)
	kept := string(slices.Compact(letters))
	if strings.Contains(terms, "...") {
		return "..." + kept
	}
	return kept
}
