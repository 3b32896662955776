package graphdef

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// guardedLibrary copies functions. A copy takes the flag as its last argument.
type guardedLibrary struct {
	graph     *Graph
	functions map[string]pb.Message
}

func isWhile(op string) bool { return op == "While" || op == "StatelessWhile" }

// redirect has n call copies of its functions, if it can be told to, and take the flag last.
func (l *guardedLibrary) redirect(n *Node) bool {
	if !l.graph.canGuardWithin(n) {
		return false
	}
	if l.graph.functions[n.Op] != nil {
		n.Op = l.copy(n.Op, "")
		return true
	}
	types := "Tin"
	if isWhile(n.Op) {
		types = "T"
		delete(n.Attrs, "_output_shapes")
		if shapes := n.Attrs["output_shapes"].Get(field.AttrValueList); shapes.Get(field.AttrValueShape) != nil {
			n.Attrs["output_shapes"] = pb.New().Put(field.AttrValueList, slices.Clip(shapes).PutShape(field.AttrValueShape, []int{}))
		}
	}
	n.Attrs[types] = pb.New().Put(field.AttrValueList, slices.Clip(n.Attrs[types].Get(field.AttrValueList)).PutInt(field.AttrValueType, int32Type))
	for key, value := range n.Attrs {
		renamed := func(f pb.Message) pb.Message {
			role := map[string]string{"cond": "cond_", "body": "body_"}[key]
			rest := f.Without(func(f pb.Field) bool { return f.Number == field.NameAttrListName })
			return rest.PutString(field.NameAttrListName, l.copy(f.Text(field.NameAttrListName), role))
		}
		if f := value.Get(field.AttrValueFunc); f != nil && !strings.HasPrefix(key, "_") {
			n.Attrs[key] = pb.New().Put(field.AttrValueFunc, renamed(f))
		} else if key == "branches" {
			var list pb.Message
			for _, f := range value.Get(field.AttrValueList).All(field.ListValueFunc) {
				list = list.Put(field.ListValueFunc, renamed(f))
			}
			n.Attrs[key] = pb.New().Put(field.AttrValueList, list)
		}
	}
	return true
}

// copy returns the name of a function's copy. In the role of a loop's body that also
// returns the flag, and as its condition it guards its result.
func (l *guardedLibrary) copy(function, role string) string {
	name := functionPrefix + role + function
	if _, begun := l.functions[name]; begun || l.graph.functions[name] != nil {
		return name
	}
	l.functions[name] = nil // it may call itself
	original := l.graph.functions[function]
	b := newGuardedBody(l, byName(original.All(field.FunctionDefNodeDef)), false)
	b.visitAll(slices.Sorted(maps.Keys(b.defs)))

	flag := func(name string) pb.Message {
		return pb.New().PutString(field.ArgDefName, name).PutInt(field.ArgDefType, int32Type)
	}
	signature := original.Get(field.FunctionDefSignature).Without(func(f pb.Field) bool { return f.Number == field.OpDefName })
	signature = signature.PutString(field.OpDefName, name).Put(field.OpDefInputArg, flag(flagArgument))
	returned := original.Entries(field.FunctionDefRet)
	switch result := signature.Get(field.OpDefOutputArg); role {
	case "body_":
		signature, returned[flagResult] = signature.Put(field.OpDefOutputArg, flag(flagResult)), pb.Message(flagArgument)
	case "cond_":
		key := result.Text(field.ArgDefName)
		returned[key] = pb.Message(b.addGuard(flagResult, string(returned[key]), result.Int(field.ArgDefType), nil))
	}

	def := original.Without(func(f pb.Field) bool {
		// These two hold only for the original's arguments.
		stale := f.Number == field.FunctionDefAttr && slices.Contains([]string{"_input_shapes", "api_implements"}, f.Payload.Text(pb.KeyField))
		return stale || f.Number == field.FunctionDefSignature || f.Number == field.FunctionDefNodeDef || f.Number == field.FunctionDefRet
	}).Put(field.FunctionDefSignature, signature)
	for _, node := range slices.Sorted(maps.Keys(b.made)) {
		def = def.Put(field.FunctionDefNodeDef, b.made[node])
	}
	for _, key := range slices.Sorted(maps.Keys(returned)) {
		def = def.PutEntry(field.FunctionDefRet, key, returned[key])
	}
	l.functions[name] = def
	return name
}

// callees returns the functions that n runs.
func (g *Graph) callees(n *Node) (functions []string) {
	if g.functions[n.Op] != nil {
		return []string{n.Op}
	}
	for key, value := range n.Attrs {
		for _, f := range append(value.All(field.AttrValueFunc), value.Get(field.AttrValueList).All(field.ListValueFunc)...) {
			if !strings.HasPrefix(key, "_") {
				functions = append(functions, f.Text(field.NameAttrListName))
			}
		}
	}
	return functions
}

// compiled reports whether XLA makes one kernel of the call n.
func (g *Graph) compiled(n *Node) bool {
	must := func(attrs map[string]pb.Message) bool { return attrs["_XlaMustCompile"].Int(field.AttrValueB) != 0 }
	return must(n.Attrs) || slices.ContainsFunc(g.callees(n), func(f string) bool { return must(g.functions[f].Entries(field.FunctionDefAttr)) })
}

func (g *Graph) canGuardWithin(n *Node) bool {
	passesArguments := g.functions[n.Op] != nil || isWhile(n.Op) ||
		slices.Contains([]string{"PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "Case", "StatelessCase"}, n.Op)
	return passesArguments && !g.compiled(n) && !slices.ContainsFunc(g.callees(n), func(f string) bool {
		// TensorFlow swaps a function for the GPU with its twin, which a copy has not.
		return g.functions[f] == nil || g.functions[f].Entries(field.FunctionDefAttr)["api_preferred_device"].Text(field.AttrValueS) == "GPU"
	})
}

// MayWait reports whether the targets need an op that blocks, other than a loop that has a guard.
func (g *Graph) MayWait(targets []string, guarded bool, blocks func(*opdef.Op) bool) bool {
	type use struct {
		function string
		guarded  bool
	}
	entered := map[use]bool{}
	var waits func(def pb.Message, guarded bool) bool
	waits = func(def pb.Message, guarded bool) bool {
		n := bareNode("", def)
		if g.compiled(n) {
			return false // nothing can end it early
		}
		within := guarded && g.canGuardWithin(n)
		if g.functions[n.Op] == nil && !within && (n.Op != "LoopCond" || !guarded) {
			op, err := opdef.Lookup(n.Op) // a branch that never runs may have any op
			if err == nil && blocks(op) {
				return true
			}
		}
		return slices.ContainsFunc(g.callees(n), func(f string) bool {
			if entered[use{f, within}] {
				return false
			}
			entered[use{f, within}] = true
			return slices.ContainsFunc(g.functions[f].All(field.FunctionDefNodeDef), func(def pb.Message) bool { return waits(def, within) })
		})
	}
	seen := map[string]bool{}
	for needed := slices.Clone(targets); len(needed) > 0; needed = needed[1:] {
		if seen[needed[0]] {
			continue
		}
		seen[needed[0]] = true
		def := g.nodes[needed[0]]
		if waits(def, guarded) {
			return true
		}
		for _, text := range def.All(field.NodeDefInput) {
			needed = append(needed, inputOf(string(text)).Node)
		}
	}
	return false
}
