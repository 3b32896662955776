package export

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
)

// An entity is one thing that a name has stood for: an import, a variable, a
// function, a type or a constant.
type entity struct {
	object types.Object
	name   string // in the program
	home   *cell
	first  *ast.Ident // its first declaration

	isShared     bool // it is a variable outside main, as a function with several bodies is too
	isMentioned  bool
	values       []*ast.Ident // that take the function as a value, since its latest body
	forwarder    string       // names the function that calls its latest body
	inFunction   *cell        // the first whose functions use it
	inOtherCells bool
	// isDoubtful is set if its declaration may not run, after which the name keeps
	// what it hides in a session, but not in a program.
	isDoubtful bool
	hides      *entity
}

// A cell is a checked cell, and what its names stand for.
type cell struct {
	*Program
	*check.Cell
	mayFail  bool
	result   *entity // of the value that it shows
	entityOf map[*ast.Ident]*entity
	repeats  map[ast.Node]bool // declarations that say again what an earlier cell said
	// dropsTraces has the declarations of variables after which the session drops the
	// cached traces, and nil if it does so before the cell runs.
	dropsTraces map[ast.Node]bool
	edits       []edit
}

type methodKey struct {
	receiver *types.TypeName
	name     string
}

type method struct{ cell, text string }

// resolve finds the entity of each of the cell's names.
func (c *cell) resolve() error {
	c.entityOf, c.repeats = map[*ast.Ident]*entity{}, map[ast.Node]bool{}
	bindings, result := c.Assume()
	for object, b := range bindings {
		if e := c.byBinding[b]; e != nil && c.Offset(object.Pos()) < 0 {
			c.byObject[object] = e
		}
	}
	previous := map[string]*entity{} // what each name stands for so far
	for name, b := range c.Used {
		if !b.IsResult {
			previous[name] = c.byBinding[b]
		}
	}
	c.findTraces()
	c.dropsTraces = map[ast.Node]bool{nil: c.hasTraces && len(c.MethodEdits) > 0}
	var err error
	c.inspect(func(id *ast.Ident, stack []ast.Node) {
		c.spelled[id.Name] = true
		if object := c.Info.Defs[id]; bindings[object] != nil && err == nil {
			err = c.declare(id, object, bindings[object])
			if old := previous[id.Name]; old != nil && err == nil {
				c.declareAgain(old, c.entityOf[id], stack[0])
			}
			previous[id.Name] = c.entityOf[id]
		}
	})
	for _, decl := range c.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && err == nil {
			err = c.declareMethod(fn)
		} else if ok && fn.Name.Name == "init" {
			c.entityOf[fn.Name] = c.newEntity(c.Info.Defs[fn.Name], fn.Name)
		}
	}
	if result != nil {
		c.result = c.newEntity(result.Object, nil)
		c.byBinding[result], c.result.isDoubtful = c.result, c.mayEndBefore(c.Trailing.Pos())
	}
	c.inspect(c.mention)
	c.survey()
	c.findContested()
	return err
}

// inspect visits the cell's identifiers in order, each with the nodes around it.
func (c *cell) inspect(visit func(id *ast.Ident, stack []ast.Node)) {
	for _, root := range c.topLevel() {
		ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				visit(id, stack)
			}
			return true
		})
	}
}

func (c *cell) topLevel() (all []ast.Node) {
	for _, decl := range c.Decls {
		all = append(all, decl)
	}
	for _, statement := range c.Stmts {
		all = append(all, statement)
	}
	slices.SortFunc(all, func(a, b ast.Node) int { return int(a.Pos() - b.Pos()) })
	return all
}

func (c *cell) newEntity(object types.Object, first *ast.Ident) *entity {
	e := &entity{object: object, home: c, first: first}
	c.entities = append(c.entities, e)
	return e
}

// declare takes a declaration whose binding may be an earlier one's. Earlier code
// then sees it, which a program can only do with a variable.
func (c *cell) declare(id *ast.Ident, object types.Object, b *check.Binding) error {
	e := c.byBinding[b]
	switch fn, isFunc := object.(*types.Func); {
	case e == nil:
	case isVariable(object):
	case isFunc && fn.Signature().TypeParams() == nil:
		e.isShared = true
		for _, value := range e.values {
			c.forwarded[value] = true
		}
		e.values = nil
	case e.inFunction != nil && (isFunc || isOtherConstant(e.object, object)):
		return fmt.Errorf("%s declares %s again, after a function of %s has used it; a program has room for only one, so remove the other or make it a variable",
			c.Name, id.Name, e.inFunction.Name)
	default:
		if len(e.values) > 0 {
			c.note("a value made of the generic function %s keeps its earlier body", id.Name)
		}
		e = nil
	}
	if e == nil {
		e = c.newEntity(object, id)
	}
	c.byBinding[b], c.byObject[object], c.entityOf[id] = e, e, e
	e.inOtherCells = e.inOtherCells || e.home != c
	return nil
}

