//go:build interop

package kernel

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestJupyterClients installs the kernel as the README says to, and runs the
// Python tests in testdata, which use it through Jupyter's own clients.
func TestJupyterClients(t *testing.T) {
	python := os.Getenv("TFREPL_TEST_PYTHON")
	if python == "" {
		t.Fatal("set TFREPL_TEST_PYTHON to a Python with the packages that .ci/run lists")
	}
	prefix := t.TempDir()
	if output, err := exec.Command("go", "run", "../cmd/tfrepl", "kernel", "install", "--prefix", prefix).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	data := filepath.Join(prefix, "share", "jupyter")
	binary := readSpec(t, filepath.Join(data, "kernels", "tfrepl")).Argv[0]
	if filepath.Dir(binary) != filepath.Join(data, "kernels", "tfrepl") {
		t.Fatalf("the kernelspec names %s, which Go may remove", binary)
	}
	for _, file := range []string{"test_protocol.py", "test_tools.py", "test_debugger.py"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", filepath.Join("testdata", file))
			cmd.Env = append(cmd.Environ(), "TFREPL="+binary, "JUPYTER_DATA_DIR="+data,
				"JUPYTER_CONFIG_DIR="+t.TempDir(), "JUPYTER_RUNTIME_DIR="+t.TempDir(), "IPYTHONDIR="+t.TempDir())
			output, err := cmd.CombinedOutput()
			t.Logf("%s", output)
			if err != nil {
				t.Error(err)
			}
		})
	}
}
