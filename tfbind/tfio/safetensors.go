package tfio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const safetensorsMetadata = "__metadata__"

var safetensorsDTypes = map[string]tf.DType{
	"BOOL": tf.Bool,
	"I8":   tf.Int8, "I16": tf.Int16, "I32": tf.Int32, "I64": tf.Int64,
	"U8": tf.Uint8, "U16": tf.Uint16, "U32": tf.Uint32, "U64": tf.Uint64,
	"F16": tf.Float16, "BF16": tf.BFloat16, "F32": tf.Float32, "F64": tf.Float64,
	"C64": tf.Complex64,
}

type safetensorsInfo struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func readSafetensors(path string) ([]entry, error) { return withFile(path, decodeSafetensors) }

func decodeSafetensors(f *io.SectionReader) ([]entry, error) {
	length, err := readClaimed(f, 8, f.Size())
	if err != nil {
		return nil, err
	}
	header, err := readClaimed(f, int64(le.Uint64(length)), f.Size()-8)
	if err != nil {
		return nil, err
	}
	infos, nils, err := parseSafetensorsHeader(header)
	if err != nil {
		return nil, fmt.Errorf("the header is corrupt: %w", err)
	}
	names := slices.SortedFunc(maps.Keys(infos), func(a, b string) int {
		first, second := infos[a].Offsets, infos[b].Offsets
		return cmp.Or(slices.Compare(first[:], second[:]), cmp.Compare(a, b))
	})
	var entries []entry
	at, end := int64(0), f.Size()-8-int64(len(header))
	for _, name := range names {
		t, err := infos[name].read(f, at, end)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		entries, at = append(entries, entry{name, t}), infos[name].Offsets[1]
	}
	if at != end {
		return nil, fmt.Errorf("corrupt: %d bytes belong to no tensor", end-at)
	}
	// The data lies in order of alignment, which means nothing to the reader.
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	return appendNils(entries, nils), nil
}

func parseSafetensorsHeader(header []byte) (infos map[string]safetensorsInfo, nils []string, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return nil, nil, err
	}
	infos = map[string]safetensorsInfo{}
	for name, field := range fields {
		if name == safetensorsMetadata {
			var metadata map[string]string
			if err = json.Unmarshal(field, &metadata); err == nil && metadata[nilList] != "" {
				err = json.Unmarshal([]byte(metadata[nilList]), &nils)
			}
		} else {
			var info safetensorsInfo
			err = json.Unmarshal(field, &info)
			infos[name] = info
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%q: %w", name, err)
		}
	}
	return infos, nils, nil
}

// read takes the tensor from r, which stands at offset at of data that stops at end.
func (info safetensorsInfo) read(r io.Reader, at, end int64) (*tf.Tensor, error) {
	dtype, ok := safetensorsDTypes[info.DType]
	if !ok {
		return nil, fmt.Errorf("the dtype %.40q is not supported", info.DType)
	}
	size, err := byteSize(info.Shape, dtype.Size())
	if err != nil {
		return nil, err
	}
	if info.Shape == nil || info.Offsets != [2]int64{at, at + size} {
		return nil, fmt.Errorf("corrupt: the offsets %v do not fit a %s at %d", info.Offsets, shapes.Describe(dtype.String(), info.Shape), at)
	}
	data, err := readClaimed(r, size, end-at)
	if err != nil {
		return nil, err
	}
	return fromBytes(dtype, info.Shape, data)
}

func writeSafetensors(path string, entries []entry) error {
	tensors, nils := splitNils(entries)
	// With the widest items first, every tensor is aligned.
	slices.SortStableFunc(tensors, func(a, b entry) int { return b.tensor.DType().Size() - a.tensor.DType().Size() })
	header, err := safetensorsHeader(tensors, nils)
	if err != nil {
		return err
	}
	return replace.File(path, func(w io.Writer) error {
		if _, err := w.Write(append(le.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
			return err
		}
		for _, e := range tensors {
			if _, err := w.Write(e.tensor.Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
}

func safetensorsHeader(tensors []entry, nils []string) ([]byte, error) {
	fields := map[string]any{}
	if nils != nil {
		names, err := json.Marshal(nils)
		if err != nil {
			return nil, err
		}
		fields[safetensorsMetadata] = map[string]string{nilList: string(names)}
	}
	var at int64
	for _, e := range tensors {
		if e.name == safetensorsMetadata {
			return nil, errors.New("the name " + safetensorsMetadata + " is reserved")
		}
		dtype, shape := e.tensor.DType(), append([]int{}, e.tensor.Shape()...)
		code, ok := keyOf(safetensorsDTypes, dtype)
		if !ok {
			return nil, fmt.Errorf("%q: safetensors has no dtype %v; use .npz or .ckpt", e.name, dtype)
		}
		size, err := byteSize(shape, dtype.Size())
		if err != nil {
			return nil, fmt.Errorf("%q: %w", e.name, err)
		}
		fields[e.name] = safetensorsInfo{code, shape, [2]int64{at, at + size}}
		at += size
	}
	header, err := json.Marshal(fields)
	return append(header, bytes.Repeat([]byte(" "), -len(header)&7)...), err
}
