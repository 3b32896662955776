//go:build interop && linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestAProgramRunsFromTheShippedFolderInAnEmptyRoot(t *testing.T) {
	t.Parallel()
	newRoot := t.TempDir()
	here := place{t: t, dir: newRoot}
	source := t.TempDir() + "/main.go"
	if err := os.WriteFile(source, []byte(separateProgram), 0o644); err != nil {
		t.Fatal(err)
	}
	place{t: t, dir: root}.run("go", "build", "-ldflags=-w", "-o", newRoot+"/app/program", source)
	here.expect("Wrote ", "tfrepl", "setup", "--into", "app")
	here.run("touch", "app/lib/mine.so")
	if output, err := here.try("tfrepl", "setup", "--into", "app"); err == nil || !strings.Contains(output, "app/lib/mine.so is not tfrepl's") {
		t.Errorf("with a file of the user's in lib: %v\n%s", err, output)
	}
	here.run("rm", "app/lib/mine.so")
	here.expect("Wrote ", "tfrepl", "setup", "--into", "app")
	here.expect("Apache License", "cat", "app/licenses/libtensorflow/LICENSE")
	here.run("sh", "-c", "cp -r app/system/. . && rm -r app/system && chmod 755 .")
	// TensorFlow reads these two, which every container has. Only root could mount the real ones.
	here.run("sh", "-c", "mkdir -p dev proc/self && head -c 1000000 /dev/urandom >dev/urandom && ln -s /app/program proc/self/exe")

	program := exec.CommandContext(t.Context(), "/app/program")
	program.Dir, program.Env = "/", []string{}
	program.SysProcAttr = &syscall.SysProcAttr{Chroot: newRoot, Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if os.Getuid() != 0 {
		program.SysProcAttr = &syscall.SysProcAttr{Chroot: newRoot, Cloneflags: syscall.CLONE_NEWUSER}
	}
	if output, err := program.CombinedOutput(); err != nil || string(output) != "[2 3]\n" {
		t.Errorf("%v\n%s", err, output)
	}
}
