package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
	"github.com/tfrepl/tfrepl/interp/lower"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

// A Cell is a type-checked cell. It must be installed, assumed or discarded before
// the next is checked.
type Cell struct {
	*source.Cell
	Plan
	Package *types.Package
	Info    *types.Info
	// Trailing is the expression whose value the cell shows, or nil.
	Trailing ast.Expr
	// Used has the earlier names and the imports that the cell mentions.
	Used        map[string]*Binding
	MethodEdits []MethodEdit
	// CommandFunc is the function that the plan calls for each command.
	CommandFunc *types.Func

	scope     *Scope
	imports   map[string]*Binding
	variables []*types.Var           // that it declares for the session, in order
	fileOf    map[ast.Decl]*ast.File // of each function
	faults    source.Errors
	// lastWasFault says whether the checker's latest error was kept, and so its details are.
	lastWasFault bool
}

const (
	cellName    = "cell" + lower.Generated
	showName    = "show" + lower.Generated
	commandName = "command" + lower.Generated
	countName   = "n" + lower.Generated
	intName     = "int" + lower.Generated // since a cell may declare int
	// The checker offers no hooks, but it reports an undefined name as soon as it
	// meets one. These two stand where work must be done in the middle of a check.
	afterSignatures = "afterSignatures" + lower.Generated
	afterStatements = "afterStatements" + lower.Generated
)

// Check type-checks a cell. Its error is a source.Errors; the Cell is returned
// even then, with what is known.
func (s *Scope) Check(cell *source.Cell) (*Cell, error) {
	c := &Cell{Cell: cell, scope: s, Used: map[string]*Binding{}}
	return c, c.check()
}

func (c *Cell) check() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = source.Errors{{Offset: -1, Message: fmt.Sprint("tfrepl cannot check this cell; that is a bug in tfrepl: ", p)}}
		}
	}()
	c.resolveImports()
	c.refuseBuildSteps()
	c.Plan = makePlan(c.Cell)
	c.keepIdenticalTypes()
	c.Package, c.Info = c.emptyPackage(), symbols.NewInfo()

	var checker *types.Checker
	config := newConfig(func(err error) {
		if !c.report(err.(types.Error)) && len(c.faults) == 0 {
			// After any error the checker skips its search for endless instantiation.
			*private[error](checker, "firstErr") = nil
		}
	})
	checker = types.NewChecker(config, c.Fset, c.Package, c.Info)
	_ = checker.Files(c.files()) // the errors have been reported

	if c.Show != nil {
		if value := c.Show.Args[0]; !c.Info.Types[value].IsVoid() {
			c.Trailing = value
		}
	}
	if len(c.faults) > 0 {
		slices.SortStableFunc(c.faults, func(a, b source.Error) int { return a.Offset - b.Offset })
		return c.faults
	}
	return nil
}

func newConfig(report func(error)) *types.Config {
	return &types.Config{GoVersion: symbols.GoVersion, Sizes: types.SizesFor("gc", runtime.GOARCH), Error: report}
}

// refuseBuildSteps reports what go/types accepts and only the go command can complete.
func (c *Cell) refuseBuildSteps() {
	for _, decl := range c.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body == nil && decl.Type.TypeParams == nil {
				c.fault(decl.Name.Pos(), "missing function body")
			}
		case *ast.GenDecl:
			if slices.ContainsFunc(append(nodes(decl.Specs), decl), func(n ast.Node) bool { return strings.Contains("\n"+c.commentAbove(n), "\ngo:embed ") }) {
				c.fault(decl.Pos(), "//go:embed cannot be interpreted; use os.ReadFile or os.DirFS")
			}
		}
	}
}

// files lays the cell out in the order in which the checker must take it. That takes
// all signatures and constants first, then the bodies in order. Each function has a
// file, and so a scope, of its own.
func (c *Cell) files() []*ast.File {
	undefined := func(name string) []ast.Expr { return []ast.Expr{ast.NewIdent(name)} }
	groups := [][]ast.Decl{c.typesAndConsts, {c.Body, &ast.FuncDecl{
		Name: ast.NewIdent("_"), Type: &ast.FuncType{Params: new(ast.FieldList)},
		Body: &ast.BlockStmt{List: []ast.Stmt{&ast.AssignStmt{Lhs: undefined("_"), Tok: token.ASSIGN, Rhs: undefined(afterStatements)}}},
	}}}
	for _, decl := range c.Funcs {
		groups = append(groups, []ast.Decl{decl})
	}
	groups = append(groups, slices.Concat([]ast.Decl{&ast.GenDecl{Tok: token.CONST, Specs: []ast.Spec{
		&ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent("_")}, Values: undefined(afterSignatures)},
	}}}, c.PackageVars))

	c.fileOf = map[ast.Decl]*ast.File{}
	files := make([]*ast.File, len(groups))
	for i, decls := range groups {
		files[i] = c.file(decls)
		if len(decls) == 1 {
			c.fileOf[decls[0]] = files[i]
		}
	}
	return files
}

func (c *Cell) file(decls []ast.Decl) *ast.File {
	return &ast.File{Name: ast.NewIdent("main"), Decls: decls, FileStart: c.Pos(0), FileEnd: c.Pos(len(c.Text))}
}

// report takes one of the checker's errors, and says whether it is the cell's fault.
func (c *Cell) report(err types.Error) bool {
	message := err.Msg
	if detail, ok := strings.CutPrefix(message, "\t"); ok {
		if c.lastWasFault && c.Offset(err.Pos) >= 0 {
			c.faults[len(c.faults)-1].Message += "\n\t" + detail + " at " + c.place(err.Pos)
		}
		return c.lastWasFault
	}
	c.lastWasFault = false
	switch {
	case message == "undefined: "+afterSignatures:
		c.attachMethods()
	case message == "undefined: "+afterStatements:
		c.shareVariables()
	case strings.HasPrefix(message, "declared and not used: "), strings.HasSuffix(message, " declared and not used"):
	case strings.HasSuffix(message, "(no value) used as value") && c.Show != nil && err.Pos == c.Show.Args[0].Pos() && c.Info.Types[c.Show.Args[0]].IsVoid():
	case strings.HasSuffix(message, " is not used") && c.timed[err.Pos]:
	default:
		c.fault(err.Pos, strings.ReplaceAll(message, " in argument to "+showName, "")+hint(message))
		c.lastWasFault = true
	}
	return c.lastWasFault
}

func (c *Cell) fault(pos token.Pos, message string) {
	c.faults = append(c.faults, source.Error{Offset: c.Offset(pos), Message: message})
}

func (c *Cell) place(pos token.Pos) string {
	position := c.File.PositionFor(pos, false)
	position.Filename, position.Column = "line", 0
	return strings.Replace(position.String(), ":", " ", 1)
}

// Discard undoes a check.
func (c *Cell) Discard() {
	for _, edit := range slices.Backward(c.MethodEdits) {
		c.setMethods(edit.On, edit.before)
	}
	c.MethodEdits = nil
}
