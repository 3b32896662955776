package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/interp/lower"
)

// keepIdenticalTypes drops the type declarations that repeat an earlier one, so
// that running a cell again leaves existing values and functions usable. A type
// is new if its structure differs, or a method that came with it is now gone.
func (c *Cell) keepIdenticalTypes() {
	candidates := map[string]*types.Named{}
	for spec := range typeSpecs(c.typesAndConsts) {
		old, methods := c.Used[spec.Name.Name], c.methodsOf(spec.Name.Name)
		if old == nil || spec.Assign.IsValid() {
			continue
		}
		named, ok := old.Object.Type().(*types.Named)
		losesMethod := slices.ContainsFunc(old.methods, func(name string) bool { return !slices.Contains(methods, name) })
		if ok && named.Obj() == old.Object && old.Object.Pkg() == c.scope.home && !losesMethod {
			candidates[spec.Name.Name] = named
		}
	}
	// Each candidate is checked under another name, so that its own means the old type.
	// One that turns out to be new may make those that mention it new too.
	for before := -1; len(candidates) > 0 && len(candidates) != before; {
		before = len(candidates)
		pkg := c.emptyPackage()
		renamed := editTypes(c.typesAndConsts, candidates, func(spec ast.TypeSpec) []ast.Spec {
			spec.Name = ast.NewIdent(spec.Name.Name + lower.Generated)
			return []ast.Spec{&spec}
		})
		faulty := false
		config := newConfig(func(error) { faulty = true })
		_ = types.NewChecker(config, c.Fset, pkg, nil).Files([]*ast.File{c.file(renamed)})
		maps.DeleteFunc(candidates, func(name string, old *types.Named) bool {
			again, ok := pkg.Scope().Lookup(name + lower.Generated).Type().(*types.Named)
			return faulty || !ok || !sameDefinition(old, again)
		})
	}
	c.typesAndConsts = editTypes(c.typesAndConsts, candidates, func(ast.TypeSpec) []ast.Spec { return nil })
}

func typeSpecs(decls []ast.Decl) iter.Seq[*ast.TypeSpec] {
	return func(yield func(*ast.TypeSpec) bool) {
		for _, decl := range decls {
			general, ok := decl.(*ast.GenDecl)
			for i := 0; ok && general.Tok == token.TYPE && i < len(general.Specs); i++ {
				if !yield(general.Specs[i].(*ast.TypeSpec)) {
					return
				}
			}
		}
	}
}

// editTypes returns decls with the declarations of the given types replaced.
func editTypes(decls []ast.Decl, names map[string]*types.Named, edit func(ast.TypeSpec) []ast.Spec) []ast.Decl {
	edited := slices.Clone(decls)
	for i, decl := range decls {
		general := *decl.(*ast.GenDecl)
		if general.Tok != token.TYPE {
			continue
		}
		general.Specs = nil
		for _, spec := range decl.(*ast.GenDecl).Specs {
			if spec := spec.(*ast.TypeSpec); names[spec.Name.Name] != nil {
				general.Specs = append(general.Specs, edit(*spec)...)
			} else {
				general.Specs = append(general.Specs, spec)
			}
		}
		edited[i] = &general
	}
	return slices.DeleteFunc(edited, func(decl ast.Decl) bool { return len(decl.(*ast.GenDecl).Specs) == 0 })
}

func sameDefinition(old, again *types.Named) bool {
	if old.TypeParams().Len() != again.TypeParams().Len() {
		return false
	}
	if old.TypeParams() == nil {
		return types.Identical(old.Underlying(), again.Underlying())
	}
	// If each accepts the other's type parameters, their constraints agree.
	with := func(generic, other *types.Named) (types.Type, error) {
		var args []types.Type
		for param := range other.TypeParams().TypeParams() {
			args = append(args, param)
		}
		return types.Instantiate(nil, generic, args, true)
	}
	if _, err := with(old, again); err != nil {
		return false
	}
	instance, err := with(again, old)
	return err == nil && types.Identical(old.Underlying(), instance.Underlying())
}

// methodsOf lists the methods that the cell declares on the type with that name.
func (c *Cell) methodsOf(typeName string) (names []string) {
	for _, decl := range c.Funcs {
		if decl.Recv != nil && Owner(decl) == typeName {
			names = append(names, decl.Name.Name)
		}
	}
	return names
}
