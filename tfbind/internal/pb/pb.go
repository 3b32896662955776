// Package pb reads and writes protocol buffers by field number, since no Go
// module has TensorFlow's message types. Package field has the numbers.
package pb

import (
	"fmt"
	"iter"
	"math"
	"os"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"google.golang.org/protobuf/encoding/protowire"
)

// Message is a serialized message. The Put methods append a field to it.
type Message []byte

// The fields of every map's entries.
const (
	KeyField   = 1
	ValueField = 2
)

// New starts an empty message.
func New() Message { return nil }

// PutInt appends an integer or enum field.
func (m Message) PutInt(number, v int) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, protowire.Number(number), protowire.VarintType), uint64(v))
}

// PutBool appends a bool field.
func (m Message) PutBool(number int, v bool) Message {
	return m.PutInt(number, int(protowire.EncodeBool(v)))
}

// PutFloat appends a float field.
func (m Message) PutFloat(number int, v float32) Message {
	return protowire.AppendFixed32(protowire.AppendTag(m, protowire.Number(number), protowire.Fixed32Type), math.Float32bits(v))
}

// PutString appends a string field.
func (m Message) PutString(number int, v string) Message {
	return protowire.AppendString(protowire.AppendTag(m, protowire.Number(number), protowire.BytesType), v)
}

// Put appends a message or bytes field.
func (m Message) Put(number int, v []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, protowire.Number(number), protowire.BytesType), v)
}

// PutEntry appends an entry of a map from strings to messages.
func (m Message) PutEntry(number int, key string, v []byte) Message {
	return m.Put(number, New().PutString(KeyField, key).Put(ValueField, v))
}

// PutShape appends a TensorShapeProto. Nil dims stand for an unknown rank.
func (m Message) PutShape(number int, dims []int) Message {
	if dims == nil {
		return m.Put(number, New().PutBool(field.TensorShapeProtoUnknownRank, true))
	}
	var shape Message
	for _, d := range dims {
		shape = shape.Put(field.TensorShapeProtoDim, New().PutInt(field.DimSize, d))
	}
	return m.Put(number, shape)
}

// Field is one field of a message.
type Field struct {
	Number  int
	Raw     Message // with its tag
	Payload Message // without its tag and length
}

// Fields yields m's fields up to the first malformed one.
func (m Message) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, _, tagSize := protowire.ConsumeTag(rest)
			payload := rest[tagSize:size]
			if kind == protowire.BytesType {
				payload, _ = protowire.ConsumeBytes(payload)
			}
			if !yield(Field{int(number), rest[:size:size], payload}) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Valid reports whether m's own fields are well formed.
func (m Message) Valid() bool {
	size := 0
	for f := range m.Fields() {
		size += len(f.Raw)
	}
	return size == len(m)
}

// All returns the payloads of a repeated field.
func (m Message) All(number int) (all []Message) {
	for f := range m.Fields() {
		if f.Number == number {
			all = append(all, f.Payload)
		}
	}
	return all
}

// Without returns a copy of m that lacks the fields for which drop is true.
func (m Message) Without(drop func(Field) bool) (rest Message) {
	for f := range m.Fields() {
		if !drop(f) {
			rest = append(rest, f.Raw...)
		}
	}
	return rest
}

// Get returns the payload of a field, or nil if it is absent.
func (m Message) Get(number int) (last Message) {
	for f := range m.Fields() {
		if f.Number == number {
			last = f.Payload
		}
	}
	return last
}

// Text returns a string field.
func (m Message) Text(number int) string { return string(m.Get(number)) }

// Int returns an integer, enum or bool field.
func (m Message) Int(number int) int {
	v, _ := protowire.ConsumeVarint(m.Get(number))
	return int(v)
}

// Ints returns a repeated integer field, packed or not.
func (m Message) Ints(number int) (all []int) {
	for _, p := range m.All(number) {
		for v, n := protowire.ConsumeVarint(p); n > 0; v, n = protowire.ConsumeVarint(p) {
			all, p = append(all, int(v)), p[n:]
		}
	}
	return all
}

// Floats returns a repeated float field, packed or not.
func (m Message) Floats(number int) (all []float32) {
	for _, p := range m.All(number) {
		for v, n := protowire.ConsumeFixed32(p); n > 0; v, n = protowire.ConsumeFixed32(p) {
			all, p = append(all, math.Float32frombits(v)), p[n:]
		}
	}
	return all
}

// Entries returns a map from strings to messages.
func (m Message) Entries(number int) map[string]Message {
	entries := map[string]Message{}
	for _, e := range m.All(number) {
		entries[e.Text(KeyField)] = e.Get(ValueField)
	}
	return entries
}

// Shape reads m as a TensorShapeProto. It returns nil for an unknown rank.
func (m Message) Shape() []int {
	if m.Int(field.TensorShapeProtoUnknownRank) != 0 {
		return nil
	}
	dims := []int{}
	for _, d := range m.All(field.TensorShapeProtoDim) {
		dims = append(dims, d.Int(field.DimSize))
	}
	return dims
}

// ReadFile reads a file that could be a message.
func ReadFile(path string) (Message, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > math.MaxInt32) {
		return nil, fmt.Errorf("%s holds no protocol buffer: want a regular file under 2 GB", path)
	}
	return os.ReadFile(path)
}
