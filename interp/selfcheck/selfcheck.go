// Package selfcheck tells whether tfrepl can run cells on the Go release that it
// was built with. The interpreter relies on facts that Go does not promise; each
// package that does has a check of its own, and this one runs them all.
//
// It serves tfrepl's own packages and is not part of the stable API.
package selfcheck

import (
	"errors"
	"fmt"
	"go/version"
	"runtime"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/internal/check"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
	"github.com/tfrepl/tfrepl/interp/symbols"
	"github.com/tfrepl/tfrepl/tfbind/hook/goid"
)

var checks = []func() error{rtype.Verify, check.Verify, engine.Verify, func() error { return verifyIdentity(goid.Current) }}

var verified = sync.OnceValue(func() error { return verify(checks, runtime.Version(), symbols.Toolchain) })

// Verify returns nil if cells can run, and otherwise the cause and the cure.
func Verify() error { return verified() }

func verify(checks []func() error, built, known string) error {
	for _, check := range checks {
		if err := check(); err != nil {
			return fmt.Errorf("this tfrepl cannot run cells, because of the Go that it was built with: %s has changed %w\n"+
				"Install a newer tfrepl, or build this one again with GOTOOLCHAIN=%s and no GOEXPERIMENT", built, err, known)
		}
	}
	return nil
}

// Describe says which Go cells get, given that [Verify] has passed.
func Describe() string { return describe(runtime.Version(), symbols.GoVersion) }

func describe(built, known string) string {
	// An experiment's name follows the version after a space.
	if number, _, _ := strings.Cut(built, " "); version.Lang(number) == known {
		return built + "; its self-checks pass"
	}
	return fmt.Sprintf("%s, which is newer than any release that this tfrepl knows\nIts self-checks pass, and cells get the language and library of %s", built, known)
}

// verifyIdentity tests that the register which goid reads still belongs to the
// goroutine, and not to its thread.
func verifyIdentity(current func() uintptr) error {
	mine, other := current(), make(chan uintptr)
	go func() { other <- current() }()
	if <-other == mine || current() != mine {
		return errors.New("where the runtime keeps the current goroutine")
	}
	return nil
}
