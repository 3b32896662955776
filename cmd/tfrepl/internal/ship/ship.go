// Package ship writes the folder that a compiled program needs beside it:
//
//	lib       libtensorflow and the libraries that came with it
//	system    the system's libraries that those need, at their paths, for an empty root
//	licenses  the licences of both, and a README that lists them and all files
//
// The system's are apart because they must agree with the C library of the machine
// that runs the program.
package ship

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/tfrepl/tfrepl/tfbind/replace"
)

// mainName is the name under which a program looks for the library.
const mainName = "libtensorflow.so.2"

// Write writes the three folders into dir, and leaves the rest of it alone. It
// replaces only files that it has written. It returns the packages whose licence
// it could name but not find.
func Write(ctx context.Context, library, dir string) (unlicensed []string, err error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("this works only on Linux")
	}
	if err := checkFree(dir); err != nil {
		return nil, err
	}
	own, system, err := needs(ctx, library)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// The licences come first, since their README lists the files as ours.
	err = replace.Folder(filepath.Join(dir, "licenses"), func(into string) (err error) {
		unlicensed, err = writeLicences(into, library, own, system)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = replace.Folder(filepath.Join(dir, "system"), func(into string) (err error) {
		for _, path := range system {
			err = errors.Join(err, copyFile(path, filepath.Join(into, path), 0o755))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return unlicensed, replace.Folder(filepath.Join(dir, "lib"), func(into string) error {
		err := copyLoaded(library, filepath.Join(into, mainName))
		for i := 0; i < len(own) && err == nil; i++ {
			err = errors.Join(ctx.Err(), copyLoaded(own[i], filepath.Join(into, filepath.Base(own[i]))))
		}
		return err
	})
}

// Library returns the path of libtensorflow in a folder that [Write] has written.
func Library(dir string) string { return filepath.Join(dir, "lib", mainName) }

// checkFree refuses folders that hold a file which no earlier README lists.
func checkFree(dir string) error {
	readme, _ := os.ReadFile(filepath.Join(dir, "licenses", "README")) // there need be none
	written := strings.Split(string(readme), "\n")
	for _, folder := range []string{"lib", "system", "licenses"} {
		err := fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !slices.Contains(written, name) {
				return fmt.Errorf("%s is not tfrepl's, and would be removed; move it, or name another folder", filepath.Join(dir, name))
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

var (
	loadedFrom = regexp.MustCompile(`(?m)^\s*(?:\S+ => )?(/.*) \(0x[0-9a-f]+\)$`)
	cLibrary   = regexp.MustCompile(`^(ld-|lib(c|m|dl|rt|pthread|resolv|util)\.so)`)
)

// needs asks the system's loader which files it loads for the library.
func needs(ctx context.Context, library string) (own, system []string, err error) {
	listing, err := exec.CommandContext(ctx, "ldd", library).Output()
	if err != nil {
		return nil, nil, fmt.Errorf("asking ldd what %s needs: %w", library, err)
	}
	for _, match := range loadedFrom.FindAllStringSubmatch(string(listing), -1) {
		path := filepath.Clean(match[1])
		if filepath.Dir(path) == filepath.Dir(library) && !cLibrary.MatchString(filepath.Base(path)) {
			own = append(own, path)
		} else {
			system = append(system, path)
		}
	}
	return own, system, nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, mode)
}

// copyLoaded copies the part of a library that the loader maps. The rest, a quarter
// of libtensorflow, serves only debuggers and linkers.
func copyLoaded(from, to string) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	parsed, err := elf.NewFile(source)
	if err != nil || parsed.Class != elf.ELFCLASS64 {
		return errors.Join(fmt.Errorf("%s is no 64-bit library", from), err)
	}
	var end uint64
	for _, segment := range parsed.Progs {
		end = max(end, segment.Off+segment.Filesz)
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if _, err := io.CopyN(target, source, int64(end)); err != nil {
		return err
	}
	// The header must now say that there is no table of sections.
	var h elf.Header64
	_, noOffset := target.WriteAt(make([]byte, unsafe.Sizeof(h.Shoff)), int64(unsafe.Offsetof(h.Shoff)))
	_, noCount := target.WriteAt(make([]byte, unsafe.Sizeof(h.Shnum)+unsafe.Sizeof(h.Shstrndx)), int64(unsafe.Offsetof(h.Shnum)))
	return errors.Join(noOffset, noCount)
}
