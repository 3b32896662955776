package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/doctext"
)

var ourFolders = []string{"display", "tfbind/nn", "tfbind/op", "tfbind/tf", "tfbind/tfdata", "tfbind/tfio"}

func generateOurs() error {
	var paths []string
	for _, folder := range ourFolders {
		if files, _ := filepath.Glob("../../../../" + folder + "/*.go"); len(files) > 0 {
			paths = append(paths, module+"/"+folder)
		}
	}
	var pkgs []*packages.Package
	if len(paths) > 0 {
		var err error
		if pkgs, err = load(nil, paths...); err != nil {
			return err
		}
	}
	// A file for each package, so that changes to two of them merge.
	var withTable []string
	for _, pkg := range pkgs {
		table := tableLiteral(pkg.Types, nil)
		if table != "" {
			withTable = append(withTable, pkg.PkgPath)
		}
		var file goFile
		file.addTable(pkg.PkgPath, table)
		if err := errors.Join(file.write(pkg.Name+"_gen.go", "ours"), writeTypes(pkg), writeComments(pkg)); err != nil {
			return err
		}
	}
	var index goFile
	index.addIndex(paths, func(path string) bool { return slices.Contains(withTable, path) })
	return index.write("index_gen.go", "ours")
}

func writeTypes(pkg *packages.Package) error {
	data, err := exportData(pkg.Types)
	if err != nil {
		return err
	}
	mentioned := map[string]*types.Package{}
	if _, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), mentioned, pkg.PkgPath); err != nil {
		return err
	}
	mentions := strings.Join(slices.Sorted(maps.Keys(mentioned)), "\n") + "\n"
	return errors.Join(os.WriteFile("data/"+pkg.Name+".types", data, 0o666), os.WriteFile("data/"+pkg.Name+".mentions", []byte(mentions), 0o666))
}

func writeComments(pkg *packages.Package) error {
	comments, err := doctext.Read(pkg.PkgPath, pkg.GoFiles)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(comments); err != nil {
		return err
	}
	return os.WriteFile("data/"+pkg.Name+".json", text.Bytes(), 0o666)
}
