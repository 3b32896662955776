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
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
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

// A mainPackage is the plugin's main package in the making: the parts of mainFormat.
type mainPackage struct {
	imports, links, tables, addresses, descriptors strings.Builder

	files plugins.Files
	flags []string // that its build needs
}

// writeMain writes the plugin's main package, and returns the flags that it needs.
func (b *build) writeMain(d *describer) (flags []string, err error) {
	linked := map[string]bool{}
	for _, r := range b.missing {
		linked[b.byPath[r.Path].path] = true
	}
	for path := range d.objects {
		linked[path] = true
	}
	m := &mainPackage{files: plugins.Files{}}
	for i, path := range slices.Sorted(maps.Keys(linked)) {
		name := fmt.Sprint("p", i)
		var entries, addresses string
		var typeNames []string
		for j, member := range slices.Sorted(maps.Keys(d.objects[path])) {
			object := d.objects[path][member]
			form := entry.Form(object)
			typeName, isType := object.(*types.TypeName)
			switch {
			case form == "":
			case object.Exported():
				entries += fmt.Sprintf("%q: "+form+",\n", member, name+"."+member)
			case isType && !typeName.IsAlias():
				typeNames = append(typeNames, member)
			case !isType:
				symbol := cmp.Or(d.linknames[path+"."+member], rtype.SymbolPrefix(path)+"."+member)
				addresses += m.link(object, fmt.Sprint(name, "_", j), symbol)
			}
		}
		declaration, table, err := b.reach(path, name, entries)
		if err != nil {
			return nil, err
		}
		m.imports.WriteString(declaration)
		fmt.Fprintf(&m.tables, "%q: %s,\n", path, table)
		fmt.Fprintf(&m.addresses, "%q: {\n%s},\n", path, addresses)
		m.addDescriptors(b.mainPath(), name+"types", path, typeNames)
	}
	m.files["main.go"] = fmt.Sprintf(mainFormat, &m.imports, &m.links, &m.tables, &m.addresses, &m.descriptors)
	return m.flags, m.files.Write(b.mainDir())
}

// link declares local as another name of an unexported function or variable, and
// returns its entry. The linker joins the two, whatever type local has.
func (m *mainPackage) link(object types.Object, local, symbol string) (entry string) {
	switch object.(type) {
	case *types.Func:
		fmt.Fprintf(&m.links, "//go:linkname %s %s\nfunc %[1]s()\n\n", local, symbol)
		return fmt.Sprintf("%q: closure(%s),\n", object.Name(), local)
	case *types.Var:
		fmt.Fprintf(&m.links, "//go:linkname %s %s\nvar %[1]s struct{}\n\n", local, symbol)
		return fmt.Sprintf("%q: unsafe.Pointer(&%s),\n", object.Name(), local)
	}
	return ""
}

// addDescriptors adds a package that lists the descriptors of path's unexported types.
// Their symbols are "type:PATH.NAME". A variable linked to one would take its place, and
// assembly cannot spell one, so the assembler is told that its package is "type:PATH".
func (m *mainPackage) addDescriptors(mainPath, name, path string, typeNames []string) {
	if len(typeNames) == 0 {
		return
	}
	own := mainPath + "/" + name
	list := strings.ReplaceAll(own, "/", "∕") + "·List"
	assembly := fmt.Sprintf("#include \"textflag.h\"\n\nGLOBL %s(SB), NOPTR, $%d\n", list, 8*len(typeNames))
	fmt.Fprintf(&m.descriptors, "%q: {\n", path)
	for i, typeName := range typeNames {
		assembly += fmt.Sprintf("DATA %s+%d(SB)/8, $·%s(SB)\n", list, 8*i, typeName)
		fmt.Fprintf(&m.descriptors, "%q: %s.List[%d],\n", typeName, name, i)
	}
	m.descriptors.WriteString("},\n")
	m.files[name+"/list.s"] = assembly
	m.files[name+"/list.go"] = fmt.Sprintf("package %s\n\nimport \"unsafe\"\n\nvar List [%d]unsafe.Pointer\n", name, len(typeNames))
	m.flags = append(m.flags, fmt.Sprintf("-asmflags=%s=-p=type:%s", own, path))
	fmt.Fprintf(&m.imports, "%q\n", own)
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
