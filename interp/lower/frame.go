package lower

import (
	"go/types"
	"reflect"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
)

// VariableAt returns the symbol of a variable that exists already, addressable and
// in storage form. Given the zero Value, it returns that of a new one.
func VariableAt(variable reflect.Value) *Symbol {
	if !variable.IsValid() {
		return new(Symbol)
	}
	return &Symbol{value: variable.Addr()}
}

// Describe translates for run time the type of a variable that has been compiled.
func (l *Linker) Describe(t types.Type) *celltype.Type {
	c := &compilation{Linker: l, described: map[types.Type]*celltype.Type{}, started: map[*celltype.Type]bool{}}
	return c.describe(t)
}
