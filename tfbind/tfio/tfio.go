// Package tfio moves tensors to and from files: NumPy's .npy and .npz,
// .safetensors, TensorFlow checkpoints, images, CSV tables and TFRecords.
//
// A save replaces its file in one step, so one that is refused, fails or is
// killed leaves the earlier contents. Every error names the file.
//
// Of tfrepl's packages it imports only tf, display and those that are not stable API.
package tfio

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/foreign"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An entry is a stored tensor, or a stored nil.
type entry struct {
	name   string
	tensor *tf.Tensor
}

// A format reads and writes entries in order, nil ones included.
type format struct {
	read  func(path string) ([]entry, error)
	write func(path string, entries []entry) error
}

// Save writes a list of tensors, any of which may be nil. The format goes by
// the extension: .npz, .safetensors, .ckpt, or .npy for a single tensor.
func Save(path string, tensors []*tf.Tensor) error {
	entries := make([]entry, len(tensors))
	for i, t := range tensors {
		entries[i] = entry{listName(i), t}
	}
	return save(path, entries)
}

// SaveNamed is like [Save] for tensors that have names.
func SaveNamed(path string, tensors map[string]*tf.Tensor) error {
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		entries = append(entries, entry{name, tensors[name]})
	}
	return save(path, entries)
}

// Load reads the tensors of a file. A saved list comes back in its order, with
// its nils; named tensors come in the file's order. A checkpoint is named by
// its prefix, as in TensorFlow, whatever its extension; a folder stands for its
// latest. A notice names what is left out for being no array, such as an iterator.
func Load(path string) ([]*tf.Tensor, error) {
	entries, err := load(path)
	if err != nil {
		return nil, err
	}
	byName := tensorsByName(entries)
	tensors := make([]*tf.Tensor, len(entries))
	for i := range entries {
		var inList bool
		tensors[i], inList = byName[listName(i)]
		if !inList {
			for i, e := range entries {
				tensors[i] = e.tensor
			}
			break
		}
	}
	return tensors, nil
}

// LoadNamed is like [Load], and gives each tensor under its name. The entries
// of a list are called arr_0, arr_1 and so on.
func LoadNamed(path string) (map[string]*tf.Tensor, error) {
	entries, err := load(path)
	if err != nil {
		return nil, err
	}
	return tensorsByName(entries), nil
}

// listName is the name that numpy.savez gives its argument i.
func listName(i int) string { return "arr_" + strconv.Itoa(i) }

func tensorsByName(entries []entry) map[string]*tf.Tensor {
	byName := make(map[string]*tf.Tensor, len(entries))
	for _, e := range entries {
		byName[e.name] = e.tensor
	}
	return byName
}

func save(path string, entries []entry) error {
	return about("save", path, func() error {
		f, err := formatOf(path)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if err := checkName(e.name); err != nil {
				return err
			}
		}
		return f.write(path, entries)
	})
}

func load(path string) (entries []entry, err error) {
	err = about("load", path, func() error {
		f, err := formatOf(path)
		if err != nil && namesCheckpoint(path) {
			f, err = format{read: readCheckpoint}, nil
		}
		if errors.Is(err, errExtension) && !exists(path) {
			return fmt.Errorf("there is no such file, nor a checkpoint's %s; %w", filepath.Base(indexPath(path)), err)
		}
		if err != nil {
			return err
		}
		if entries, err = f.read(path); err != nil {
			return err
		}
		seen := make(map[string]bool, len(entries))
		for _, e := range entries {
			if seen[e.name] {
				return fmt.Errorf("the name %q occurs twice", e.name)
			}
			seen[e.name] = true
		}
		return nil
	})
	return entries, err
}

var (
	errExtension = errors.New("unknown extension")

	checkpointExtension = regexp.MustCompile(`^\.ckpt(-\d+)?$`)
	shardExtension      = regexp.MustCompile(`^\.data-\d+-of-\d+$`)
)

func formatOf(path string) (format, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == ".npy":
		return format{readNPY, writeNPY}, nil
	case ext == ".npz":
		return format{readNPZ, writeNPZ}, nil
	case ext == ".safetensors":
		return format{readSafetensors, writeSafetensors}, nil
	case checkpointExtension.MatchString(ext):
		return format{readCheckpoint, writeCheckpoint}, nil
	case foreign.Refusal(path) != nil:
		return format{}, foreign.Refusal(path)
	case ext == ".pb":
		return format{}, errors.New("a graph is read with tf.LoadGraph, and a SavedModel with tf.LoadModel")
	case ext == ".tfrecord" || ext == ".tfrecords":
		return format{}, errors.New("records are read with tfdata.Records, and written with tfio.SaveRecords")
	case ext == ".index" || shardExtension.MatchString(ext):
		return format{}, fmt.Errorf("a checkpoint goes by its prefix, %s", strings.TrimSuffix(path, filepath.Ext(path)))
	case ext == ".csv" || ext == ".tsv" || strings.HasSuffix(strings.ToLower(path), ".csv.gz"):
		return format{}, errors.New("tables are read with tfio.LoadCSV")
	case imageEncoders[ext] != nil:
		return format{}, errors.New("images are read and written with tfio.LoadImage and tfio.SaveImage")
	default:
		return format{}, fmt.Errorf("%w %q; want .npy, .npz, .safetensors or .ckpt", errExtension, ext)
	}
}

// about runs do, and names the action and the file in its error or in the
// error of an op that it misused.
func about(action, path string, do func() error) error {
	var err error
	if misuse := tf.Try(func() { err = do() }); misuse != nil {
		err = misuse
	}
	return inFile(action, path, err)
}

// inFile names the action and the file in an error that is not nil.
func inFile(action, path string, err error) error {
	if err == nil {
		return nil
	}
	if same, ok := err.(*fs.PathError); ok && same.Path == path {
		err = same.Err
	}
	return fmt.Errorf("%s %s: %w", action, path, err)
}
