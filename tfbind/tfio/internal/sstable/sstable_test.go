package sstable

import (
	"reflect"
	"testing"

	"github.com/golang/snappy"

	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
)

var sample = []Pair{{"", []byte("header")}, {"a", []byte("1")}, {"ab", []byte("22")}}

func TestRoundTrip(t *testing.T) {
	if got, err := Decode(Encode(sample)); !reflect.DeepEqual(got, sample) {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzBlock supplies the checksum, which would stop nearly every input.
func FuzzBlock(f *testing.F) {
	block, _ := appendBlock(nil, sample)
	f.Add(block[:len(block)-trailerSize])
	f.Fuzz(func(t *testing.T, block []byte) {
		file := append(block[:len(block):len(block)], 0)
		pairs, _ := appendPairs(nil, le.AppendUint32(file, tfrecord.Checksum(file)), []byte{0, byte(len(block))})
		for i := 1; i < len(pairs); i++ {
			if pairs[i-1].Key >= pairs[i].Key {
				t.Errorf("keys out of order: %q", pairs)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(sample))
	f.Fuzz(func(t *testing.T, file []byte) {
		if pairs, err := Decode(file); err == nil && len(pairs) > 0 {
			if again, err := Decode(Encode(pairs)); !reflect.DeepEqual(again, pairs) {
				t.Errorf("got %q, %v; want %q", again, err, pairs)
			}
		}
	})
}

func TestSnappyBlock(t *testing.T) {
	block, _ := appendBlock(nil, sample)
	file := append(snappy.Encode(nil, block[:len(block)-trailerSize]), snappyCompressed)
	got, err := appendPairs(nil, le.AppendUint32(file, tfrecord.Checksum(file)), []byte{0, byte(len(file) - 1)})
	if !reflect.DeepEqual(got, sample) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := decompress([]byte{0xff, 0xff, 0xff, 0x7f, 0}, snappyCompressed); err == nil {
		t.Error("a block may claim any size")
	}
}
