// Package console is the terminal front end: the prompt, and scripts.
//
// chzyer/readline does the editing and the history's search. It can draw only
// one line, so it runs unseen, and this package decodes the keys and draws the cell.
//
// The package serves the tfrepl command and is not part of the stable API. It
// reaches cells through interp/engine, and never imports interp or tfbind.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tfrepl/tfrepl/interp/engine"
)

// A session is one run of the prompt.
type session struct {
	screen   *screen
	terminal *terminal
	keyboard *keyboard
	engine   *engine.Client
	editor   *editor // of cells
	answers  *editor // of what cells read from standard input
	history  historyFile
	count    int
	work     transcript
}

// Prompt reads cells from the terminal on standard input and runs them, until
// the user leaves or the terminal goes away.
func Prompt(banner string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	s := &session{screen: newScreen(os.Stdout, os.Stderr), editor: newEditor(), answers: newEditor()}
	s.engine = engine.Start(engine.Options{Output: s.screen.show, Progress: s.screen})
	defer s.engine.Close()
	context.AfterFunc(ctx, s.engine.Close)

	var err error
	if s.terminal, s.keyboard, err = takeTerminal(s.screen, stop); err != nil {
		return err
	}
	defer s.terminal.release()

	s.screen.say(faint, banner)
	s.history = findHistory()
	for _, entry := range s.history.load() {
		s.editor.remember(entry)
	}
	for {
		code, err := s.readCell(ctx)
		switch {
		case errors.Is(err, errAbandoned) || err == nil && code == "":
			continue
		case err != nil || s.meansLeave(ctx, code):
			return nil
		}
		s.run(code)
	}
}

// meansLeave reports whether code is a word that leaves other prompts, and no name of the user's.
func (s *session) meansLeave(ctx context.Context, code string) bool {
	name := strings.TrimSuffix(code, "()")
	return (name == "exit" || name == "quit") && s.engine.Inspect(ctx, name, len(name)) == ""
}

func (s *session) run(code string) {
	if err := s.history.add(code); err != nil {
		s.history = ""
		s.screen.say(faint, "This session's history will not be kept: "+err.Error())
	}
	if arguments, ok := saveCommand(code); ok {
		if report, err := s.work.save(arguments); err != nil {
			s.screen.say(red, "%save: "+err.Error())
		} else {
			s.screen.say(plain, report)
		}
		return
	}
	if !s.keyboard.divertInterrupts(s.engine.Interrupt) {
		s.screen.say(red, "Interrupted before the cell began")
		return
	}
	defer s.keyboard.divertInterrupts(nil)
	s.count++
	s.engine.SetFrontend(s.screen.frontend())
	err := s.engine.Execute(context.Background(), engine.Cell{Code: code, Count: s.count}, s.readInput)
	s.screen.endCell(err)
	if err == nil {
		s.work.add(s.pinned(code))
	}
}

// pinned writes into a cell's %require lines the versions that they came to, which
// is the engine's help on such a line.
func (s *session) pinned(code string) string {
	return requireLine.ReplaceAllStringFunc(code, func(line string) string {
		answer := s.engine.Inspect(context.Background(), line, len(line))
		if !requireLine.MatchString(answer) || strings.Contains(answer, "\n") {
			return line
		}
		return answer
	})
}

// readInput answers a cell's read of standard input.
func (s *session) readInput(ctx context.Context) (string, error) {
	e := s.answers
	e.set(nil, 0)
	look := func() view { return view{text: e.text, cursor: e.cursor} }
	defer func() { s.screen.commit(look(), "") }()
	for {
		s.screen.edit(look())
		key, err := s.keyboard.next(ctx)
		switch {
		case err != nil:
			return "", err
		case key.code == keyEnter:
			return string(e.text) + "\n", nil
		case key.code == keyEnd && len(e.text) == 0:
			return "", io.EOF
		case key.code == keyTab:
			e.insert("\t")
		default:
			e.edit(key)
		}
	}
}

func (s *session) prompt() string { return fmt.Sprintf("In [%d]: ", s.count+1) }
