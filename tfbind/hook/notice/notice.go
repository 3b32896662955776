// Package notice tells the user of something that is allowed but probably not
// meant. It serves tfrepl's own packages and is not part of the stable API.
package notice

import (
	"fmt"
	"os"
	"sync"
)

// remembered bounds the memory of a program whose notices all differ.
const remembered = 10_000

var state = struct {
	sync.Mutex
	given map[string]bool
	print func(text string)
}{given: map[string]bool{}, print: ToStderr}

// Give shows one line that names the thing and the cure. The text stands for the
// cause: the same text is shown only once.
func Give(format string, args ...any) {
	text := "notice: " + fmt.Sprintf(format, args...)
	state.Lock()
	repeated, print := state.given[text], state.print
	if len(state.given) == remembered {
		clear(state.given)
	}
	state.given[text] = true
	state.Unlock()
	if !repeated {
		print(text)
	}
}

// Forget lets every notice be given again.
func Forget() {
	state.Lock()
	defer state.Unlock()
	clear(state.given)
}

// SetPrinter has print show the notices, in place of [ToStderr].
func SetPrinter(print func(text string)) {
	state.Lock()
	defer state.Unlock()
	state.print = print
}

// ToStderr is how a compiled program shows a notice.
func ToStderr(text string) { fmt.Fprintln(os.Stderr, text) }
