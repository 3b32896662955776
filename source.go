// Package tfrepl holds the source of the packages that users' code shares with the
// engine. A user's package that imports tf must be compiled against exactly the tf
// that the engine has, and an installed binary has no other way to find it.
//
// It serves tfrepl's own packages and is not part of the stable API. The command is
// cmd/tfrepl, and the library starts at tfbind/tf.
package tfrepl

import (
	"embed"
	"path"
	"runtime"
)

// Source is the module, less the interpreter and the front ends.
//
//go:embed go.mod go.sum tfbind display
var Source embed.FS

// CompiledIn returns the module's folder as the compiler named it. Under -trimpath
// that is the module's path, with its version if it was a dependency.
func CompiledIn() string {
	_, file, _, _ := runtime.Caller(0)
	return path.Dir(file)
}
