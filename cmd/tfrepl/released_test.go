package main

import (
	"testing"

	"github.com/tfrepl/tfrepl/kernel/replay"
)

func TestWhatTheReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	replay.Test(t, root+"/testdata/released/read.ipynb", replay.Timeout(patience))
}
