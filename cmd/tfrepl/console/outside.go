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
	before := string(s.editor.text) + "\n"
	_, err = file.WriteString(before)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	text, err := s.runEditor(file.Name())
	if err == nil {
		s.editor.replace(0, len(s.editor.text), strings.TrimRight(newlines.Replace(text), "\n"))
	} else if saved, unread := os.ReadFile(file.Name()); unread == nil && string(saved) != before {
		return fmt.Errorf("%w; what was saved is in %s", err, file.Name())
	}
	_ = os.Remove(file.Name())
	return err
}

// runEditor returns the file's text once the user's editor has ended.
func (s *session) runEditor(path string) (text string, err error) {
	// As for git, the variable is a shell command, and may have arguments.
	program := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	editor := exec.Command("/bin/sh", "-c", program+` "$1"`, "sh", path)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	s.terminal.lend(func() { err = editor.Run() })
	if err != nil {
		return "", fmt.Errorf("the cell is unchanged, since %s failed: %w", program, err)
	}
	saved, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer saved.Close()
	return lines.ReadScript("the edited cell", saved)
}
