package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// The build pass has go/ssa give the language its meaning. What comes out has
// some forty kinds of instruction, and none of them is generic.
//
//	a, b = b, a+1      t0 = *b; t1 = *a; t2 = t1 + 1; *a = t0; *b = t2
func build(portions map[*types.Package]*portion) *ssa.Program {
	program := ssa.NewProgram(symbols.Fset, ssa.InstantiateGenerics|ssa.BareInits)
	var withSource []*ssa.Package
	for pkg, p := range portions {
		if created := p.create(program, pkg); len(p.funcs) > 0 {
			withSource = append(withSource, created)
		}
	}
	for _, pkg := range withSource {
		pkg.Build()
	}
	return program
}

// create declares the portion's names through syntax made for the purpose: given
// none, go/ssa would create every member of the package.
func (p *portion) create(program *ssa.Program, pkg *types.Package) *ssa.Package {
	info := p.info
	if info == nil {
		info = &types.Info{Defs: map[*ast.Ident]types.Object{}}
	}
	file := new(ast.File)
	info.FileVersions = map[*ast.File]string{file: pkg.GoVersion()}
	files := []*ast.File{file}
	for _, decl := range p.funcs {
		// The language of a module's file decides whether each turn of a loop has its own variables.
		own := &ast.File{Decls: []ast.Decl{decl}}
		files, info.FileVersions[own] = append(files, own), symbols.GoVersionAt(pkg, decl.Pos())
	}
	for _, object := range p.names {
		id := ast.NewIdent(object.Name())
		info.Defs[id] = object
		defer delete(info.Defs, id)
		if _, ok := object.(*types.Func); ok {
			file.Decls = append(file.Decls, &ast.FuncDecl{Name: id})
		} else {
			file.Decls = append(file.Decls, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{id}}}})
		}
	}
	return program.CreatePackage(pkg, files, info, false)
}
