package engine

import (
	"os"
	"reflect"
	"testing"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
	for change, beingRead := range map[string]func(*os.File) bool{
		"a bit that is never set":  func(*os.File) bool { return false },
		"a bit that is always set": func(*os.File) bool { return true },
		"a field that is gone":     func(f *os.File) bool { return reflect.ValueOf(f).Elem().FieldByName("gone").Bool() },
	} {
		if verifyReadLock(beingRead) == nil {
			t.Errorf("%s goes unnoticed", change)
		}
	}
}
