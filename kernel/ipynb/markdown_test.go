package ipynb

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// ticks lets a Go string hold fences.
func ticks(text string) string { return strings.ReplaceAll(text, "'", "`") }

func parsePage(t *testing.T, text string) *Notebook {
	t.Helper()
	nb, err := ParseMarkdown([]byte(ticks(text)))
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

func TestWhichFencesAreCells(t *testing.T) {
	nb := parsePage(t, "\uFEFF'''go\na\n'''\n\n'''output\nA\n'''\n"+
		"'''golang\ntext\n'''\n''''md\n'''go\nquoted\n'''\n''''\n\n    '''go\n    indented\n    '''\n\n<!--\n'''go\nhidden\n'''\n-->\n"+
		"~~~ Go title=x tags=[\"parameters\"]\nb\n~~~\ntext\n'''output\nnot straight after\n'''\n"+
		"1. item\n\n   '''go\n   if c {\n   \tc\n   }\n   '''\n\n> '''go\n> d\n> '''\n> '''output\n> D\n> '''\n\n'''go\n'''")
	var got []string
	for _, c := range nb.codeCells() {
		got = append(got, c.Source+"|"+Transcript(c.Outputs))
	}
	if want := []string{"a|A", "b|", "if c {\n\tc\n}|", "d|D", "|"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if b := nb.codeCells()[1]; !b.HasTag("parameters") || b.Line != 26 {
		t.Errorf("got %+v", b)
	}
}

func TestWritingChangesOnlyTheOutputs(t *testing.T) {
	const start = "#  Title \n'''go\nsame\n'''\n~~~output\nsame  \n~~~\n\n\n- '''go\n  new\n  '''\n\n"
	const before = start + "> '''go\n> other\n> '''\n> '''output\n> old\n> '''\n\n'''go\n\n'''\n\n'''output\ngone\n'''\n\n'''go\nlast\n'''"
	const after = start + "  '''output\n  new\n  '''\n\n> '''go\n> other\n> '''\n> ''''output\n> a\n>\n> '''\n> ''''\n\n" +
		"'''go\n\n'''\n\n'''go\nlast\n'''\n\n'''output\nlast\n'''\n"
	for _, newline := range []string{"\n", "\r\n"} {
		nb := parsePage(t, strings.ReplaceAll(before, "\n", newline))
		for _, c := range nb.codeCells() {
			c.Outputs = []Output{{Type: Stream, Text: strings.Replace(c.Source, "other", "a\n\n```", 1) + "\n"}}
		}
		got, err := nb.MarshalMarkdown()
		if want := ticks(strings.ReplaceAll(after, "\n", newline)); string(got) != want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestSpacesSurviveListsAndQuotations(t *testing.T) {
	const text = " a\n   \nb"
	for _, page := range []string{"- ~~~go\n  x\n  ~~~\n", ">~~~go\n>x\n>~~~\n", ">>- ~~~go\n>>   x\n>>   ~~~\n"} {
		nb := parsePage(t, page)
		cell := nb.codeCells()[0]
		cell.Source, cell.Outputs = text, AsTranscript(text)
		written, err := nb.MarshalMarkdown()
		if err != nil {
			t.Fatalf("%q: %v", page, err)
		}
		if got := parsePage(t, string(written)).codeCells()[0]; got.Source != text || Transcript(got.Outputs) != Transcript(cell.Outputs) {
			t.Errorf("%q became %q", page, written)
		}
	}
}

func TestCellsSurviveMarkdown(t *testing.T) {
	nb := New("x := `\n```\n`", "", "y\n")
	nb.Metadata["tfrepl"] = map[string]any{"sanitize": []any{"a: b"}}
	nb.Cells[0].AddTag("a `b` = c")
	for _, text := range []string{"# One", "two\n\nparagraphs", "```go\nonly text\n```", "a\n\n\nb", "", "- list", "- another"} {
		nb.Cells = append(nb.Cells, &Cell{Type: Markdown, Source: text})
	}
	nb.Cells = append(nb.Cells, &Cell{Type: "raw", Source: "raw"}, &Cell{Type: Code, Source: "z"})
	data, err := nb.MarshalMarkdown()
	if err != nil {
		t.Fatal(err)
	}
	back, err := ParseMarkdown(data)
	same := func(a, b *Cell) bool { return a.Type == b.Type && a.Source == b.Source && a.options() == b.options() }
	if err != nil || !slices.EqualFunc(back.Cells, nb.Cells, same) || !reflect.DeepEqual(back.Metadata["tfrepl"], nb.Metadata["tfrepl"]) {
		t.Errorf("error %v, from\n%s", err, data)
	}
	nb.Cells = []*Cell{{Type: Markdown, Source: "<!-- left open"}, nb.Cells[0]}
	if _, err := nb.MarshalMarkdown(); err == nil {
		t.Error("a cell was lost in a comment")
	}
}

func TestMarkdownErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"a\n'''go\nx":                  "line 2: the fence is never closed",
		"'''go tags=[parameters]\n'''": "want a JSON list",
		"'''go\rx\r'''\r":              "carriage return",
		"\xff\xfe#\x00":                "UTF-8",
		"'''{code-cell} go\n'''":       "MyST",
		"<<<<<<< HEAD\n'''go\n'''":     "merge conflict",
		"---\njupyter: [\n---\n":       "front matter is broken",
		"---\njupyter:\n  kernelspec:\n    name: python3\n---\n": "a notebook in python",
	} {
		if _, err := ParseMarkdown([]byte(ticks(text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got the error %v, want %q", text, err, want)
		}
	}
}

func TestAFolderYieldsOnlyMarkdownThatNamesTheKernel(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"README.md": "```go\nx\n```\nkernelspec:\n  name: tfrepl\n",
		"other.md":  "---\njupyter:\n  kernelspec:\n    display_name: tfrepl\n    name: python3\n---\n",
		"ours.md":   "\uFEFF---\r\njupyter:\r\n  kernelspec:\r\n    name: 'tfrepl'\r\n---\r\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := Find([]string{dir}); len(found) != 1 || filepath.Base(found[0]) != "ours.md" {
		t.Errorf("found %q, with the error %v", found, err)
	}
}

func TestNumbersThatAreNotFiniteAreKept(t *testing.T) {
	nb, err := Parse([]byte(`{"nbformat": 4, "cells": [], "metadata": {"a": [NaN, -Infinity, Infinity, -1, "\" NaN"]}}`))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := nb.Marshal()
	if got := strings.Join(strings.Fields(string(data)), " "); !strings.Contains(got, `[ NaN, -Infinity, Infinity, -1, "\" NaN" ]`) {
		t.Errorf("got %s", got)
	}
}
