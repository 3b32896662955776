package assist

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/doc/comment"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/typewalk"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

const helpWidth = 80

// Inspect describes the name at cursor or, failing that, the call or literal
// around it. It returns "" if there is none.
func (a Assistant) Inspect(code string, cursor int) (text string) {
	s := locate(code, cursor)
	switch s.in {
	case inCommandName:
		return a.describeCommand(code[s.start:s.end])
	case inArguments:
		return a.describeCommand(s.command)
	case inOther:
		s.start, s.end = cursor, cursor
	}
	a.probe(s, code[s.start:s.end], func(p probe) {
		for depth, n := range p.path {
			if _, isBlock := n.(*ast.BlockStmt); isBlock || text != "" {
				break
			}
			text = a.describeNode(p, depth)
		}
	})
	return strings.TrimSpace(text)
}

// Explain describes a topic: a name, a selector, an import path, an op or a command.
func (a Assistant) Explain(topic string) (string, error) {
	text, path := a.describeCommand(topic), strings.Trim(topic, `"`)
	if text == "" && path != topic || strings.Contains(path, "/") {
		text = describePackage(path)
	}
	if text == "" {
		name := strings.TrimSuffix(path, "()")
		text = a.Inspect(name, len(name))
	}
	if text != "" {
		return text, nil
	}
	if token.IsKeyword(topic) {
		return fmt.Sprintf("%s is a keyword; see https://go.dev/ref/spec", topic), nil
	}
	hint := ""
	if matches := a.Complete(topic, len(topic)); len(matches.Matches) > 0 && matches.Start < matches.End {
		hint = fmt.Sprintf("; did you mean %s?", topic[:matches.Start]+matches.Matches[0].Text)
	} else if token.IsIdentifier(topic) {
		hint = fmt.Sprintf("; %%ops %s searches the ops", topic)
	}
	return "", fmt.Errorf("nothing is named %s%s", topic, hint)
}

func (a Assistant) describeCommand(name string) string {
	i := slices.IndexFunc(a.Commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return ""
	}
	c := a.Commands[i]
	return paragraphs(c.Usage+"\n    "+c.Summary, c.Details)
}

func paragraphs(texts ...string) string {
	for i, text := range texts {
		texts[i] = strings.Trim(text, "\n")
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func (a Assistant) describeNode(p probe, depth int) string {
	switch n := p.at(depth).(type) {
	case *ast.Ident:
		if selector, ok := p.at(depth + 1).(*ast.SelectorExpr); ok && selector.Sel == n {
			return a.describeExpr(p, selector)
		}
		return a.describeExpr(p, n)
	case *ast.ImportSpec:
		path, _ := strconv.Unquote(n.Path.Value)
		return describePackage(path)
	case *ast.CallExpr:
		if call, ok := p.opCall(n); ok && call.byName && call.op != nil {
			return describeOp(call.op)
		}
		return a.describeExpr(p, n.Fun)
	case *ast.CompositeLit:
		if _, isArgumentOfOp := p.opCall(p.at(depth + 1)); !isArgumentOfOp {
			return a.describeExpr(p, n.Type)
		}
	}
	return ""
}

// describeExpr describes a name, which may be selected, parenthesized or instantiated.
func (a Assistant) describeExpr(p probe, e ast.Expr) string {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return a.describeExpr(p, e.X)
	case *ast.IndexExpr:
		return a.describeExpr(p, e.X)
	case *ast.IndexListExpr:
		return a.describeExpr(p, e.X)
	case *ast.SelectorExpr:
		return a.describeObject(p, p.selected(e))
	case *ast.Ident:
		if object := p.Info.ObjectOf(e); object != nil {
			return a.describeObject(p, object)
		}
		if path, ok := symbols.ByName(e.Name); ok {
			return describePackage(path)
		}
		if e.IsExported() {
			if op := findOp(e.Name); op != nil {
				return describeOp(op)
			}
		}
	}
	return ""
}

func (p probe) selected(e *ast.SelectorExpr) types.Object {
	object := p.Info.Uses[e.Sel]
	if t := p.Info.TypeOf(e.X); object == nil && t != nil {
		// Go has no tf.Tensor.MatMul or nn.Trainer.Epochs, but they are clear.
		object, _, _ = types.LookupFieldOrMethod(t, true, p.Package, e.Sel.Name)
	}
	return object
}

func (a Assistant) describeObject(p probe, object types.Object) string {
	heading, members := "", ""
	switch object := object.(type) {
	case nil:
		return ""
	case *types.PkgName:
		return describePackage(object.Imported().Path())
	case *types.TypeName:
		heading, members = typeDeclaration(object), listMethods(object.Type())
	default:
		heading = declaration(object)
		if binding := a.Scope.Lookup(object.Name()); binding != nil && binding.Object == object {
			heading += "\n    " + summarizeVariable(binding)
		}
	}
	return paragraphs(strings.TrimRight(heading, " \n"), a.doc(p, object), members)
}

func declaration(object types.Object) string {
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		receiver := fn.Signature().Recv()
		return fmt.Sprintf("func (%s) %s%s", strings.TrimSpace(receiver.Name()+" "+types.TypeString(receiver.Type(), qualify)),
			fn.Name(), strings.TrimPrefix(types.TypeString(fn.Type(), qualify), "func"))
	}
	if constant, ok := object.(*types.Const); ok {
		return types.ObjectString(object, qualify) + " = " + constant.Val().String()
	}
	return types.ObjectString(object, qualify)
}

