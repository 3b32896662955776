// Package typewalk visits the types that a type is made of, and finds its name.
package typewalk

import "go/types"

// A Walker visits each type once, over any number of walks.
type Walker struct {
	// Visit is told of each type. It returns the further types to walk, which for
	// a plain walk are the [Parts].
	Visit func(types.Type) []types.Type
	seen  map[types.Type]bool
}

// Walk visits t and all that Visit leads to.
func (w *Walker) Walk(t types.Type) {
	t = types.Unalias(t)
	if t == nil || w.seen[t] {
		return
	}
	if w.seen == nil {
		w.seen = map[types.Type]bool{}
	}
	w.seen[t] = true
	for _, next := range w.Visit(t) {
		w.Walk(next)
	}
}

// Parts returns the types that are spelled out within t. Those of a named type
// are its type arguments.
func Parts(t types.Type) []types.Type {
	var parts []types.Type
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.TypeParam:
		return []types.Type{t.Constraint()}
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			parts = append(parts, argument)
		}
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Union:
		for term := range t.Terms() {
			parts = append(parts, term.Type())
		}
	case *types.Interface:
		for method := range t.ExplicitMethods() {
			parts = append(parts, method.Type())
		}
		for embedded := range t.EmbeddedTypes() {
			parts = append(parts, embedded)
		}
	}
	return parts
}
