package tfdata

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/install"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestMain(m *testing.M) {
	must(install.Ensure(context.Background(), os.Stderr))
	m.Run()
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(path, text string) { check(os.WriteFile(path, []byte(text), 0o666)) }

// listed returns a pass as text, with spaces between elements and colons within.
func listed(d *Dataset) (string, error) {
	var texts []string
	for element, err := range d.All() {
		if err != nil {
			return strings.Join(texts, " "), err
		}
		parts := make([]string, len(element))
		for i, t := range element {
			parts[i] = fmt.Sprint(t.Value())
		}
		texts = append(texts, strings.Join(parts, ":"))
	}
	return strings.Join(texts, " "), nil
}

func wantElements(t *testing.T, d *Dataset, want string) {
	t.Helper()
	if got, err := listed(d); got != want || err != nil {
		t.Errorf("got %.300q, %v; want %.300q", got, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want %q in it", err, part)
		}
	}
}

func wantFailure(t *testing.T, d *Dataset, parts ...string) {
	t.Helper()
	_, err := listed(d)
	wantError(t, err, parts...)
}

func noticesOf(f func()) (notices string) {
	notice.Forget()
	notice.SetPrinter(func(text string) { notices += text })
	defer notice.SetPrinter(notice.ToStderr)
	f()
	return notices
}

func count(n int) *Dataset { return Rows(tf.Arange(n)) }
