package main

import (
	"fmt"
	goversion "go/version"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/interp/symbols"
)

var (
	caseStart = regexp.MustCompile(`(?m)^=== `)
	partStart = regexp.MustCompile(`(?m)^--- `)
	number    = regexp.MustCompile(`[-+]?\d+\.?\d*(?:e[-+]?\d+)?`)
)

// TestCases runs the files of testdata/cases, whose README gives their format.
func TestCases(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(root + "/testdata/cases/*.txt")
	if len(files) == 0 {
		t.Fatal("found no cases")
	}
	for _, file := range files {
		release, isForRelease := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file), ".txt"), "go-")
		if isForRelease && goversion.Compare(symbols.GoVersion, "go"+release) < 0 {
			continue
		}
		cases := caseStart.Split(readFile(t, file), -1)[1:]
		if testing.Short() {
			cases = cases[:1]
		}
		for _, text := range cases {
			name, _, _ := strings.Cut(text, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
				t.Parallel()
				runCase(t, partStart.Split(text, -1)[1:])
			})
		}
	}
}

func runCase(t *testing.T, parts []string) {
	s := startSession(t, engine.Frontend{Notebook: true})
	var printed, want string
	var roughly, anything bool
	for _, part := range parts {
		title, body, _ := strings.Cut(part, "\n")
		if strings.HasPrefix(title, "stdout") {
			want, roughly, anything = body, title == "stdout ~", title == "stdout any"
		} else {
			printed += runCaseCell(s, title, body)
		}
	}
	printed, want = strings.TrimRight(printed, "\n"), strings.TrimRight(want, "\n")
	if !anything && printed != want && (!roughly || !agreeToFourDigits(printed, want)) {
		t.Errorf("printed\n%s\nwant\n%s", printed, want)
	}
}

// runCaseCell checks that a cell does what its title says, and returns what it printed.
func runCaseCell(s *session, title, code string) (printed string) {
	kind, words, _ := strings.Cut(title, ":")
	timeout := patience
	if kind == "cell interrupted" {
		timeout = time.Second
	}
	events, err := s.run(strings.TrimSpace(code), timeout)
	var seen string
	for _, event := range events {
		if event.Kind == engine.Stdout {
			printed += event.Text
		} else if kind == "cell notes" {
			seen += event.Text
		}
		for mime, value := range event.Content.Data {
			seen += " " + mime
			if strings.HasPrefix(mime, "text/") || mime == "image/svg+xml" {
				seen += fmt.Sprint(" ", value)
			}
		}
	}
	switch {
	case kind == "cell may fail", err == nil && (kind == "cell" || kind == "cell shows" || kind == "cell notes"):
	case err == nil:
		s.t.Fatalf("%s: it succeeded\n%s", title, code)
	case kind == "cell fails", kind == "cell interrupted" && err.Name == engine.Interrupted:
		seen = err.Error() // not the traceback, which quotes the cell
	case kind == "cell fails at":
		seen = err.Error() + "\n" + report(err)
	default:
		s.t.Fatalf("%s\n%s%s", title, code, report(err))
	}
	for word := range strings.SplitSeq(strings.ToLower(words), "|") {
		if word, absent := strings.CutPrefix(strings.TrimSpace(word), "!"); strings.Contains(strings.ToLower(seen), word) == absent {
			s.t.Errorf("%s\n%sgot %.500s", title, code, seen)
		}
	}
	return printed
}

func agreeToFourDigits(got, want string) bool {
	return slices.Equal(number.Split(got, -1), number.Split(want, -1)) &&
		slices.EqualFunc(number.FindAllString(got, -1), number.FindAllString(want, -1), func(got, want string) bool {
			x, _ := strconv.ParseFloat(got, 64)
			y, _ := strconv.ParseFloat(want, 64)
			return math.Abs(x-y) <= max(1e-4*math.Abs(y), 1e-5)
		})
}
