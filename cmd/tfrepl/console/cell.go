package console

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/chzyer/readline"

	"github.com/tfrepl/tfrepl/interp/engine/lines"
)

// answerTime is how long a key may wait for the engine, which could be starting.
const answerTime = 5 * time.Second

var errAbandoned = errors.New("the cell was abandoned")

// readCell lets the user write a cell. Its errors are errAbandoned, for Ctrl-C,
// and those that end the session.
func (s *session) readCell(ctx context.Context) (string, error) {
	e := s.editor
	e.set(nil, 0)
	var below []string
	var changes undoList
	for {
		s.showCell(below)
		k, err := s.keyboard.next(ctx)
		below = nil
		before := e.snapshot()
		// A search or a menu runs until a key that is not its own, and hands that on.
		for k.code != keyUnknown && err == nil {
			if k.code == readline.CharBckSearch {
				k, err = s.search(ctx)
			} else if k.code == keyTab && !s.atIndentation() {
				k, err = s.complete(ctx)
			} else {
				break
			}
		}
		if chosen := e.snapshot(); chosen.text != before.text {
			changes.note(before, chosen, key{code: keyTab})
		}
		before = e.snapshot()
		switch {
		case err != nil:
			return s.finishCell(""), err
		case k.code == keyEnd && len(e.text) == 0:
			return s.finishCell(""), io.EOF
		case k.code == keyInterrupt:
			e.remember(s.finishCell("^C")) // Up brings it back
			return "", errAbandoned
		case k.code == keyRun || k.code == keyEnter && s.enterRuns():
			code := s.finishCell("")
			e.remember(code)
			return code, nil
		case k.code == keyEnter || k.code == keyNewline:
			_, indent := lines.IsComplete(string(e.text[:e.cursor]))
			e.insert("\n" + indent)
		case k.code == keyTab:
			e.insert("\t")
		case k.code == keyBackTab:
			below = s.inspect(ctx)
		case k.code == keyUndo:
			changes.undo(e)
			continue
		case k.code == keyEditor:
			if err := s.editOutside(); err != nil {
				below = []string{s.screen.paint(red, visible(err.Error()))}
			}
		case k.code == readline.CharCtrlL:
			s.screen.wipe()
		default:
			e.edit(k)
			if strings.ContainsRune(")]}:", k.code) {
				s.outdent()
			}
		}
		changes.note(before, e.snapshot(), k)
	}
}

func (s *session) view(below []string) view {
	return view{prompt: s.prompt(), text: s.editor.text, cursor: s.editor.cursor, below: below}
}

// showCell draws the cell, unless more keys are waiting to change it.
func (s *session) showCell(below []string) {
	if s.keyboard.isIdle() || !s.screen.Terminal {
		s.screen.edit(s.view(below))
	}
}

func (s *session) finishCell(mark string) string {
	code := strings.TrimRightFunc(string(s.editor.text), unicode.IsSpace)
	s.screen.commit(view{prompt: s.prompt(), text: []rune(code)}, mark)
	return code
}

// enterRuns reports whether Enter runs the cell, or else starts a new line.
func (s *session) enterRuns() bool {
	e := s.editor
	start, end := e.lineAt(e.cursor)
	complete, _ := lines.IsComplete(string(e.text))
	return complete && (start == 0 && isBlank(e.text[end:]) || isBlank(e.text[e.cursor:]))
}

// atIndentation reports whether only white space precedes the cursor in its line.
func (s *session) atIndentation() bool {
	e := s.editor
	start, _ := e.lineAt(e.cursor)
	return isBlank(e.text[start:e.cursor])
}

// outdent moves left a line that has just turned out to be a closing bracket or a
// case, unless the user has changed its indentation.
func (s *session) outdent() {
	e := s.editor
	start, _ := e.lineAt(e.cursor)
	_, indent := lines.IsComplete(string(e.text[:start]))
	typed, indented := strings.CutPrefix(string(e.text[start:e.cursor]), indent)
	isCase := typed == "default:" || strings.HasPrefix(typed, "case ") && strings.HasSuffix(typed, ":")
	if indented && indent != "" && (isCase || typed == ")" || typed == "]" || typed == "}") {
		e.replace(start, e.cursor, indent[1:]+typed)
	}
}

// codeAndCursor returns the cell as the engine takes it, the cursor in bytes.
func (s *session) codeAndCursor() (string, int) {
	return string(s.editor.text), len(string(s.editor.text[:s.editor.cursor]))
}

func (s *session) inspect(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	code, cursor := s.codeAndCursor()
	help := strings.TrimSpace(s.engine.Inspect(ctx, code, cursor))
	if help == "" {
		return nil
	}
	return strings.Split(help, "\n")
}

// search runs readline's incremental search, and returns the key that ended it.
func (s *session) search(ctx context.Context) (key, error) {
	e := s.editor
	text, cursor := e.text, e.cursor
	var query []rune
	e.press(readline.CharBckSearch)
	for {
		status := "search: "
		if !strings.Contains(strings.ToLower(string(e.text)), strings.ToLower(string(query))) {
			status = "no match: "
		}
		s.showCell([]string{s.screen.paint(faint, status) + visible(string(query))})
		k, err := s.keyboard.next(ctx)
		switch {
		case k.isText() || k.code == keyPaste:
			if k.isText() {
				k.text = string(k.code)
			}
			for _, r := range k.text {
				if !unicode.IsControl(r) {
					query = append(query, r)
					e.press(r)
				}
			}
		case k.code == readline.CharBackspace || k.code == readline.CharCtrlH:
			query = query[:max(0, len(query)-1)]
			e.press(k.code)
		case k.code == readline.CharBckSearch || k.code == readline.CharFwdSearch:
			e.press(k.code)
		case k.code == keyInterrupt || k.code == readline.CharBell:
			e.set(e.text, e.cursor)
			e.remember("")
			e.set(text, cursor)
			return key{code: keyUnknown}, nil
		case k.code == keyEnter:
			e.set(e.text, len(e.text))
			return k, nil
		default:
			e.set(e.text, e.cursor)
			return k, err
		}
	}
}
