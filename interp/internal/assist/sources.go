package assist

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

const ourModule = "github.com/tfrepl/tfrepl/"

// Sources has the text of the latest declaration of each top-level name, and of
// each method as "Type.Method".
type Sources map[string]string

// Add takes the declarations of a cell.
func (s Sources) Add(cell *source.Cell) {
	keep := func(n ast.Node) {
		for _, name := range declaredBy(n) {
			s[name] = strings.Clone(withComment(cell.Text, cell.Offset(n.Pos()), cell.Offset(n.End())))
		}
	}
	for _, decl := range cell.Decls {
		keep(decl)
	}
	for _, stmt := range cell.Stmts {
		keep(stmt)
	}
}

func declaredBy(n ast.Node) (names []string) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Recv == nil || len(n.Recv.List) == 0 {
			return []string{n.Name.Name}
		}
		receiver, _, _ := strings.Cut(strings.Trim(types.ExprString(n.Recv.List[0].Type), "(*)"), "[")
		return []string{receiver + "." + n.Name.Name}
	case *ast.GenDecl:
		for _, spec := range n.Specs {
			names = append(names, declaredBy(spec)...)
		}
	case *ast.TypeSpec:
		return []string{n.Name.Name}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			names = append(names, name.Name)
		}
	case *ast.AssignStmt:
		for _, left := range n.Lhs {
			if n.Tok == token.DEFINE {
				names = append(names, types.ExprString(left))
			}
		}
	}
	return names
}

// withComment returns text[start:end] with the lines of comment straight above it.
func withComment(text string, start, end int) string {
	if start < 0 || end < start {
		return ""
	}
	for strings.HasSuffix(text[:start], "\n") {
		above := strings.LastIndexByte(text[:start-1], '\n') + 1
		if !strings.HasPrefix(text[above:], "//") {
			break
		}
		start = above
	}
	return text[start:end]
}

// Source returns the declaration of a name or a selector. If that cannot be had,
// it returns what [Assistant.Explain] does, and says why.
func (a Assistant) Source(ctx context.Context, topic string) (string, error) {
	name := strings.TrimSuffix(topic, "()")
	var object types.Object
	s := locate(name, len(name))
	a.probe(s, name[s.start:s.end], func(p probe) {
		if selector, ok := p.at(1).(*ast.SelectorExpr); ok {
			object = p.selected(selector)
		} else if id, ok := p.at(0).(*ast.Ident); ok {
			object = p.Info.ObjectOf(id)
		}
	})
	if _, isPackage := object.(*types.PkgName); object == nil || object.Pkg() == nil || isPackage {
		return a.Explain(topic)
	}
	sources, missing := a.Sources, "it has no declaration of its own"
	if !isOwn(object.Pkg()) {
		var err error
		if sources, err = packageSources(ctx, object.Pkg().Path()); err != nil {
			missing = err.Error()
		}
	}
	if text := sources[docKey(object, nil)]; text != "" {
		return text, nil
	}
	text, err := a.Explain(topic)
	return paragraphs(text, "No source is shown: "+missing+"."), err
}

// packageFiles finds a package where the go command has it, and fetches nothing.
func packageFiles(ctx context.Context, path string) (names []string, err error) {
	if added, ok := symbols.Lookup(path); ok {
		for _, name := range added.GoFiles {
			names = append(names, filepath.Join(added.Dir, name))
		}
		return names, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	list := exec.CommandContext(ctx, "go", "list", "-find", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, path)
	list.Env = append(os.Environ(), "GOPROXY=off")
	if _, here, _, _ := runtime.Caller(0); strings.HasPrefix(path, ourModule) && filepath.IsAbs(here) {
		list.Dir = filepath.Dir(here) // where tfrepl was built
	}
	files, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list does not find %s on this machine", path)
	}
	return strings.FieldsFunc(string(files), func(r rune) bool { return r == '\n' }), nil
}

func packageSources(ctx context.Context, path string) (Sources, error) {
	names, err := packageFiles(ctx, path)
	if err != nil {
		return nil, err
	}
	sources := Sources{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		positions := token.NewFileSet()
		file, _ := parser.ParseFile(positions, "", text, parser.SkipObjectResolution) // a newer Go's file may parse in part
		offset, whole := positions.File(file.FileStart).Offset, string(text)
		for _, decl := range file.Decls {
			for _, name := range declaredBy(decl) {
				sources[name] = withComment(whole, offset(decl.Pos()), offset(decl.End()))
			}
		}
	}
	return sources, nil
}
