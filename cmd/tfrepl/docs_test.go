package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/kernel/replay"
)

var (
	quotedCode  = regexp.MustCompile("(?ms)^```.*?^```$|`[^`\n]*`")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func manualPages(t *testing.T) []string {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	return append(pages, root+"/README.md")
}

// The pages are Markdown notebooks. Their code writes files, so copies are replayed.
func TestTheManualsCodeRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("some pages train networks")
	}
	t.Parallel()
	for _, page := range manualPages(t) {
		copied := filepath.Join(t.TempDir(), filepath.Base(page))
		if err := os.WriteFile(copied, []byte(readFile(t, page)), 0o666); err != nil {
			t.Fatal(err)
		}
		replay.Test(t, copied, replay.Lax(true), replay.Timeout(patience))
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range localLink.FindAllStringSubmatch(quotedCode.ReplaceAllString(readFile(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !hasAnchor(readFile(t, target), link[2]) {
				t.Errorf("%s: %s has no heading for #%s", page, target, link[2])
			}
		}
	}
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
