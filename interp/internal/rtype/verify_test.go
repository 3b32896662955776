package rtype

import (
	"strings"
	"testing"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func TestEachFactFailsIfAFieldIsAdded(t *testing.T) {
	for _, f := range facts {
		moved := fact{f.subject, func(uintptr) bool { return f.holds(word) }}
		if err := verify([]fact{moved}); err == nil || !strings.Contains(err.Error(), f.subject) {
			t.Errorf("%s: got %v", f.subject, err)
		}
	}
}
