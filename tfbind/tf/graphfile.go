package tf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/foreign"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

// LoadGraph reads a file that holds a binary GraphDef. More ops can join the graph.
func LoadGraph(path string) (*Graph, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, want a GraphDef file; tf.LoadModel loads a SavedModel", path)
	}
	def, err := pb.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g, err := ImportGraph(def)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(foreign.Refusal(path), err))
	}
	return g, nil
}

// ImportGraph is [LoadGraph] for a GraphDef in memory.
func ImportGraph(graphDef []byte) (g *Graph, err error) {
	defer catch(&err)
	def := pb.Message(graphDef)
	switch {
	case len(def) == 0:
		return nil, errors.New("not a GraphDef: it is empty")
	case def[0] == savedmodel.FirstByte && def.Valid():
		return nil, errors.New("this is a SavedModel, not a GraphDef; give its folder to tf.LoadModel")
	case !def.Valid() && utf8.Valid(def):
		return nil, errors.New("not a binary GraphDef, but text; in Python, tf.io.write_graph needs as_text=False")
	case !def.Valid() || def.Get(field.GraphDefNode) == nil && def.Get(field.GraphDefLibrary) == nil:
		return nil, errors.New("not a GraphDef, or one that is cut short")
	}
	g = NewGraph()
	if err := g.native.Import(def); err != nil {
		return nil, wrapError("", err)
	}
	g.survey(def)
	return g, nil
}

// survey notes what sessions must know of the imported def.
func (g *Graph) survey(def pb.Message) {
	defer g.lock("LoadGraph")()
	g.hasRefs = slices.ContainsFunc(def.All(field.GraphDefNode), func(node pb.Message) bool { return isRefVariable(node.Text(field.NodeDefOp)) })
}

// Save writes g as a binary GraphDef, which [LoadGraph] and Python read. An eager
// variable that g reads is frozen at its present value. A save that fails leaves
// the earlier file.
func (g *Graph) Save(path string) error {
	def, err := g.Export()
	if err == nil {
		err = replace.File(path, func(w io.Writer) error { _, err := w.Write(def); return err })
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Export returns what [Graph.Save] writes.
func (g *Graph) Export() (graphDef []byte, err error) {
	defer catch(&err)
	defer g.lock("Export")()
	whole, err := g.native.Export()
	if err != nil {
		return nil, err
	}
	frozen := map[string]*Tensor{}
	for _, v := range g.state.eager {
		frozen[g.state.reads[v].output.Node.Inputs()[0].Node.Name()] = v
	}
	var def pb.Message
	for f := range pb.Message(whole).Fields() {
		var name string
		if f.Number == field.GraphDefNode {
			name = f.Payload.Text(field.NodeDefName)
		}
		if v := frozen[name]; v != nil {
			def = def.Put(field.GraphDefNode, constNodeDef(name, v.snapshot()))
		} else if f.Number == field.GraphDefLibrary {
			def = def.Put(f.Number, f.Payload.Without(graphdef.IsGuardedCopy))
		} else if !strings.HasPrefix(name, hiddenPrefix) {
			def = append(def, f.Raw...)
		}
	}
	return def, nil
}

func constNodeDef(name string, t *Tensor) pb.Message {
	return pb.New().PutString(field.NodeDefName, name).PutString(field.NodeDefOp, "Const").
		PutEntry(field.NodeDefAttr, "dtype", pb.New().PutInt(field.AttrValueType, int(t.dtype))).
		PutEntry(field.NodeDefAttr, "value", pb.New().Put(field.AttrValueTensor, tensorProto(t)))
}

// LoadOps loads a shared library of custom ops and returns their names. [Op] can
// then run them, and graphs and models that use them load. The library must be
// built for this version of TensorFlow, and runs with all of the process's rights.
func LoadOps(path string) (names []string, err error) {
	if err := Init(); err != nil {
		return nil, err
	}
	// The loader would search its own folders for a name without a slash.
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	list, err := tfbind.LoadOps(path)
	if err != nil {
		return nil, fmt.Errorf("loading ops for TensorFlow %s: %w", Version(), err)
	}
	opdef.Reload()
	for _, def := range pb.Message(list).All(field.OpListOp) {
		names = append(names, def.Text(field.OpDefName))
	}
	return names, nil
}
