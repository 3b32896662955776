package lower

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// adoptTemplates makes the root's generic functions the source of their symbols.
// Where one replaces an earlier function, its instances need the new body. The
// result is then a unit that mentions them all, so that they are compiled again.
func (c *compilation) adoptTemplates() *Unit {
	driver := &Unit{Package: types.NewPackage("main", "main"), Info: symbols.NewInfo(), Symbols: map[types.Object]*Symbol{}}
	scope := driver.Package.Scope()
	spell := func(t types.Type) string {
		name := fmt.Sprint("T", Generated, scope.Len())
		scope.Insert(types.NewTypeName(0, nil, name, t))
		return name
	}
	var mentions []string
	for _, decl := range c.root.Funcs {
		object := c.root.Info.Defs[decl.Name].(*types.Func)
		if !isGeneric(object) {
			continue
		}
		symbol := c.root.Symbols[object]
		earlier := symbol.template
		symbol.template = &template{c.root.only(decl), decl}
		c.undos = append(c.undos, func() { symbol.template = earlier })
		for _, instance := range symbol.liveInstances() {
			if !instance.satisfies(object) {
				continue // it keeps the old body
			}
			mention := object.Name()
			if instance.receiver != nil {
				mention = spell(instance.receiver) + "." + mention
			} else {
				scope.Insert(object)
				driver.Symbols[object] = symbol
			}
			var args []string
			for _, t := range instance.typeArgs[object.Signature().RecvTypeParams().Len():] {
				args = append(args, spell(t))
			}
			if len(args) > 0 {
				mention += "[" + strings.Join(args, ",") + "]"
			}
			mentions = append(mentions, mention)
		}
	}
	if len(mentions) == 0 {
		return nil
	}
	c.epoch++
	const mention = "mention" + Generated
	text := "package main; func " + mention + "() { _ = []interface{}{" + strings.Join(mentions, ",") + "} }"
	file, err := parser.ParseFile(symbols.Fset, "", text, parser.SkipObjectResolution)
	if err == nil {
		err = types.NewChecker(new(types.Config), symbols.Fset, driver.Package, driver.Info).Files([]*ast.File{file})
	}
	if err != nil {
		panic(err)
	}
	symbols.Fset.RemoveFile(symbols.Fset.File(file.Pos()))
	driver.Funcs = []*ast.FuncDecl{file.Decls[0].(*ast.FuncDecl)}
	driver.Symbols[scope.Lookup(mention)] = new(Symbol)
	return driver
}

// satisfies reports whether the instance's type arguments still satisfy the constraints
// of fn, or of its receiver's type. They may have lost a method.
func (i *instance) satisfies(fn *types.Func) bool {
	generic, args := fn.Type(), i.typeArgs
	if i.receiver != nil {
		args = args[:fn.Signature().RecvTypeParams().Len()]
		generic = typewalk.NameOf(i.receiver).Type()
	}
	if len(args) == 0 {
		return true
	}
	_, err := types.Instantiate(nil, generic, slices.Clone(args), true)
	return err == nil
}

// only returns the part of u that one function needs, so that a template keeps no more
// of its cell alive than its instances would.
func (u *Unit) only(decl *ast.FuncDecl) *Unit {
	part := &Unit{
		Package: u.Package, Info: symbols.NewInfo(), Funcs: []*ast.FuncDecl{decl}, File: u.File, Lines: u.Lines,
		Symbols: map[types.Object]*Symbol{}, Origins: map[ast.Node]any{decl: u.Origins[decl]},
	}
	for n := range ast.Preorder(decl) {
		copyInfo(part.Info, u.Info, n)
		if id, ok := n.(*ast.Ident); ok && u.Symbols[u.Info.ObjectOf(id)] != nil {
			part.Symbols[u.Info.ObjectOf(id)] = u.Symbols[u.Info.ObjectOf(id)]
		}
	}
	return part
}
