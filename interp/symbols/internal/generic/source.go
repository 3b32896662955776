// Package generic holds, as text, stand-ins for the generic part of the standard
// library: a binary has only the instances that it uses, so cells must interpret
// the rest. Each stand-in is also an ordinary package, in the folder named by the
// real one's path, and is tested against the real one. Package tf has one too.
//
// A stand-in imports only the real package, the standard library and package compiled.
// What only some Go releases have is in a file whose first line is a build constraint.
package generic

import (
	"embed"
	"go/build/constraint"
	"go/version"
	"io/fs"
	"strings"
)

//go:embed */generic*.go */*/generic*.go */*/*/generic*
var files embed.FS

// Sources returns the files of the stand-in for a package in a Go release, such
// as "go1.27". Most packages have none.
func Sources(path, release string) (sources []string) {
	path = strings.TrimPrefix(path, "github.com/tfrepl/tfrepl/")
	entries, _ := fs.ReadDir(files, path)
	for _, entry := range entries {
		text, err := files.ReadFile(path + "/" + entry.Name())
		if err == nil && appliesTo(string(text), release) {
			sources = append(sources, string(text))
		}
	}
	return sources
}

func appliesTo(source, release string) bool {
	firstLine, _, _ := strings.Cut(source, "\n")
	condition, err := constraint.Parse(firstLine)
	return err != nil || condition.Eval(func(tag string) bool { return version.Compare(tag, release) <= 0 })
}
