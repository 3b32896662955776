package graphdef

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// TensorFlow's executor never asks whether a run was cancelled: it stops only at an
// op that fails. So a session runs a copy of its nodes in which costly ops and the
// conditions of loops get their input through a guard. That is an op which passes a
// tensor on, and fails once a flag that the run was fed is raised.

const (
	// HiddenPrefix starts the names of nodes that sessions add for their own use.
	HiddenPrefix = "tfrepl.session/"
	// GuardOp takes a tensor of the dtype T and the flag, and gives "output".
	GuardOp = "_TfreplGuard"
	// FlagNode is the placeholder of the flag, an int32 scalar.
	FlagNode = HiddenPrefix + "stop"

	functionPrefix = "tfrepl_guarded_"
	flagArgument   = "tfrepl_stop"
	flagResult     = "tfrepl_stop_again"

	int32Type, boolType = 3, 10
)

// CopyOf returns the name that a node's copy has, if there is one.
func CopyOf(node string) string { return HiddenPrefix + "guarded/" + node }

// IsGuardedCopy reports whether a field of a graph's library is a function that Guard made.
func IsGuardedCopy(f pb.Field) bool {
	return f.Number == field.FunctionDefLibraryFunction && strings.HasPrefix(f.Payload.Get(field.FunctionDefSignature).Text(field.OpDefName), functionPrefix)
}

// Input is an output of a node or, with the index -1, its having run.
type Input struct {
	Node  string
	Index int
}

// inputOf reads "node", "node:1" or "^node". Of a function's "node:output:0" only the node is right.
func inputOf(text string) Input {
	if node, isControl := strings.CutPrefix(text, "^"); isControl {
		return Input{node, -1}
	}
	node, suffix, _ := strings.Cut(text, ":")
	index, _ := strconv.Atoi(suffix)
	return Input{node, index}
}

// Guard returns a GraphDef to add to g, with the copies that the targets need and g
// lacks, or nil; and the outputs of g that it uses. Only nodes that follow a guard are
// copied, so state stays where it is, and a node's copy is the same for all targets.
func (g *Graph) Guard(targets []string) (def pb.Message, uses []Input) {
	library := &guardedLibrary{graph: g, functions: map[string]pb.Message{}}
	b := newGuardedBody(library, g.nodes, true)
	b.visitAll(targets)
	maps.DeleteFunc(b.made, func(name string, _ pb.Message) bool { return g.nodes[name] != nil })
	if len(b.made) == 0 {
		return nil, nil
	}
	if g.nodes[FlagNode] == nil {
		b.made[FlagNode] = newNode(FlagNode, "Placeholder").PutEntry(field.NodeDefAttr, "dtype", typeAttr(int32Type)).PutEntry(field.NodeDefAttr, "shape", pb.New().PutShape(field.AttrValueShape, []int{}))
	}
	for _, name := range slices.Sorted(maps.Keys(b.made)) {
		def = def.Put(field.GraphDefNode, b.made[name])
		for _, text := range b.made[name].All(field.NodeDefInput) {
			if in := inputOf(string(text)); b.made[in.Node] == nil {
				uses = append(uses, in)
			}
		}
	}
	var functions pb.Message
	for _, name := range slices.Sorted(maps.Keys(library.functions)) {
		functions = functions.Put(field.FunctionDefLibraryFunction, library.functions[name])
	}
	return def.Put(field.GraphDefLibrary, functions).Put(field.GraphDefVersions, g.versions), uses
}

func typeAttr(dtype int) pb.Message { return pb.New().PutInt(field.AttrValueType, dtype) }

func newNode(name, op string, inputs ...string) pb.Message {
	def := pb.New().PutString(field.NodeDefName, name).PutString(field.NodeDefOp, op)
	for _, in := range inputs {
		def = def.PutString(field.NodeDefInput, in)
	}
	return def
}

// guardedBody copies the graph's nodes, or a function's.
type guardedBody struct {
	library *guardedLibrary
	defs    map[string]pb.Message
	isGraph bool
	seen    map[string]*standing
	unseen  []string // the ways back in TensorFlow 1's loops, which are followed last
	made    map[string]pb.Message
}

func newGuardedBody(library *guardedLibrary, defs map[string]pb.Message, isGraph bool) *guardedBody {
	return &guardedBody{library: library, defs: defs, isGraph: isGraph, seen: map[string]*standing{}, made: map[string]pb.Message{}}
}

