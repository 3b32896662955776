package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/tfrepl/tfrepl/interp/symbols/internal/leftout"
)

var platforms = []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64"}

// support is the compiled code that the generic packages call.
const support = module + "/interp/symbols/internal/generic/compiled"

// release is the one whose layers are generated, such as "go1.27".
var release = version.Lang(runtime.Version())

// A part is what a layer holds of one package.
type part struct{ table, types string }

// A layer holds parts by path.
type layer map[string]part

func generateStd() error {
	earlier, err := earlierReleases()
	if err != nil {
		return err
	}
	var layers []layer
	for _, platform := range platforms {
		known, err := readTypes(earlier, platform)
		if err != nil {
			return err
		}
		changes, err := changesSince(known, platform)
		if err != nil {
			return err
		}
		layers = append(layers, changes)
	}
	constraint := ""
	if len(earlier) > 0 {
		constraint = release
	}
	err = takeShared(layers).write(constraint, "")
	for i, platform := range platforms {
		err = errors.Join(err, layers[i].write(constraint, "_"+platform))
	}
	return err
}

// earlierReleases lists those that have layers in the current folder, oldest first.
func earlierReleases() ([]string, error) {
	names, err := filepath.Glob("go1.*.zip")
	var releases []string
	for _, name := range names {
		if r := strings.TrimSuffix(name, ".zip"); version.IsValid(r) && version.Compare(r, release) < 0 {
			releases = append(releases, r)
		}
	}
	slices.SortFunc(releases, version.Compare)
	return releases, err
}

// readTypes returns, by path, the export data that the releases' layers add up to.
func readTypes(releases []string, platform string) (map[string]string, error) {
	known := map[string]string{}
	for _, r := range releases {
		if err := errors.Join(readZip(known, r+".zip"), readZip(known, r+"_"+platform+".zip")); err != nil {
			return nil, err
		}
	}
	return known, nil
}

func readZip(into map[string]string, name string) error {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, file := range archive.File {
		data, err := fs.ReadFile(archive, file.Name)
		if err != nil {
			return err
		}
		into[strings.TrimSuffix(file.Name, ".types")] = string(data)
	}
	return nil
}

// changesSince returns the platform's packages that differ from the known export data.
func changesSince(known map[string]string, platform string) (layer, error) {
	goos, goarch, _ := strings.Cut(platform, "_")
	pkgs, err := load([]string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}, "std", support)
	if err != nil {
		return nil, err
	}
	changes := layer{}
	for _, pkg := range pkgs {
		path := pkg.PkgPath
		if !isLinked(path) {
			continue
		}
		data, err := exportData(pkg.Types)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		oldData, isKnown := known[path]
		if isKnown && oldData == string(data) {
			continue
		}
		old := types.NewPackage(path, pkg.Name)
		if isKnown {
			if old, err = gcexportdata.Read(strings.NewReader(oldData), token.NewFileSet(), map[string]*types.Package{}, path); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		changes[path] = part{tableLiteral(pkg.Types, old.Scope()), string(data)}
	}
	return changes, nil
}

func isLinked(path string) bool {
	private := slices.Contains(strings.Split(path, "/"), "internal") || strings.HasPrefix(path, "vendor/")
	return path == support || !private && leftout.Impossible[path] == "" && leftout.Intrusive[path] == ""
}

// takeShared removes and returns the parts that are the same in all the layers.
func takeShared(all []layer) layer {
	shared := layer{}
	for path, e := range all[0] {
		if !slices.ContainsFunc(all, func(l layer) bool { return l[path] != e }) {
			shared[path] = e
			for _, l := range all {
				delete(l, path)
			}
		}
	}
	return shared
}

func (l layer) write(constraint, suffix string) error {
	// The go command takes a file's platform from its name up to the first dot.
	prefix, zipName := strings.ReplaceAll(release, ".", ""), release+suffix+".zip"
	file := goFile{constraint: constraint}
	file.imports.WriteString("_ \"embed\"\n")
	fmt.Fprintf(&file.body, "//go:embed %s\nvar %s string\n\nfunc init() {\naddLayer(%q, %[2]s, map[string]func() map[string]any{\n",
		zipName, prefix+suffix, runtime.Version())

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, path := range slices.Sorted(maps.Keys(l)) {
		table := "nil"
		if l[path].table != "" {
			table = "func() map[string]any {\nreturn " + l[path].table + "\n}"
		}
		fmt.Fprintf(&file.body, "%q: %s,\n", path, table)
		file.addImport(path, l[path].table != "")
		member, err := w.Create(path + ".types")
		if err != nil {
			return err
		}
		if _, err := member.Write([]byte(l[path].types)); err != nil {
			return err
		}
	}
	file.body.WriteString("})\n}\n")
	if err := w.Close(); err != nil {
		return err
	}
	return errors.Join(file.write(prefix+"_gen"+suffix+".go", "std"), os.WriteFile(zipName, archive.Bytes(), 0o666))
}
