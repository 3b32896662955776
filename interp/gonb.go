package interp

import (
	"fmt"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/source"
)

// addGonbCommands adds those of the gonb kernel's commands that have a twin here.
func addGonbCommands() {
	// In gonb, these begin the statements of a cell.
	commands["%%"] = command{run: onlyMarks}
	commands["%main"] = commands["%%"]
	commands["%ls"], commands["%list"] = command{run: listNames}, command{run: listNames}
	for _, name := range []string{"%rm", "%remove"} {
		commands[name] = command{alone: true, run: func(e *execution, names string) error {
			if names == "" {
				return fmt.Errorf("%s needs the names to forget; %%reset forgets all", name)
			}
			return reset(e, names)
		}}
	}
}

// gonbAdvice says what to use in place of one of gonb's other commands, or returns "".
func gonbAdvice(line source.Command) string {
	const setFlags = `set a flag with flag.Set("name", "value"), or a notebook's parameter with tfrepl run -p`
	const modules = "%require MODULE[@VERSION] names a module, and the go.mod or go.work around the working folder is used as it is"
	name, instead := line.Name, ""
	switch name {
	case "%%", "%main":
		if line.Args != "" {
			return name + " takes no arguments here; " + setFlags
		}
	case "!":
		if strings.HasPrefix(line.Args, "*") {
			name, instead = "!*", "cells have no module of their own to run it in; "+modules
		}
	case "%args":
		instead = setFlags
	case "%exec":
		instead = "call the function in a statement"
	case "%autoget", "%noautoget", "%goworkfix":
		instead = modules
	case "%track", "%untrack":
		instead = "import a package of your own again to pick up its edits"
	case "%goflags":
		instead = "cells are not built by the go command; tfrepl export writes a program that is"
	case "%wasm":
		instead = "cells run in the kernel alone; display.Interact gives them controls"
	case "%widgets", "%widgets_hb":
		instead = "display.Interact needs no setting up"
	case "%with_inputs", "%with_password":
		instead = "a cell that reads os.Stdin asks for input by itself, and a ! command gets none"
	case "%capture":
		instead = "tfrepl run -o keeps a notebook's outputs, and display.Save writes a value to a file"
	case "%version":
		instead = "use tf.Version(), runtime.Version() or !tfrepl version"
	case "%%bash", "%%sh", "%%script":
		instead = "start each line with !, or use os/exec"
	case "%%writefile":
		instead = "use os.WriteFile"
	}
	if instead == "" {
		return ""
	}
	return fmt.Sprintf("%s is not among tfrepl's commands: %s", name, instead)
}
