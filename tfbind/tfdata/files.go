package tfdata

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/tfbind/internal/textfile"
	"github.com/tfrepl/tfrepl/tfbind/internal/tfrecord"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// Files gives the paths of files, as string scalars. files is a path or a pattern
// such as "data/*/*.jpg", or a []string or tensor of them. A pattern is matched at
// the start of each pass, as by a shell: to sorted files, without hidden ones. One
// that matches nothing is an error.
//
// If a Map of these paths fails, the error names the file.
func Files(files any) *Dataset {
	patterns, specs := patternsOf("Files", files), []tf.Spec{tf.Input("", tf.String)}
	if !patterns.HasValue() {
		panic(misuse("Files", "inside a traced function, want a Go string; op.MatchingFiles takes a tensor"))
	}
	return &Dataset{specs: specs, traits: traits{paths: true}, build: func(p *pass) *tf.Tensor {
		paths, err := match(patterns)
		if err != nil {
			p.abort(err)
		}
		return p.dataset("TensorSliceDataset", shapesOnly(specs), paths)
	}}
}

func patternsOf(op string, files any) (patterns *tf.Tensor) {
	as(op, func() { patterns = tf.Const(files) })
	if patterns.DType() != tf.String || !patterns.HasValue() && patterns.Rank() > 0 {
		panic(misuse(op, "got %v, want a path or a pattern, or a list of them", patterns))
	}
	return patterns
}

// match returns the files that the patterns stand for.
func match(patterns *tf.Tensor) (paths []string, err error) {
	for _, pattern := range patterns.Flat().([]string) {
		found, err := glob(pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	if paths == nil {
		return nil, errors.New("the list of files is empty")
	}
	return paths, nil
}

func glob(pattern string) ([]string, error) {
	info, err := os.Stat(pattern)
	switch {
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder; want a file, or a pattern such as %s", pattern, filepath.Join(pattern, "*"))
	case err == nil:
		return []string{pattern}, nil
	case !strings.ContainsAny(pattern, "*?["):
		return nil, inFile(pattern, err)
	case strings.Contains(pattern, "**"):
		return nil, fmt.Errorf("the pattern %s has **, which would not go deeper than *; give a pattern for each depth", pattern)
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir() || hiddenParts(path) > hiddenParts(pattern)
	})
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	return paths, nil
}

func hiddenParts(path string) int { return strings.Count("/"+filepath.Clean(path), "/.") }

// inFile names the file, once, in an error that is not nil.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if same, ok := errors.AsType[*fs.PathError](err); ok && same.Path == path {
		err = same.Err
	}
	return fmt.Errorf("read %s: %w", path, err)
}

// fromFiles returns the rows of the blocks that read yields for each of the files.
// Blocks spread the cost of crossing from Go into the pipeline.
func fromFiles(op string, files any, row []tf.Spec, read reader) *Dataset {
	patterns, blocks := patternsOf(op, files), stacked(row, -1)
	if !patterns.HasValue() {
		return fed(blocks, patterns, read).Unbatch()
	}
	return fed(blocks, tf.Const(""), func(_ string, yield func([]*tf.Tensor) bool) error {
		paths, err := match(patterns)
		more := true
		for i := 0; i < len(paths) && more && err == nil; i++ {
			err = read(paths[i], func(block []*tf.Tensor) bool {
				more = yield(block)
				return more
			})
		}
		return err
	}).Unbatch()
}

// A block ends at whichever of these it reaches first.
const blockRows, blockBytes = 1024, 1 << 20

// fromStrings is fromFiles for a file that is a sequence of strings.
func fromStrings(op string, files any, read func(path string, yield func(string) bool) error) *Dataset {
	return fromFiles(op, files, []tf.Spec{tf.Input("", tf.String)}, func(path string, yield func([]*tf.Tensor) bool) error {
		var block []string
		size := 0
		flush := func() bool {
			t := tf.Const(block)
			defer t.Close()
			block, size = block[:0], 0
			return yield([]*tf.Tensor{t})
		}
		err := read(path, func(s string) bool {
			block, size = append(block, s), size+len(s)
			return len(block) < blockRows && size < blockBytes || flush()
		})
		if len(block) > 0 {
			flush()
		}
		return inFile(path, err)
	})
}

// Records gives the records of TFRecord files, as string scalars. A file may be
// compressed with gzip or zlib, whatever its name. files is as for [Files] or,
// inside [Dataset.Interleave], a path as a string scalar.
func Records(files any) *Dataset {
	return fromStrings("Records", files, func(path string, yield func(string) bool) error {
		return tfrecord.Read(path, func(record []byte) bool { return yield(string(record)) })
	})
}

// Lines gives the lines of text files, empty ones too, as string scalars without
// their ends. A file is UTF-8, or UTF-16 with a byte-order mark, and is gzipped if
// its name ends in .gz. files is as for [Records].
func Lines(files any) *Dataset {
	return fromStrings("Lines", files, func(path string, yield func(string) bool) error {
		return textfile.Read(path, func(lines *textfile.Lines) error {
			for {
				line, err := lines.Next()
				switch {
				case err == io.EOF && lines.Number == 0:
					return errors.New("the file is empty")
				case err == io.EOF:
					return nil
				case err != nil:
					return err
				case !utf8.ValidString(line):
					return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", lines.Number)
				case !yield(line):
					return nil
				}
			}
		})
	})
}
