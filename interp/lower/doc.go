// Package lower compiles type-checked Go to the form that package ir defines. It
// knows nothing of cells' text. It serves tfrepl's own packages and is not part of
// the stable API.
//
// # Passes
//
// A [Unit] goes through these, a file each:
//
//	gather     finds the earlier generic code that the unit instantiates
//	markers    shows go/ssa where statements start and variables are assigned
//	build      go/ssa: generics instantiated, constants folded, every conversion
//	           explicit, every loop, switch and range a jump
//
// Then each function goes through six that leave go/ssa's instructions as they
// are, and note which of them run, in what order and in what form:
//
//	annotate   turns the markers into notes for the debugger
//	order      reads variables after the statement's calls, as the Go compiler does
//	skip       leaves an array unread where only its length is ranged over
//	tables     turns the constant part of a literal into one copy
//	spread     passes variadic arguments without building a slice
//	fuse       keeps addresses and conditions out of variables
//
// and through two that work on package ir's statements:
//
//	translate  a statement or two for each instruction, with bounds checks
//	registers  shares variables, which removes most copies
//
// With [Verify] set, the result of each is checked. The files in testdata show what
// each does to a small function.
package lower
