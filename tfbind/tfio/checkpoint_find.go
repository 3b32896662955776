package tfio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/internal/foreign"
	"github.com/tfrepl/tfrepl/tfbind/tfio/internal/sstable"
)

// stateFile is the text in which TensorFlow notes a folder's latest checkpoint.
const stateFile = "checkpoint"

var latestLine = regexp.MustCompile(`(?m)^\W*model_checkpoint_path\s*:\s*("[^\r\n]*")`)

// namesCheckpoint reports whether a path of no known extension is for findPrefix.
func namesCheckpoint(path string) bool {
	return exists(indexPath(path)) || isFolder(path) || filepath.Base(path) == stateFile || isV1(path)
}

// findPrefix returns the prefix of the checkpoint that path stands for.
func findPrefix(path string) (string, error) {
	switch {
	case exists(indexPath(path)):
		return path, nil
	case isFolder(path):
		return latestIn(path)
	case filepath.Base(path) == stateFile:
		return latestIn(filepath.Dir(path))
	case isV1(path):
		return "", errV1(path)
	}
	return path, nil
}

func latestIn(dir string) (string, error) {
	state := filepath.Join(dir, stateFile)
	text, err := os.ReadFile(state)
	if errors.Is(err, os.ErrNotExist) {
		return "", noStateFile(dir)
	}
	if err != nil {
		return "", err
	}
	var named string
	if m := latestLine.FindSubmatch(text); m != nil {
		named, _ = strconv.Unquote(strings.ReplaceAll(string(m[1]), `\'`, `'`))
	}
	if named == "" {
		return "", fmt.Errorf("%s is empty, cut short or corrupt: it has no model_checkpoint_path", state)
	}
	// A folder that was moved, copied or downloaded still names the place where it was
	// written, and what is there now may be newer.
	inside := filepath.Join(dir, named[strings.LastIndexAny(named, `/\`)+1:])
	places := []string{filepath.Join(dir, named), inside}
	if filepath.IsAbs(named) {
		places = []string{inside, named}
	}
	for _, prefix := range places {
		if exists(indexPath(prefix)) {
			return prefix, nil
		}
		if isV1(prefix) {
			return "", errV1(prefix)
		}
	}
	return "", fmt.Errorf("%s names %q as the latest checkpoint, which is not there", state, named)
}

func noStateFile(dir string) error {
	for _, below := range []string{dir, filepath.Join(dir, "variables")} {
		entries, _ := os.ReadDir(below)
		for _, e := range entries {
			if prefix, ok := strings.CutSuffix(e.Name(), indexPath("")); ok {
				return fmt.Errorf("the folder has no file %q to name its latest checkpoint; give a prefix, such as %s", stateFile, filepath.Join(below, prefix))
			}
		}
	}
	return errors.New("the folder holds no checkpoint")
}

// isV1 recognises the format before TensorFlow 0.12: one table that holds the data
// too, or several named PREFIX-00000-of-00002.
func isV1(prefix string) bool {
	shards, _ := filepath.Glob(prefix + "-00000-of-[0-9]*")
	for _, path := range append(shards, prefix) {
		isTable, _ := withFile(path, func(f *io.SectionReader) (bool, error) {
			tail := make([]byte, 8)
			_, err := f.ReadAt(tail, f.Size()-8)
			return sstable.EndsTable(tail), err
		})
		if isTable && filepath.Ext(path) != indexPath("") {
			return true
		}
	}
	return false
}

func errV1(path string) error {
	return fmt.Errorf("%s is a V1 checkpoint; convert it in Python: %s", filepath.Base(path), foreign.ConvertV1)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
