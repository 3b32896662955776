package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The cache is a folder of entries, each a folder named by its key. An entry is
// made under another name and renamed when it is whole, and then never changes. So
// entries need no lock, and one that is killed leaves nothing half-made in use.
const (
	maxCacheBytes = 2 << 30
	stagePrefix   = "stage-"
	// inUseFor is how long after its last use an entry is safe from removal.
	inUseFor = 10 * time.Minute
	// abandonedAfter is the age at which a stage that no one has locked is taken for a
	// killed engine's.
	abandonedAfter = time.Minute
)

var engineDigest = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(Engine().String())) })

// Key names the entry that this engine makes from parts.
func Key(parts ...string) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%x", engineDigest())
	for _, part := range parts {
		fmt.Fprintf(digest, " %d %s", len(part), part)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16])
}

// cacheDir creates the cache. What is in it gets run, so no one else may write there.
func cacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", &Impossible{fmt.Sprintf("there is no cache folder: %v", err)}
	}
	dir := filepath.Join(base, "tfrepl", "plugins")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", &Impossible{fmt.Sprintf("the cache folder cannot be made (%v); set XDG_CACHE_HOME to one that can", err)}
	}
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return "", &Impossible{fmt.Sprintf("the cache folder %s is not private to you; remove it, or set XDG_CACHE_HOME", dir)}
	}
	return dir, nil
}

// Check returns nil if plugins can be built without fetching a toolchain, and
// otherwise why not. It builds nothing.
func Check(ctx context.Context) error {
	if _, err := FindGo(ctx, false); err != nil {
		return err
	}
	_, err := cacheDir()
	return err
}

// Lookup returns the folder of an entry, if the cache has it.
func Lookup(key string) (string, bool) {
	cache, err := cacheDir()
	if err != nil {
		return "", false
	}
	dir := filepath.Join(cache, key)
	return dir, os.Chtimes(dir, time.Time{}, time.Now()) == nil
}

// Fill returns the folder of an entry. If the cache lacks it, write makes its
// content in the folder entry, and may use the folder scratch meanwhile.
func Fill(key string, write func(entry, scratch string) error) (string, error) {
	dir, ok := Lookup(key)
	if ok {
		return dir, nil
	}
	err := WithScratch(func(stage string) error {
		entry, scratch := filepath.Join(stage, "entry"), filepath.Join(stage, "scratch")
		if err := errors.Join(os.Mkdir(entry, 0o700), os.Mkdir(scratch, 0o700)); err != nil {
			return err
		}
		if err := write(entry, scratch); err != nil {
			return err
		}
		// After a power cut, a plugin cut short would crash the engine that opens it.
		if built, err := os.Open(Plugin{entry}.file()); err == nil {
			if err := errors.Join(built.Sync(), built.Close()); err != nil {
				return err
			}
		}
		if err := os.Rename(entry, dir); !errors.Is(err, fs.ErrExist) { // another engine was quicker
			return err
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	trim(filepath.Dir(dir), maxCacheBytes)
	return dir, nil
}

// WithScratch gives use an empty private folder, and removes it afterwards.
func WithScratch(use func(dir string) error) error {
	cache, err := cacheDir()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(cache, stagePrefix)
	if err == nil {
		unlock, _ := lock(dir) // a file system may have no locks
		defer unlock()
		defer os.RemoveAll(dir)
		err = use(dir)
	}
	if errors.Is(err, syscall.ENOSPC) && !errors.Is(err, errFull) {
		return explainFullDisk(err, cache)
	}
	return err
}

// lock marks a stage as in use, until unlock is called or the process ends.
func lock(stage string) (unlock func(), err error) {
	dir, err := os.Open(stage)
	if err != nil {
		return func() {}, err
	}
	return func() { _ = dir.Close() }, syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// trim removes abandoned stages, and the entries longest unused until the rest fit
// in limit. It drops its errors, since the next engine tries again.
func trim(cache string, limit int64) {
	listing, _ := os.ReadDir(cache)
	var entries []fs.FileInfo
	for _, item := range listing {
		info, err := item.Info()
		switch {
		case err != nil:
		case !strings.HasPrefix(item.Name(), stagePrefix):
			entries = append(entries, info)
		case time.Since(info.ModTime()) > abandonedAfter:
			stage := filepath.Join(cache, item.Name())
			unlock, err := lock(stage)
			if err == nil || time.Since(info.ModTime()) > 24*time.Hour {
				_ = os.RemoveAll(stage)
			}
			unlock()
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		dir := filepath.Join(cache, entry.Name())
		limit -= sizeOf(dir)
		if limit < 0 && time.Since(entry.ModTime()) > inUseFor {
			Remove(dir)
		}
	}
}

// Remove takes an entry out of the cache, in one step.
func Remove(dir string) {
	stage := filepath.Join(filepath.Dir(dir), stagePrefix+filepath.Base(dir))
	_ = os.Rename(dir, stage) // it fails if another engine has done so
	_ = os.RemoveAll(stage)
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
