package tfio

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

// SaveRecords writes a TFRecord file, gzipped if its name ends in .gz. The records
// are a [][]byte or, so that they need not fit in memory, an iter.Seq[[]byte] or an
// iter.Seq2[[]byte, error], whose error ends the save. tfdata.Records reads them.
func SaveRecords(path string, records any) error {
	return about("save", path, func() error {
		all, err := recordsOf(records)
		if err != nil {
			return err
		}
		return replace.File(path, func(w io.Writer) error {
			if !strings.EqualFold(filepath.Ext(path), ".gz") {
				return writeRecords(w, all)
			}
			zipped := gzip.NewWriter(w)
			return errors.Join(writeRecords(zipped, all), zipped.Close())
		})
	})
}

func recordsOf(records any) (iter.Seq2[[]byte, error], error) {
	var plain iter.Seq[[]byte]
	switch v := reflect.ValueOf(records); {
	case !v.IsValid() || v.Kind() == reflect.Func && v.IsNil():
		return nil, errors.New("the records are nil")
	case v.CanConvert(reflect.TypeFor[iter.Seq2[[]byte, error]]()):
		return convert[iter.Seq2[[]byte, error]](v), nil
	case v.CanConvert(reflect.TypeFor[iter.Seq[[]byte]]()):
		plain = convert[iter.Seq[[]byte]](v)
	case v.CanConvert(reflect.TypeFor[[][]byte]()):
		plain = slices.Values(convert[[][]byte](v))
	default:
		return nil, fmt.Errorf("got a %T, want a [][]byte, an iter.Seq[[]byte] or an iter.Seq2[[]byte, error]", records)
	}
	return func(yield func([]byte, error) bool) {
		plain(func(record []byte) bool { return yield(record, nil) })
	}, nil
}

func convert[T any](v reflect.Value) T { return v.Convert(reflect.TypeFor[T]()).Interface().(T) }

func writeRecords(w io.Writer, records iter.Seq2[[]byte, error]) (failure error) {
	count := 0
	// Not a range loop, which would panic at an iterator that goes on after an error.
	records(func(record []byte, err error) bool {
		if failure != nil {
			return false
		}
		count++
		if err == nil {
			err = tfrecord.Write(w, record)
		}
		if err != nil {
			failure = fmt.Errorf("record %d: %w", count, err)
		}
		return failure == nil
	})
	if count == 0 {
		return errors.New("there are no records, and an empty file cannot be told from a cut one")
	}
	return failure
}
