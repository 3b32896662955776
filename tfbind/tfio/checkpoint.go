package tfio

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// checkpointFiles keeps this process from reading or writing a checkpoint's
// several files while it replaces them.
var checkpointFiles sync.RWMutex

var errChecksum = errors.New("corrupt: its checksum is wrong")

func readCheckpoint(path string) ([]entry, error) {
	checkpointFiles.RLock()
	defer checkpointFiles.RUnlock()
	prefix, err := findPrefix(path)
	if err != nil {
		return nil, err
	}
	index, err := readIndex(prefix)
	if err != nil {
		return nil, err
	}
	return index.read(prefix)
}

func (index *checkpointIndex) read(prefix string) ([]entry, error) {
	var entries []entry
	var sliceBytes int64
	var leftOut []string
	for _, r := range index.records {
		if r.dtype == tf.Variant || r.dtype == tf.Resource {
			leftOut = append(leftOut, r.name)
			continue
		}
		var t *tf.Tensor
		var err error
		if r.sliced {
			t, err = r.readSlices(prefix, sliceBytes)
		} else {
			t, err = withFile(shardPath(prefix, r.shard, index.shards), r.read)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%q: %w", r.name, err)
		case strings.HasPrefix(r.name, "\x00"): // a slice, which sorts before its tensor
			sliceBytes += r.size
		default:
			entries = append(entries, entry{r.name, t})
		}
	}
	if leftOut != nil {
		notice.Give("%s: left out %q, which only the Python object that saved it, such as an iterator, can read", prefix, leftOut)
	}
	return unpackNils(entries)
}

// leastSize is the room that the tensor takes; a string takes at least a byte.
func (r checkpointRecord) leastSize() (int64, error) {
	switch {
	case r.dtype == tf.String:
		return byteSize(r.shape, 1)
	case r.dtype.Size() == 0:
		return 0, fmt.Errorf("the dtype %v cannot be read", r.dtype)
	}
	return byteSize(r.shape, r.dtype.Size())
}

func (r checkpointRecord) read(f *io.SectionReader) (*tf.Tensor, error) {
	least, err := r.leastSize()
	if err != nil {
		return nil, err
	}
	if r.offset < 0 || least > r.size {
		return nil, fmt.Errorf("corrupt: the index gives a %s %d bytes at %d", shapes.Describe(r.dtype.String(), r.shape), r.size, r.offset)
	}
	data, err := readClaimed(io.NewSectionReader(f, r.offset, r.size), r.size, f.Size()-r.offset)
	if err != nil {
		return nil, err
	}
	if r.dtype == tf.String {
		values, err := r.decodeStrings(data, int(least))
		if err != nil {
			return nil, err
		}
		return fromStrings(r.shape, values), nil
	}
	if tfrecord.Checksum(data) != r.checksum {
		return nil, errChecksum
	}
	return fromBytes(r.dtype, r.shape, data)
}

// readSlices has TensorFlow join a partitioned variable, whose slices are known
// to lie within the available bytes.
func (r checkpointRecord) readSlices(prefix string, available int64) (*tf.Tensor, error) {
	least, err := r.leastSize()
	if err != nil {
		return nil, err
	}
	if least > available {
		return nil, fmt.Errorf("corrupt: the index claims %d bytes where the slices hold %d", least, available)
	}
	inputs := []any{tf.Const(prefix), tf.Const([]string{r.name}), tf.Const([]string{""})}
	return tf.Op("RestoreV2", inputs, tf.Attrs{"dtypes": []tf.DType{r.dtype}})[0], nil
}

// Strings are stored as their lengths in varints, a checksum of the lengths,
// and their bytes. Both checksums count each length as four bytes.

func (r checkpointRecord) decodeStrings(data []byte, count int) ([]string, error) {
	var lengths []byte
	total := uint64(4)
	for range count {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)) {
			return nil, errChecksum
		}
		lengths, data, total = le.AppendUint32(lengths, uint32(length)), data[n:], total+length
	}
	if total != uint64(len(data)) || tfrecord.Checksum(lengths, data) != r.checksum {
		return nil, errChecksum
	}
	values := make([]string, count)
	data = data[4:]
	for i := range values {
		length := le.Uint32(lengths[4*i:])
		values[i], data = string(data[:length]), data[length:]
	}
	return values, nil
}

func encodeStrings(values []string) (data []byte, checksum uint32) {
	var lengths []byte
	for _, s := range values {
		data, lengths = binary.AppendUvarint(data, uint64(len(s))), le.AppendUint32(lengths, uint32(len(s)))
	}
	varints := len(data)
	data = le.AppendUint32(data, tfrecord.Checksum(lengths))
	for _, s := range values {
		data = append(data, s...)
	}
	return data, tfrecord.Checksum(lengths, data[varints:])
}

// writeCheckpoint replaces two files, which no rename does at once. But the
// index says how many shards there are, and that number is in the data file's
// name. So the data is first published as shard 0 of 2 and then, once no index
// refers to the usual name, as shard 0 of 1. At every moment TensorFlow can read
// either the old checkpoint or the new one.
func writeCheckpoint(prefix string, entries []entry) error {
	entries = packNils(entries)
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	checkpointFiles.Lock()
	defer checkpointFiles.Unlock()

	var index checkpointIndex
	writeData := func(path string) error {
		return replace.File(path, func(w io.Writer) (err error) {
			index.records, err = writeTensors(w, entries)
			return err
		})
	}
	writeIndex := func(shards int) error {
		index.shards = shards
		return replace.File(indexPath(prefix), func(w io.Writer) error {
			_, err := w.Write(index.encode())
			return err
		})
	}
	usual, detour := shardPath(prefix, 0, 1), shardPath(prefix, 0, 2)
	linked := false
	if old, err := readIndex(prefix); err == nil && old.shards == 1 {
		if err := writeData(detour); err != nil {
			return err
		}
		if err := writeIndex(2); err != nil {
			return err
		}
		linked = os.Remove(usual) == nil && os.Link(detour, usual) == nil
	}
	if !linked {
		if err := writeData(usual); err != nil {
			return err
		}
	}
	if err := writeIndex(1); err != nil {
		return err
	}
	removeOtherShards(prefix)
	return nil
}

// removeOtherShards deletes the data files that the index no longer refers to.
// One that stays does no harm.
func removeOtherShards(prefix string) {
	dir, base := filepath.Split(prefix)
	files, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, f := range files {
		var shard, shards int
		_, err := fmt.Sscanf(strings.TrimPrefix(f.Name(), base), ".data-%d-of-%d", &shard, &shards)
		if err == nil && shards > 1 && f.Name() == shardPath(base, shard, shards) {
			_ = os.Remove(dir + f.Name())
		}
	}
}

func writeTensors(w io.Writer, entries []entry) ([]checkpointRecord, error) {
	var records []checkpointRecord
	var offset int64
	for _, e := range entries {
		r := checkpointRecord{name: e.name, dtype: e.tensor.DType(), shape: e.tensor.Shape(), offset: offset}
		var data []byte
		switch {
		case r.dtype == tf.String:
			data, r.checksum = encodeStrings(stringsOf(e.tensor))
		case r.dtype.Size() == 0:
			return nil, fmt.Errorf("%q: a checkpoint cannot hold the dtype %v", e.name, r.dtype)
		default:
			data = e.tensor.Bytes()
			r.checksum = tfrecord.Checksum(data)
		}
		if _, err := w.Write(data); err != nil {
			return nil, err
		}
		r.size = int64(len(data))
		records, offset = append(records, r), offset+r.size
	}
	return records, nil
}
