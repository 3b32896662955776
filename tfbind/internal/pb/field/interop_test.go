//go:build interop

package field_test

import (
	"os"
	"os/exec"
	"testing"
)

func TestNumbersAreTensorFlows(t *testing.T) {
	if out, err := exec.Command(os.Getenv("TFREPL_TEST_PYTHON"), "testdata/check.py").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
