// Package tfrecord reads and writes TFRecord files. A record is its length as 8
// bytes, a checksum of those, its data, and a checksum of that. A compressed file
// is all its records in one gzip or zlib stream. It imports nothing of tfrepl's.
package tfrecord

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"os"
	"slices"
)

const (
	lengthSize, checksumSize = 8, 4
	headerSize               = lengthSize + checksumSize
	maxRecord                = math.MaxInt32 // as for a protocol buffer
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Checksum is the masked CRC-32C of the parts joined. Checkpoints store it too.
func Checksum(parts ...[]byte) uint32 {
	var crc uint32
	for _, part := range parts {
		crc = crc32.Update(crc, castagnoli, part)
	}
	return bits.RotateLeft32(crc, -15) + 0xa282ead8
}

// Write appends one record to w.
func Write(w io.Writer, record []byte) error {
	if len(record) > maxRecord {
		return errors.New("it is past the limit of 2 GB")
	}
	length := le.AppendUint64(nil, uint64(len(record)))
	for _, part := range [][]byte{le.AppendUint32(length, Checksum(length)), record, le.AppendUint32(nil, Checksum(record))} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Read yields the records of a file until yield returns false. A record's bytes
// are valid only during its call. An error says at which record, from 1, it arose.
func Read(path string, yield func(record []byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	r, err := uncompressed(bufio.NewReaderSize(f, 1<<16))
	if err != nil {
		return err
	}
	var buffer []byte
	for number := 1; ; number++ {
		_, err := r.Peek(1)
		switch {
		case err == io.EOF && number == 1:
			return errors.New("the file has no records")
		case err == io.EOF:
			return nil
		case err == nil:
			buffer, err = readRecord(r, buffer)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("record %d: the file is cut short", number)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		if !yield(buffer) {
			return nil
		}
	}
}

// uncompressed goes by the first bytes, since TensorFlow's writers put the
// compression in no name. The first length's checksum leaves no doubt.
func uncompressed(r *bufio.Reader) (*bufio.Reader, error) {
	start, err := r.Peek(headerSize)
	var unzipped io.Reader
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case len(start) == 0 || err == nil && isHeader(start):
		return r, nil
	case len(start) >= 2 && start[0] == 0x1f && start[1] == 0x8b:
		unzipped, err = gzip.NewReader(r)
	default:
		unzipped, err = zlib.NewReader(r)
	}
	if err != nil {
		return nil, errors.New("record 1: the file is cut short, corrupt or no TFRecord file")
	}
	return bufio.NewReaderSize(unzipped, 1<<16), nil
}

func isHeader(b []byte) bool { return Checksum(b[:lengthSize]) == le.Uint32(b[lengthSize:]) }

// readRecord reuses buffer, and grows it only as the data arrives.
func readRecord(r io.Reader, buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, err
	}
	length := le.Uint64(buffer)
	switch {
	case !isHeader(buffer):
		return nil, errors.New("corrupt: the checksum of its length is wrong")
	case length > maxRecord:
		return nil, fmt.Errorf("its %d bytes are past the limit of 2 GB", length)
	}
	size := int(length) + checksumSize
	for buffer = buffer[:0]; len(buffer) < size; {
		have := len(buffer)
		more := min(size-have, max(have, 1<<20))
		buffer = slices.Grow(buffer, more)[:have+more]
		if _, err := io.ReadFull(r, buffer[have:]); err != nil {
			return nil, err
		}
	}
	if Checksum(buffer[:length]) != le.Uint32(buffer[length:]) {
		return nil, errors.New("corrupt: its checksum is wrong")
	}
	return buffer[:length], nil
}
