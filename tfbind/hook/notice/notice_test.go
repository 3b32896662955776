package notice

import (
	"slices"
	"testing"
)

func TestEachCauseIsToldOnce(t *testing.T) {
	var told []string
	SetPrinter(func(text string) { told = append(told, text) })
	defer SetPrinter(ToStderr)
	defer Forget()
	for _, name := range []string{"a", "b", "a"} {
		Give("%s is stale", name)
	}
	Forget()
	Give("a is stale")
	if want := []string{"notice: a is stale", "notice: b is stale", "notice: a is stale"}; !slices.Equal(told, want) {
		t.Errorf("told %q, want %q", told, want)
	}
}
