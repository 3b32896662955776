package tfio

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Example returns a serialized tf.train.Example. A feature is a tensor or whatever
// tf.Const takes, and is stored as a flat list: integers and bools as int64, floats
// as float32, and strings as bytes. A []byte is one string.
func Example(features map[string]any) ([]byte, error) {
	var all pb.Message
	for _, name := range slices.Sorted(maps.Keys(features)) {
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("Example: the name %q is not UTF-8", name)
		}
		var list any
		var err error
		if misuse := tf.Try(func() { list, err = featureList(features[name]) }); misuse != nil {
			err = misuse
		}
		if err != nil {
			return nil, fmt.Errorf("Example: feature %q: %w", name, err)
		}
		all = all.PutEntry(field.FeaturesFeature, name, encodeFeature(list))
	}
	return pb.New().Put(field.ExampleFeatures, all), nil
}

// featureList converts a feature to a []int64, a []float32 or a []string.
func featureList(value any) (any, error) {
	switch v := value.(type) {
	case int:
		return []int64{int64(v)}, nil
	case string:
		return []string{v}, nil
	case []byte:
		return []string{string(v)}, nil
	case [][]byte:
		texts := make([]string, len(v))
		for i, b := range v {
			texts[i] = string(b)
		}
		return texts, nil
	case []int64, []float32, []string:
		return v, nil
	}
	switch t := tf.Const(value); {
	case t.DType() == tf.String:
		return t.Flat(), nil
	case t.DType() == tf.Bool:
		return t.Cast(tf.Int64).Flat(), nil
	case t.DType().IsInteger(): // by way of Go, where what does not fit is an error
		return tf.Const(t.Flat(), tf.Int64).Flat(), nil
	case t.DType().IsFloat():
		return tf.Const(t.Flat(), tf.Float32).Flat(), nil
	default:
		return nil, fmt.Errorf("got %v, want integers, bools, floats or strings", t.DType())
	}
}

func encodeFeature(list any) pb.Message {
	var packed pb.Message
	switch list := list.(type) {
	case []int64:
		for _, v := range list {
			packed = protowire.AppendVarint(packed, uint64(v))
		}
		return pb.New().Put(field.FeatureInt64List, putPacked(field.Int64ListValue, packed))
	case []float32:
		for _, v := range list {
			packed = protowire.AppendFixed32(packed, math.Float32bits(v))
		}
		return pb.New().Put(field.FeatureFloatList, putPacked(field.FloatListValue, packed))
	}
	for _, v := range list.([]string) {
		packed = packed.PutString(field.BytesListValue, v)
	}
	return pb.New().Put(field.FeatureBytesList, packed)
}

func putPacked(number int, values []byte) pb.Message {
	if len(values) == 0 {
		return nil
	}
	return pb.New().Put(number, values)
}

var errNoExample = errors.New("the record is cut short, corrupt or no tf.train.Example")

// ParseExample returns the features of a serialized tf.train.Example, each as a
// vector of int64, float32 or string. A feature that holds no list at all is an
// empty float32 one. Inside a pipeline, use tfdata.ParseExample.
func ParseExample(record []byte) (map[string]*tf.Tensor, error) {
	example := pb.Message(record)
	if !hasOnly(example, field.ExampleFeatures) {
		return nil, fmt.Errorf("ParseExample: %w; op.ParseSequenceExampleV2 reads a SequenceExample", errNoExample)
	}
	features := map[string]*tf.Tensor{}
	// Examples that are joined end to end are one, with all their features.
	for _, part := range example.All(field.ExampleFeatures) {
		if !hasOnly(part, field.FeaturesFeature) || slices.ContainsFunc(part.All(field.FeaturesFeature), func(e pb.Message) bool { return !e.Valid() }) {
			return nil, fmt.Errorf("ParseExample: %w", errNoExample)
		}
		for name, feature := range part.Entries(field.FeaturesFeature) {
			list, ok := decodeFeature(feature)
			if !ok {
				return nil, fmt.Errorf("ParseExample: feature %q: %w", name, errNoExample)
			}
			if err := tf.Try(func() { features[name] = tf.Const(list) }); err != nil {
				return nil, err
			}
		}
	}
	return features, nil
}

// hasOnly reports whether m is well formed, and its fields are messages or bytes
// with these numbers.
func hasOnly(m pb.Message, numbers ...int) bool {
	for f := range m.Fields() {
		if _, kind, _ := protowire.ConsumeTag(f.Raw); kind != protowire.BytesType || !slices.Contains(numbers, f.Number) {
			return false
		}
	}
	return m.Valid()
}

func decodeFeature(feature pb.Message) (values any, ok bool) {
	values, ok = []float32{}, hasOnly(feature, field.FeatureBytesList, field.FeatureFloatList, field.FeatureInt64List)
	for f := range feature.Fields() {
		list := f.Payload
		ok = ok && list.Valid()
		switch f.Number {
		case field.FeatureInt64List:
			values = list.Ints(field.Int64ListValue)
			ok = ok && !slices.ContainsFunc(list.All(field.Int64ListValue), func(p pb.Message) bool { return len(p) > 0 && p[len(p)-1] >= 0x80 })
		case field.FeatureFloatList:
			values = list.Floats(field.FloatListValue)
			ok = ok && !slices.ContainsFunc(list.All(field.FloatListValue), func(p pb.Message) bool { return len(p)%4 != 0 })
		default:
			var texts []string
			for _, text := range list.All(field.BytesListValue) {
				texts = append(texts, string(text))
			}
			values = texts
		}
	}
	return values, ok
}
