package replace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A stage is a hidden folder beside the destination, in which one save builds its
// result. The save holds a lock in it, which the system drops when the process
// dies; so a stage that can be locked is a killed save's.
//
// Stages are numbered, and a save takes the lowest that is free. That finds
// leftovers without listing the folder, which may hold a million files.
type stage struct {
	dir  string
	lock *os.File
}

// sweptStages is how many numbers every save looks at, whatever gaps they have.
const sweptStages = 16

func stageName(parent string, number int) string {
	return filepath.Join(parent, fmt.Sprint(".tfrepl-saving-", number))
}

// newStage removes the stages of killed saves from parent, and makes an empty one.
func newStage(parent string) (*stage, error) {
	for number := 0; ; number++ {
		dir := stageName(parent, number)
		info, err := os.Lstat(dir)
		if err != nil && number >= sweptStages {
			break
		}
		if err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			if left, _ := lockStage(dir, false); left != nil {
				left.remove()
			}
		}
	}
	for number := 0; ; number++ {
		dir := stageName(parent, number)
		err := os.Mkdir(dir, 0o700)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return nil, inFolder(parent, err)
		}
		s, err := lockStage(dir, true)
		if err != nil {
			_ = os.Remove(dir)
			return nil, inFolder(parent, err)
		}
		if s != nil {
			return s, nil
		}
	}
}

// lockStage returns nil if another save has the stage, or has just removed it. On a
// file system without locks, only the save that made a stage gets it.
func lockStage(dir string, made bool) (*stage, error) {
	// A file, since network file systems share no locks on folders.
	f, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	held := err == nil || made && !errors.Is(err, syscall.EWOULDBLOCK)
	opened, _ := f.Stat()
	named, _ := os.Stat(f.Name())
	if !held || !os.SameFile(opened, named) {
		return nil, f.Close()
	}
	return &stage{dir, f}, nil
}

// fresh is the path of the new contents.
func (s *stage) fresh() string { return filepath.Join(s.dir, "new") }

// remove deletes the lock after the contents, and the folder only if it is empty:
// from then on another save may have the stage. What stays is left to the next save.
func (s *stage) remove() {
	_ = os.RemoveAll(s.fresh())
	_ = os.Remove(s.lock.Name())
	_ = s.lock.Close()
	_ = os.Remove(s.dir)
}
