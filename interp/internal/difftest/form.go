package difftest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"hash/crc32"
	"strings"
)

// A Form turns a program into cells that should print the same.
type Form func(program string) (cells []string)

// Whole is the program as one cell.
func Whole(program string) []string { return []string{program} }

// Pieces is the program as it might be typed into a notebook. Declarations and
// main's statements are spread over many cells, and some types are declared twice.
// Some declarations are wrong at first, and put right only when code is about to run:
//
//   - a function or method has another body;
//   - a method has a value receiver for a pointer;
//   - a method that overrides a promoted one is missing;
//   - an untyped constant whose name starts with K has another kind and value. Any
//     small positive number must do for it.
//
// The program must declare names before it uses them, and main must come last
// and neither defer nor return.
func Pieces(program string) []string {
	n := &notebook{program: program, fset: token.NewFileSet(), info: &types.Info{Defs: map[*ast.Ident]types.Object{}}}
	file, err := parser.ParseFile(n.fset, "", program, parser.SkipObjectResolution)
	if err != nil {
		panic(err) // it has been compiled
	}
	// Only the program's own types are asked about, so imports may fail.
	_, _ = (&types.Config{Error: func(error) {}}).Check("main", n.fset, []*ast.File{file}, n.info)
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			n.addFunction(decl)
		case *ast.GenDecl:
			n.addDeclaration(decl)
		}
	}
	return n.cells
}

// A notebook is the cells of a program so far.
type notebook struct {
	program string
	fset    *token.FileSet
	info    *types.Info
	cells   []string
	// corrections put declarations right. Variables get their values after those.
	corrections, values []string
}

func (n *notebook) between(from, to token.Pos) string {
	return n.program[n.fset.Position(from).Offset:n.fset.Position(to).Offset]
}

func (n *notebook) text(node ast.Node) string { return n.between(node.Pos(), node.End()) }

// oneIn goes by a piece's text, so that choices survive the shrinking of the rest.
func oneIn(n uint32, salt, piece string) bool { return crc32.ChecksumIEEE([]byte(salt+piece))%n == 0 }

func (n *notebook) add(piece string) {
	if len(n.cells) == 0 || oneIn(3, "cut", piece) {
		n.cells = append(n.cells, "")
	}
	n.cells[len(n.cells)-1] += piece + "\n"
}

func (n *notebook) correct() {
	n.cells = append(append(n.cells, n.corrections...), strings.Join(n.values, "\n"), "")
	n.corrections, n.values = nil, nil
}

func (n *notebook) addFunction(fn *ast.FuncDecl) {
	piece := n.text(fn)
	decoy := n.between(fn.Pos(), fn.Body.Pos()) + `{ panic("an old body ran") }`
	switch {
	case fn.Name.Name == "main" && fn.Recv == nil:
		n.correct()
		for _, statement := range fn.Body.List {
			n.add(n.text(statement))
		}
		return
	case n.overrides(fn):
	case fn.Recv != nil && strings.HasPrefix(n.text(fn.Recv.List[0].Type), "*") && oneIn(2, "receiver", piece):
		n.add(strings.Replace(decoy, "*", "", 1))
	case oneIn(3, "stale", piece):
		n.add(decoy)
	default:
		n.add(piece)
		return
	}
	n.corrections = append(n.corrections, piece)
}

// overrides reports whether fn's receiver would have such a method without fn.
func (n *notebook) overrides(fn *ast.FuncDecl) bool {
	if fn.Recv == nil {
		return false
	}
	method := n.info.Defs[fn.Name].(*types.Func)
	receiver := method.Signature().Recv().Type()
	without := receiver.Underlying()
	if pointer, ok := receiver.(*types.Pointer); ok {
		without = types.NewPointer(pointer.Elem().Underlying())
	}
	promoted := types.NewMethodSet(without).Lookup(method.Pkg(), method.Name())
	return promoted != nil && types.Identical(promoted.Obj().Type(), method.Type())
}

func (n *notebook) addDeclaration(decl *ast.GenDecl) {
	piece := n.text(decl)
	var name, value, typ string
	if spec, ok := decl.Specs[0].(*ast.ValueSpec); ok && len(decl.Specs) == 1 && len(spec.Names) == 1 && len(spec.Values) == 1 {
		name, value = spec.Names[0].Name, n.text(spec.Values[0])
		if spec.Type != nil {
			typ = n.text(spec.Type)
		}
	}
	switch {
	case decl.Tok == token.VAR && typ != "" && name != "_":
		n.add("var " + name + " " + typ)
		n.values = append(n.values, name+" = "+value)
	case decl.Tok == token.VAR:
		n.correct()
		n.add(piece)
	case decl.Tok == token.CONST && typ == "" && strings.HasPrefix(name, "K"):
		n.add("const " + name + " = 1.0")
		n.corrections = append(n.corrections, "const "+name+" = 2", piece) // another kind, then another value
	case decl.Tok == token.TYPE && oneIn(3, "twice", piece):
		n.add(piece)
		n.cells = append(n.cells, piece+"\n")
	default:
		n.add(piece)
	}
}
