// Package field numbers the fields of TensorFlow's protocol buffers. A constant
// is named for its message and then its field, as the .proto file spells them. An
// interop test holds each to TensorFlow's own descriptors. It imports nothing.
package field

// attr_value.proto. An AttrValue's ListValue has the same numbers, but for func.
const (
	AttrValueList   = 1
	AttrValueS      = 2
	AttrValueI      = 3
	AttrValueF      = 4
	AttrValueB      = 5
	AttrValueType   = 6
	AttrValueShape  = 7
	AttrValueTensor = 8
	AttrValueFunc   = 10

	ListValueFunc = 9

	NameAttrListName = 1
)

// tensor_shape.proto
const (
	TensorShapeProtoDim         = 2
	TensorShapeProtoUnknownRank = 3

	DimSize = 1
)

// tensor.proto
const (
	TensorProtoDType         = 1
	TensorProtoTensorShape   = 2
	TensorProtoTensorContent = 4
	TensorProtoStringVal     = 8
)

// op_def.proto
const (
	OpListOp = 1

	OpDefName        = 1
	OpDefInputArg    = 2
	OpDefOutputArg   = 3
	OpDefAttr        = 4
	OpDefSummary     = 5
	OpDefDeprecation = 8
	OpDefIsStateful  = 17

	ArgDefName         = 1
	ArgDefType         = 3
	ArgDefTypeAttr     = 4
	ArgDefNumberAttr   = 5
	ArgDefTypeListAttr = 6
	ArgDefIsRef        = 16

	AttrDefName          = 1
	AttrDefType          = 2
	AttrDefDefaultValue  = 3
	AttrDefAllowedValues = 7

	OpDeprecationExplanation = 2
)

// graph.proto
const (
	GraphDefNode     = 1
	GraphDefLibrary  = 2
	GraphDefVersions = 4
)

// node_def.proto
const (
	NodeDefName             = 1
	NodeDefOp               = 2
	NodeDefInput            = 3
	NodeDefAttr             = 5
	NodeDefExperimentalType = 7
)

// function.proto
const (
	FunctionDefLibraryFunction            = 1
	FunctionDefLibraryGradient            = 2
	FunctionDefLibraryRegisteredGradients = 3

	FunctionDefSignature  = 1
	FunctionDefNodeDef    = 3
	FunctionDefRet        = 4
	FunctionDefAttr       = 5
	FunctionDefControlRet = 6

	GradientDefFunctionName = 1

	RegisteredGradientGradientFunc     = 1
	RegisteredGradientRegisteredOpType = 2
)

// cpp_shape_inference.proto
const (
	HandleDataIsSet        = 1
	HandleDataShapeAndType = 2

	HandleShapeAndTypeShape = 1
	HandleShapeAndTypeDType = 2
)

// config.proto
const (
	ConfigProtoIntraOpParallelismThreads = 2
	ConfigProtoInterOpParallelismThreads = 5
	ConfigProtoGPUOptions                = 6
	ConfigProtoAllowSoftPlacement        = 7
	ConfigProtoUsePerSessionThreads      = 9
	ConfigProtoGraphOptions              = 10

	GPUOptionsAllowGrowth = 4

	GraphOptionsRewriteOptions = 10

	RunOptionsTimeoutInMs       = 2
	RunOptionsInterOpThreadPool = 3
)

// rewriter_config.proto
const (
	RewriterConfigMinGraphNodes = 17
	RewriterConfigOptimizers    = 100
)

// tensorflow_server.proto
const (
	ServerDefCluster              = 1
	ServerDefJobName              = 2
	ServerDefTaskIndex            = 3
	ServerDefDefaultSessionConfig = 4
	ServerDefProtocol             = 5
)

// cluster.proto
const (
	ClusterDefJob = 1

	JobDefName  = 1
	JobDefTasks = 2
)

// saved_model.proto
const (
	SavedModelSavedModelSchemaVersion = 1
	SavedModelMetaGraphs              = 2
)

// meta_graph.proto
const (
	MetaGraphDefMetaInfoDef    = 1
	MetaGraphDefGraphDef       = 2
	MetaGraphDefSaverDef       = 3
	MetaGraphDefCollectionDef  = 4
	MetaGraphDefSignatureDef   = 5
	MetaGraphDefAssetFileDef   = 6
	MetaGraphDefObjectGraphDef = 7

	MetaInfoDefTags              = 4
	MetaInfoDefTensorflowVersion = 5

	CollectionDefBytesList = 2

	BytesListValue = 1

	SignatureDefInputs     = 1
	SignatureDefOutputs    = 2
	SignatureDefMethodName = 3

	TensorInfoName            = 1
	TensorInfoDType           = 2
	TensorInfoTensorShape     = 3
	TensorInfoCooSparse       = 4
	TensorInfoCompositeTensor = 5

	CooSparseValuesTensorName     = 1
	CooSparseIndicesTensorName    = 2
	CooSparseDenseShapeTensorName = 3

	CompositeTensorComponents = 2
)

// saver.proto
const (
	SaverDefFilenameTensorName = 1
	SaverDefSaveTensorName     = 2
	SaverDefRestoreOpName      = 3
	SaverDefVersion            = 7
)

// variable.proto
const (
	VariableDefVariableName    = 1
	VariableDefInitializerName = 2
	VariableDefSnapshotName    = 3
	VariableDefIsResource      = 5
	VariableDefTrainable       = 7
)

// saved_object_graph.proto
const (
	SavedObjectGraphNodes             = 1
	SavedObjectGraphConcreteFunctions = 2

	SavedObjectVariable       = 7
	SavedObjectCapturedTensor = 12

	SavedVariableTrainable = 3
	SavedVariableName      = 6

	CapturedTensorName             = 1
	CapturedTensorConcreteFunction = 2

	SavedConcreteFunctionBoundInputs     = 2
	SavedConcreteFunctionOutputSignature = 4
)

// trackable_object_graph.proto
const (
	TrackableObjectGraphNodes = 1

	TrackableObjectAttributes = 2

	SerializedTensorCheckpointKey = 3
)

// struct.proto
const (
	StructuredValueNoneValue  = 1
	StructuredValueListValue  = 51
	StructuredValueTupleValue = 52

	ListValueValues = 1

	TupleValueValues = 1
)
