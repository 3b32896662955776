package export

import (
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// names hands out the program's top-level names.
type names struct {
	spelled map[string]bool // every identifier of the cells, in any scope
	taken   map[string]bool
}

// claim returns name if it is free, and else one that no cell has used.
func (n names) claim(name string) string {
	// Of the predeclared names, generated code may need all but the functions.
	_, isBuiltin := types.Universe.Lookup(name).(*types.Builtin)
	if n.taken[name] || types.Universe.Lookup(name) != nil && (!isBuiltin || slices.Contains([]string{"new", "panic", "recover"}, name)) {
		return n.fresh(name)
	}
	n.taken[name] = true
	return name
}

func (n names) fresh(base string) string {
	name := base
	for i := 2; n.taken[name] || n.spelled[name] || types.Universe.Lookup(name) != nil; i++ {
		name = fmt.Sprint(base, i)
	}
	n.taken[name] = true
	return name
}

func (p *Program) nameEntities() {
	for _, e := range p.entities {
		if e.home != nil && e == e.home.result && !e.isMentioned {
			continue
		}
		e.name = p.claim(e.object.Name())
		if t, ok := e.object.(*types.TypeName); ok && e.name != t.Name() && !t.IsAlias() {
			e.home.note("the type %s is named %s, which %%T shows", t.Name(), e.name)
		}
	}
}

func (p *Program) importOf(pkg *types.Package, name string) *entity {
	key := [2]string{symbols.ImportPath(pkg.Path()), name}
	if p.imports[key] == nil {
		p.imports[key] = &entity{object: types.NewPkgName(0, nil, name, pkg)}
		p.entities = append(p.entities, p.imports[key])
	}
	return p.imports[key]
}

// qualifier returns the name by which generated code refers to a package.
func (p *Program) qualifier(pkg *types.Package) string {
	e := p.importOf(pkg, pkg.Name())
	if e.name == "" {
		e.name = p.claim(pkg.Name())
	}
	return e.name
}

// use is qualifier for a package whose name ends its path.
func (p *Program) use(path string) string {
	return p.qualifier(types.NewPackage(path, path[strings.LastIndexByte(path, '/')+1:]))
}

// blankImport imports a package for what its init does.
func (p *Program) blankImport(path string) {
	p.importOf(types.NewPackage(path, ""), "_").name = "_"
}

// importDeclaration lists the standard library, and then the rest.
func (p *Program) importDeclaration() string {
	var groups [2]string
	for _, key := range slices.SortedFunc(maps.Keys(p.imports), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		e, spec := p.imports[key], strconv.Quote(key[0])+"\n"
		if e.name != e.object.(*types.PkgName).Imported().Name() {
			spec = e.name + " " + spec
		}
		groups[min(strings.Count(key[0], "."), 1)] += spec
	}
	if len(p.imports) == 0 {
		return ""
	}
	return "import (\n" + strings.TrimSpace(groups[0]+"\n"+groups[1]) + "\n)\n"
}

// spell writes a type in the program's names.
func (p *Program) spell(t types.Type) string {
	const own = lower.Generated
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg.Path() == "main" {
			return own
		}
		return p.qualifier(pkg)
	})
	rename := func(name *types.TypeName) {
		if e := p.byObject[name]; e != nil {
			text = regexp.MustCompile(own+`\.`+name.Name()+`([^\pL\pN_]|$)`).ReplaceAllString(text, e.name+"$1")
		}
	}
	if alias, ok := t.(*types.Alias); ok {
		rename(alias.Obj())
	}
	(&typewalk.Walker{Visit: func(t types.Type) []types.Type {
		if named, ok := t.(*types.Named); ok {
			rename(named.Origin().Obj())
		}
		return typewalk.Parts(t)
	}}).Walk(t)
	return strings.ReplaceAll(text, own+".", "")
}
