package export

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
)

const (
	displayPath = module + "/display"
	tfPath      = module + "/tfbind/tf"
)

var shebang = regexp.MustCompile(`^\x{FEFF}?(#!.*)?`)

// write returns the cell's statements, and its declarations that go outside main.
func (c *cell) write() (statements string, moved []string) {
	c.inspect(c.editName)
	for _, spec := range c.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); spec.Name != nil && spec.Name.Name == "_" {
			c.blankImport(path)
		}
	}
	for _, span := range c.Header {
		c.replace(c.Pos(span[0]), c.Pos(span[1]), "")
	}
	later := c.editVariables()
	bodies, moved := c.moveDeclarations()
	if c.dropsTraces[nil] {
		bodies = append(bodies, c.use(tfPath)+".DropTraces()")
	}
	c.editResult()
	for _, command := range c.Commands {
		c.editCommand(command)
	}
	own := strings.TrimSpace(c.source(c.Pos(len(shebang.FindString(c.Text))), c.Pos(len(c.Text))))
	statements = strings.Join(slices.Concat([]string{own}, later), "\n")
	if c.isWrapped() && (!c.mayFail || len(c.Entries()) > 0) {
		statements = "func() {\n" + statements + "\n}()"
	}
	for _, decl := range c.Entries() {
		statements += "\n" + c.entityOf[decl.Name].name + "()"
	}
	if c.mayFail {
		statements = c.helper(tolerate) + "(func() {\n" + statements + "\n})"
	}
	return strings.Join(append(bodies, strings.TrimSpace(statements)), "\n"), moved
}

func (c *cell) editName(id *ast.Ident, stack []ast.Node) {
	if e := c.entityOf[id]; c.forwarded[id] {
		c.replace(id.Pos(), id.End(), c.forwarder(e))
	} else if e != nil && e.name != id.Name {
		c.replace(id.Pos(), id.End(), e.name)
	}
	object := c.Info.Uses[id]
	if object == nil || object.Pkg() == nil || object.Pkg() == c.Package || object.Pkg().Scope().Lookup(id.Name) != object {
		return
	}
	if selector, ok := stack[len(stack)-1].(*ast.SelectorExpr); !ok || selector.Sel != id { // after a dot import
		c.replace(id.Pos(), id.End(), c.qualifier(object.Pkg())+"."+id.Name)
	}
	// In a cell every package is linked in, and so has registered its formats.
	if object.Pkg().Path() == "image" && strings.HasPrefix(id.Name, "Decode") {
		for _, format := range []string{"gif", "jpeg", "png"} {
			c.blankImport("image/" + format)
		}
	}
}

// moveDeclarations cuts out all declarations but variables. A function with
// several bodies is a variable, and bodies are the assignments to such. It also
// drops the traces after a variable's declaration, which needs the same extents.
func (c *cell) moveDeclarations() (bodies, moved []string) {
	after := c.Pos(0)
	for _, n := range c.topLevel() {
		from, to := c.extent(n, after)
		after = n.End()
		if c.dropsTraces[n] {
			c.replace(n.Pos(), to, strings.TrimSpace(c.source(n.Pos(), to))+"\n"+c.use(tfPath)+".DropTraces()\n")
			after = to
		}
		if !isMoved(n) {
			continue
		}
		after = to
		switch fn, isFunc := n.(*ast.FuncDecl); {
		case c.repeats[n] || !isFunc && c.dropRepeatedTypes(n.(*ast.GenDecl)):
		case isFunc && c.entityOf[fn.Name] != nil && c.entityOf[fn.Name].isShared:
			c.replace(fn.Pos(), fn.Name.End(), c.entityOf[fn.Name].name+" = func")
			bodies = append(bodies, strings.TrimSpace(c.source(from, to)))
		default:
			moved = append(moved, strings.TrimSpace(c.source(from, to)))
		}
		c.replace(from, to, "")
	}
	return bodies, moved
}

// dropRepeatedTypes cuts out the types that the checker has found unchanged, and
// reports whether that is all of decl.
func (c *cell) dropRepeatedTypes(decl *ast.GenDecl) (all bool) {
	all = decl.Tok == token.TYPE
	for _, spec := range decl.Specs {
		if spec, ok := spec.(*ast.TypeSpec); ok && c.Info.Defs[spec.Name] == nil {
			c.replace(spec.Pos(), spec.End(), "")
		} else {
			all = false
		}
	}
	return all
}

// editResult has the trailing expression shown, and its error checked.
func (c *cell) editResult() {
	if c.Trailing == nil {
		return
	}
	all, shown, endsInError := c.Results()
	value, isKept := c.source(c.Trailing.Pos(), c.Trailing.End()), c.result != nil && c.result.isShared
	isPlainError := endsInError && types.IsInterface(all[len(all)-1].Object.Type())
	show := func(args string) string {
		if shown > 1 { // the results of one call are shown as one
			args = c.use(displayPath) + ".Render(" + args + ")"
		}
		return c.use(displayPath) + ".Show(" + args + ")"
	}
	switch {
	case shown == 0 && len(all) > 1: // fmt.Println
	case shown == 0 && isPlainError:
		value = c.helper(checkError) + "(" + value + ")"
	case !endsInError && !isKept:
		value = show(value)
	case shown == 1 && (isPlainError || !endsInError):
		if endsInError {
			value = c.helper(must) + "(" + value + ")"
		}
		if isKept {
			value = c.result.name + " = " + value + "\n" + show(c.result.name)
		} else {
			value = show(value)
		}
	default:
		var names []string
		for range shown {
			names = append(names, c.fresh("result"))
		}
		var after string
		if isKept {
			after = "\n" + c.result.name + " = " + names[0]
		}
		if shown > 0 {
			after += "\n" + show(strings.Join(names, ", "))
		}
		if endsInError {
			names = append(names, c.fresh("failure"))
			after = fmt.Sprintf("\nif %s != nil {\npanic(%[1]s)\n}", names[shown]) + after
		}
		value = strings.Join(names, ", ") + " := " + value + after
	}
	c.replace(c.Trailing.Pos(), c.Trailing.End(), value)
}

func (c *cell) editCommand(command source.Command) {
	text := c.Text[c.Offset(command.Pos):c.Offset(command.End)]
	call := func(function, arguments string) {
		c.replace(command.Pos, command.End, fmt.Sprintf("%s(%s.%s(%s))", c.helper(checkError), c.use("os"), function, arguments))
	}
	name, value, sets := source.Setting(command.Args)
	folder := source.Unquoted(command.Args)
	switch {
	case command.Name == "%%" || command.Name == "%main":
		c.replace(command.Pos, command.End, "")
	case command.Name == "%env" && sets:
		call("Setenv", strconv.Quote(name)+", "+strconv.Quote(value))
	case command.Name == "%cd" && folder != "" && folder != "-" && folder[0] != '~':
		call("Chdir", strconv.Quote(folder))
	case command.Name == "!":
		c.replace(command.Pos, command.End, c.helper(shell)+"("+strconv.Quote(command.Args)+")")
	case strings.HasSuffix(command.Name, "%time") || strings.HasSuffix(command.Name, "%debug"):
		c.replace(command.Pos, command.Pos+token.Pos(len(command.Name)), "")
	default:
		c.note("%s is left as a comment", command.Name)
		c.replace(command.Pos, command.End, comment(text)+"\n")
	}
}