func (b *guardedBody) visitAll(names []string) {
	for b.unseen = names; len(b.unseen) > 0; b.unseen = b.unseen[1:] {
		b.visit(b.unseen[0])
	}
}

func (b *guardedBody) visit(name string) *standing {
	if s := b.seen[name]; s != nil {
		return s
	}
	def := b.defs[name]
	if def == nil {
		return &standing{source: computed} // a function's argument
	}
	s, n := &standing{copied: !b.isGraph}, bareNode(name, def)
	b.seen[name], s.node = s, n
	var inputs, after []string
	var before []*standing // of the inputs
	for _, text := range def.All(field.NodeDefInput) {
		in := inputOf(string(text))
		from := &standing{source: computed, copied: true}
		if plainOp(&Node{Op: b.defs[in.Node].Text(field.NodeDefOp)}) == "NextIteration" {
			b.unseen = append(b.unseen, in.Node)
		} else {
			from = b.visit(in.Node)
			s.loop = from.loop
		}
		s.copied = s.copied || from.copied
		if in.Index < 0 {
			after = append(after, "^"+b.nameOf(in.Node, from))
		} else {
			inputs, before = append(inputs, b.nameOf(string(text), from)), append(before, from)
		}
	}
	s.follow(before)

	switch at, dtype := s.guardedInput(before); {
	case plainOp(n) == "Enter":
		s.copied, s.loop = true, &frame{enter: n, outer: s.loop}
	case plainOp(n) == "Exit" && s.loop != nil:
		s.loop = s.loop.outer
	case b.library.redirect(n):
		s.copied, inputs = true, append(inputs, b.flagIn(s.loop))
	case at >= 0:
		s.copied, s.unguarded, inputs[at] = true, 0, b.addGuard(name, inputs[at], dtype, s.loop)
	}
	if s.copied {
		b.made[b.nameOf(name, s)] = b.rewrite(def, n, b.nameOf(name, s), append(inputs, after...))
	}
	return s
}

func (b *guardedBody) nameOf(text string, s *standing) string {
	if b.isGraph && s.copied {
		return CopyOf(text)
	}
	return text
}

func (b *guardedBody) rewrite(def pb.Message, n *Node, name string, inputs []string) pb.Message {
	rest := def.Without(func(f pb.Field) bool {
		return slices.Contains([]int{field.NodeDefName, field.NodeDefOp, field.NodeDefInput, field.NodeDefAttr}, f.Number) ||
			f.Number == field.NodeDefExperimentalType && isWhile(n.Op)
	})
	if b.isGraph {
		delete(n.Attrs, "_class") // it may name a node that is not imported
	}
	def = append(newNode(name, n.Op, inputs...), rest...)
	for _, key := range slices.Sorted(maps.Keys(n.Attrs)) {
		def = def.PutEntry(field.NodeDefAttr, key, n.Attrs[key])
	}
	return def
}

// add adds a node that belongs to another, and returns the name of its output.
func (b *guardedBody) add(owner, op string, attrs map[string]pb.Message, inputs ...string) string {
	name := HiddenPrefix + strings.TrimPrefix(op, "_") + "/" + owner
	b.made[name] = b.rewrite(nil, &Node{Op: op, Attrs: attrs}, name, inputs)
	if b.isGraph {
		return name
	}
	return name + ":output:0"
}

func (b *guardedBody) addGuard(owner, input string, dtype int, loop *frame) string {
	return b.add(owner, GuardOp, map[string]pb.Message{"T": typeAttr(dtype)}, input, b.flagIn(loop))
}

// frame is one of TensorFlow 1's loops, as one of the nodes that lead into it.
type frame struct {
	enter *Node
	outer *frame
}

func (b *guardedBody) flagIn(loop *frame) string {
	switch {
	case loop != nil:
		attrs := maps.Clone(loop.enter.Attrs)
		maps.DeleteFunc(attrs, func(key string, _ pb.Message) bool { return strings.HasPrefix(key, "_") })
		attrs["T"], attrs["is_constant"] = typeAttr(int32Type), pb.New().PutBool(field.AttrValueB, true)
		return b.add(loop.enter.Name, "Enter", attrs, b.flagIn(loop.outer))
	case b.isGraph:
		return FlagNode
	}
	return flagArgument
}
