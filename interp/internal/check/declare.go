package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A Declaration is an object of a cell, and the binding that its name is to have.
type Declaration struct {
	Object  types.Object
	Binding *Binding
	Where   string
}

// Declarations is what a cell gives the session.
type Declarations struct {
	// Static has the imports, constants, types and functions, which are bound before the cell runs.
	Static []Declaration
	// Variables are bound as their statements run. Several may have one name.
	Variables []Declaration
}

// Declarations decides which bindings the names of a cell that has passed its check
// keep, and makes the others. It binds none.
func (c *Cell) Declarations() (all Declarations) {
	for _, b := range c.imports {
		all.Static = append(all.Static, Declaration{Object: b.Object, Binding: b})
	}
	for _, object := range slices.Concat(c.typesAndConstants(), c.functions()) {
		all.Static = append(all.Static, c.declare(object, c.scope.names[object.Name()]))
	}
	latest := map[string]*Binding{}
	for _, v := range c.variables {
		d := c.declare(v, cmp.Or(latest[v.Name()], c.scope.names[v.Name()]))
		latest[v.Name()], all.Variables = d.Binding, append(all.Variables, d)
	}
	return all
}

func (c *Cell) declare(object types.Object, old *Binding) Declaration {
	d := c.scope.declare(object, old)
	d.Where = c.Where(object.Pos())
	return d
}

// Where names a place in the cell, as "cell 3:1".
func (c *Cell) Where(pos token.Pos) string {
	return fmt.Sprint(c.Name, ":", c.File.PositionFor(pos, false).Line)
}

// Assume gives the session a checked cell's names as if it had run, and runs
// nothing. It returns the binding of each object of the session that the cell
// declares or mentions, and that of the value it shows, if that is now [ResultName].
func (c *Cell) Assume() (bindings map[types.Object]*Binding, result *Binding) {
	bindings = map[types.Object]*Binding{}
	for _, b := range c.Used {
		bindings[b.Object] = b
	}
	declared := c.Declarations()
	for _, d := range slices.Concat(declared.Static, declared.Variables) {
		c.scope.Bind(d)
		bindings[d.Object] = d.Binding
	}
	c.Document()
	if c.Trailing == nil {
		return bindings, nil
	}
	results, shown, _ := c.Results()
	if shown == 0 || !c.scope.TakesResult() {
		return bindings, nil
	}
	c.scope.Bind(results[0])
	return bindings, results[0].Binding
}

// Document gives the session the comments of the cell's declarations, and notes
// which methods came with each type. The types must have been bound.
func (c *Cell) Document() {
	maps.Copy(c.scope.docs, c.comments())
	for spec := range typeSpecs(c.Decls) {
		if b := c.scope.names[spec.Name.Name]; b != nil {
			b.methods = c.methodsOf(spec.Name.Name)
		}
	}
}

// Entries returns the functions that run after the cell's statements.
func (c *Cell) Entries() (entries []*ast.FuncDecl) {
	for _, name := range []string{"init", "main"} {
		for _, decl := range c.Funcs {
			if decl.Recv == nil && decl.Name.Name == name && !c.statementsUse(c.Info.Defs[decl.Name]) {
				entries = append(entries, decl)
			}
		}
	}
	return entries
}

func (c *Cell) statementsUse(fn types.Object) bool {
	for n := range ast.Preorder(c.Body) {
		if id, ok := n.(*ast.Ident); ok && c.Info.Uses[id] == fn {
			return true
		}
	}
	return false
}

// shareVariables lets the cell's functions, whose bodies are checked next, see
// the variables of its statements. Of several with one name, a function sees the
// last before it, or failing that the first.
func (c *Cell) shareVariables() {
	isRepeated := false
	for _, node := range slices.Concat(nodes(c.Statements), nodes(c.PackageVars)) {
		for _, name := range DeclaredVariables(node) {
			if object, ok := c.Info.Defs[name].(*types.Var); ok {
				c.variables = append(c.variables, object)
				other := c.Package.Scope().Insert(object)
				isRepeated = isRepeated || other != nil && other != types.Object(object)
			}
		}
	}
	for _, object := range c.lateDeclarations() {
		c.Package.Scope().Insert(object)
	}
	if !isRepeated {
		return
	}
	for _, decl := range c.Funcs {
		for _, v := range slices.Backward(c.variables) {
			if v.Pos() < decl.Pos() {
				c.Info.Scopes[c.fileOf[decl]].Insert(v) // which keeps the first of a name
			}
		}
	}
}

// functions returns those of the cell that later cells can name.
func (c *Cell) functions() (objects []types.Object) {
	for _, decl := range c.Funcs {
		if decl.Recv == nil && decl.Name.Name != "_" && decl.Name.Name != "init" {
			objects = append(objects, c.Info.Defs[decl.Name])
		}
	}
	return objects
}

func (c *Cell) typesAndConstants() []types.Object {
	objects := c.lateDeclarations()
	for _, decl := range c.typesAndConsts {
		objects = append(objects, c.declaredBy(decl.(*ast.GenDecl))...)
	}
	return objects
}

// lateDeclarations returns the constants and types that are among the statements.
func (c *Cell) lateDeclarations() (objects []types.Object) {
	for _, s := range c.Statements {
		if s, ok := s.(*ast.DeclStmt); ok && s.Decl.(*ast.GenDecl).Tok != token.VAR {
			objects = append(objects, c.declaredBy(s.Decl.(*ast.GenDecl))...)
		}
	}
	return objects
}

func (c *Cell) declaredBy(decl *ast.GenDecl) (objects []types.Object) {
	for _, spec := range decl.Specs {
		for _, name := range SpecNames(spec) {
			if object := c.Info.Defs[name]; object != nil && name.Name != "_" {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// SpecNames returns the names that a line of a declaration declares.
func SpecNames(spec ast.Spec) []*ast.Ident {
	if values, ok := spec.(*ast.ValueSpec); ok {
		return values.Names
	}
	return []*ast.Ident{spec.(*ast.TypeSpec).Name}
}

// Owner returns the name through which cells reach a function: its own, or for a
// method that of its receiver's type.
func Owner(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() > 0 {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return decl.Name.Name
}

// QualifiedName returns a function's name, or "Type.Method".
func QualifiedName(decl *ast.FuncDecl) string {
	if decl.Recv == nil {
		return decl.Name.Name
	}
	return Owner(decl) + "." + decl.Name.Name
}
