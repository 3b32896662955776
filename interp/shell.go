package interp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// guardedShell runs $1 in a process group that is killed if descriptor 3 closes
// without a line: after an interrupt, or because the engine has died.
const guardedShell = `( (read -r _ <&3 || kill -s KILL 0) >/dev/null 2>&1 & ); exec /bin/sh -c "$1" sh 3<&-`

func runShell(_ *execution, line string) error {
	if line == "" {
		return errors.New("! needs a shell command after it")
	}
	theirs, guard, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	defer guard.Close()

	interrupt := caller.Context()
	shell := exec.CommandContext(interrupt, "/bin/sh", "-c", guardedShell, "sh", line)
	shell.Stdout, shell.Stderr, shell.ExtraFiles = os.Stdout, os.Stderr, []*os.File{theirs}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGINT) }
	shell.WaitDelay = time.Second
	err = shell.Run()
	if interrupt.Err() == nil {
		fmt.Fprintln(guard) // what it left running with & goes on
	}
	if err != nil {
		return fmt.Errorf("the shell command failed: %w", err)
	}
	return nil
}
