package graphdef

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// Named is a value that a user can ask for.
type Named struct {
	Name  string
	Value Value
}

// Names lists, in order, the first output of each node that computes something
// from b's parameters. Where a function is called twice, the names of its second
// call end in "#2".
func (b *Block) Names() (all []Named) {
	computed, count := map[*Node]bool{}, map[string]int{}
	for _, v := range b.Params {
		computed[v.Node] = true
	}
	for _, n := range b.Nodes {
		computed[n] = slices.ContainsFunc(n.Inputs, func(v Value) bool { return computed[v.Node] })
		if !computed[n] || n.Op == "Alias" && !n.Custom || !n.hasOutputs() {
			continue
		}
		name := n.Name
		count[n.Name]++
		if count[n.Name] > 1 {
			name = fmt.Sprint(name, "#", count[n.Name])
		}
		all = append(all, Named{name, Value{Node: n}})
	}
	return all
}

func (n *Node) hasOutputs() bool {
	if len(n.Blocks) > 0 {
		return len(n.Blocks[len(n.Blocks)-1].Results) > 0
	}
	if n.Op == "Alias" {
		return true
	}
	def, err := opdef.Lookup(n.Op)
	return err == nil && len(def.Outputs) > 0
}

// Find looks up one of [Block.Names], whole or by its end after a slash, if that
// fits only one. A suffix such as ":1" picks another output.
func (b *Block) Find(name string) (Value, error) {
	wanted, suffix, indexed := strings.Cut(name, ":")
	index, err := strconv.Atoi(suffix)
	if indexed && (err != nil || index < 0) {
		return Value{}, fmt.Errorf("in %q, want the number of an output after the colon", name)
	}
	var all, near, ending []string
	var found Value
	for _, n := range b.Names() {
		all, n.Value.Index = append(all, n.Name), index
		switch {
		case n.Name == wanted:
			return n.Value, nil
		case strings.HasSuffix(n.Name, "/"+wanted):
			found, ending = n.Value, append(ending, n.Name)
		case strings.Contains(n.Name, wanted):
			near = append(near, n.Name)
		}
	}
	switch {
	case len(ending) == 1:
		return found, nil
	case len(ending) > 1:
		return Value{}, fmt.Errorf("the name %q fits several tensors%s", name, spell.Choices("", "choices", ending))
	case len(near) > 0:
		return Value{}, fmt.Errorf("no tensor is named %q%s", name, spell.Choices("", "names with that in them", near))
	}
	return Value{}, fmt.Errorf("no tensor is named %q%s; the model's TensorNames lists them", name, spell.Hint(name, all))
}
