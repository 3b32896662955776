// Package std holds the generated symbols and types of the standard library, and
// of the compiled support for its generic part.
//
// They come in layers. The oldest Go release that tfrepl supports has everything;
// each later one has, under its build tag, only the names that it added and the
// packages whose types it changed. So a release newer than all of them gets the
// newest library that is here. What differs between platforms is a layer too.
package std

import (
	"archive/zip"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// This writes the layers of the Go release that runs it.
//go:generate go run ../gen std

type layer struct {
	toolchain string // that generated it, such as "go1.26.8"
	types     fs.FS  // export data, as PATH.types
	// tables has an entry for each package in types. It is nil if there is no new name.
	tables map[string]func() map[string]any
}

var layers []layer // newest first

// addLayer is called by the generated files' init functions.
func addLayer(toolchain, typesZip string, tables map[string]func() map[string]any) {
	layers = append(layers, layer{toolchain, lazyZip(sync.OnceValues(func() (*zip.Reader, error) {
		return zip.NewReader(strings.NewReader(typesZip), int64(len(typesZip)))
	})), tables})
	slices.SortFunc(layers, func(a, b layer) int { return version.Compare(b.toolchain, a.toolchain) })
}

type lazyZip func() (*zip.Reader, error)

func (z lazyZip) Open(name string) (fs.File, error) {
	archive, err := z()
	if err != nil {
		return nil, err
	}
	return archive.Open(name)
}

// Toolchain returns the Go toolchain that the newest layer was made with.
func Toolchain() string { return layers[0].toolchain }

// Paths lists the packages that are here.
var Paths = sync.OnceValue(func() []string {
	var paths []string
	for _, l := range layers {
		paths = slices.AppendSeq(paths, maps.Keys(l.tables))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
})

// newest returns the layer that has a package's types, or nil.
func newest(path string) *layer {
	for i, l := range layers {
		if _, ok := l.tables[path]; ok {
			return &layers[i]
		}
	}
	return nil
}

// Has reports whether path is one of [Paths].
func Has(path string) bool { return newest(path) != nil }

// Revised reports whether a package's types differ from the oldest release's.
func Revised(path string) bool {
	return Has(path) && newest(path).toolchain != layers[len(layers)-1].toolchain
}

// ExportData returns the types of one of [Paths], in gcexportdata's format.
func ExportData(path string) ([]byte, error) {
	if !Has(path) {
		return nil, fmt.Errorf("%s is no package of the standard library", path)
	}
	return fs.ReadFile(newest(path).types, path+".types")
}

// Symbols builds the table of a package.
func Symbols(path string) map[string]any {
	table := map[string]any{}
	for _, l := range layers {
		if part := l.tables[path]; part != nil {
			maps.Copy(table, part())
		}
	}
	return table
}
