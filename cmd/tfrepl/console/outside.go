package console

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
)

// editOutside hands the cell to the user's editor, and takes back what that saves.
func (s *session) editOutside() error {
	file, err := os.CreateTemp("", "tfrepl-cell-*.go")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(string(s.editor.text) + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	// As for git, the variable is a shell command, and may have arguments.
	program := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	editor := exec.Command("/bin/sh", "-c", program+` "$1"`, "sh", file.Name())
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	s.terminal.lend(func() { err = editor.Run() })
	if err != nil {
		return fmt.Errorf("the cell is unchanged, since %s failed: %w", program, err)
	}

	saved, err := os.Open(file.Name())
	if err != nil {
		return err
	}
	defer saved.Close()
	text, err := lines.ReadScript("the edited cell", saved)
	if err == nil {
		s.editor.replace(0, len(s.editor.text), strings.TrimRight(newlines.Replace(text), "\n"))
	}
	return err
}
