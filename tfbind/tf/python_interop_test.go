//go:build interop

package tf_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func command(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func TestFreshModelsFromPythonRun(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "models")
	command(t, os.Getenv("TFREPL_TEST_PYTHON"), "../../testdata/make_models.py", dir)
	checkAnswers(t, dir)
	checkGraphsFromPython(t, dir)
}

func TestPythonRunsSavedModelsAndGraphs(t *testing.T) {
	dir := writeExportedModels(t)
	if err := feedForward().Save(filepath.Join(dir, "feed_forward.pb")); err != nil {
		t.Fatal(err)
	}
	wantPrinted(t, command(t, os.Getenv("TFREPL_TEST_PYTHON"), "testdata/run_exports.py", dir), "12 answers agree\n[0, 1, 2]\n[[-7], [44]]")
}

// The default has the most kinds of op. Each takes half a minute.
var applications = flag.String("applications", "EfficientNetB0", "Keras's applications to check, such as MobileNetV2,ResNet50")

func TestKerasApplicationsAgreeWithPython(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "models")
	command(t, os.Getenv("TFREPL_TEST_PYTHON"), append([]string{"../../testdata/make_tunable.py", dir}, strings.Split(*applications, ",")...)...)
	// Where rounding takes a few of a million ReLUs across zero, gradients move by a hundredth.
	checkGradients(t, dir, 1e-3, 5e-2)
}
