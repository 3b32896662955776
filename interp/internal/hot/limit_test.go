package hot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/plugins"
)

func TestAnEngineOpensNoPluginPastItsLimit(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	program := func(i int) plugins.Files { return plugins.Files{"main.go": fmt.Sprint("package main // ", i)} }
	c := &Compiler{used: map[string]*library{}}
	for i := range MaxPlugins {
		c.used[program(i).Key()] = new(library)
	}
	if _, err := c.load(t.Context(), program(MaxPlugins), true); err == nil || !strings.Contains(err.Error(), "its limit") {
		t.Errorf("one more gave the error %v", err)
	}
	if l, err := c.load(t.Context(), program(0), true); l == nil || err != nil {
		t.Errorf("one that is open gave %v and %v", l, err)
	}
}
