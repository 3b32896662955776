package replace

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const saverFolder = "REPLACE_TEST_SAVER_FOLDER"

// TestMain lets a child stop in the middle of saving a folder and a file.
func TestMain(m *testing.M) {
	if dir := os.Getenv(saverFolder); dir != "" {
		_ = Folder(filepath.Join(dir, "model"), func(fresh string) error {
			_ = os.WriteFile(filepath.Join(fresh, "part"), nil, 0o666)
			return File(filepath.Join(dir, "file"), func(io.Writer) error {
				fmt.Println("saving")
				_, err := io.ReadAll(os.Stdin)
				return err
			})
		})
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saveText(path, text string) error {
	return File(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(dir); len(entries) != want {
		t.Errorf("got %v, %v; want %d entries", entries, err, want)
	}
}

func TestTheNextSaveRemovesWhatAKilledOneLeft(t *testing.T) {
	dir := t.TempDir()
	saver := exec.Command(os.Args[0])
	saver.Env = append(os.Environ(), saverFolder+"="+dir)
	_, err := saver.StdinPipe()
	must(t, err)
	out, err := saver.StdoutPipe()
	must(t, err)
	must(t, saver.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)

	must(t, saveText(filepath.Join(dir, "other"), "while it lives"))
	wantEntries(t, dir, 3)
	must(t, saver.Process.Kill())
	_ = saver.Wait()
	must(t, saveText(filepath.Join(dir, "other"), "after its death"))
	wantEntries(t, dir, 1)
}

func TestSavesInOneFolderLeaveEachOtherAlone(t *testing.T) {
	dir := t.TempDir()
	const savers = 2 * sweptStages
	var all sync.WaitGroup
	for i := range savers {
		all.Go(func() {
			path := filepath.Join(dir, fmt.Sprint(i))
			for round := range 5 {
				want := strings.Repeat(path, round)
				err := saveText(path, want)
				if got, _ := os.ReadFile(path); err != nil || string(got) != want {
					t.Errorf("got %q, %v; want %q", got, err, want)
				}
			}
		})
	}
	all.Wait()
	must(t, saveText(filepath.Join(dir, "0"), ""))
	wantEntries(t, dir, savers)
}
