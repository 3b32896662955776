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
	f := &follower{installation: c, constants: constants, edits: edits, methodChanges: map[[2]types.Object]*change{}}
	f.refusing = c.refusals(revalued, c.host.Warn)
	for _, p := range c.pieces.Alive() {
		if !*p.isReplaced || p.hasLiteral {
			f.take(p)
		}
	}
}

// A follower takes the earlier pieces through the changes of one cell.
type follower struct {
	*installation
	constants     []constantChange
	edits         []check.MethodEdit
	refusing      map[*token.File]bool        // the cells that keep the old constants
	methodChanges map[[2]types.Object]*change // by the old member and the new method
}

func (f *follower) take(p *piece) {
	var names []string
	var causes []*change
	for _, k := range f.constants {
		if p.uses[k.name] == k.binding && !f.refusing[p.cell.File] {
			names, causes = append(names, k.name), append(causes, k.change)
		}
	}
	for _, s := range p.selections {
		causes = append(causes, f.changesOf(p, s)...)
	}
	if len(causes) == 0 {
		f.checkConversions(p)
		return
	}
	if err := f.recompile(p, names); err != nil {
		p.isBehind = p.isBehind || len(causes) > len(names)
		for _, cause := range causes {
			cause.keptBy(p, err)
		}
	}
}

// changesOf returns the changes of methods for which s must be compiled again. Like a
// function, a method of another type is not followed.
func (f *follower) changesOf(p *piece, s selection) (causes []*change) {
	for _, edit := range f.edits {
		if edit.Method.Name() != s.object.Name() {
			continue
		}
		found, index, _ := types.LookupFieldOrMethod(s.receiver, true, s.object.Pkg(), s.object.Name())
		method, _ := found.(*types.Func)
		_, isParameter := types.Unalias(s.receiver).(*types.TypeParam) // so it depends on the instance
		isEdited, isAmbiguous := method != nil && method.Origin() == edit.Method, found == nil && index != nil
		switch {
		case isEdited && !types.Identical(method.Type(), s.object.Type()):
			p.isBehind = true
			f.methodChange(originOf(s.object), edit).keptBy(p, nil)
		case isEdited, isAmbiguous, isParameter:
			causes = append(causes, f.methodChange(originOf(s.object), edit))
		}
	}
	return causes
}

// checkConversions notes if p names a type, and needs a method that this has lost without
// selecting it, as by putting a value in an interface.
func (f *follower) checkConversions(p *piece) {
	i := slices.IndexFunc(f.edits, func(edit check.MethodEdit) bool {
		named := p.uses[edit.On.Obj().Name()]
		return edit.Replaced != nil && named != nil && named.Object == edit.On.Obj()
	})
	if i < 0 || p.isBehind || *p.isReplaced {
		return
	}
	again, _, err := f.recheck(p, p.fixed)
	if err != nil {
		p.isBehind = true
		f.methodChange(f.edits[i].Replaced, f.edits[i]).keptBy(p, err)
		return
	}
	again.Discard()
}

func (f *follower) methodChange(old types.Object, edit check.MethodEdit) *change {
	key := [2]types.Object{old, edit.Method}
	if f.methodChanges[key] == nil {
		f.methodChanges[key] = f.newMethodChange(old, edit)
	}
	return f.methodChanges[key]
}

func originOf(member types.Object) types.Object {
	if method, ok := member.(*types.Func); ok {
		return method.Origin()
	}
	return member.(*types.Var).Origin()
}
