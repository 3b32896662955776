package tfio

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio/internal/sheet"
)

// A Table holds the cells of a CSV file. Its methods make tensors of columns,
// and their errors give the file, row and column of a cell that does not fit.
type Table struct {
	path    string
	sheet   *sheet.Sheet
	options *csvOptions
	shown   int // how many rows Display gives, if not the usual number
}

// Columns returns the names in the header.
func (t *Table) Columns() []string { return slices.Clone(t.sheet.Names) }

// Len returns the number of rows of data.
func (t *Table) Len() int { return len(t.sheet.Rows) }

// String gives the file, its number of rows and its columns.
func (t *Table) String() string {
	return fmt.Sprintf("%s: %d rows, columns %q", t.path, t.Len(), t.sheet.Names)
}

// Floats returns the named columns, or else all, as a float32 [rows, columns] tensor.
func (t *Table) Floats(columns ...string) (*tf.Tensor, error) {
	return t.Tensor(tf.Float32, columns...)
}

// Tensor is like [Table.Floats] for any integer dtype, tf.Float32, tf.Float64,
// tf.Bool or tf.String.
func (t *Table) Tensor(dtype tf.DType, columns ...string) (x *tf.Tensor, err error) {
	err = about("read", t.path, func() error {
		positions, err := t.positions(columns)
		if err == nil {
			x, err = t.tensor(dtype, []int{t.Len(), len(positions)}, positions)
		}
		return err
	})
	return x, err
}

// Column is like [Table.Tensor] for one column, which it gives the shape [rows].
func (t *Table) Column(dtype tf.DType, name string) (x *tf.Tensor, err error) {
	err = about("read", t.path, func() error {
		column, err := t.position(name)
		if err == nil {
			x, err = t.tensor(dtype, []int{t.Len()}, []int{column})
		}
		return err
	})
	return x, err
}

