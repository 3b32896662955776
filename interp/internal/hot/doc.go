// Package hot has the Go compiler compile the functions that the interpreter spends
// its time in. It is the second printer of package ir's form.
//
//	heat     the machine's samples say which function is hot
//	gather   that function and what it calls make a batch
//	print    the batch becomes a Go program, which package plugins builds and caches
//	bind     the program gets its constants, and the machine its entry points
//
// The program names no type, variable or function of the session. It declares a twin
// with the same memory layout for each type, and gets every value from a struct k
// that is filled when it is bound. So its text depends on the code alone, and one
// plugin serves every session that has that code.
//
// Nothing but speed may tell compiled code from interpreted:
//
//   - A function takes its goroutine g and its depth d. A direct call is made only
//     while d < g.limit & k.live. The limit drops to 0 for an interrupt, and live when
//     a name is declared again; the call then goes to the machine, which knows what to do.
//   - A loop reads g.limit on every turn.
//   - Line directives let a traceback find the cells' lines in Go's own stack.
//   - An operation without a spelling here is called as the interpreter calls it.
//
// A batch's functions are its members. These words recur:
//
//	brief    of a member: it ends soon, so it has no guards, and its caller's stands for them
//	small    of a brief member: it is written out, as a literal, at each call
//	margin   how far below the depth limit a member must be called
//	applied  of a closure: it is only called, perhaps by a callee, so it is never made
//	shortcut a copy of a block without guards, in which more closures are applied
//	guess    a member that a function value is likely to be, and that is written out at its call
//	shadow   a local copy of a package-level number
//
// What Go leaves open may still differ: see "Memory" in docs/differences.md.
//
// testdata shows what is printed for a small function.
package hot
