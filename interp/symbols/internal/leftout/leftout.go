// Package leftout names the standard packages that are not linked into tfrepl. It
// is a package of its own so that the generator can use it while std is stale.
package leftout

// Impossible says why cells can never import a package.
var Impossible = map[string]string{
	"plugin":       "a plugin must be built together with the program that loads it",
	"runtime/cgo":  "cells cannot use cgo",
	"runtime/race": "it works only in compiled programs",
	"syscall/js":   "it works only in WebAssembly",
}

// Intrusive says what linking a package would do to sessions that do not want it.
// A cell that imports one gets it as it gets a module.
var Intrusive = map[string]string{
	"expvar":         "linking it would add a handler to every session's http.DefaultServeMux",
	"net/http/pprof": "linking it would add handlers to every session's http.DefaultServeMux",
	"testing/quick":  "linking it would add a flag to every session's flag.CommandLine",
}