func typeDeclaration(name *types.TypeName) string {
	text := "type " + types.TypeString(name.Type(), qualify) + " " + outline(name)
	structure, ok := name.Type().Underlying().(*types.Struct)
	if !ok || name.IsAlias() {
		return text
	}
	var rows [][]string
	for field := range structure.Fields() {
		if isAccessible(field) {
			rows = append(rows, []string{"    " + field.Name(), types.TypeString(field.Type(), qualify)})
		}
	}
	if rows == nil {
		return text
	}
	return text + " {\n" + tabulate(rows, 2*helpWidth) + "}"
}

func listMethods(t types.Type) string {
	const mostWithSignatures = 20
	var names, signatures []string
	for _, method := range methods(t, true) {
		names = append(names, method.Name())
		signatures = append(signatures, "    "+method.Name()+strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func"))
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) <= mostWithSignatures:
		return "Methods:\n" + strings.Join(signatures, "\n")
	}
	return "Methods:\n" + flow(names, "    ", helpWidth)
}

func describePackage(path string) string {
	const mostListed = 400
	pkg, err := symbols.ForCells(path)
	if err != nil {
		return ""
	}
	var names []string
	for _, object := range exported(pkg) {
		names = append(names, object.Name())
	}
	contents := "Names:\n" + flow(names, "    ", helpWidth)
	if len(names) > mostListed {
		contents = fmt.Sprintf("It has %d names; Tab after %q lists them.", len(names), pkg.Name()+".")
	}
	return paragraphs(fmt.Sprintf("package %s // import %q", pkg.Name(), symbols.ImportPath(path)), formatDoc(symbols.Doc(pkg.Path(), "")), contents)
}

func (a Assistant) doc(p probe, object types.Object) string {
	if object.Pkg() == nil {
		return formatDoc(symbols.Doc("builtin", object.Name()))
	}
	if !isOwn(object.Pkg()) {
		return formatDoc(symbols.Doc(object.Pkg().Path(), docKey(object, exported(object.Pkg()))))
	}
	// Of the user's, only the top-level names have their comments kept.
	isLocal := slices.ContainsFunc(p.path, func(n ast.Node) bool {
		_, isStatement := n.(ast.Stmt)
		_, isFunc := n.(*ast.FuncDecl)
		return (isStatement || isFunc) && n.Pos() < object.Pos() && object.Pos() < n.End() && object.Parent() != nil && object.Parent() != p.Package.Scope()
	})
	if isLocal {
		return ""
	}
	var declared []types.Object
	for _, name := range p.Package.Scope().Names() {
		declared = append(declared, p.Package.Scope().Lookup(name))
	}
	for _, name := range a.Scope.Names() {
		declared = append(declared, a.Scope.Lookup(name).Object)
	}
	return p.Doc(docKey(object, declared))
}

// docKey returns "Name", or "Type.Member" for a member of one of the declared types.
func docKey(object types.Object, declared []types.Object) string {
	var owner *types.TypeName
	switch object := object.(type) {
	case *types.Func:
		receiver := object.Signature().Recv()
		if receiver == nil {
			return object.Name()
		}
		owner = typewalk.NameOf(receiver.Type())
	case *types.Var:
		if !object.IsField() {
			return object.Name()
		}
		for _, candidate := range declared {
			name, _ := candidate.(*types.TypeName)
			if structure, ok := candidate.Type().Underlying().(*types.Struct); ok && name != nil && slices.Contains(slices.Collect(structure.Fields()), object.Origin()) {
				owner = cmp.Or(owner, name)
			}
		}
	default:
		return object.Name()
	}
	if owner == nil {
		return "." + object.Name()
	}
	return owner.Name() + "." + object.Name()
}

// formatDoc lays a doc comment out as go doc does, without the brackets of its links.
func formatDoc(text string) string {
	parser := comment.Parser{LookupPackage: symbols.ByName, LookupSym: func(_, _ string) bool { return true }}
	printer := comment.Printer{TextWidth: helpWidth, TextCodePrefix: "    "}
	return string(printer.Text(parser.Parse(text)))
}
