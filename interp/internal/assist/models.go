package assist

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A modelCall is a call of a method of a loaded model, whose first string
// parameter is a signature's key.
type modelCall struct {
	model *tf.Model
	key   ast.Expr
}

func (a Assistant) modelCall(p probe, n ast.Node) (c modelCall, ok bool) {
	call, _ := n.(*ast.CallExpr)
	if call == nil {
		return c, false
	}
	signature, _ := p.Info.TypeOf(call.Fun).(*types.Signature)
	if signature == nil {
		return c, false
	}
	if method, isSelected := call.Fun.(*ast.SelectorExpr); isSelected {
		c.model = a.modelIn(p, method.X)
	}
	for i, argument := range call.Args[:min(len(call.Args), signature.Params().Len())] {
		switch {
		case c.model == nil: // a function, such as nn.Pretrained, takes the model before the key
			c.model = a.modelIn(p, argument)
		case signature.Params().At(i).Type() == types.Typ[types.String]:
			c.key = argument
			return c, true
		}
	}
	return c, false
}

// modelIn returns the model that a variable of an earlier cell holds, or nil.
func (a Assistant) modelIn(p probe, e ast.Expr) *tf.Model {
	id, _ := e.(*ast.Ident)
	if id == nil {
		return nil
	}
	binding := a.Scope.Lookup(id.Name)
	if _, isVariable := p.Info.Uses[id].(*types.Var); !isVariable || binding == nil || !types.Identical(binding.Object.Type(), p.Info.TypeOf(id)) {
		return nil
	}
	if v := binding.Value(); v.IsValid() && v.Type() == reflect.TypeFor[*tf.Model]() {
		return v.Interface().(*tf.Model)
	}
	return nil
}

// offerForModel completes a string in a call on a model, and reports whether it
// was the key of a signature or the name of one of its inputs.
func (a Assistant) offerForModel(o *offers, p probe) bool {
	if call, ok := a.modelCall(p, p.at(1)); ok && call.key == p.at(0) {
		for _, key := range call.model.Signatures() {
			o.add(key, "function", nil)
		}
		return true
	}
	feeds := p.literalKeyedAtCursor()
	if feeds == nil {
		return false
	}
	call, ok := a.modelCall(p, p.at(slices.Index(p.path, ast.Node(feeds))+1))
	if !ok {
		return false
	}
	for _, element := range feeds.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			o.seen[p.text(pair.Key)] = true
		}
	}
	inputs, _, _ := call.model.Signature(p.text(call.key)) // an unknown key has none
	for _, input := range inputs {
		o.add(input.Name, "property", tf.Spec{DType: input.DType, Shape: input.Shape}.String)
	}
	return true
}
