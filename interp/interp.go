// Package interp evaluates, completes and inspects cells, in the engine process.
//
// A cell is parsed by package source, checked against the session's names by
// package check, compiled by package lower and run by package machine. This
// package joins those, and turns what comes out into results and reports.
//
// It may import everything but the front ends.
package interp

import (
	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/hot"
	"github.com/tfrepl/tfrepl/interp/plugins"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

var (
	compiler   = new(hot.Compiler)
	errCompile error // a bad TFREPL_COMPILE
)

// Main makes the process an engine if it was started as one, and then never
// returns. Otherwise it does nothing. A test binary that replays notebooks calls
// it first in TestMain.
func Main() {
	plugins.Main()
	if !engine.IsChild() {
		return
	}
	go tf.Init() //nolint:errcheck // the first op reports it, and plain Go needs no library
	compiler, errCompile = hot.Start(func(line string) { engine.Log("tfrepl: " + line + "\n") })
	engine.Serve(newSession())
}
