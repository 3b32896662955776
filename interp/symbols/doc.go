// Package symbols holds what cells can import: the standard library, this project's
// own packages, and those that plugins have added. For each package it has the types for the checker, the
// compiled values, the doc comments, and source text for the generic part, which
// has no compiled form.
//
// It needs no Go toolchain at run time, builds nothing before first use, and is
// safe for concurrent use. It serves tfrepl's own packages and is not part of the
// stable API.
package symbols

// After changing an exported name, a struct or a doc comment of one of our own
// packages, redo only those, which takes a few seconds:
//
//	go generate ./interp/symbols/internal/ours
//
// docs/releases.md tells how to add a Go release.
