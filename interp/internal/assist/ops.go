package assist

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

const (
	tfPath = "github.com/tfrepl/tfrepl/tfbind/tf"
	opPath = "github.com/tfrepl/tfrepl/tfbind/op"
)

// prefetchOps has the first completion of any kind start on the list of ops, which
// takes tens of milliseconds. A script never pays for it.
var prefetchOps = sync.OnceFunc(func() { go findOp("Add") })

// An opCall is a call of a function of package op, or of tf.Op or Graph.Op.
type opCall struct {
	*ast.CallExpr
	byName bool      // its first argument names the op
	op     *opdef.Op // nil if that name is not known
}

func (p probe) opCall(n ast.Node) (c opCall, ok bool) {
	if c.CallExpr, ok = n.(*ast.CallExpr); !ok {
		return c, false
	}
	fn, _ := typeutil.Callee(p.Info, c.CallExpr).(*types.Func)
	switch {
	case fn == nil || fn.Pkg() == nil:
		return c, false
	case fn.Pkg().Path() == opPath:
		c.op, _ = opdef.Lookup(fn.Name())
	case fn.Pkg().Path() == tfPath && fn.Name() == "Op" && len(c.Args) > 0:
		c.byName, c.op = true, findOp(p.text(c.Args[0]))
	default:
		return c, false
	}
	return c, true
}

// text returns the value of a constant string, or "".
func (p probe) text(e ast.Expr) string {
	if value := p.Info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

// findOp returns nil for an unknown name, and unlike opdef.Lookup takes no time over it.
func findOp(name string) *opdef.Op {
	if name == "" {
		return nil
	}
	ops, _ := opdef.All()
	if i, ok := slices.BinarySearchFunc(ops, name, func(op *opdef.Op, name string) int { return strings.Compare(op.Name, name) }); ok {
		return ops[i]
	}
	return nil
}

// offerForOp completes a string among an op's arguments, and reports whether it was
// the op's name, an attribute's name, or one of a few values that an attribute allows.
func offerForOp(o *offers, p probe) bool {
	if call, ok := p.opCall(p.at(1)); ok {
		index := slices.Index(call.Args, p.at(0).(ast.Expr))
		if call.byName && index == 0 {
			offerOps(o)
			return true
		}
		return !call.byName && call.op != nil && offerValues(o, requiredAttr(call.op, index-len(call.op.Inputs)))
	}
	literal := p.literalKeyedAtCursor()
	pair, isValue := p.at(1).(*ast.KeyValueExpr)
	isValue = isValue && literal == nil
	if isValue {
		literal, _ = p.at(2).(*ast.CompositeLit)
	}
	if literal == nil {
		return false
	}
	call, ok := p.opCall(p.at(slices.Index(p.path, ast.Node(literal)) + 1))
	if _, isMap := p.Info.TypeOf(literal).Underlying().(*types.Map); !ok || !isMap {
		return false
	}
	switch {
	case call.op == nil:
	case isValue:
		return offerValues(o, call.op.Attr(p.text(pair.Key)))
	default:
		offerAttrs(o, p, call, literal)
	}
	return true
}

func requiredAttr(op *opdef.Op, index int) *opdef.Attr {
	required := slices.DeleteFunc(slices.Clone(op.Attrs), func(a opdef.Attr) bool { return !a.IsRequired() })
	if index < 0 || index >= len(required) {
		return nil
	}
	return &required[index]
}

func offerValues(o *offers, attr *opdef.Attr) bool {
	if attr == nil {
		return false
	}
	for _, value := range attr.AllowedStrings {
		o.add(value, "constant", nil)
	}
	return len(attr.AllowedStrings) > 0
}

// offerAttrs offers the attributes that are left for the caller to set.
func offerAttrs(o *offers, p probe, call opCall, literal *ast.CompositeLit) {
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			o.seen[p.text(pair.Key)] = true
		}
	}
	for _, attr := range call.op.Attrs {
		if !attr.Inferred && (call.byName || attr.HasDefault) {
			o.add(attr.Name, "property", func() string { return strings.TrimPrefix(attr.Describe(), attr.Name+" ") })
		}
	}
}

func offerOps(o *offers) {
	ops, _ := opdef.All() // without the library there is nothing to offer
	for _, op := range ops {
		if op.Name[0] != '_' || o.typed != "" {
			o.add(op.Name, "function", op.Signature)
		}
	}
}

func describeOp(op *opdef.Op) string {
	text := fmt.Sprintf("op %s\n\n", op.Name)
	if op.Summary != "" {
		text += op.Summary + "\n\n"
	}
	if op.Deprecated {
		text += fmt.Sprintf("Deprecated: %s\n\n", op.Deprecation)
	}
	text += strings.ReplaceAll(op.Describe(), "\t", "    ")
	if pkg, err := symbols.Import(opPath); err == nil && pkg.Scope().Lookup(op.Name) != nil {
		return text + "\n" + declaration(pkg.Scope().Lookup(op.Name))
	}
	return text + fmt.Sprintf("\ntf.Op(%q, inputs, attrs) runs it.", op.Name)
}

// SearchOps lists the public ops whose names hold all the words, those that start
// with the first word before the others.
func SearchOps(words []string, width int) (string, error) {
	const mostWithSignatures = 60
	if len(words) == 0 {
		return "", errors.New("%ops needs a word to search for, as in %ops conv")
	}
	ops, err := opdef.All()
	if err != nil {
		return "", err
	}
	fold := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }
	var first, others [][]string
	for _, op := range ops {
		name, row := fold(op.Name), []string{op.Name, op.Signature()}
		if op.Deprecated {
			row[1] = "deprecated"
		}
		switch {
		case op.Name[0] == '_' || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, fold(word)) }):
		case strings.HasPrefix(name, fold(words[0])):
			first = append(first, row)
		default:
			others = append(others, row)
		}
	}
	rows := append(first, others...)
	switch {
	case len(rows) == 0:
		return fmt.Sprintf("no op has %q in its name", strings.Join(words, " ")), nil
	case len(rows) <= mostWithSignatures:
		return tabulate(rows, width), nil
	}
	var names []string
	for _, row := range rows {
		names = append(names, row[0])
	}
	return fmt.Sprintf("%s\n%d ops; another word narrows the search, and ?NAME describes one", flow(names, "", width), len(names)), nil
}
