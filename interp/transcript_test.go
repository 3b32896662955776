package interp

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTranscripts replays the sessions in testdata/transcripts, each in an engine
// of its own. A line of a file is one of:
//
//	=== name    starts a session
//	# comment
//	> code      starts a cell
//	| code      continues it
//	text        what it must print, show or report; … stands for any text
//	(debug) x   the same, and x is typed
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/transcripts/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split("\n"+string(text), "\n=== ")[1:] {
			name, transcript, _ := strings.Cut(block, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
				t.Parallel()
				startSession(t).replay(t, transcript)
			})
		}
	}
}

func (s *testSession) replay(t *testing.T, transcript string) {
	for _, entry := range strings.Split("\n"+transcript, "\n> ")[1:] {
		lines := strings.Split(entry, "\n")
		code, output := lines[0], ""
		s.typed = nil
		for _, line := range lines[1:] {
			if typed, ok := strings.CutPrefix(line, "(debug)"); ok {
				s.typed = append(s.typed, strings.TrimSpace(typed))
				line = "(debug) " + strings.TrimSpace(typed)
			}
			if more, ok := strings.CutPrefix(line, "|"); ok && output == "" {
				code += "\n" + strings.TrimPrefix(more, " ")
			} else if !strings.HasPrefix(line, "# ") {
				output += line + "\n"
			}
		}
		got, want := strings.TrimRight(s.run(code), "\n"), strings.TrimRight(output, "\n")
		if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + `$`).MatchString(got) {
			t.Errorf("cell %d:\n%s\n--- got\n%s\n--- want\n%s", s.count, code, got, want)
		}
	}
}
