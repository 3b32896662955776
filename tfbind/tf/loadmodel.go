package tf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/graphdef"
	"github.com/tfrepl/tfrepl/tfbind/internal/savedmodel"
)

// LoadModel loads a SavedModel folder, as TensorFlow 1 or 2, Keras or [SaveModel]
// exported it, with the default [Config]. Tags are needed only if it holds several
// graphs. A model is a program: load only what you would run.
func LoadModel(dir string, tags ...string) (*Model, error) { return Config{}.LoadModel(dir, tags...) }

// LoadModel is the function [LoadModel] with c's options.
func (c Config) LoadModel(dir string, tags ...string) (*Model, error) {
	m, err := c.loadModel(dir, tags)
	if errors.Is(err, fs.ErrNotExist) {
		err = wrapError("", err) // for its code
	}
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", dir, err)
	}
	return m, nil
}

func (c Config) loadModel(dir string, tags []string) (m *Model, err error) {
	defer catch(&err)
	if err := cmp.Or(c.check(), savedmodel.CheckFolder(dir)); err != nil {
		return nil, err
	}
	if tags, err = savedmodel.ChooseTags(dir, tags); err != nil {
		return nil, err
	}
	// The model keeps the paths of its assets, and the working folder may change.
	full, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	source := full
	// TensorFlow looks for the variables with the path as a pattern.
	const special = `[\`
	if strings.ContainsAny(full, special) {
		full = dir
	}
	g := NewGraph()
	native, def, err := tfbind.LoadSession(g.native, c.encode(), full, tags)
	if err != nil && strings.ContainsAny(full, special) && strings.Contains(err.Error(), "matching files") {
		return nil, errors.New(`TensorFlow cannot read variables from a path with [ or \ in it; rename the folder, or link to it`)
	} else if err != nil {
		return nil, wrapError("", err)
	}
	meta := savedmodel.MetaGraph(def)
	g.survey(meta.Graph())
	variableBytes, err := savedmodel.CheckVariables(dir, meta)
	const bytesPerGraphByte = 16 // it is parsed, copied and optimized
	s := c.newSession(g, native, sessionBytes+bytesPerGraphByte*int64(len(meta))+variableBytes)
	m = &Model{dir: dir, source: source, meta: meta, tags: slices.Clone(tags), session: s, signatures: map[string]*signature{}}
	m.graphDef = sync.OnceValue(func() *graphdef.Graph { return graphdef.New(meta.Graph(), meta.Gradients()) })
	m.doubling = sync.OnceValue(m.addDoubling)
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	for key, def := range meta.Signatures() {
		m.signatures[key] = s.readSignature(def)
	}
	return m, nil
}

func (s *Session) readSignature(def savedmodel.Signature) *signature {
	sig := new(signature)
	read := func(infos []savedmodel.Tensor) (tensors []signatureTensor) {
		for _, info := range infos {
			t := signatureTensor{Spec: Spec{info.Key, DType(info.DType % referenceDType), info.Shape}}
			sig.fault = cmp.Or(sig.fault, Try(func() { t.connect(s, info.Name) }))
			tensors = append(tensors, t)
		}
		return tensors
	}
	sig.inputs, sig.outputs = read(def.Inputs), read(def.Outputs)
	return sig
}

// connect finds t in the graph. Where a signature disagrees with that, the graph's
// dtype is the one that runs, and either's shape is let through.
func (t *signatureTensor) connect(s *Session, name string) {
	p := *s.port("", name, ErrFailedPrecondition)
	if p.output.Index >= 0 {
		t.DType = p.dtype
	}
	switch {
	case !compatible(t.Shape, p.shape):
		p.shape = looser(t.Shape, p.shape)
	case t.Shape == nil:
		t.Shape = p.shape
	}
	t.port, t.optional = &p, p.output.Node.Op() == "PlaceholderWithDefault"
}
