package uncached

import (
	"testing"

	"github.com/tfrepl/tfrepl/kernel/replay"
)

func TestNotebook(t *testing.T) { replay.Test(t, "empty.md") }
