package lower

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"

	"github.com/tfrepl/tfrepl/interp/symbols"
)

// adoptTemplates makes the root's generic functions the source of their symbols.
// Where one replaces an earlier function, its instances need the new body. The
// result is then a unit that mentions them all, so that they are compiled again.
func (c *compilation) adoptTemplates() *Unit {
	driver := &Unit{Package: types.NewPackage("main", "main"), Info: NewInfo(), Symbols: map[types.Object]*Symbol{}}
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
		symbol.template = &template{c.root, decl}
		c.undos = append(c.undos, func() { symbol.template = earlier })
		for _, instance := range symbol.instances {
			if instance.receiver != nil {
				mentions = append(mentions, spell(instance.receiver)+"."+object.Name())
				continue
			}
			var args []string
			for _, t := range instance.typeArgs {
				args = append(args, spell(t))
			}
			scope.Insert(object)
			driver.Symbols[object] = symbol
			mentions = append(mentions, object.Name()+"["+strings.Join(args, ",")+"]")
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
