package field

// tensor_bundle.proto
const (
	BundleHeaderProtoNumShards  = 1
	BundleHeaderProtoEndianness = 2
	BundleHeaderProtoVersion    = 3

	BundleEntryProtoDType   = 1
	BundleEntryProtoShape   = 2
	BundleEntryProtoShardID = 3
	BundleEntryProtoOffset  = 4
	BundleEntryProtoSize    = 5
	BundleEntryProtoCRC32C  = 6
	BundleEntryProtoSlices  = 7
)

// versions.proto
const (
	VersionDefProducer = 1
)

// example.proto and feature.proto
const (
	ExampleFeatures = 1
	FeaturesFeature = 1

	FeatureBytesList = 1
	FeatureFloatList = 2
	FeatureInt64List = 3

	FloatListValue = 1
	Int64ListValue = 1
)
