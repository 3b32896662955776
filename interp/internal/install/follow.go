package install

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
)

// A constantChange is a constant that has kept its binding, and has another value.
type constantChange struct {
	*change
	binding  *check.Binding
	sameType bool // or else it has become another kind of untyped number
}

// constantChanges must be called before the cell's names are bound.
func (c *installation) constantChanges() (changes []constantChange) {
	for _, d := range c.declared.Static {
		old, isConstant := d.Binding.Object.(*types.Const)
		if !isConstant {
			continue
		}
		sameType := types.Identical(old.Type(), d.Object.Type())
		if !sameType || constant.Compare(old.Val(), token.NEQ, d.Object.(*types.Const).Val()) {
			changes = append(changes, constantChange{c.newChange(d.Binding, d), d.Binding, sameType})
		}
	}
	return changes
}

// follow compiles again the earlier code to which the cell's constants or methods give
// another meaning, and notes what has to keep the old one.
func (c *installation) follow(constants []constantChange) {
	edits := slices.DeleteFunc(slices.Clone(c.MethodEdits), func(e check.MethodEdit) bool { return e.IsSame })
	if len(constants)+len(edits) == 0 {
		return
	}
	var revalued []*check.Binding
	for _, k := range constants {
		if k.sameType {
			revalued = append(revalued, k.binding)
		} else {
			for _, d := range c.dependents {
				delete(d.constants, k.binding) // they vouch for one type only
			}
		}
		c.noteDerived(k.change, func(d derivation) bool { return d.uses[k.name] == k.binding && d.file != c.File })
	}
	refusing := c.refusals(revalued, c.host.Warn)
	methods := map[[2]types.Object]*change{}
	for _, p := range c.Installer.pieces.Alive() {
		if *p.isReplaced && !p.hasLiteral {
			continue
		}
		var names []string
		var causes []*change
		for _, k := range constants {
			if p.uses[k.name] == k.binding && !refusing[p.cell.File] {
				names, causes = append(names, k.name), append(causes, k.change)
			}
		}
		for _, s := range p.selections {
			causes = append(causes, c.followSelection(p, s, edits, methods)...)
		}
		if len(causes) == 0 {
			continue
		}
		if err := c.recompile(p, names); err != nil {
			for _, cause := range causes {
				cause.keptBy(p, err)
			}
		}
	}
}

// followSelection returns the changes of methods for which p must be compiled again.
// Like a function, a method of another type is not followed.
func (c *installation) followSelection(p *piece, s selection, edits []check.MethodEdit, known map[[2]types.Object]*change) (causes []*change) {
	for _, edit := range edits {
		if edit.Method.Name() != s.object.Name() {
			continue
		}
		_, isParameter := types.Unalias(s.receiver).(*types.TypeParam)
		found, ambiguous, _ := types.LookupFieldOrMethod(s.receiver, true, s.object.Pkg(), s.object.Name())
		method, _ := found.(*types.Func)
		isEdited := method != nil && method.Origin() == edit.Method
		if !isParameter && !isEdited && (found != nil || ambiguous == nil) {
			continue
		}
		key := [2]types.Object{originOf(s.object), edit.Method}
		if known[key] == nil {
			known[key] = c.newMethodChange(key[0], edit)
		}
		if isEdited && !types.Identical(method.Type(), s.object.Type()) {
			known[key].keptBy(p, nil)
		} else {
			causes = append(causes, known[key])
		}
	}
	return causes
}

func originOf(member types.Object) types.Object {
	if method, ok := member.(*types.Func); ok {
		return method.Origin()
	}
	return member.(*types.Var).Origin()
}
