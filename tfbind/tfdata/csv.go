package tfdata

import (
	"fmt"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfio"
)

// A Field is one tensor that [CSV] makes of each row.
type Field struct {
	spec tf.Spec
	read func(*tfio.Table) (*tf.Tensor, error)
}

// Floats is the named columns as a float32 vector.
func Floats(columns ...string) Field {
	if len(columns) == 0 {
		panic(misuse("Floats", "want the name of at least one column"))
	}
	columns = slices.Clone(columns)
	return Field{tf.Input("", tf.Float32, len(columns)), func(t *tfio.Table) (*tf.Tensor, error) { return t.Floats(columns...) }}
}

// Column is one column as a scalar, of a dtype that tfio.Table.Column takes.
func Column(dtype tf.DType, name string) Field {
	return Field{tf.Input(name, dtype), func(t *tfio.Table) (*tf.Tensor, error) { return t.Column(dtype, name) }}
}

// Classes is the index among names of a column's text, as an int64 scalar. Any other
// text is an error.
func Classes(column string, names ...string) Field {
	if len(names) == 0 {
		panic(misuse("Classes", "want the classes' names, since no pass sees all rows before it gives the first"))
	}
	names = slices.Clone(names)
	return Field{tf.Input(column, tf.Int64), func(t *tfio.Table) (*tf.Tensor, error) {
		indices, _, err := t.Classes(column, names...)
		return indices, err
	}}
}

// CSV gives an element for each row of CSV files, with a tensor for each field. It
// reads as tfio.LoadCSV does, with the same options, and finds the columns in each
// file by their names. files is as for [Records].
//
//	tfdata.CSV("fruit-*.csv", []tfdata.Field{tfdata.Floats("length", "mass"), tfdata.Classes("kind", "apple", "pear")})
func CSV(files any, fields []Field, options ...tfio.CSVOption) *Dataset {
	if len(fields) == 0 || slices.ContainsFunc(fields, func(f Field) bool { return f.read == nil }) {
		panic(misuse("CSV", "want at least one field, each made by tfdata.Floats, tfdata.Column or tfdata.Classes"))
	}
	fields, options = slices.Clone(fields), slices.Clone(options)
	specs := make([]tf.Spec, len(fields))
	for i, f := range fields {
		specs[i] = f.spec
	}
	return fromFiles("CSV", files, specs, func(path string, yield func([]*tf.Tensor) bool) error {
		rows := 0
		for table, err := range tfio.ScanCSV(path, blockRows, options...) {
			block := make([]*tf.Tensor, len(fields))
			for i := 0; i < len(fields) && err == nil; i++ {
				block[i], err = fields[i].read(table)
			}
			if err != nil || !yield(block) {
				return err
			}
			rows += table.Len()
			for _, t := range block {
				t.Close()
			}
		}
		if rows == 0 {
			return fmt.Errorf("read %s: the file has no rows of data", path)
		}
		return nil
	})
}
