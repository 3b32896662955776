package engine

import (
	"errors"
	"os"
)

var errReadLock = errors.New("how an os.File notes that it is being read")

// Verify reports an error, which names the thing, if package os has changed what
// this package reads of its private state.
func Verify() error { return verifyReadLock(beingRead) }

func verifyReadLock(beingRead func(*os.File) bool) (err error) {
	file, err := os.Open(os.DevNull)
	if err != nil {
		return nil // which is no fault of Go's
	}
	defer file.Close()
	defer func() {
		if recover() != nil { // reflect's answer to a missing field
			err = errReadLock
		}
	}()
	during := false
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { during = beingRead(file); return true }) // it holds the lock as Read does
	}
	if !during || beingRead(file) {
		return errReadLock
	}
	return nil
}
