package check

import (
	"reflect"
	"slices"
	"testing"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func TestVerifyFailsIfAFieldChanges(t *testing.T) {
	for _, field := range privateFields {
		renamed, retyped := field, field
		renamed.name, retyped.typ = field.name+"_", reflect.PointerTo(field.typ)
		if verifyFields([]privateField{renamed}) == nil || verifyFields([]privateField{retyped}) == nil {
			t.Errorf("a change of %v.%s goes unnoticed", field.owner, field.name)
		}
	}
}

func TestVerifyFailsIfErrorsChange(t *testing.T) {
	reordered, reworded := slices.Clone(specimenErrors), slices.Clone(specimenErrors)
	slices.Reverse(reordered)
	reworded[0] = "undeclared name: amongSignatures"
	if verifyErrors(reordered) == nil || verifyErrors(reworded) == nil {
		t.Error("a change of the errors goes unnoticed")
	}
}
