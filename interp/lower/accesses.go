package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// accesses lists the cells' variables, and their fields, that fn reads or assigns by name.
func (c *compilation) accesses(fn *ssa.Function) (all []machine.Access) {
	type key struct {
		name    string
		assigns bool
	}
	seen := map[key]bool{}
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			var access machine.Access
			if store, ok := instruction.(*ssa.Store); ok {
				access = c.accessAt(store.Addr)
				access.Assigns = true
			} else if load, ok := instruction.(*ssa.UnOp); ok && isLoad(load) && !onlyLeadsToFields(load) {
				access = c.accessAt(load.X)
			}
			if k := (key{access.Name, access.Assigns}); access.Variable.IsValid() && !seen[k] {
				seen[k], all = true, append(all, access)
			}
		}
	}
	return all
}

func onlyLeadsToFields(pointer ssa.Value) bool {
	return !slices.ContainsFunc(*pointer.Referrers(), func(user ssa.Instruction) bool {
		_, isField := user.(*ssa.FieldAddr)
		return !isField
	})
}

// accessAt returns an Access without a Variable if address is not one of those.
func (c *compilation) accessAt(address ssa.Value) machine.Access {
	switch address := address.(type) {
	case *ssa.Global:
		if symbol := c.symbolOf(address.Object()); symbol != nil {
			return machine.Access{Name: address.Name(), Variable: symbol.value}
		}
	case *ssa.FieldAddr:
		base := address.X
		if load, ok := base.(*ssa.UnOp); ok && isLoad(load) {
			base = load.X
		}
		if access := c.accessAt(base); access.Variable.IsValid() {
			structure := pointee(address.X)
			access.Name += "." + structure.Underlying().(*types.Struct).Field(address.Field).Name()
			access.Fields = append(access.Fields, c.fieldOf(structure, address.Field).Index[0])
			return access
		}
	}
	return machine.Access{}
}
