package hot

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/ir"
	"github.com/tfrepl/tfrepl/interp/internal/operation"
)

// A cell's variables are package-level, so a loop at its top level would wait for
// memory at every sum += x. A number that a loop assigns therefore has a shadow: a
// local copy that reads use. Writes go to both, so the variable is always right, and
// the shadow is read anew after whatever else may have assigned the variable.

const maxShadows = 8 // the processor has not many more registers

// shadowed returns the addresses of the variables that get a shadow in m.
func (m *member) shadowed() (addresses []*ir.Constant) {
	if len(m.loops) == 0 || operation.UsesUnsafe() {
		return nil
	}
	for _, block := range m.Blocks[m.loops[0].Index:] {
		for _, s := range block.Statements {
			k := variableAt(placeOf(s))
			if k != nil && isNumber(k.Type().Elem()) && len(addresses) < maxShadows && indexOf(addresses, k) < 0 {
				addresses = append(addresses, k)
			}
		}
	}
	return addresses
}

// indexOf goes by the address, since a variable that a cell declares again has two constants.
func indexOf(addresses []*ir.Constant, k *ir.Constant) int {
	return slices.IndexFunc(addresses, func(other *ir.Constant) bool {
		return k != nil && other.Value.UnsafePointer() == k.Value.UnsafePointer()
	})
}

func isNumber(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Float64 }

// placeOf returns what s assigns, or nil.
func placeOf(s ir.Statement) ir.Expr {
	switch s := s.(type) {
	case *ir.Assign:
		return s.Place
	case *ir.Update:
		return s.Place
	}
	return nil
}

// variableAt returns the address of the package-level variable that place is, or nil.
func variableAt(place ir.Expr) *ir.Constant {
	if deref, ok := place.(*ir.Deref); ok {
		if k, ok := deref.Pointer.(*ir.Constant); ok && !k.Value.IsNil() {
			return k
		}
	}
	return nil
}

// shadowOf returns the name of a place's shadow, or "".
func (b *body) shadowOf(place ir.Expr) string {
	if i := indexOf(b.shadows, variableAt(place)); i >= 0 {
		return fmt.Sprint("s", i)
	}
	return ""
}

func (b *body) declareShadows() (text string) {
	for i, k := range b.shadows {
		text += fmt.Sprintf("\tv%d := %s; s%[1]d := *v%[1]d\n", i, b.container(k))
	}
	return text
}

// keepShadows follows a statement.
func (b *body) keepShadows(s ir.Statement) {
	if i := indexOf(b.shadows, variableAt(placeOf(s))); i >= 0 {
		b.at(b.site, fmt.Sprintf("*v%d = s%[1]d", i))
		return
	}
	if len(b.shadows) > 0 && variableAt(placeOf(s)) == nil && b.mayAssignNumber(s) {
		b.at(b.site, b.readShadows())
	}
}

// readShadows returns statements to follow another.
func (b *body) readShadows() (text string) {
	for i := range b.shadows {
		text += fmt.Sprintf("; s%d = *v%[1]d", i)
	}
	return text
}

// mayAssignNumber reports whether s may change a variable that is a number, if it calls
// directly. Short of package unsafe, no field or element is such a variable.
func (b *batch) mayAssignNumber(s ir.Statement) bool {
	call, ok := s.(*ir.Call)
	if !ok {
		deref, ok := placeOf(s).(*ir.Deref)
		return ok && isNumber(deref.Type())
	}
	if m := b.callee(call.Callee); m != nil {
		return !m.brief || m.assignsNumbers
	}
	return !endsSoon(call)
}