// Classes numbers the distinct texts of a column. It returns an int64 [rows]
// tensor of indices into names, which are sorted. To number a second file in the
// same way, pass the first one's names as known; any other text is then an error.
// Without known names, texts that differ only as "Cat" and "cat." do are an error.
func (t *Table) Classes(column string, known ...string) (indices *tf.Tensor, names []string, err error) {
	err = about("read", t.path, func() error {
		at, err := t.position(column)
		if err != nil {
			return err
		}
		texts, err := t.texts(at)
		if err != nil {
			return err
		}
		for i, text := range texts {
			if slices.Contains(t.options.missingClasses, text) {
				text = t.options.fillClass
			}
			if text == "" {
				return t.sheet.CellError(t.sheet.Rows[i], at, "is empty, so the row has no class; give one for such cells with tfio.FillClass")
			}
			texts[i] = norm.NFC.String(text)
		}
		names = slices.Clone(known)
		if len(names) == 0 {
			names = distinct(texts)
			if err := t.checkSpellings(at, texts); err != nil {
				return err
			}
		}
		indexOf := map[string]int64{}
		for i, name := range slices.Backward(names) {
			indexOf[norm.NFC.String(name)] = int64(i)
		}
		values := make([]int64, len(texts))
		for i, text := range texts {
			var ok bool
			if values[i], ok = indexOf[text]; !ok {
				return t.sheet.CellError(t.sheet.Rows[i], at, fmt.Sprintf("is none of the classes %q", names))
			}
		}
		indices = tf.Const(values)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return indices, names, nil
}

// checkSpellings refuses two texts that are probably one class typed in two ways.
func (t *Table) checkSpellings(column int, texts []string) error {
	seen, firstRow := map[string]bool{}, map[string]int{}
	for i, text := range texts {
		if seen[text] {
			continue
		}
		seen[text] = true
		key := strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
		key = strings.TrimSuffix(strings.TrimSuffix(key, "."), ".0")
		if first, ok := firstRow[key]; ok {
			return t.sheet.CellError(t.sheet.Rows[i], column, fmt.Sprintf(
				"is nearly %.60q of row %d; spell them alike or, if they are two classes, pass all the classes' names", texts[first], t.sheet.Rows[first].Line))
		}
		firstRow[key] = i
	}
	return nil
}

// distinct sorts the different texts: by value if all are numbers, so that 10 follows 9.
func distinct(texts []string) []string {
	values := map[string]float64{}
	numeric := true
	for _, text := range texts {
		if _, seen := values[text]; !seen {
			v, err := strconv.ParseFloat(text, 64)
			values[text], numeric = v, numeric && err == nil
		}
	}
	names := slices.Sorted(maps.Keys(values))
	if numeric {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
	}
	return names
}

func (t *Table) positions(columns []string) (positions []int, err error) {
	if len(columns) == 0 {
		for i, name := range t.sheet.Names {
			if name != "" { // row labels and spacer columns are no data
				positions = append(positions, i)
			}
		}
		return positions, nil
	}
	positions = make([]int, len(columns))
	for i, name := range columns {
		if positions[i], err = t.position(name); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

// position finds a column by its exact name or, failing that, by one that
// differs only in case, spaces, hyphens and underscores.
func (t *Table) position(name string) (int, error) {
	loose := func(s string) string {
		s = strings.NewReplacer("_", " ", "-", " ").Replace(norm.NFC.String(s))
		return strings.ToLower(strings.Join(strings.Fields(s), ""))
	}
	for _, key := range []func(string) string{strings.TrimSpace, loose} {
		var found []int
		for i, candidate := range t.sheet.Names {
			if key(candidate) == key(name) {
				found = append(found, i)
			}
		}
		if len(found) > 1 {
			return 0, fmt.Errorf("columns %d and %d are both called %q", found[0]+1, found[1]+1, name)
		} else if len(found) == 1 {
			return found[0], nil
		}
	}
	if !utf8.ValidString(strings.Join(t.sheet.Names, " ")) {
		return 0, fmt.Errorf("no column %q in the header %q, which %s", name, t.sheet.Names, notUTF8)
	}
	return 0, fmt.Errorf("no column %q; the header has %q", name, t.sheet.Names)
}

const notUTF8 = "is not UTF-8; save the file as CSV UTF-8"

func (t *Table) texts(column int) ([]string, error) {
	texts := make([]string, t.Len())
	for i, r := range t.sheet.Rows {
		texts[i] = r.Cells[column]
		if !utf8.ValidString(texts[i]) {
			return nil, t.sheet.CellError(r, column, notUTF8)
		}
	}
	return texts, nil
}

func (t *Table) tensor(dtype tf.DType, shape, columns []int) (*tf.Tensor, error) {
	if dtype == tf.String {
		values := make([]string, t.Len()*len(columns))
		for j, column := range columns {
			texts, err := t.texts(column)
			if err != nil {
				return nil, err
			}
			for i, text := range texts {
				values[i*len(columns)+j] = text
			}
		}
		return fromStrings(shape, values), nil
	}
	parse := numberParser(dtype)
	if parse == nil {
		return nil, fmt.Errorf("cannot read cells as %v; read them as float32 and Cast", dtype)
	}
	size := dtype.Size()
	data := make([]byte, t.Len()*len(columns)*size)
	for j, column := range columns {
		numbers, err := t.sheet.Numbers(column, columns)
		if err != nil {
			return nil, err
		}
		for i, number := range numbers {
			if number == "" || number == "NaN" && t.options.fill != nil {
				if t.options.fill == nil {
					return nil, t.sheet.CellError(t.sheet.Rows[i], column, "is a missing value; give a number for such cells with tfio.FillMissing")
				}
				number = strconv.FormatFloat(*t.options.fill, 'g', -1, 64)
			}
			bits, err := parse(number)
			if err != nil {
				return nil, t.sheet.CellError(t.sheet.Rows[i], column, fmt.Sprintf("does not fit %v", dtype))
			}
			var item [8]byte
			le.PutUint64(item[:], bits)
			copy(data[(i*len(columns)+j)*size:], item[:size])
		}
	}
	return tf.FromBytes(dtype, shape, data)
}

// numberParser returns the function that gives a number's bits in a dtype, or nil.
func numberParser(dtype tf.DType) func(string) (uint64, error) {
	switch dtype {
	case tf.Float32:
		return func(s string) (uint64, error) {
			v, err := strconv.ParseFloat(s, 32)
			return uint64(math.Float32bits(float32(v))), err
		}
	case tf.Float64:
		return func(s string) (uint64, error) {
			v, err := strconv.ParseFloat(s, 64)
			return math.Float64bits(v), err
		}
	case tf.Int8, tf.Int16, tf.Int32, tf.Int64:
		return func(s string) (uint64, error) {
			v, err := strconv.ParseInt(plainInteger(s), 10, 8*dtype.Size())
			return uint64(v), err
		}
	case tf.Uint8, tf.Uint16, tf.Uint32, tf.Uint64:
		return func(s string) (uint64, error) { return strconv.ParseUint(plainInteger(s), 10, 8*dtype.Size()) }
	case tf.Bool:
		return func(s string) (uint64, error) { return strconv.ParseUint(plainInteger(s), 10, 1) }
	}
	return nil
}

// plainInteger rewrites a whole number such as 3.0 or 1e3, and leaves any other as it is.
func plainInteger(s string) string {
	if strings.ContainsAny(s, ".e") {
		if r, ok := new(big.Rat).SetString(s); ok && r.IsInt() {
			return r.Num().String()
		}
	}
	return s
}
