package interp

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
)

func reset(e *execution, args string) error {
	// IPython's users type -f from habit, to skip a question that is not asked here.
	names := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(args, ",", " ")), func(word string) bool { return word == "-f" })
	for _, name := range names {
		if e.scope.Lookup(name) == nil {
			return fmt.Errorf("%%reset: no cell has declared %s, so nothing was forgotten", name)
		}
	}
	defer e.debugger.Compiling()()
	e.debugger.Forget()
	for _, name := range names {
		e.installer.Forget(name)
	}
	if len(names) == 0 {
		e.installer.Close()
		e.start()
		notice.Forget()
	}
	runtime.GC() // which frees the tensors
	return nil
}
