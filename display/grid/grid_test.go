package grid

import (
	"strings"
	"testing"
)

func TestTableAlignsByWidthOnScreen(t *testing.T) {
	table := Table{Rows: [][]string{{"Name", "n"}, {"名前", "1,024"}, {"a\x1b", ""}}, TextColumns: 1, Footer: "end"}
	if got, want := table.Text(), "Name       n\n名前   1,024\na\\x1b\nend"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	table = Table{Rows: [][]string{{"a", "b"}, {"a long one", "and more"}}, TextColumns: 2, MaxColumn: 5, MaxLine: 14}
	if got, want := table.Text(), "a  b\na long one  a…"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTextStaysText(t *testing.T) {
	page := Table{Rows: [][]string{{"<b>$x$"}}, Footer: "<i>"}.HTML()
	if strings.Contains(page, "<b>") || strings.Contains(page, "<i>") || !strings.Contains(page, "mathjax_ignore") {
		t.Errorf("got %s", page)
	}
	if got, want := MarkdownHeading("a|b", "c\n"), "| a\\|b | c\\n |\n|---|---|\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
