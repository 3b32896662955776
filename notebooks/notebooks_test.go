// The tutorials are tests too. This file is all that a project needs to do the same.
package notebooks_test

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/tfrepl/tfrepl/interp"
	"github.com/tfrepl/tfrepl/kernel/replay"
)

var update = flag.Bool("update", false, "record the outputs that differ, instead of failing")

func TestMain(m *testing.M) {
	interp.Main()
	m.Run()
}

func TestNotebooks(t *testing.T) {
	paths, _ := filepath.Glob("*.ipynb")
	if testing.Short() {
		paths = paths[:1]
	}
	for _, path := range paths {
		if path != "13-modules.ipynb" { // it needs the network, so CI has a stage for it
			replay.Test(t, path, replay.Update(*update))
		}
	}
}
