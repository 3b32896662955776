// Package install finds libtensorflow, or fetches it into the user's cache
// folder. It never loads the library, so it needs no cgo, and it imports
// nothing else of tfrepl's.
//
// It serves tfrepl's own packages and is not part of the stable API.
package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	libraryVariable = "TFREPL_LIBTENSORFLOW"
	offlineVariable = "TFREPL_OFFLINE"
)

// Origin says where a library was found.
type Origin string

// The places that [Find] looks in, in order.
const (
	FromVariable Origin = libraryVariable
	FromProgram  Origin = "the folder lib beside the program"
	FromCache    Origin = "the cache folder"
	FromConda    Origin = "the active conda environment"
	FromSystem   Origin = "the system's loader path"
)

// Library is a libtensorflow file.
type Library struct {
	Path   string
	Origin Origin
}

// ErrNotFound is wrapped by the error of [Find] when fetching would help.
var ErrNotFound = errors.New("libtensorflow is not installed")

// Find looks for the library in $TFREPL_LIBTENSORFLOW, the folder lib beside the
// program, the user's cache folder, the active conda environment and the system's
// loader path. It never fetches.
func Find() (Library, error) { return find(systemFolders) }

func find(systemFolders func() []string) (Library, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		return namedLibrary(path)
	}
	if path, ok := libraryBesideProgram(); ok {
		return Library{path, FromProgram}, nil
	}
	if path, ok := cachedLibrary(); ok {
		return Library{path, FromCache}, nil
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		if path, ok := libraryIn(filepath.Join(prefix, "lib")); ok {
			return Library{path, FromConda}, nil
		}
	}
	if path, ok := libraryIn(systemFolders()...); ok {
		return Library{path, FromSystem}, nil
	}
	return Library{}, fmt.Errorf("%w: it is not in %s, %s or %s; run `tfrepl setup` to fetch it, or set %s to the library file",
		ErrNotFound, FromCache, FromConda, FromSystem, libraryVariable)
}

// namedLibrary does not fall back to another library, since the user asked for this one.
func namedLibrary(path string) (Library, error) {
	cure := fmt.Sprintf("set it to the file %s, or unset it and run `tfrepl setup`", libraryNames()[0])
	info, err := os.Stat(path)
	if err != nil {
		return Library{}, fmt.Errorf("%s names no libtensorflow: %w; %s", libraryVariable, err, cure)
	}
	if info.IsDir() {
		return Library{}, fmt.Errorf("%s names the folder %s; %s", libraryVariable, path, cure)
	}
	// Notebooks change folder, and dlopen searches for a name without a slash.
	path, err = filepath.Abs(path)
	return Library{path, FromVariable}, err
}

// libraryBesideProgram finds what tfrepl setup --into has written.
func libraryBesideProgram() (path string, ok bool) {
	program, err := os.Executable()
	if err != nil {
		return "", false
	}
	return libraryIn(filepath.Join(filepath.Dir(program), "lib"))
}

func cacheFolder() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "tfrepl"), err
}

func cachedLibrary() (path string, ok bool) {
	cache, err := cacheFolder()
	if err != nil {
		return "", false
	}
	return libraryIn(filepath.Join(cache, currentLink, "lib"))
}

func libraryNames() []string {
	if runtime.GOOS == "darwin" {
		return []string{"libtensorflow.2.dylib", "libtensorflow.dylib"}
	}
	return []string{"libtensorflow.so.2", "libtensorflow.so"}
}

func libraryIn(folders ...string) (path string, ok bool) {
	for _, folder := range folders {
		for _, name := range libraryNames() {
			path, err := filepath.Abs(filepath.Join(folder, name))
			if info, statErr := os.Stat(path); err == nil && statErr == nil && !info.IsDir() {
				return path, true
			}
		}
	}
	return "", false
}

// systemFolders lists the folders that the dynamic loader searches, in its order.
func systemFolders() []string {
	if runtime.GOOS == "darwin" {
		return append(filepath.SplitList(os.Getenv("DYLD_LIBRARY_PATH")), "/usr/local/lib", "/opt/homebrew/lib", "/usr/lib")
	}
	folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	// A system without ldconfig has no loader cache to list.
	listing, _ := exec.Command("/sbin/ldconfig", "-p").Output()
	for line := range strings.Lines(string(listing)) {
		if name, path, ok := strings.Cut(line, " => "); ok && strings.Contains(name, "libtensorflow.so") {
			folders = append(folders, filepath.Dir(strings.TrimSpace(path)))
		}
	}
	return append(folders, "/usr/local/lib", "/usr/lib64", "/usr/lib")
}
