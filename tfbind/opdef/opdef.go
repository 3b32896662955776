// Package opdef reads the definitions of TensorFlow's ops from the loaded
// library: their inputs, outputs, attributes and defaults. It serves dispatch,
// the generator of package op, and help, and is not part of the stable API. It
// may import tfbind and its internal packages.
package opdef

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/loader"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
)

// Op is the definition of an op. It is shared, and must not be changed.
type Op struct {
	Name            string // private ops start with an underscore
	Inputs, Outputs []Arg
	Attrs           []Attr
	Summary         string // few ops have one
	Deprecation     string // the explanation, if Deprecated
	Deprecated      bool
	Stateful        bool
}

// Arg is an input or output. One of Type, TypeAttr and TypeListAttr is set.
type Arg struct {
	Name         string
	Type         DType
	TypeAttr     string // the attribute that holds its dtype
	NumberAttr   string // the attribute that holds its length, if a list of one dtype
	TypeListAttr string // the attribute that holds its dtypes, if a mixed list
	Ref          bool   // a reference, which eager execution lacks
}

// IsList reports whether a stands for any number of tensors.
func (a Arg) IsList() bool { return a.NumberAttr != "" || a.TypeListAttr != "" }

// Attr is an attribute.
type Attr struct {
	Name string
	// Type is string, int, float, bool, type, shape, tensor or func, or one of
	// them in "list()".
	Type string
	// Default is as [Decode] gives it, and meaningful if HasDefault.
	Default    any
	HasDefault bool
	// Inferred says that the inputs determine the value.
	Inferred       bool
	AllowedTypes   []DType
	AllowedStrings []string
}

// Attr returns the attribute of that name, or nil.
func (op *Op) Attr(name string) *Attr {
	for i := range op.Attrs {
		if op.Attrs[i].Name == name {
			return &op.Attrs[i]
		}
	}
	return nil
}

var (
	known    sync.Map // name to *Op
	listed   atomic.Pointer[[]*Op]
	registry = sync.OnceValue(tfbind.NewGraph)
)

// Lookup returns the definition of one op, without reading the others. The
// error for an unknown name suggests a near one.
func Lookup(name string) (*Op, error) {
	if op, ok := known.Load(name); ok {
		return op.(*Op), nil
	}
	if err := loader.Load(); err != nil {
		return nil, err
	}
	def, err := registry().OpDef(name)
	if op := parse(def); err == nil && op.Name == name {
		known.Store(name, op)
		return op, nil
	}
	var names []string
	for _, def := range pb.Message(tfbind.AllOps()).All(field.OpListOp) {
		names = append(names, def.Text(field.OpDefName))
	}
	slices.Sort(names)
	return nil, fmt.Errorf("no op is named %q%s", name, spell.Hint(name, names))
}

// All returns every registered op, sorted by name, in a slice that is shared.
// The first call takes tens of milliseconds.
func All() ([]*Op, error) {
	if ops := listed.Load(); ops != nil {
		return *ops, nil
	}
	if err := loader.Load(); err != nil {
		return nil, err
	}
	var ops []*Op
	for _, def := range pb.Message(tfbind.AllOps()).All(field.OpListOp) {
		ops = append(ops, parse(def))
	}
	slices.SortFunc(ops, func(a, b *Op) int { return strings.Compare(a.Name, b.Name) })
	listed.Store(&ops)
	return ops, nil
}

// Reload makes [All] read the list again, after a library has added to it.
func Reload() { listed.Store(nil) }

// parse reads an OpDef.
func parse(def pb.Message) *Op {
	op := &Op{
		Name:        def.Text(field.OpDefName),
		Inputs:      parseArgs(def.All(field.OpDefInputArg)),
		Outputs:     parseArgs(def.All(field.OpDefOutputArg)),
		Summary:     def.Text(field.OpDefSummary),
		Deprecated:  def.Get(field.OpDefDeprecation) != nil,
		Deprecation: def.Get(field.OpDefDeprecation).Text(field.OpDeprecationExplanation),
		Stateful:    def.Int(field.OpDefIsStateful) != 0,
	}
	for _, m := range def.All(field.OpDefAttr) {
		a := Attr{Name: m.Text(field.AttrDefName), Type: m.Text(field.AttrDefType), HasDefault: m.Get(field.AttrDefDefaultValue) != nil}
		if a.HasDefault {
			a.Default = Decode(a.Type, m.Get(field.AttrDefDefaultValue))
		}
		a.AllowedTypes = Decode("list(type)", m.Get(field.AttrDefAllowedValues)).([]DType)
		a.AllowedStrings = Decode("list(string)", m.Get(field.AttrDefAllowedValues)).([]string)
		a.Inferred = slices.ContainsFunc(op.Inputs, func(in Arg) bool {
			return a.Name == in.TypeAttr || a.Name == in.NumberAttr || a.Name == in.TypeListAttr
		})
		op.Attrs = append(op.Attrs, a)
	}
	return op
}

func parseArgs(defs []pb.Message) (args []Arg) {
	for _, m := range defs {
		args = append(args, Arg{
			Name:         m.Text(field.ArgDefName),
			Type:         DType(m.Int(field.ArgDefType)),
			TypeAttr:     m.Text(field.ArgDefTypeAttr),
			NumberAttr:   m.Text(field.ArgDefNumberAttr),
			TypeListAttr: m.Text(field.ArgDefTypeListAttr),
			Ref:          m.Int(field.ArgDefIsRef) != 0,
		})
	}
	return args
}
