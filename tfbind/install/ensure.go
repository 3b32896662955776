package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Each attempt fills a folder of its own in the cache, and a link is pointed at
// it once it is whole. The folder is never renamed, because a conda environment
// holds its own path.
const (
	currentLink   = "libtensorflow"
	attemptPrefix = "libtensorflow-"
	lockFile      = "libtensorflow.lock"
)

// Ensure is [Find], but fetches the library into the user's cache folder when it
// is nowhere, unless TFREPL_OFFLINE is set. It uses micromamba, mamba or conda
// if one is on PATH, and otherwise, or if that fails, TensorFlow's own archive.
// It writes to progress only when it fetches. Any number of processes may call it at once.
func Ensure(ctx context.Context, progress io.Writer) (Library, error) {
	return newInstaller(progress).ensure(ctx)
}

// Fetch fetches the library as [Ensure] does, even if one is installed: that is
// the cure for one that is too old or damaged. What the cache holds is replaced
// only once the new library is whole. Fetch returns the cache's library, though
// [Find] still prefers one that TFREPL_LIBTENSORFLOW names.
func Fetch(ctx context.Context, progress io.Writer) (Library, error) {
	return newInstaller(progress).obtain(ctx, true)
}

type installer struct {
	systemFolders func() []string
	archive       archive
	progress      io.Writer
}

func newInstaller(progress io.Writer) installer {
	return installer{systemFolders, archives[runtime.GOOS+"/"+runtime.GOARCH], progress}
}

func (in installer) ensure(ctx context.Context) (Library, error) {
	library, err := find(in.systemFolders)
	if !errors.Is(err, ErrNotFound) {
		return library, err
	}
	if err := fetchingForbidden(); err != nil {
		return Library{}, fmt.Errorf("%w, and %w", ErrNotFound, err)
	}
	return in.obtain(ctx, false)
}

func fetchingForbidden() error {
	if offline := os.Getenv(offlineVariable); offline == "" || offline == "0" {
		return nil
	}
	return fmt.Errorf("%s forbids fetching it: unset that and run `tfrepl setup`, or set %s to the library file", offlineVariable, libraryVariable)
}

// obtain fetches the library into the cache. Unless it is to replace one, it is
// content with what another process has put there meanwhile.
func (in installer) obtain(ctx context.Context, replace bool) (Library, error) {
	if err := fetchingForbidden(); err != nil {
		return Library{}, fmt.Errorf("libtensorflow was not fetched, since %w", err)
	}
	if err := in.fetch(ctx, replace); err != nil {
		return Library{}, fmt.Errorf("fetching libtensorflow: %w\nRun `tfrepl setup` to try again, or install the library yourself and set %s to its file", err, libraryVariable)
	}
	path, _ := cachedLibrary()
	return Library{path, FromCache}, nil
}

func (in installer) fetch(ctx context.Context, replace bool) (err error) {
	cache, err := cacheFolder()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(cache, lockFile), os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if err := in.acquire(ctx, lock); err != nil {
		return err
	}
	link := filepath.Join(cache, currentLink)
	keep := ""
	if _, ok := cachedLibrary(); ok {
		if !replace {
			return nil
		}
		keep, _ = os.Readlink(link) // what is no link is not ours to keep
	}
	if err := removeAttempts(cache, keep); err != nil {
		return err
	}
	folder := filepath.Join(cache, fmt.Sprint(attemptPrefix, time.Now().UnixNano()))
	if err := in.fill(ctx, folder, lock); err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	// Renaming a link over the old one leaves no moment without a library.
	if err := os.Symlink(filepath.Base(folder), folder+".link"); err != nil {
		return err
	}
	if err := os.Rename(folder+".link", link); err != nil {
		return err
	}
	in.say("Installed libtensorflow in %s\n", link)
	return removeAttempts(cache, filepath.Base(folder))
}

func (in installer) fill(ctx context.Context, folder string, lock *os.File) error {
	var condaErr error
	if client, ok := condaClient(); ok {
		condaErr = outcome(ctx, folder, in.createEnvironment(ctx, client, folder, lock))
		if condaErr == nil || ctx.Err() != nil {
			return condaErr
		}
		in.say("%s failed, so TensorFlow's own archive is tried instead.\n", filepath.Base(client))
		if err := os.RemoveAll(folder); err != nil {
			return errors.Join(condaErr, err)
		}
	}
	if err := outcome(ctx, folder, in.unpackArchive(ctx, folder)); err != nil {
		return errors.Join(condaErr, err)
	}
	return nil
}

// outcome judges an attempt to fill folder, which returned err.
func outcome(ctx context.Context, folder string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := libraryIn(filepath.Join(folder, "lib")); err == nil && !ok {
		return fmt.Errorf("what was fetched holds no lib/%s", libraryNames()[0])
	}
	return err
}

// acquire polls, because a blocking flock cannot be cancelled.
func (in installer) acquire(ctx context.Context, lock *os.File) error {
	for first := true; ; first = false {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if first {
			in.say("Waiting for another process that is fetching libtensorflow\n")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// removeAttempts clears what killed, damaged or replaced installs left behind. It
// spares the folder keep, if one is named, and with it the link.
func removeAttempts(cache, keep string) error {
	entries, err := os.ReadDir(cache)
	for _, entry := range entries {
		if name := entry.Name(); name == currentLink && keep == "" || strings.HasPrefix(name, attemptPrefix) && name != keep {
			err = errors.Join(err, os.RemoveAll(filepath.Join(cache, name)))
		}
	}
	return err
}

// say ignores write errors: a closed terminal is no reason to give up an install.
func (in installer) say(format string, args ...any) {
	if in.progress != nil {
		_, _ = fmt.Fprintf(in.progress, format, args...)
	}
}
