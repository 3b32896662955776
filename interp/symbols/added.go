package symbols

import (
	"bytes"
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/gcexportdata"
)

// A Description gives the types of a package that tfrepl was not built with, in one
// of two ways.
type Description struct {
	Path string

	// A package without generic code has export data, and the paths of the packages
	// whose types that holds.
	ExportData []byte
	Mentions   []string

	// Any other has its files by name, with the bodies of only its generic functions.
	// Imports lists those of their imports that are still used.
	Files     map[string]string
	Imports   []string
	GoVersion string
}

// An Addition is what one plugin brings. All but Descriptions is by package path.
type Addition struct {
	Descriptions []*Description
	// Packages has all that the plugin holds and tfrepl is not built with.
	Packages map[string]Added
	// Tables have the form of the generated ones: a function itself, a pointer to a
	// variable, a nil pointer to a type.
	Tables map[string]map[string]any
	// Addresses has what generic code uses and Go code elsewhere cannot name, and so
	// cannot give a type: where a variable is, or a func value.
	Addresses map[string]map[string]unsafe.Pointer
}

// Added tells of a package that a plugin holds.
type Added struct {
	// ImportPath is not the package's path if it was edited after an import, since each
	// version needs a path of its own.
	ImportPath string
	Name       string
	Editable   bool
	Dir        string
	GoFiles    []string
}

var added = struct {
	sync.Mutex
	descriptions map[string]*Description
	packages     map[string]Added
	addresses    map[typeName]unsafe.Pointer
	bindings     map[string]string // import path -> path
	count        int
}{
	descriptions: map[string]*Description{}, packages: map[string]Added{},
	addresses: map[typeName]unsafe.Pointer{}, bindings: map[string]string{},
}

// Add makes packages known. A path stands for the same code for the life of the
// process.
func Add(a Addition) {
	addTables(a.Tables)
	added.Lock()
	defer added.Unlock()
	for _, d := range a.Descriptions {
		added.descriptions[d.Path] = cmp.Or(added.descriptions[d.Path], d)
	}
	for path, byName := range a.Addresses {
		for name, address := range byName {
			added.addresses[typeName{path, name}] = address
		}
	}
	maps.Copy(added.packages, a.Packages)
	added.count++
}

// Additions counts the calls of [Add].
func Additions() int {
	added.Lock()
	defer added.Unlock()
	return added.count
}

// Bind lets cells import an added package, in place of any earlier version. Code that
// calls a function of that version now calls this one's, if it has the same type.
func Bind(path string) (*types.Package, error) {
	view.Lock()
	defer view.Unlock()
	pkg, err := forCells(path)
	if err != nil {
		return nil, err
	}
	info, _ := Lookup(path)
	if info.Editable {
		switchFuncs(info.ImportPath, path)
	}
	added.Lock()
	defer added.Unlock()
	added.bindings[info.ImportPath] = path
	return pkg, nil
}

// Lookup returns what [Add] was told of a package.
func Lookup(path string) (Added, bool) {
	added.Lock()
	defer added.Unlock()
	info, ok := added.packages[path]
	return info, ok
}

// IsAdded reports whether a package came with [Add].
func IsAdded(path string) bool {
	_, ok := Lookup(path)
	return ok
}

// ImportPath returns how Go code imports the package with the given path.
func ImportPath(path string) string {
	info, _ := Lookup(path)
	return cmp.Or(info.ImportPath, path)
}

func boundPaths() []string {
	added.Lock()
	defer added.Unlock()
	return slices.Collect(maps.Keys(added.bindings))
}

// boundTo returns the path of the version of a package that cells import.
func boundTo(path string) string {
	path = ImportPath(path)
	added.Lock()
	defer added.Unlock()
	return cmp.Or(added.bindings[path], path)
}

func descriptionOf(path string) *Description {
	added.Lock()
	defer added.Unlock()
	return added.descriptions[path]
}

// Address returns an entry of [Addition.Addresses], or nil.
func Address(path, name string) unsafe.Pointer {
	added.Lock()
	defer added.Unlock()
	return added.addresses[typeName{path, name}]
}

// load returns the package. The caller holds view's lock.
func (d *Description) load() (pkg *types.Package, err error) {
	if d.Files != nil {
		pkg, err = d.checkFiles()
	} else {
		pkg, err = d.readExportData()
	}
	if err != nil {
		return nil, fmt.Errorf("reading the types of %s: %w", d.Path, err)
	}
	return pkg, nil
}

func (d *Description) readExportData() (*types.Package, error) {
	// Export data declares each type that it mentions, unless that is there already. The
	// generic ones must be those that have source.
	packages := map[string]*types.Package{}
	for _, path := range d.Mentions {
		if other := descriptionOf(path); IsBuiltIn(path) || other != nil && other.Files != nil {
			pkg, err := forCells(path)
			if err != nil {
				return nil, err
			}
			packages[path] = pkg
		}
	}
	universe.Lock()
	defer universe.Unlock()
	for _, path := range slices.Concat(d.Mentions, []string{d.Path}) {
		if packages[path] == nil && universe.packages[path] != nil {
			packages[path] = universe.packages[path]
		}
	}
	pkg, err := gcexportdata.Read(bytes.NewReader(d.ExportData), Fset, packages, d.Path)
	for path, mentioned := range packages {
		universe.packages[path] = cmp.Or(universe.packages[path], mentioned)
	}
	return pkg, err
}

func (d *Description) checkFiles() (*types.Package, error) {
	source := new(Source)
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		if err := source.parse(name, d.Files[name]); err != nil {
			return nil, err
		}
	}
	unused := 0
	config := types.Config{GoVersion: d.GoVersion, Importer: Importer(func(path string) (*types.Package, error) {
		if slices.Contains(d.Imports, path) {
			return forCells(path)
		}
		unused++
		empty := types.NewPackage(path, fmt.Sprint("unused#", unused)) // a name that no source can hold
		empty.MarkComplete()
		return empty, nil
	})}
	// The soft errors are of bodies that were cut, and of the imports that they used.
	err := source.check(d.Path, config, func(fault types.Error) bool { return fault.Soft })
	return source.Package, err
}
