package savedmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// MetaGraph is a serialized MetaGraphDef: a graph, and how to call and restore it.
type MetaGraph pb.Message

// NewMetaGraph starts a MetaGraph with the tag "serve".
func NewMetaGraph(version string) MetaGraph {
	info := pb.New().PutString(field.MetaInfoDefTags, "serve").PutString(field.MetaInfoDefTensorflowVersion, version)
	return MetaGraph(pb.New().Put(field.MetaGraphDefMetaInfoDef, info))
}

// Graph returns the GraphDef.
func (m MetaGraph) Graph() pb.Message { return pb.Message(m).Get(field.MetaGraphDefGraphDef) }

// WithGraph adds the GraphDef.
func (m MetaGraph) WithGraph(def []byte) MetaGraph {
	return MetaGraph(pb.Message(m).Put(field.MetaGraphDefGraphDef, def))
}

// Signature is a way to call a model.
type Signature struct{ Inputs, Outputs []Tensor }

// Tensor is an input or output of a signature.
type Tensor struct {
	Key   string // what callers know it by
	Name  string // in the graph
	DType int
	Shape []int
}

// Signatures returns those that are meant for callers, with their tensors sorted by key.
func (m MetaGraph) Signatures() map[string]Signature {
	signatures := map[string]Signature{}
	for key, def := range pb.Message(m).Entries(field.MetaGraphDefSignatureDef) {
		if !strings.HasPrefix(key, "__saved_model_") {
			signatures[key] = Signature{readTensors(def.Entries(field.SignatureDefInputs)), readTensors(def.Entries(field.SignatureDefOutputs))}
		}
	}
	return signatures
}

// readTensors splits sparse and ragged tensors into parts, named as in Python.
func readTensors(infos map[string]pb.Message) (tensors []Tensor) {
	read := func(key string, info pb.Message) {
		t := Tensor{Key: key, Name: info.Text(field.TensorInfoName), DType: info.Int(field.TensorInfoDType)}
		if shape := info.Get(field.TensorInfoTensorShape); shape != nil {
			t.Shape = shape.Shape()
		}
		tensors = append(tensors, t)
	}
	for key, info := range infos {
		switch sparse, composite := info.Get(field.TensorInfoCooSparse), info.Get(field.TensorInfoCompositeTensor); {
		case sparse != nil:
			tensors = append(tensors,
				Tensor{Key: key + "_values", Name: sparse.Text(field.CooSparseValuesTensorName)},
				Tensor{Key: key + "_indices", Name: sparse.Text(field.CooSparseIndicesTensorName)},
				Tensor{Key: key + "_dense_shape", Name: sparse.Text(field.CooSparseDenseShapeTensorName)})
		case composite != nil:
			for i, part := range composite.All(field.CompositeTensorComponents) {
				read(fmt.Sprint(key, "_component_", i), part)
			}
		default:
			read(key, info)
		}
	}
	slices.SortFunc(tensors, func(a, b Tensor) int { return cmp.Compare(a.Key, b.Key) })
	return tensors
}

// WithSignature adds a signature.
func (m MetaGraph) WithSignature(key string, s Signature) MetaGraph {
	var def pb.Message
	put := func(number int, tensors []Tensor) {
		for _, t := range tensors {
			info := pb.New().PutString(field.TensorInfoName, t.Name).PutInt(field.TensorInfoDType, t.DType).PutShape(field.TensorInfoTensorShape, t.Shape)
			def = def.PutEntry(number, t.Key, info)
		}
	}
	put(field.SignatureDefInputs, s.Inputs)
	put(field.SignatureDefOutputs, s.Outputs)
	def = def.PutString(field.SignatureDefMethodName, "tensorflow/serving/predict")
	return MetaGraph(pb.Message(m).PutEntry(field.MetaGraphDefSignatureDef, key, def))
}

// Saver names the graph's tensors that write and read its checkpoint.
type Saver struct{ Path, Save, Restore string }

// Saver returns the zero Saver for a graph without one.
func (m MetaGraph) Saver() Saver {
	def := pb.Message(m).Get(field.MetaGraphDefSaverDef)
	return Saver{def.Text(field.SaverDefFilenameTensorName), def.Text(field.SaverDefSaveTensorName), def.Text(field.SaverDefRestoreOpName)}
}

// Variable names the nodes of a resource variable.
type Variable struct {
	Handle, Assign, Read string
	Trainable            bool
}

// WithSaver adds the saver, and the variables as TensorFlow 1 lists them.
func (m MetaGraph) WithSaver(s Saver, variables []Variable) MetaGraph {
	var list pb.Message
	for _, v := range variables {
		list = list.Put(field.BytesListValue, pb.New().PutString(field.VariableDefVariableName, v.Handle+":0").
			PutString(field.VariableDefInitializerName, v.Assign).PutString(field.VariableDefSnapshotName, v.Read+":0").
			PutBool(field.VariableDefIsResource, true).PutBool(field.VariableDefTrainable, v.Trainable))
	}
	const formatV2 = 2
	saver := pb.New().PutString(field.SaverDefFilenameTensorName, s.Path).PutString(field.SaverDefSaveTensorName, s.Save).
		PutString(field.SaverDefRestoreOpName, s.Restore).PutInt(field.SaverDefVersion, formatV2)
	return MetaGraph(pb.Message(m).PutEntry(field.MetaGraphDefCollectionDef, "variables", pb.New().Put(field.CollectionDefBytesList, list)).
		Put(field.MetaGraphDefSaverDef, saver))
}

func (m MetaGraph) hasVariables() bool {
	return m.Saver() != Saver{} && slices.ContainsFunc(m.Graph().All(field.GraphDefNode), func(node pb.Message) bool {
		return slices.Contains([]string{"VarHandleOp", "VariableV2", "Variable"}, node.Text(field.NodeDefOp))
	})
}
