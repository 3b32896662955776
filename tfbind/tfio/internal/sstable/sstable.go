// Package sstable reads and writes the sorted table that is the index of a
// TensorFlow checkpoint: LevelDB's table format. Of tfrepl's packages it imports
// only tfrecord.
package sstable

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/golang/snappy"

	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
)

// A Pair is one record of a table.
type Pair struct {
	Key   string
	Value []byte
}

const (
	magic       = 0xdb4775248b80fb57
	footerSize  = 48
	trailerSize = 5 // after each block: its compression and its checksum
	maxKeySize  = 1 << 16

	uncompressed, snappyCompressed = 0, 1
	maxSnappyRatio                 = 22 // a copy of 64 bytes takes 3
)

var (
	le         = binary.LittleEndian
	errCorrupt = errors.New("the index is corrupt")
)

// Encode returns the table of pairs, which must be sorted by key and not empty.
func Encode(pairs []Pair) []byte {
	file, data := appendBlock(nil, pairs)
	file, meta := appendBlock(file, nil)
	file, index := appendBlock(file, []Pair{{pairs[len(pairs)-1].Key, data}})
	footer := make([]byte, footerSize-8)
	copy(footer, append(meta, index...))
	return le.AppendUint64(append(file, footer...), magic)
}

// appendBlock adds a block in which no key shares a prefix with the one
// before, so that each is a point where a search may start.
func appendBlock(file []byte, pairs []Pair) (extended, handle []byte) {
	start := len(file)
	var restarts []byte
	for _, p := range pairs {
		restarts = le.AppendUint32(restarts, uint32(len(file)-start))
		file = binary.AppendUvarint(append(file, 0), uint64(len(p.Key)))
		file = binary.AppendUvarint(file, uint64(len(p.Value)))
		file = append(append(file, p.Key...), p.Value...)
	}
	if restarts == nil {
		restarts = make([]byte, 4)
	}
	file = le.AppendUint32(append(file, restarts...), uint32(len(restarts)/4))
	handle = binary.AppendUvarint(binary.AppendUvarint(nil, uint64(start)), uint64(len(file)-start))
	file = append(file, uncompressed)
	return le.AppendUint32(file, tfrecord.Checksum(file[start:])), handle
}

// EndsTable reports whether the last bytes of a file are those of a table.
func EndsTable(tail []byte) bool { return bytes.HasSuffix(tail, le.AppendUint64(nil, magic)) }

// Decode returns the pairs of a table, in order. The values may point into file.
func Decode(file []byte) ([]Pair, error) {
	if len(file) < footerSize || !EndsTable(file) {
		return nil, errors.New("the index is cut short, or is not a checkpoint's")
	}
	var skipped [2]uint64 // the handle of the block of filters, which TensorFlow leaves empty
	handle, ok := uvarints(file[len(file)-footerSize:], skipped[:])
	if !ok {
		return nil, errCorrupt
	}
	blocks, err := appendPairs(nil, file, handle)
	if err != nil {
		return nil, err
	}
	var pairs []Pair
	for _, block := range blocks {
		if pairs, err = appendPairs(pairs, file, block.Value); err != nil {
			return nil, err
		}
	}
	return pairs, nil
}

// appendPairs adds the records of the block that handle points to.
func appendPairs(pairs []Pair, file, handle []byte) ([]Pair, error) {
	var place [2]uint64
	_, ok := uvarints(handle, place[:])
	offset, size, end := place[0], place[1], uint64(len(file)-trailerSize)
	if !ok || offset > end || size > end-offset {
		return nil, errCorrupt
	}
	block, trailer := file[offset:offset+size], file[offset+size:]
	if tfrecord.Checksum(block, trailer[:1]) != le.Uint32(trailer[1:]) {
		return nil, errors.New("the index is corrupt: its checksum is wrong")
	}
	block, err := decompress(block, trailer[0])
	size = uint64(len(block))
	if err != nil || size < 4 {
		return nil, errCorrupt
	}
	tail := 4 + 4*uint64(le.Uint32(block[size-4:]))
	if tail > size {
		return nil, errCorrupt
	}
	key := ""
	for block = block[:size-tail]; len(block) > 0; {
		var lengths [3]uint64
		block, ok = uvarints(block, lengths[:])
		shared, fresh, value, left := lengths[0], lengths[1], lengths[2], uint64(len(block))
		if !ok || shared > uint64(len(key)) || fresh > left || value > left-fresh || shared+fresh > maxKeySize {
			return nil, errCorrupt
		}
		key = key[:shared] + string(block[:fresh])
		if len(pairs) > 0 && key <= pairs[len(pairs)-1].Key {
			return nil, errCorrupt
		}
		pairs = append(pairs, Pair{key, block[fresh : fresh+value]})
		block = block[fresh+value:]
	}
	return pairs, nil
}

func decompress(block []byte, method byte) ([]byte, error) {
	if method == uncompressed {
		return block, nil
	}
	size, err := snappy.DecodedLen(block)
	if method != snappyCompressed || err != nil || size > maxSnappyRatio*len(block) {
		return nil, errCorrupt
	}
	return snappy.Decode(nil, block)
}

// uvarints fills into from the start of b, and returns what follows.
func uvarints(b []byte, into []uint64) (rest []byte, ok bool) {
	for i := range into {
		v, n := binary.Uvarint(b)
		if n <= 0 {
			return nil, false
		}
		into[i], b = v, b[n:]
	}
	return b, true
}
