package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tfrepl/tfrepl"

// layers lists the packages that run in the engine, from the bottom. A package
// takes the layer of its nearest listed folder, and imports from no higher one.
var layers = [][]string{
	{"tfbind/install", "tfbind/hook", "tfbind/shapes", "tfbind/replace", "display/record", "kernel/ipynb"},
	{"tfbind"},
	{"tfbind/tf"},
	{"tfbind/op", "tfbind/tfio", "display"},
	{"tfbind/tfdata"},
	{"tfbind/nn"},
	{"interp/engine"},
	{"interp"},
}

// frontEnds run in the front process, which never loads TensorFlow.
var frontEnds = []string{"cmd/tfrepl/console", "kernel", "interp/engine"}

func isWithin(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }

func layerOf(pkg string) int {
	for folder := pkg; ; folder = folder[:strings.LastIndex(folder, "/")] {
		if layer := slices.IndexFunc(layers, func(l []string) bool { return slices.Contains(l, folder) }); layer >= 0 {
			return layer
		}
		if !strings.Contains(folder, "/") {
			return len(layers)
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{len .CgoFiles}} {{join .Deps " "}}`, module+"/...").Output()
	if err != nil || !strings.Contains(string(listing), module+"/tfbind/tf ") {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module+"/")
		if usesC := fields[1] != "0"; usesC != (pkg == "tfbind") {
			t.Errorf("%s has %s files that import C, which is for tfbind alone", pkg, fields[1])
		}
		isFrontEnd := slices.ContainsFunc(frontEnds, func(folder string) bool { return isWithin(pkg, folder) })
		for _, path := range fields[2:] {
			switch dependency, ours := strings.CutPrefix(path, module+"/"); {
			case !ours, dependency == "interp/internal/source": // which only parses
			case isFrontEnd && (dependency == "tfbind" || isWithin(dependency, "interp") && !isWithin(dependency, "interp/engine")):
				t.Errorf("the front end %s depends on %s", pkg, dependency)
			case layerOf(dependency) > layerOf(pkg):
				t.Errorf("%s depends on %s, which is above it", pkg, dependency)
			}
		}
	}
}
