package selfcheck

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

func TestThisReleasePasses(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func TestAFailureBlamesGoAndGivesTheCure(t *testing.T) {
	err := verify(append(checks, func() error { return errors.New("the layout of maps") }), "go1.31.0", "go1.27.3")
	if err == nil || !strings.Contains(err.Error(), "go1.31.0 has changed the layout of maps") || !strings.Contains(err.Error(), "GOTOOLCHAIN=go1.27.3") {
		t.Errorf("got %v", err)
	}
}

func TestANewerReleaseIsTold(t *testing.T) {
	for built, isNewer := range map[string]bool{
		"go1.27.9": false, "go1.27rc1": false, "go1.27.3 X:simd": false, "go1.27.3-X:simd": false, "go1.28.0": true, "go1.28-devel_abc Mon Jan 4": true,
	} {
		if got := describe(built, "go1.27"); strings.HasSuffix(got, "library of go1.27") != isNewer {
			t.Errorf("%s: got %q", built, got)
		}
	}
}

func TestIdentityCheckCanFail(t *testing.T) {
	var counter atomic.Uintptr
	if verifyIdentity(func() uintptr { return 1 }) == nil || verifyIdentity(func() uintptr { return counter.Add(1) }) == nil {
		t.Error("an identity that is shared, or that changes, goes unnoticed")
	}
}
