// Package ours holds the generated symbols, types and comments of this project's
// packages. It is apart from package std so that a change here compiles quickly.
package ours

import (
	"embed"
	"encoding/json"
	"path"
	"strings"
)

//go:generate go run ../gen ours

//go:embed data
var data embed.FS

// ExportData returns the types of one of Paths, in gcexportdata's format.
func ExportData(pkg string) ([]byte, error) {
	return data.ReadFile("data/" + path.Base(pkg) + ".types")
}

// Mentions lists the packages whose types are part of a package's export data.
func Mentions(pkg string) []string {
	text, _ := data.ReadFile("data/" + path.Base(pkg) + ".mentions") // the generator wrote it
	return strings.Fields(string(text))
}

// Comments returns the doc comments of one of Paths, by name.
func Comments(pkg string) map[string]string {
	var byName map[string]string
	text, err := data.ReadFile("data/" + path.Base(pkg) + ".json")
	if err == nil {
		err = json.Unmarshal(text, &byName)
	}
	if err != nil {
		panic(err) // the generator wrote it
	}
	return byName
}
