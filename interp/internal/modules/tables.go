package modules

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/entry"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

// The plugin exports one function. Its results are by package path and name: the
// tables of exported names, the addresses of unexported functions and variables, and
// the descriptors of unexported types.
const contentsName = "Contents"

type contentsFunc = func() (tables map[string]map[string]any, addresses, descriptors map[string]map[string]unsafe.Pointer)

const mainFormat = `package main

import (
	"unsafe"
%s)

%s
func closure(f func()) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }

func ` + contentsName + `() (tables map[string]map[string]any, addresses, descriptors map[string]map[string]unsafe.Pointer) {
	return map[string]map[string]any{
%s}, map[string]map[string]unsafe.Pointer{
%s}, map[string]map[string]unsafe.Pointer{
%s}
}
`

// writeMain writes the plugin's main package.
func (b *build) writeMain(d *describer) error {
	linked := map[string]bool{}
	for _, r := range b.missing {
		linked[b.byPath[r.Path].path] = true
	}
	for path := range d.objects {
		linked[path] = true
	}
	var imports, links, tables, addresses, descriptors strings.Builder
	for i, path := range slices.Sorted(maps.Keys(linked)) {
		name := fmt.Sprint("p", i)
		var table, ownAddresses, ownDescriptors string
		for j, member := range slices.Sorted(maps.Keys(d.objects[path])) {
			object, local := d.objects[path][member], fmt.Sprint(name, "_", j)
			form := entry.Form(object)
			if form == "" {
				continue
			}
			if object.Exported() {
				table += fmt.Sprintf("%q: "+form+",\n", member, name+"."+member)
				continue
			}
			// The linker joins a name with the symbol of that name in another package,
			// whatever type it is declared with.
			symbol := symbolPrefix(path) + "." + member
			switch target := cmp.Or(d.linknames[path+"."+member], symbol); object := object.(type) {
			case *types.Func:
				fmt.Fprintf(&links, "//go:linkname %s %s\nfunc %[1]s()\n\n", local, target)
				ownAddresses += fmt.Sprintf("%q: closure(%s),\n", member, local)
			case *types.Var:
				fmt.Fprintf(&links, "//go:linkname %s %s\nvar %[1]s struct{}\n\n", local, target)
				ownAddresses += fmt.Sprintf("%q: unsafe.Pointer(&%s),\n", member, local)
			case *types.TypeName:
				if !object.IsAlias() {
					fmt.Fprintf(&links, "//go:linkname %s type:%s\nvar %[1]s [6]uintptr\n\n", local, symbol)
					ownDescriptors += fmt.Sprintf("%q: unsafe.Pointer(&%s),\n", member, local)
				}
			}
		}
		declaration, table, err := b.reach(path, name, table)
		if err != nil {
			return err
		}
		imports.WriteString(declaration)
		fmt.Fprintf(&tables, "%q: %s,\n", path, table)
		fmt.Fprintf(&addresses, "%q: {\n%s},\n", path, ownAddresses)
		fmt.Fprintf(&descriptors, "%q: {\n%s},\n", path, ownDescriptors)
	}
	return plugins.Files{"main.go": fmt.Sprintf(mainFormat, &imports, &links, &tables, &addresses, &descriptors)}.Write(b.mainDir())
}

// reach returns the import and the expression that give the main package a table,
// whose entries call the package name. An internal package is reached through
// packages made for the purpose, in the folders that may import it.
func (b *build) reach(path, name, entries string) (declaration, table string, err error) {
	declaration, table = fmt.Sprintf("%s %q\n", name, path), "map[string]any{\n"+entries+"}"
	if entries == "" {
		declaration = fmt.Sprintf("_ %q\n", path)
	}
	for internalRoot(path) != path {
		path = fmt.Sprintf("%s/tfrepl_%s_%d", internalRoot(path), b.key, len(b.made))
		text := fmt.Sprintf("package bridge\n\nimport %s\nfunc Table() map[string]any { return %s }\n", declaration, table)
		if _, err := b.addModule(path, goLine(), plugins.Files{"bridge.go": text}); err != nil {
			return "", "", err
		}
		declaration, table = fmt.Sprintf("%s %q\n", name, path), name+".Table()"
	}
	return declaration, table, nil
}

// symbolPrefix escapes a package's path as the linker's symbols have it.
func symbolPrefix(path string) string {
	last := strings.LastIndexByte(path, '/') + 1
	return path[:last] + strings.ReplaceAll(path[last:], ".", "%2e")
}
