package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/selfcheck"
)

func TestSetupAndDoctorBlameAGoThatFailsItsChecks(t *testing.T) {
	fault := errors.New("go1.99 has changed the layout of maps")
	verifyGo = func() error { return fault }
	defer func() { verifyGo = selfcheck.Verify }()

	if err := setup(); !errors.Is(err, fault) {
		t.Errorf("setup: got %v", err)
	}
	var report strings.Builder
	err := doctor(&report)
	text := report.String()
	if err == nil || !strings.Contains(text, "PROBLEM: "+fault.Error()) || strings.Contains(text, "1 + 1") {
		t.Errorf("doctor: got %v and\n%s", err, text)
	}
}
