// Package savedmodel knows the layout of a SavedModel's folder, and reads and writes
// what its saved_model.pb says beside the graph. It runs nothing, and may import
// tfbind's other internal packages.
package savedmodel

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/foreign"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/replace"
)

const (
	modelFile, modelTextFile, variablesFolder = "saved_model.pb", "saved_model.pbtxt", "variables"

	// FirstByte starts a saved_model.pb: it is the tag of the schema's version.
	FirstByte = field.SavedModelSavedModelSchemaVersion << 3
)

// Checkpoint returns the prefix of the files that hold a model's variables.
func Checkpoint(dir string) string { return filepath.Join(dir, variablesFolder, "variables") }

// CheckVariables returns the size of a model's checkpoint. Without those files,
// TensorFlow leaves the variables unset and says nothing.
func CheckVariables(dir string, meta MetaGraph) (bytes int64, err error) {
	if index := Checkpoint("") + ".index"; !exists(filepath.Join(dir, index)) && meta.hasVariables() {
		return 0, fmt.Errorf("%s is missing; copy the model's whole folder", index)
	}
	entries, _ := os.ReadDir(filepath.Join(dir, variablesFolder)) // a model need not have variables
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes, nil
}

// CopyAssets copies the files that the model in from reads as it loads.
func (m MetaGraph) CopyAssets(to, from string) error {
	assets := filepath.Join(from, "assets")
	_, listed := pb.Message(m).Entries(field.MetaGraphDefCollectionDef)["saved_model_assets"]
	if !listed && pb.Message(m).Get(field.MetaGraphDefAssetFileDef) == nil {
		return nil
	}
	if err := os.CopyFS(filepath.Join(to, "assets"), os.DirFS(assets)); err != nil {
		return fmt.Errorf("copying %s: %w", assets, err)
	}
	return nil
}

// Write replaces dir, in one step, by a model of one graph. fill adds the checkpoint
// and the assets to the new folder.
func Write(dir string, meta MetaGraph, fill func(fresh string) error) error {
	model := pb.New().PutInt(field.SavedModelSavedModelSchemaVersion, 1).Put(field.SavedModelMetaGraphs, meta)
	if len(model) > math.MaxInt32 {
		return errors.New("the graph is over 2 GB")
	}
	return replace.Folder(dir, func(fresh string) error {
		return errors.Join(os.WriteFile(filepath.Join(fresh, modelFile), model, 0o666), fill(fresh))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// CheckFolder says what to do with the things that people take for a SavedModel.
func CheckFolder(dir string) error {
	info, err := os.Stat(dir)
	switch ext := strings.ToLower(filepath.Ext(dir)); {
	case err != nil:
		return errors.Unwrap(err)
	case info.IsDir():
	case strings.HasSuffix(strings.ToLower(dir), ".weights.h5"):
		return fmt.Errorf(`the file holds weights but no model; in Python, build the model, call model.load_weights(%q) and model.export("folder"), and load that folder`, dir)
	case ext == ".keras" || ext == ".h5" || ext == ".hdf5":
		return fmt.Errorf(`only Keras reads a %s file; export a SavedModel in Python, with keras.models.load_model(%q).export("folder"), and load that folder`, ext, dir)
	case foreign.Refusal(dir) != nil:
		return foreign.Refusal(dir)
	case info.Name() == modelFile || info.Name() == modelTextFile:
		return fmt.Errorf("want the model's folder, %s", filepath.Dir(dir))
	default:
		return fmt.Errorf("got a file, want a folder that holds %s; tf.LoadGraph loads a GraphDef", modelFile)
	}
	if exists(filepath.Join(dir, modelFile)) || exists(filepath.Join(dir, modelTextFile)) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// TensorFlow Serving keeps each version in a folder below.
	for _, entry := range slices.Backward(entries) {
		if below := filepath.Join(dir, entry.Name()); exists(filepath.Join(below, modelFile)) {
			return fmt.Errorf("the folder holds no %s; did you mean %s?", modelFile, below)
		}
	}
	return fmt.Errorf("the folder holds no %s, so it is no SavedModel", modelFile)
}

// ChooseTags returns the tags of the graph to load.
func ChooseTags(dir string, wanted []string) ([]string, error) {
	path := filepath.Join(dir, modelFile)
	if !exists(path) { // only TensorFlow can read the text form
		if len(wanted) == 0 {
			return []string{"serve"}, nil
		}
		return wanted, nil
	}
	model, err := pb.ReadFile(path)
	if err != nil {
		return nil, err
	}
	graphs := model.All(field.SavedModelMetaGraphs)
	if !model.Valid() || len(graphs) == 0 || model[0] != FirstByte && graphs[0].Get(field.MetaGraphDefGraphDef) == nil {
		return nil, fmt.Errorf("%s is cut short, corrupt or no SavedModel", modelFile)
	}
	asSet := func(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }
	var sets [][]string
	for _, meta := range graphs {
		var tags []string
		for _, tag := range meta.Get(field.MetaGraphDefMetaInfoDef).All(field.MetaInfoDefTags) {
			tags = append(tags, string(tag))
		}
		if len(wanted) == 0 && len(graphs) == 1 || slices.Equal(asSet(tags), asSet(wanted)) {
			return tags, nil
		}
		sets = append(sets, tags)
	}
	return nil, fmt.Errorf("got the tags %q, want one of the model's sets of tags: %q", wanted, sets)
}

// CheckReplaceable refuses a folder whose replacement would lose more than a model.
func CheckReplaceable(dir string) error {
	if dir == "" {
		return errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	parts := []string{".DS_Store"}
	if exists(filepath.Join(dir, modelFile)) {
		parts = append(parts, modelFile, variablesFolder, "assets", "fingerprint.pb", "keras_metadata.pb")
	}
	for _, entry := range entries {
		if !slices.Contains(parts, entry.Name()) {
			return fmt.Errorf("the folder holds %s, which is no part of a model and would be lost; move that, or choose a new folder", entry.Name())
		}
	}
	target, _ := os.Stat(dir)
	if working, err := os.Stat("."); err == nil && os.SameFile(target, working) {
		return errors.New("the working folder cannot be replaced; choose a folder inside it")
	}
	return nil
}
