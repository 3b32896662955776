package tfio

import (
	"errors"
	"fmt"
	"os"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio/internal/sstable"
)

// A checkpointIndex says where in the data files each tensor lies.
type checkpointIndex struct {
	shards  int
	records []checkpointRecord // sorted by name
}

type checkpointRecord struct {
	name         string
	dtype        tf.DType
	shape        []int
	shard        int
	offset, size int64
	checksum     uint32
	sliced       bool // the tensor is stored in parts, each with a record of its own
}

func indexPath(prefix string) string { return prefix + ".index" }

func shardPath(prefix string, shard, shards int) string {
	return fmt.Sprintf("%s.data-%05d-of-%05d", prefix, shard, shards)
}

func readIndex(prefix string) (*checkpointIndex, error) {
	file, err := os.ReadFile(indexPath(prefix))
	if err != nil {
		return nil, err
	}
	pairs, err := sstable.Decode(file)
	if err != nil {
		return nil, err
	}
	return parseIndex(pairs)
}

var errIndexEntry = errors.New("its entry in the index is corrupt")

func parseIndex(pairs []sstable.Pair) (*checkpointIndex, error) {
	if len(pairs) == 0 || pairs[0].Key != "" || !pb.Message(pairs[0].Value).Valid() {
		return nil, errors.New("the index has no header")
	}
	header := pb.Message(pairs[0].Value)
	if header.Int(field.BundleHeaderProtoEndianness) != 0 {
		return nil, errors.New("it was written on a big-endian machine")
	}
	index := &checkpointIndex{shards: header.Int(field.BundleHeaderProtoNumShards)}
	for _, p := range pairs[1:] {
		r, err := parseRecord(p)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", p.Key, err)
		}
		index.records = append(index.records, r)
	}
	return index, nil
}

func parseRecord(p sstable.Pair) (checkpointRecord, error) {
	m := pb.Message(p.Value)
	shape := m.Get(field.BundleEntryProtoShape)
	r := checkpointRecord{
		name:   p.Key,
		dtype:  tf.DType(m.Int(field.BundleEntryProtoDType)),
		shape:  shape.Shape(),
		shard:  m.Int(field.BundleEntryProtoShardID),
		offset: int64(m.Int(field.BundleEntryProtoOffset)),
		size:   int64(m.Int(field.BundleEntryProtoSize)),
		sliced: m.All(field.BundleEntryProtoSlices) != nil,
	}
	r.checksum, _ = protowire.ConsumeFixed32(m.Get(field.BundleEntryProtoCRC32C))
	if !m.Valid() || !shape.Valid() || r.shape == nil {
		return r, errIndexEntry
	}
	return r, nil
}

func (index *checkpointIndex) encode() []byte {
	header := pb.New().PutInt(field.BundleHeaderProtoNumShards, index.shards).
		Put(field.BundleHeaderProtoVersion, pb.New().PutInt(field.VersionDefProducer, 1))
	pairs := []sstable.Pair{{Value: header}}
	for _, r := range index.records {
		m := pb.New().PutInt(field.BundleEntryProtoDType, int(r.dtype)).PutShape(field.BundleEntryProtoShape, r.shape).
			PutInt(field.BundleEntryProtoOffset, int(r.offset)).PutInt(field.BundleEntryProtoSize, int(r.size))
		m = protowire.AppendFixed32(protowire.AppendTag(m, field.BundleEntryProtoCRC32C, protowire.Fixed32Type), r.checksum)
		pairs = append(pairs, sstable.Pair{Key: r.name, Value: m})
	}
	return sstable.Encode(pairs)
}
