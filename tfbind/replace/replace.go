// Package replace gives a file or folder new contents in one step, so that a save
// that fails or is killed leaves the earlier ones. What a killed save had written is
// removed by the next save in that folder.
//
// It serves tfrepl's own packages, is not part of the stable API, and imports
// nothing of tfrepl's.
package replace

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File gives path the contents that write produces. A link stays, and so do the
// file's permissions.
func File(path string, write func(io.Writer) error) error {
	path = behindLinks(path)
	s, err := newStage(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer s.remove()
	f, err := os.Create(s.fresh())
	if err != nil {
		return inFolder(filepath.Dir(path), err)
	}
	defer func() { _ = f.Close() }()
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	w := bufio.NewWriterSize(f, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	if err := errors.Join(w.Flush(), f.Sync(), f.Close()); err != nil {
		return inFolder(filepath.Dir(path), err)
	}
	return errors.Unwrap(os.Rename(s.fresh(), path)) // without the temporary name
}

// Bytes is [File] for contents that are at hand. A pipe or a device is written to, and not replaced.
func Bytes(path string, data []byte) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	return File(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Folder has fill write into a new folder, which then takes path's place. All that
// path held is removed.
func Folder(path string, fill func(dir string) error) error {
	path, err := filepath.Abs(behindLinks(path))
	if err != nil {
		return err
	}
	parent := filepath.Dir(path)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return inFolder(parent, err)
	}
	s, err := newStage(parent)
	if err != nil {
		return err
	}
	defer s.remove()
	fresh := s.fresh()
	if err := os.Mkdir(fresh, 0o777); err != nil {
		return inFolder(parent, err)
	}
	if err := fill(fresh); err != nil {
		return err
	}
	if err := flush(fresh); err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		return os.Rename(fresh, path)
	}
	if err := os.Chmod(fresh, old.Mode().Perm()); err != nil {
		return err
	}
	if exchange(fresh, path) == nil {
		return nil
	}
	// Network file systems cannot exchange. A kill between the next two renames
	// leaves the only copy of the old contents under this name, so no save removes it.
	aside := path + ".earlier-" + rand.Text()
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(fresh, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return os.Rename(aside, fresh)
}

// flush puts the files under dir on the disk, before a rename makes them count.
func flush(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
}

// behindLinks keeps a link in place, by replacing what it points at.
func behindLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// inFolder leaves out the temporary name, which would only confuse.
func inFolder(dir string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("folder %s: %w", dir, cause.Err)
	}
	return err
}
