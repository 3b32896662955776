package tfio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

const npyMagic = "\x93NUMPY"

// npyMaxRank is NumPy's limit on the number of dimensions.
const npyMaxRank = 64

var le = binary.LittleEndian

var npyDTypes = map[string]tf.DType{
	"b1": tf.Bool,
	"i1": tf.Int8, "i2": tf.Int16, "i4": tf.Int32, "i8": tf.Int64,
	"u1": tf.Uint8, "u2": tf.Uint16, "u4": tf.Uint32, "u8": tf.Uint64,
	"f2": tf.Float16, "f4": tf.Float32, "f8": tf.Float64,
	"c8": tf.Complex64, "c16": tf.Complex128,
}

func readNPY(path string) ([]entry, error) {
	t, err := withFile(path, func(f *io.SectionReader) (*tf.Tensor, error) { return decodeNPY(f, f.Size()) })
	return []entry{{listName(0), t}}, err
}

func writeNPY(path string, entries []entry) error {
	if len(entries) != 1 || entries[0].tensor == nil || entries[0].name != listName(0) {
		return errors.New(".npy holds exactly one tensor, which has no name and is not nil; use .npz")
	}
	return replace.File(path, func(w io.Writer) error { return encodeNPY(w, entries[0].tensor) })
}

// An npyHeader is the Python dictionary at the start of an array.
type npyHeader struct {
	dtype     tf.DType
	kind      byte // NumPy's letter, such as f, or U for Unicode strings
	itemSize  int
	bigEndian bool
	fortran   bool
	shape     []int
}

