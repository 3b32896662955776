package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// placeholder stands for the word that is being typed. Like the checker's own
// names, it holds a letter that no user types.
const placeholder = "cursor" + lower.Generated

// Complete lists what could stand in place of the word that ends at cursor.
func (a Assistant) Complete(code string, cursor int) engine.Completion {
	defer survive()
	prefetchOps()
	s := locate(code, cursor)
	o := &offers{typed: code[s.start:cursor], seen: map[string]bool{}}
	switch s.in {
	case inCode:
		a.probe(s, placeholder, func(p probe) { a.offerCode(o, p) })
	case inString:
		a.probe(s, "", func(p probe) { a.offerInString(o, p) })
	case inCommandName:
		for _, c := range a.Commands {
			if c.Name[0] == '%' {
				o.add(c.Name, "magic", func() string { return c.Summary })
			}
		}
	case inArguments:
		if s.command == "%ops" {
			offerOps(o)
		} else {
			offerFiles(o)
		}
	}
	return engine.Completion{Start: s.start, End: cursor, Matches: o.matches()}
}

// offers collects the candidates that start with what is typed.
type offers struct {
	typed          string
	exact, anyCase []offer
	seen           map[string]bool // the first of a name hides the later ones
}

type offer struct {
	text, kind string
	detail     func() string // may be nil
}

func (o *offers) add(text, kind string, detail func() string) {
	if len(text) < len(o.typed) || !strings.EqualFold(text[:len(o.typed)], o.typed) ||
		o.seen[text] || text == "_" || strings.Contains(text, lower.Generated) {
		return
	}
	o.seen[text] = true
	if strings.HasPrefix(text, o.typed) {
		o.exact = append(o.exact, offer{text, kind, detail})
	} else {
		o.anyCase = append(o.anyCase, offer{text, kind, detail})
	}
}

func (o *offers) matches() []engine.Match {
	const mostDetailed = 500 // writing the signatures of all the ops would take most of the time
	best := o.exact
	if len(best) == 0 {
		best = o.anyCase
	}
	matches := make([]engine.Match, len(best))
	for i, offer := range best {
		matches[i] = engine.Match{Text: offer.text, Kind: offer.kind}
		if offer.detail != nil && len(best) <= mostDetailed {
			matches[i].Detail = offer.detail()
		}
	}
	return matches
}

// addObject uses the kinds for which JupyterLab has an icon or a colour.
func (o *offers) addObject(object types.Object) {
	kind, detail := "variable", func() string { return types.TypeString(object.Type(), qualify) }
	switch object := object.(type) {
	case *types.PkgName:
		kind, detail = "module", object.Imported().Path
	case *types.TypeName:
		kind, detail = "type", func() string { return outline(object) }
	case *types.Func:
		kind = "function"
	case *types.Builtin:
		kind, detail = "function", nil
	case *types.Const, *types.Nil:
		kind = "constant"
	case *types.Var:
		if object.IsField() {
			kind = "property"
		}
	}
	o.add(object.Name(), kind, detail)
}

func (a Assistant) offerCode(o *offers, p probe) {
	id, _ := p.at(0).(*ast.Ident)
	if selector, ok := p.at(1).(*ast.SelectorExpr); ok && selector.Sel == id {
		for _, member := range p.selectable(selector.X) {
			o.addObject(member)
		}
		return
	}
	if literal := p.literalKeyedAtCursor(); literal != nil {
		offerFields(o, p, literal)
		if len(o.exact)+len(o.anyCase) > 0 {
			return
		}
	}
	a.offerNames(o, p)
}

// selectable lists what may follow "x.".
func (p probe) selectable(x ast.Expr) []types.Object {
	if id, ok := x.(*ast.Ident); ok {
		if name, ok := p.Info.Uses[id].(*types.PkgName); ok {
			return exported(name.Imported())
		}
	}
	if typed := p.Info.Types[x]; typed.IsType() {
		return methods(typed.Type, false)
	} else if typed.Type != nil {
		return append(fields(typed.Type), methods(typed.Type, typed.Addressable())...)
	}
	return nil
}

// literalKeyedAtCursor returns the composite literal in which the cursor is, or could be, on a key.
func (p probe) literalKeyedAtCursor() *ast.CompositeLit {
	parent := p.at(1)
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Key == p.at(0) {
		parent = p.at(2)
	}
	if literal, ok := parent.(*ast.CompositeLit); ok && literal.Type != p.at(0) && p.Info.TypeOf(literal) != nil {
		return literal
	}
	return nil
}

// offerFields offers the fields that a struct's literal has not set.
func offerFields(o *offers, p probe, literal *ast.CompositeLit) {
	structure := structOf(p.Info.TypeOf(literal))
	if structure == nil {
		return
	}
	var set []string
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			set = append(set, types.ExprString(pair.Key))
		} else if element != p.at(0) {
			return // it lists its fields in order
		}
	}
	for field := range structure.Fields() {
		if isAccessible(field) && !slices.Contains(set, field.Name()) {
			o.addObject(field)
		}
	}
}

// offerNames offers the names in scope, the nearest first.
func (a Assistant) offerNames(o *offers, p probe) {
	pos := p.at(0).Pos()
	scopes := slices.DeleteFunc(slices.Collect(maps.Values(p.Info.Scopes)), func(s *types.Scope) bool { return !s.Contains(pos) })
	slices.SortFunc(scopes, func(a, b *types.Scope) int { return nesting(b) - nesting(a) })
	for _, scope := range append(scopes, p.Package.Scope()) {
		for _, name := range scope.Names() {
			if owner, object := scope.LookupParent(name, pos); owner == scope {
				o.addObject(object)
			}
		}
	}
	for _, spec := range p.Imports {
		if spec.Name != nil && spec.Name.Name != "." {
			o.add(spec.Name.Name, "module", func() string { return strings.Trim(spec.Path.Value, "\"`") })
		}
	}
	for _, name := range a.Scope.Names() {
		o.addObject(a.Scope.Lookup(name).Object)
	}
	for _, name := range types.Universe.Names() {
		o.addObject(types.Universe.Lookup(name))
	}
	for keyword := token.BREAK; keyword.IsKeyword(); keyword++ {
		o.add(keyword.String(), "keyword", nil)
	}
	for _, path := range symbols.Paths() {
		name := filepath.Base(strings.TrimSuffix(path, "/v2"))
		if meant, _ := symbols.ByName(name); meant == path {
			o.add(name, "module", func() string { return path })
		}
	}
}

func nesting(s *types.Scope) (depth int) {
	for ; s != nil; s = s.Parent() {
		depth++
	}
	return depth
}

func (a Assistant) offerInString(o *offers, p probe) {
	if _, ok := p.at(1).(*ast.ImportSpec); ok {
		for _, path := range symbols.Paths() {
			o.add(path, "module", nil)
		}
	} else if !offerForOp(o, p) && !a.offerForModel(o, p) {
		offerFiles(o)
	}
}

// maxEntries keeps a folder of a data set's files from holding up a key.
const maxEntries = 10_000

func offerFiles(o *offers) {
	folder, name := filepath.Split(o.typed)
	file, err := os.Open(folder + ".") // which only a folder has
	if err != nil {
		return
	}
	defer file.Close()
	entries, _ := file.ReadDir(maxEntries)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		text := entry.Name()
		needsEscapes := !utf8.ValidString(text) || strings.ContainsAny(text, "\"`\\") || strings.ContainsFunc(text, unicode.IsControl)
		if needsEscapes || name == "" && text[0] == '.' {
			continue
		}
		if entry.IsDir() {
			text += "/"
		}
		o.add(folder+text, "path", nil)
	}
}
