package goid

import (
	"runtime"
	"testing"
)

func TestIdentityIsStableAndDistinct(t *testing.T) {
	mine := Current()
	other := make(chan uintptr)
	go func() { other <- Current() }()
	if <-other == mine {
		t.Error("two live goroutines share an identity")
	}
	runtime.GC()
	if Current() != mine {
		t.Error("the identity changed")
	}
}