var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(\[|['"]([^'"]*)['"])`)
	npyType    = regexp.MustCompile(`^([<>|=]?)([a-zA-Z])(\d{1,8})$`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func parseNPYHeader(text string) (h npyHeader, err error) {
	descr, fortran, shape := npyDescr.FindStringSubmatch(text), npyFortran.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return h, fmt.Errorf("the header is corrupt: %.100q", text)
	}
	h.fortran = fortran[1] == "True"
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil {
			return h, fmt.Errorf("the header's shape is corrupt: %.100q", shape[1])
		}
		h.shape = append(h.shape, n)
	}
	if descr[1] == "[" {
		return h, errors.New("a structured array is not a tensor; save each field as an array of its own")
	}
	if strings.HasPrefix(strings.TrimLeft(descr[2], "<>|="), "O") {
		return h, errors.New("it holds pickled Python objects, which are refused; save an array of numbers or strings")
	}
	if m := npyType.FindStringSubmatch(descr[2]); m != nil {
		h.bigEndian, h.kind, h.dtype = m[1] == ">", m[2][0], npyDTypes[m[2]+m[3]]
		h.itemSize, _ = strconv.Atoi(m[3])
	}
	switch {
	case h.kind == 'U' && h.itemSize > 0:
		h.dtype, h.itemSize = tf.String, 4*h.itemSize
	case h.kind == 'S' && h.itemSize > 0:
		h.dtype = tf.String
	case h.dtype == 0:
		return h, fmt.Errorf("NumPy's dtype %.40q has no TensorFlow equivalent; convert the array with astype", descr[2])
	}
	return h, nil
}

// decodeNPY reads an array that fills the size bytes of r.
func decodeNPY(r io.Reader, size int64) (*tf.Tensor, error) {
	next := func(n int64) ([]byte, error) {
		size -= n
		return readClaimed(r, n, size+n)
	}
	start, err := next(int64(len(npyMagic)) + 2)
	if err != nil || !bytes.HasPrefix(start, []byte(npyMagic)) {
		return nil, errors.New("not a NumPy array: it lacks the opening signature")
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return nil, fmt.Errorf("unknown version %d of the .npy format", version)
	}
	length, err := next(2 * int64(min(version, 2)))
	if err != nil {
		return nil, err
	}
	text, err := next(int64(le.Uint32(append(length, 0, 0))))
	if err != nil {
		return nil, err
	}
	h, err := parseNPYHeader(string(text))
	if err != nil {
		return nil, err
	}
	n, err := byteSize(h.shape, h.itemSize)
	if err != nil {
		return nil, err
	}
	data, err := next(n)
	if err != nil {
		return nil, err
	}
	if size > 0 {
		return nil, fmt.Errorf("%d bytes follow the array: the file is corrupt, or holds several arrays", size)
	}
	return h.tensor(data)
}

func (h npyHeader) tensor(data []byte) (*tf.Tensor, error) {
	if h.bigEndian && h.kind != 'S' {
		word := h.itemSize
		switch h.kind {
		case 'c':
			word /= 2
		case 'U':
			word = 4
		}
		for w := range slices.Chunk(data, word) {
			slices.Reverse(w)
		}
	}
	if h.fortran && len(h.shape) > 1 {
		data = toRowMajor(data, h.shape, h.itemSize)
	}
	if h.dtype != tf.String {
		return fromBytes(h.dtype, h.shape, data)
	}
	values := make([]string, 0, len(data)/h.itemSize)
	for item := range slices.Chunk(data, h.itemSize) {
		if h.kind == 'U' {
			var text []byte
			for char := range slices.Chunk(item, 4) {
				text = utf8.AppendRune(text, rune(le.Uint32(char)))
			}
			item = text
		}
		values = append(values, string(bytes.TrimRight(item, "\x00")))
	}
	return fromStrings(h.shape, values), nil
}

// toRowMajor reorders items whose first axis varies fastest.
func toRowMajor(data []byte, shape []int, itemSize int) []byte {
	strides := make([]int, len(shape))
	stride := itemSize
	for axis, n := range shape {
		strides[axis] = stride
		stride *= n
	}
	out := make([]byte, 0, len(data))
	index := make([]int, len(shape))
	for at := 0; len(out) < len(data); {
		out = append(out, data[at:at+itemSize]...)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			at += strides[axis]
			index[axis]++
			if index[axis] < shape[axis] {
				break
			}
			at -= strides[axis] * shape[axis]
			index[axis] = 0
		}
	}
	return out
}

func encodeNPY(w io.Writer, t *tf.Tensor) error {
	descr, data, err := npyContents(t)
	if err != nil {
		return err
	}
	if len(t.Shape()) > npyMaxRank {
		return fmt.Errorf("NumPy holds at most %d dimensions, not %d", npyMaxRank, len(t.Shape()))
	}
	shape := ""
	for _, n := range t.Shape() {
		shape += strconv.Itoa(n) + ", "
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	header := []byte(npyMagic + "\x01\x00")
	text += strings.Repeat(" ", 63-(len(header)+2+len(text))%64) + "\n" // the data starts at a multiple of 64
	if _, err := w.Write(append(le.AppendUint16(header, uint16(len(text))), text...)); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func npyContents(t *tf.Tensor) (descr string, data []byte, err error) {
	if t.DType() == tf.String {
		return npyStrings(stringsOf(t))
	}
	code, ok := keyOf(npyDTypes, t.DType())
	if !ok {
		return "", nil, fmt.Errorf("NumPy has no dtype %v; Cast the tensor, or use .ckpt", t.DType())
	}
	if t.DType().Size() == 1 {
		return "|" + code, t.Bytes(), nil
	}
	return "<" + code, t.Bytes(), nil
}

// npyStrings pads strings to one width: as Unicode if all are text, else as bytes.
func npyStrings(values []string) (descr string, data []byte, err error) {
	text, chars, size := true, 1, 1
	for _, s := range values {
		if strings.HasSuffix(s, "\x00") {
			return "", nil, errors.New("NumPy drops the zero bytes at the end of a string; use .ckpt")
		}
		text, chars, size = text && utf8.ValidString(s), max(chars, utf8.RuneCountInString(s)), max(size, len(s))
	}
	descr = "|S" + strconv.Itoa(size)
	if text {
		descr, size = "<U"+strconv.Itoa(chars), 4*chars
	}
	data = make([]byte, size*len(values))
	for i, s := range values {
		if !text {
			copy(data[i*size:], s)
			continue
		}
		for j, r := range []rune(s) {
			le.PutUint32(data[i*size+4*j:], uint32(r))
		}
	}
	return descr, data, nil
}
