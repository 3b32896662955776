package console

import (
	"slices"
	"testing"
)

func TestTheReleasesHistoryOpensWhole(t *testing.T) {
	got := historyFile("../../../testdata/released/history").load()
	if want := []string{`x := "größe"`, "func f() {\n}"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
