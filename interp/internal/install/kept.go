package install

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/weaklist"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

// A change is a name that the running cell has declared again, and what keeps the old
// declaration. It has these in words, so as to keep no old value alive.
type change struct {
	name       string
	old, again string // as "int, cell 1:2"
	reason     string // why code could not be compiled again, if that was tried
	pieces     weaklist.List[piece]
	derived    []derivation
}

// A derivation is a constant or type, and the names that it was declared from.
type derivation struct {
	name    string
	binding *check.Binding
	file    *token.File
	uses    map[string]*check.Binding
}

func (in *Installer) newChange(old *check.Binding, d check.Declaration) *change {
	c := &change{name: d.Object.Name(), old: describe(old.Object, old.Where), again: describe(d.Object, d.Where)}
	in.changes = append(in.changes, c)
	return c
}

func (c *installation) newMethodChange(old types.Object, edit check.MethodEdit) *change {
	where := ""
	if p := pieceOf(old); p != nil {
		where = p.place
	}
	ch := &change{name: old.Name(), old: describe(old, where), again: describe(edit.Method, c.Where(edit.Method.Pos()))}
	c.changes = append(c.changes, ch)
	return ch
}

func describe(object types.Object, where string) string {
	qualifier := func(pkg *types.Package) string {
		if pkg.Path() == "main" {
			return ""
		}
		return pkg.Name()
	}
	what := types.TypeString(object.Type(), qualifier)
	switch object := object.(type) {
	case *types.Const:
		what = strings.TrimPrefix(what, "untyped ") + " " + object.Val().String()
	case *types.TypeName:
		what = "type"
	case *types.PkgName:
		what = "package " + object.Imported().Path()
	case *types.Func:
		if receiver := object.Signature().Recv(); receiver != nil {
			what = fmt.Sprintf("func (%s) %s%s", types.TypeString(receiver.Type(), qualifier), object.Name(), strings.TrimPrefix(what, "func"))
		}
	}
	return strings.TrimSuffix(what+", "+where, ", ")
}

func (c *change) keptBy(p *piece, reason error) {
	c.pieces.Add(p)
	if reason != nil && c.reason == "" {
		c.reason, _, _ = strings.Cut(reason.Error(), "\n")
	}
}

// noteReplaced notes what keeps old, whose name is about to get another binding.
func (in *Installer) noteReplaced(old *check.Binding, d check.Declaration) {
	c := in.newChange(old, d)
	for _, p := range in.pieces.Alive() {
		if p.uses[c.name] == old {
			c.keptBy(p, nil)
		}
	}
	in.noteDerived(c, func(d derivation) bool { return d.uses[c.name] == old })
}

func (in *Installer) noteDerived(c *change, keeps func(derivation) bool) {
	for _, d := range in.derivations {
		if keeps(d) {
			c.derived = append(c.derived, d)
		}
	}
}

// addDerivations notes what the cell's constants and types are declared from.
func (c *installation) addDerivations() {
	for _, decl := range c.Decls {
		general, ok := decl.(*ast.GenDecl)
		if !ok || general.Tok == token.VAR {
			continue
		}
		var uses map[string]*check.Binding
		for _, spec := range general.Specs {
			values, isConstant := spec.(*ast.ValueSpec)
			if !isConstant || len(values.Values) > 0 { // or else it repeats the line before
				uses = map[string]*check.Binding{}
				c.visitUses(spec, func(object types.Object, b *check.Binding, _ bool) { uses[object.Name()] = b })
			}
			for _, name := range check.SpecNames(spec) {
				if b := c.bindingOf[c.Info.Defs[name]]; b != nil {
					c.derivations[name.Name] = derivation{name.Name, b, c.File, uses}
				}
			}
		}
	}
}

// giveNotices tells of what can still be reached and keeps an old declaration. That is
// known only once the cell has ended, since it may declare those things again too.
func (in *Installer) giveNotices() {
	if slices.ContainsFunc(in.changes, (*change).isKeptByLiteral) {
		runtime.GC() // only the collector knows whether a closure is left
	}
	for _, c := range in.changes {
		var keepers []string
		for _, p := range c.pieces.Alive() {
			if p.decl == nil || p.isCurrent(in.Scope) {
				keepers = append(keepers, fmt.Sprintf("%s (%s)", p.title, p.place))
			}
		}
		slices.SortFunc(c.derived, func(a, b derivation) int { return int(a.binding.Object.Pos() - b.binding.Object.Pos()) })
		for _, d := range c.derived {
			if in.Scope.Lookup(d.name) == d.binding && in.derivations[d.name].file == d.file {
				keepers = append(keepers, fmt.Sprintf("%s (%s)", d.name, d.binding.Where))
			}
		}
		c.tell(slices.Compact(keepers))
	}
	in.changes = nil
}

func (c *change) isKeptByLiteral() bool {
	return slices.ContainsFunc(c.pieces.Alive(), func(p *piece) bool { return p.decl == nil })
}

func (c *change) tell(keepers []string) {
	const maxNamed = 4
	if len(keepers) == 0 {
		return
	}
	subject, pronoun := keepers[0]+" keeps", "it"
	if len(keepers) > maxNamed {
		keepers = append(keepers[:maxNamed-1], fmt.Sprint(len(keepers)-maxNamed+1, " more"))
	}
	if last := len(keepers) - 1; last > 0 {
		subject, pronoun = strings.Join(keepers[:last], ", ")+" and "+keepers[last]+" keep", "them"
	}
	reason := ""
	if c.reason != "" {
		reason = ": " + c.reason
	}
	notice.Give("%s the old %s (%s), not the new one (%s)%s; declare %s again to use that", subject, c.name, c.old, c.again, reason, pronoun)
}