// declareAgain takes a declaration, within the top-level node n, of a name that stood for old.
func (c *cell) declareAgain(old, e *entity, n ast.Node) {
	if old.hides != nil && old.hides.inFunction != nil && old.home != c { // which may follow e
		c.noteDoubt(old)
	}
	if !isVariable(e.object) {
		n = nil
	} else if e != old && c.mayEndBefore(n.Pos()) {
		e.isDoubtful, e.hides = true, old
	}
	c.dropsTraces[n] = c.hasTraces
}

// findTraces records whether the cell has a *tf.Func. Before one does, there are no traces to drop.
func (c *cell) findTraces() {
	for _, typed := range c.Info.Types {
		if name := typewalk.NameOf(typed.Type); name != nil && name.Name() == "Func" && name.Pkg().Path() == tfPath {
			c.hasTraces = true
		}
	}
}

func isVariable(object types.Object) bool {
	_, ok := object.(*types.Var)
	return ok
}

func isOtherConstant(old, again types.Object) bool {
	k, ok := old.(*types.Const)
	return ok && (!types.Identical(k.Type(), again.Type()) || constant.Compare(k.Val(), token.NEQ, again.(*types.Const).Val()))
}

func (c *cell) declareMethod(decl *ast.FuncDecl) error {
	receiver := typewalk.NameOf(c.Info.Defs[decl.Name].(*types.Func).Signature().Recv().Type())
	key, again := methodKey{receiver, decl.Name.Name}, method{c.Name, c.Text[c.Offset(decl.Pos()):c.Offset(decl.End())]}
	switch earlier, ok := c.methods[key]; {
	case ok && earlier.text != again.text:
		return fmt.Errorf("%s declares the method %s.%s again, after %s; a program has room for only one, so remove the other", c.Name, receiver.Name(), key.name, earlier.cell)
	case ok:
		c.repeats[decl] = true
	case c.withValues[receiver] && (decl.Name.IsExported() || c.contested[key.name]):
		c.note("%s has the method %s from the start, which may change what earlier cells print", receiver.Name(), key.name)
	}
	c.methods[key] = again
	return nil
}

func (c *cell) mention(id *ast.Ident, stack []ast.Node) {
	object := c.Info.Uses[id]
	if imported, ok := object.(*types.PkgName); ok {
		c.entityOf[id] = c.importOf(imported.Imported(), id.Name)
		return
	}
	if fn, ok := object.(*types.Func); ok {
		object = fn.Origin()
	}
	if field, ok := object.(*types.Var); ok && field.Embedded() && typewalk.NameOf(field.Type()) != nil && typewalk.NameOf(field.Type()).Name() == id.Name {
		object = typewalk.NameOf(field.Type()) // the field is renamed with its type
	}
	if object != nil && object.Parent() == types.Universe {
		c.taken[id.Name] = true
	}
	e := c.byObject[object]
	if e == nil {
		return
	}
	c.entityOf[id], e.isMentioned, e.inOtherCells = e, true, e.inOtherCells || e.home != c
	if e.isDoubtful && e.home != c {
		c.noteDoubt(e)
	}
	if len(stack) > 0 && isMoved(stack[0]) && isVariable(e.object) {
		e.isShared = true
	}
	if _, isFunc := object.(*types.Func); isFunc && !isCalled(id, stack) {
		e.values = append(e.values, id)
	}
	if e.inFunction == nil && slices.ContainsFunc(stack, func(n ast.Node) bool {
		_, isLiteral := n.(*ast.FuncLit)
		decl, isDecl := n.(*ast.FuncDecl)
		return isLiteral || isDecl && decl.Name != e.first
	}) {
		e.inFunction = c
	}
}

// isCalled reports whether a function's name, with any type arguments, is that of a call.
func isCalled(name ast.Node, stack []ast.Node) bool {
	switch around := stack[len(stack)-1].(type) {
	case *ast.IndexExpr, *ast.IndexListExpr, *ast.ParenExpr:
		return isCalled(around, stack[:len(stack)-1])
	case *ast.CallExpr:
		return around.Fun == name
	}
	return false
}

// isMoved reports whether a top-level node goes outside main.
func isMoved(n ast.Node) bool {
	general, ok := n.(*ast.GenDecl)
	_, isFunc := n.(*ast.FuncDecl)
	return isFunc || ok && general.Tok != token.VAR
}
