package selfcheck

import (
	"context"
	"fmt"

	"github.com/tfrepl/tfrepl/interp/internal/hot"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

// Compiling builds and probes a plugin, and says what that means for modules and for
// hot code. Having neither is no error, since cells run without; a bad setting is.
func Compiling(ctx context.Context) (modules, hotCode string, err error) {
	mode, err := hot.Mode()
	if _, failure := plugins.Build(ctx, plugins.Files{"main.go": "package main\n"}); failure != nil {
		modules, hotCode = "cannot be imported: "+failure.Error(), "stays interpreted, for the same reason"
	} else {
		modules = "can be imported, with the Go in " + plugins.GOROOT()
		hotCode = fmt.Sprintf("is compiled (TFREPL_COMPILE is %s), in up to %d batches an engine", mode, hot.MaxPlugins)
	}
	switch {
	case mode == "off":
		hotCode = "stays interpreted, since TFREPL_COMPILE is off"
	case plugins.Setting("-race") == "true":
		hotCode = "stays interpreted, since tfrepl was built with -race"
	}
	return modules, hotCode, err
}
